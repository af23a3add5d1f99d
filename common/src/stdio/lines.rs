//! The stdio transport itself: one JSON-RPC message on each line.

use std::io;

use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::{StdioReader, StdioWriter, Transport};
use rmcp::{ErrorData, RoleServer};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::watch;

use super::parse;

const LONGEST_LINE: usize = 16 << 20;
/// With this much unwritten, no more is read: a slow reader slows the server down.
const LONGEST_BACKLOG: usize = 1 << 20;

pub struct Lines {
    stdin: BufReader<StdioReader>,
    /// The line so far. It lives here because rmcp may drop a `receive` half way.
    line: Vec<u8>,
    skipping_long_line: bool,
    outbox: watch::Sender<Outbox>,
}

/// Replies gather here, so that a burst of them costs one write.
#[derive(Default)]
struct Outbox {
    bytes: Vec<u8>,
    closed: bool,
}

impl Lines {
    /// The transport, and the writer that runs until the transport is dropped and all is written.
    pub fn new(
        stdin: StdioReader,
        mut stdout: StdioWriter,
    ) -> (Self, impl Future<Output = io::Result<()>>) {
        let (outbox, mut changes) = watch::channel(Outbox::default());
        let lines = Self {
            stdin: BufReader::with_capacity(1 << 16, stdin),
            line: Vec::new(),
            skipping_long_line: false,
            outbox: outbox.clone(),
        };
        let writer = async move {
            loop {
                let _ = changes.wait_for(|outbox| outbox.closed || !outbox.bytes.is_empty()).await;
                let mut bytes = Vec::new();
                outbox.send_modify(|outbox| bytes = std::mem::take(&mut outbox.bytes));
                if bytes.is_empty() {
                    return Ok(());
                }
                stdout.write_all(&bytes).await?;
                stdout.flush().await?;
            }
        };
        (lines, writer)
    }

    fn queue(&self, message: &ServerJsonRpcMessage) {
        self.outbox.send_modify(|outbox| {
            serde_json::to_writer(&mut outbox.bytes, message).expect("messages are plain JSON");
            outbox.bytes.push(b'\n');
        });
    }

    fn room_in_outbox(&self) -> impl Future<Output = ()> + use<> {
        let mut changes = self.outbox.subscribe();
        async move {
            let _ = changes.wait_for(|outbox| outbox.bytes.len() < LONGEST_BACKLOG).await;
        }
    }

    fn refuse(&self, line: &[u8], error: ErrorData) {
        self.queue(&JsonRpcMessage::error(error, parse::request_id(line)));
    }
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.queue(&message);
        let room = self.room_in_outbox();
        async move {
            room.await;
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            self.room_in_outbox().await;
            let allowed = (LONGEST_LINE + 1 - self.line.len()) as u64;
            (&mut self.stdin).take(allowed).read_until(b'\n', &mut self.line).await.ok()?;
            let line = std::mem::take(&mut self.line);
            if line.is_empty() {
                return None;
            }
            if self.skipping_long_line || line.len() > LONGEST_LINE {
                if !self.skipping_long_line {
                    let reason = format!("a message may have at most {} MiB", LONGEST_LINE >> 20);
                    self.refuse(&line, ErrorData::invalid_request(reason, None));
                }
                self.skipping_long_line = !line.ends_with(b"\n");
                continue;
            }
            // PowerShell puts a byte order mark in front of what it pipes.
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            match parse::message(line) {
                Ok(message) => return Some(message),
                Err(_) if line.is_empty() => {}
                Err(error) if error.is_data() => {
                    self.refuse(
                        line,
                        ErrorData::invalid_request("this is not a JSON-RPC 2.0 message", None),
                    );
                }
                Err(error) => self.refuse(
                    line,
                    ErrorData::parse_error(format!("cannot read this JSON: {error}"), None),
                ),
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Lines {
    fn drop(&mut self) {
        self.outbox.send_modify(|outbox| outbox.closed = true);
    }
}
