//! The stdio transport itself: one JSON-RPC message on each line.

use std::io::{self, Cursor};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::{StdioReader, StdioWriter, Transport};
use rmcp::{ErrorData, RoleServer};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use crate::parse;

const LONGEST_LINE: usize = 16 << 20;
/// With this much unwritten, no more is read: a slow reader slows the server down.
const LONGEST_BACKLOG: usize = 1 << 18;

pub struct Lines {
    stdin: BufReader<StdioReader>,
    /// The line so far. It lives here because rmcp may drop a `receive` half way.
    line: Vec<u8>,
    skipping_long_line: bool,
    outbox: Arc<Outbox>,
}

/// Replies gather here, so that a burst of them costs one write.
struct Outbox {
    queued: Mutex<Vec<u8>>,
    /// With the bytes that are being written, so that a dropped `flush` loses none.
    stdout: tokio::sync::Mutex<(StdioWriter, Cursor<Vec<u8>>)>,
    broken: AtomicBool,
}

impl Outbox {
    fn queued(&self) -> MutexGuard<'_, Vec<u8>> {
        self.queued.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn flush(self: Arc<Self>) -> io::Result<()> {
        let (stdout, writing) = &mut *self.stdout.lock().await;
        let written = async {
            stdout.write_all_buf(writing).await?;
            *writing = Cursor::new(std::mem::take(&mut *self.queued()));
            stdout.write_all_buf(writing).await?;
            stdout.flush().await
        };
        let written = written.await;
        self.broken.fetch_or(written.is_err(), Relaxed);
        output::check_write(written);
        Ok(())
    }
}

impl Lines {
    pub fn new(stdin: StdioReader, stdout: StdioWriter) -> Self {
        let stdout = tokio::sync::Mutex::new((stdout, Cursor::default()));
        Self {
            stdin: BufReader::with_capacity(1 << 16, stdin),
            line: Vec::new(),
            skipping_long_line: false,
            outbox: Arc::new(Outbox { queued: Mutex::default(), stdout, broken: false.into() }),
        }
    }

    fn refuse(&mut self, line: &[u8], error: ErrorData) {
        tokio::spawn(self.send(JsonRpcMessage::error(error, parse::request_id(line))));
    }
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let mut queued = self.outbox.queued();
        // The first message of a batch starts the write, and the others ride along. Past the
        // limit each one waits, which slows down a tool that sends without pause.
        let must_flush = queued.is_empty() || queued.len() > LONGEST_BACKLOG;
        serde_json::to_writer(&mut *queued, &message).expect("messages are plain JSON");
        queued.push(b'\n');
        let flushing = must_flush.then(|| tokio::spawn(self.outbox.clone().flush()));
        async move {
            match flushing {
                Some(flushing) => flushing.await?,
                None => Ok(()),
            }
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while !self.outbox.broken.load(Relaxed) {
            if self.outbox.queued().len() > LONGEST_BACKLOG {
                self.outbox.clone().flush().await.ok()?;
            }
            let allowed = (LONGEST_LINE + 1 - self.line.len()) as u64;
            (&mut self.stdin).take(allowed).read_until(b'\n', &mut self.line).await.ok()?;
            let line = std::mem::take(&mut self.line);
            if line.is_empty() {
                // Before a handshake rmcp does not call `close`.
                self.close().await.ok()?;
                break;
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
            let refusal = match parse::message(line) {
                Ok(message) => return Some(message),
                Err(_) if line.is_empty() => continue,
                Err(error) if error.is_data() => {
                    ErrorData::invalid_request("this is not a JSON-RPC 2.0 message", None)
                }
                Err(error) => {
                    ErrorData::parse_error(format!("cannot read this JSON: {error}"), None)
                }
            };
            self.refuse(line, refusal);
        }
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        self.outbox.clone().flush().await
    }
}
