//! A running child: its pipes, how it ended, and the last of what it said on stderr.

use std::collections::VecDeque;
use std::io;
use std::process::{ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::{Transport, async_rw::AsyncRwTransport};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader, Empty, empty};
use tokio::process::{ChildStderr, ChildStdin, Command};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::output::{Line, Output};
use crate::{show, text};

/// How long a child has to leave after its stdin closes, and again after SIGTERM.
const GRACE: Duration = Duration::from_secs(1);
const STDERR_LINES_KEPT: usize = 12;
const LONGEST_STDERR_LINE: u64 = 2000;

static STARTED: Mutex<Vec<Process>> = Mutex::new(Vec::new());

/// Stops every child that still runs, and waits until it is gone.
pub(crate) async fn stop_all() {
    let started = std::mem::take(&mut *STARTED.lock().expect("no holder panics"));
    started.iter().for_each(|process| process.stop.cancel());
    for process in started {
        process.gone().await;
    }
}

#[derive(Clone)]
pub struct Process {
    state: watch::Sender<State>,
    stop: CancellationToken,
}

#[derive(Default)]
struct State {
    stderr: VecDeque<String>,
    /// The last line on stdout that was no message.
    stray: Option<String>,
    spoke_mcp: bool,
    hung_up: bool,
    status: Option<ExitStatus>,
    gone: bool,
}

impl Process {
    pub fn spawn(mut command: Command, show_stderr: bool) -> io::Result<(Self, Pipes)> {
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
        let mut child = command.wrap(KillOnDrop).spawn()?;

        let stdin = child.stdin().take().expect("piped above");
        let stdout = child.stdout().take().expect("piped above");
        let stderr = child.stderr().take().expect("piped above");
        let process = Self { state: watch::Sender::default(), stop: CancellationToken::new() };
        STARTED.lock().expect("no holder panics").push(process.clone());
        tokio::spawn(process.clone().supervise(child, stderr, show_stderr));
        let pipes = Pipes {
            from_child: Output::new(stdout),
            to_child: AsyncRwTransport::new(empty(), stdin),
            process: process.clone(),
            _stop_on_drop: process.stop.clone().drop_guard(),
        };
        Ok((process, pipes))
    }

    /// Whether the child ended the conversation itself.
    pub fn hung_up(&self) -> bool {
        self.state.borrow().hung_up
    }

    /// A message with the command, its status and the end of its stderr.
    pub fn explain(&self, command_line: &str, what: &str) -> String {
        let state = self.state.borrow();
        let mut message = match state.status {
            Some(status) => format!("the server `{command_line}` stopped ({status})"),
            None => format!("the server `{command_line}` is running but {what}"),
        };
        if !state.stderr.is_empty() {
            message += ". The end of its stderr:";
            return state.stderr.iter().fold(message, |message, line| message + "\n  | " + line);
        }
        message += ". It wrote nothing on stderr";
        if !state.spoke_mcp {
            message += ": check that this command starts an MCP server on stdio";
        }
        if let Some(line) = &state.stray {
            message += &format!(". Its last words on stdout:\n  | {}", text::one_line(line, 300));
        }
        message
    }

    async fn gone(&self) {
        let _ = self.state.subscribe().wait_for(|state| state.gone).await;
    }

    async fn supervise(self, mut child: Box<dyn ChildWrapper>, stderr: ChildStderr, show: bool) {
        let reading = tokio::spawn(self.clone().read_stderr(stderr, show));
        let mut status = self.stop.run_until_cancelled(child.inner_mut().wait()).await;
        if status.is_none() {
            status = timeout(GRACE, child.inner_mut().wait()).await.ok();
        }
        #[cfg(unix)]
        if status.is_none() {
            const SIGTERM: i32 = 15;
            let _ = child.signal(SIGTERM);
            status = timeout(GRACE, child.inner_mut().wait()).await.ok();
        }
        // Also after a clean exit, for whatever it left running. It fails if nothing is left.
        let _ = child.start_kill();
        let _ = timeout(GRACE, child.inner_mut().wait()).await;
        let _ = timeout(GRACE, reading).await;
        self.state.send_modify(|state| {
            state.status = status.and_then(Result::ok);
            state.gone = true;
        });
    }

    /// Always reads: a child whose stderr is full would stop in its tracks.
    async fn read_stderr(self, stderr: ChildStderr, show: bool) {
        let mut stderr = BufReader::new(stderr);
        let mut bytes = Vec::new();
        while let Ok(1..) =
            (&mut stderr).take(LONGEST_STDERR_LINE).read_until(b'\n', &mut bytes).await
        {
            let line = String::from_utf8_lossy(&bytes).trim_end().to_owned();
            bytes.clear();
            if show {
                show::note(&line);
            }
            self.state.send_modify(|state| {
                state.stderr.push_back(line);
                if state.stderr.len() > STDERR_LINES_KEPT {
                    state.stderr.pop_front();
                }
            });
        }
    }
}

/// The child's stdin and stdout as a transport: one JSON-RPC message on each line.
pub struct Pipes {
    from_child: Output,
    to_child: AsyncRwTransport<RoleClient, Empty, ChildStdin>,
    process: Process,
    _stop_on_drop: DropGuard,
}

impl Transport<RoleClient> for Pipes {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let sending = self.to_child.send(message);
        async move {
            match sending.await {
                // The child is gone. `receive` will find out how, which says more.
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                sent => sent,
            }
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let state = &self.process.state;
        while let Some(line) = self.from_child.next().await {
            match line {
                Line::Message(message) => {
                    state.send_modify(|state| state.spoke_mcp = true);
                    return Some(*message);
                }
                Line::Stray(line) if line.trim().is_empty() => {}
                Line::Stray(line) => state.send_modify(|state| state.stray = Some(line)),
            }
            // A flood of strays must not keep the deadline from firing.
            tokio::task::coop::consume_budget().await;
        }
        state.send_modify(|state| state.hung_up = true);
        let _ = timeout(GRACE * 2, self.process.gone()).await;
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        // A stdio server takes the end of its input as the request to stop.
        self.process.stop.cancel();
        let closed = self.to_child.close().await;
        self.process.gone().await;
        closed
    }
}
