//! A child process as a transport. rmcp's `TokioChildProcess` does this for the lessons, but it
//! gives out neither the exit status nor the lines that it cannot parse.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::{Transport, async_rw::AsyncRwTransport};
use tokio::io::{Empty, empty};
use tokio::process::ChildStdin;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::ServerCommand;
use super::lines::{Line, Lines};
use super::withheld::Withheld;
use crate::diagnosis::Diagnosis;

/// How long a child has to leave after its stdin closes, and again after SIGTERM.
const GRACE: Duration = Duration::from_secs(1);

pub struct Process {
    /// Names it in a message: the server's name and its program.
    names: (String, String),
    child: Box<dyn ChildWrapper>,
    status: Option<ExitStatus>,
    stdin: AsyncRwTransport<RoleClient, Empty, ChildStdin>,
    stdout: Lines,
    stderr_reader: Option<JoinHandle<()>>,
    withheld: Withheld,
    diagnosis: Diagnosis,
}

impl Process {
    pub fn spawn(name: &str, server: &ServerCommand, diagnosis: Diagnosis) -> Result<Self> {
        let program = server.shown_program();
        let has_folder = server.cwd.as_ref().is_none_or(|cwd| cwd.is_dir());
        ensure!(has_folder, "cannot start `{program}`: its `cwd` is not a folder");

        let mut command = server.to_command();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // A launcher such as `npx` starts the real server, so the whole group must be stopped.
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        {
            // Otherwise the Ctrl-C that stops an answer would also end the server.
            const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
            command.wrap(process_wrap::tokio::CreationFlags(CREATE_NEW_PROCESS_GROUP));
            command.wrap(process_wrap::tokio::JobObject);
        }
        let mut child = command.wrap(KillOnDrop).spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound if program != server.program => anyhow!(
                "cannot start `{program}…`: it was not found. Check its path, and give arguments and variables apart from it"
            ),
            io::ErrorKind::NotFound => anyhow!(
                "cannot start `{program}`: it was not found. Install it, or give its full path"
            ),
            _ => anyhow!("cannot start `{program}`: {error}"),
        })?;

        diagnosis.findings().never_spoke = true;
        let withheld = Withheld::new(server.private_values());
        let stderr = child.stderr().take().expect("piped above");
        let reading = super::stderr::read(stderr, withheld.clone(), diagnosis.clone());
        Ok(Self {
            names: (name.to_owned(), program.to_owned()),
            stdin: AsyncRwTransport::new(empty(), child.stdin().take().expect("piped above")),
            stdout: Lines::new(child.stdout().take().expect("piped above")),
            stderr_reader: Some(tokio::spawn(reading)),
            child,
            status: None,
            withheld,
            diagnosis,
        })
    }

    /// Waits for a moment, and says whether the child has exited.
    async fn exits_in_time(&mut self) -> bool {
        if self.status.is_none()
            && let Ok(Ok(status)) = timeout(GRACE, self.child.inner_mut().wait()).await
        {
            self.note_exit(status);
        }
        self.status.is_some()
    }

    fn note_exit(&mut self, status: ExitStatus) {
        // For whatever it left running, which would also hold its pipes open.
        let _ = self.child.start_kill();
        self.status = Some(status);
        let (server, program) = &self.names;
        self.diagnosis.findings().cause =
            Some(format!("the server `{server}` stopped: {program} ended ({status})"));
    }

    async fn next_line(&mut self) -> Option<Line> {
        loop {
            tokio::select! {
                biased;
                line = self.stdout.next() => return line,
                Ok(status) = self.child.inner_mut().wait(), if self.status.is_none() => {
                    self.note_exit(status);
                }
            }
        }
    }
}

impl Transport<RoleClient> for Process {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let sending = Box::pin(self.stdin.send(message));
        async move {
            match sending.await {
                // The child is gone. `receive` will find out how, which says more.
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                sent => sent,
            }
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        while let Some(line) = self.next_line().await {
            match line {
                Line::Message(message) => {
                    self.diagnosis.findings().never_spoke = false;
                    return Some(*message);
                }
                Line::Stray(line) if line.trim().is_empty() => {}
                Line::Stray(line) => {
                    let line = output::one_line(&self.withheld.blank_out(&line), 300);
                    self.diagnosis.findings().stray = Some(line);
                }
            }
            // A flood of strays must not keep the timeout from firing.
            tokio::task::coop::consume_budget().await;
        }
        self.diagnosis.findings().hung_up = true;
        self.exits_in_time().await;
        if let Some(reader) = &mut self.stderr_reader {
            let _ = timeout(GRACE, reader).await;
            self.stderr_reader = None;
        }
        None
    }

    /// As the specification says: close its stdin, then SIGTERM, then kill.
    async fn close(&mut self) -> io::Result<()> {
        // Closing waits for writes, which never end if the child has stopped reading.
        let _ = timeout(GRACE, self.stdin.close()).await;
        #[cfg(unix)]
        if !self.exits_in_time().await {
            const SIGTERM: i32 = 15;
            let _ = self.child.signal(SIGTERM);
        }
        if !self.exits_in_time().await {
            self.child.start_kill()?;
            self.exits_in_time().await;
        }
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.status.is_none() {
            let _ = self.child.start_kill();
        }
    }
}
