//! Reads a child's stdout. Servers under construction `print` there, and write JSON that is
//! not quite JSON. rmcp skips such lines in silence, so the client would wait in vain.

use rmcp::model::{JsonRpcMessage, ServerJsonRpcMessage, ServerRequest};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStdout;

use crate::unreadable_reply;

const LONGEST_LINE: usize = 16 << 20;
/// Of a longer line, this much of each end is kept: the id is in one of them.
const END: usize = 256;
/// Each `{` that is tried as the start of a message costs a parse.
const MOST_STARTS: usize = 8;

pub enum Line {
    Message(Box<ServerJsonRpcMessage>),
    /// A banner, a log line or a stray `print`.
    Stray(String),
}

pub struct Output {
    stdout: BufReader<ChildStdout>,
    /// The line so far. It lives here because rmcp may drop a `receive` half way.
    line: Vec<u8>,
    too_long: bool,
}

impl Output {
    pub fn new(stdout: ChildStdout) -> Self {
        Self {
            stdout: BufReader::with_capacity(1 << 16, stdout),
            line: Vec::new(),
            too_long: false,
        }
    }

    pub async fn next(&mut self) -> Option<Line> {
        loop {
            let room = (LONGEST_LINE + 1 - self.line.len()) as u64;
            (&mut self.stdout).take(room).read_until(b'\n', &mut self.line).await.ok()?;
            if self.line.len() <= LONGEST_LINE || self.line.ends_with(b"\n") {
                break;
            }
            self.line.drain(END..LONGEST_LINE - END);
            self.too_long = true;
        }
        let line = Some(std::mem::take(&mut self.line)).filter(|line| !line.is_empty())?;
        let why = match std::mem::take(&mut self.too_long) {
            true => format!("it is larger than {} MiB", LONGEST_LINE >> 20),
            false => match parse(&line) {
                Ok(message) => return Some(Line::Message(message)),
                Err(error) => error.to_string(),
            },
        };
        let line = String::from_utf8_lossy(&line);
        Some(match unreadable_reply(&line, why) {
            Some(failure) => Line::Message(failure.into()),
            None => Line::Stray(line.into()),
        })
    }
}

/// What was printed without a line break ends up in front of the next message.
fn parse(line: &[u8]) -> serde_json::Result<Box<ServerJsonRpcMessage>> {
    serde_json::from_slice(line).or_else(|error| {
        let starts = (1..line.len()).filter(|&at| line[at] == b'{').take(MOST_STARTS);
        let mut messages = starts.filter_map(|at| serde_json::from_slice(&line[at..]).ok());
        messages.find(|found| !is_our_request(found)).map(Box::new).ok_or(error)
    })
}

/// A request that no server sends is our own, which the server has logged.
fn is_our_request(message: &ServerJsonRpcMessage) -> bool {
    let JsonRpcMessage::Request(asked) = message else { return false };
    matches!(asked.request, ServerRequest::CustomRequest(_))
}
