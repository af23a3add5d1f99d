//! Reads a child's stdout: one message on each line, and whatever else it prints there.

use rmcp::model::ServerJsonRpcMessage;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStdout;

use crate::decode::{LARGEST_MESSAGE, decode, reply_id, too_large, unreadable};

/// Of a line that is too long, this much of each end is kept: the id is in one of them.
const END: usize = 256;

pub enum Line {
    Message(Box<ServerJsonRpcMessage>),
    /// A banner, a log line or a stray `print`.
    Stray(String),
}

pub struct Lines {
    stdout: BufReader<ChildStdout>,
    /// The line so far. It lives here because rmcp may drop a `receive` half way.
    line: Vec<u8>,
    too_long: bool,
}

impl Lines {
    pub fn new(stdout: ChildStdout) -> Self {
        let stdout = BufReader::with_capacity(1 << 16, stdout);
        Self { stdout, line: Vec::new(), too_long: false }
    }

    pub async fn next(&mut self) -> Option<Line> {
        loop {
            let room = (LARGEST_MESSAGE + 1 - self.line.len()) as u64;
            (&mut self.stdout).take(room).read_until(b'\n', &mut self.line).await.ok()?;
            if self.line.len() <= LARGEST_MESSAGE || self.line.ends_with(b"\n") {
                break;
            }
            self.line.drain(END..LARGEST_MESSAGE - END);
            self.too_long = true;
        }
        let mut line = Some(std::mem::take(&mut self.line)).filter(|line| !line.is_empty())?;
        let message = match std::mem::take(&mut self.too_long) {
            true => reply_id(&line).map(|id| unreadable(id, too_large())),
            false => decode(&mut line),
        };
        Some(match message {
            Some(message) => Line::Message(message.into()),
            None => Line::Stray(String::from_utf8_lossy(&line).into()),
        })
    }
}
