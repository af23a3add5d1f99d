//! A process that is not trusted to end, to keep quiet, or to see the user's keys.

use std::ffi::OsStr;
use std::process::{ExitStatus, Stdio};

use anyhow::{Context, Result};
use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio::process::{ChildStdin, Command};
use tokio::sync::watch;

/// On each of stdout and stderr. Past it, the pipe is closed.
const LONGEST_OUTPUT: usize = 1 << 20;

/// A command that will inherit no key.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(common::minimal_environment()).env("RUST_BACKTRACE", "0");
    command
}

/// Dropping it stops the process, and whatever that has started.
pub struct Process {
    child: Box<dyn ChildWrapper>,
    /// Its stdout and stdin, for whoever talks to it.
    pub pipes: Option<(DuplexStream, ChildStdin)>,
    pub output: watch::Receiver<Output>,
}

/// All that it has printed so far.
#[derive(Clone, Default)]
pub struct Output {
    streams: [Vec<u8>; 2],
    closed: usize,
}

impl Output {
    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&self.streams[0]).into_owned()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.streams[1]).into_owned()
    }

    pub fn flooded(&self) -> bool {
        self.streams.iter().any(|stream| stream.len() > LONGEST_OUTPUT)
    }

    pub fn ended(&self) -> bool {
        self.closed == self.streams.len()
    }
}

impl Process {
    pub fn spawn(mut command: Command) -> Result<Self> {
        let program = command.as_std().get_program().display().to_string();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let spawned = command.wrap(KillOnDrop).spawn();
        let mut child = spawned.with_context(|| format!("cannot start {program}"))?;

        let (record, output) = watch::channel(Output::default());
        // Large enough that recording never waits for a reader.
        let (copy, stdout) = tokio::io::duplex(2 * LONGEST_OUTPUT);
        tokio::spawn(read(child.stdout().take().expect("piped"), 0, record.clone(), Some(copy)));
        tokio::spawn(read(child.stderr().take().expect("piped"), 1, record, None));
        let stdin = child.stdin().take().expect("piped");
        Ok(Self { child, pipes: Some((stdout, stdin)), output })
    }

    /// Keeps a loop that allocates for ever from taking the machine down. Only Linux can.
    pub fn limit_memory(&self) {
        #[cfg(target_os = "linux")]
        if let Some(id) = self.child.id() {
            let limit = Some((2 << 30, 2 << 30));
            let _ = rlimit::prlimit(id.cast_signed(), rlimit::Resource::DATA, limit, None);
        }
    }

    /// Closes its input, and waits for it to end.
    pub async fn finish(mut self) -> Result<(ExitStatus, Output)> {
        self.pipes = None;
        let status = self.child.inner_mut().wait().await?;
        // What it left running would hold its pipes open.
        let _ = self.child.start_kill();
        let output = self.output.wait_for(Output::ended).await?.clone();
        Ok((status, output))
    }

    /// Stops it, and waits until it is gone. Dropping it does not wait.
    pub async fn stop(mut self) -> Result<()> {
        let _ = self.child.start_kill();
        self.child.inner_mut().wait().await?;
        Ok(())
    }

    /// The first URL on its stderr, or `None` if it ends without printing one.
    pub async fn url(&mut self) -> Option<String> {
        let first_url = |output: &Output| {
            let stderr = output.stderr();
            let (whole_lines, _) = stderr.rsplit_once('\n')?;
            let url = whole_lines.split_whitespace().find(|word| word.starts_with("http://"))?;
            Some(url.trim_end_matches([',', '.']).to_owned())
        };
        let waited = self.output.wait_for(|it| it.ended() || first_url(it).is_some()).await;
        first_url(&*waited.ok()?)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It fails if nothing is left to stop.
        let _ = self.child.start_kill();
    }
}

async fn read(
    mut pipe: impl AsyncRead + Unpin,
    stream: usize,
    record: watch::Sender<Output>,
    mut copy: Option<DuplexStream>,
) {
    let mut buffer = vec![0; 1 << 14];
    while !record.borrow().flooded()
        && let Ok(length @ 1..) = pipe.read(&mut buffer).await
    {
        record.send_modify(|output| output.streams[stream].extend(&buffer[..length]));
        if let Some(copy) = &mut copy {
            let _ = copy.write_all(&buffer[..length]).await;
        }
    }
    record.send_modify(|output| output.closed += 1);
}
