//! Serving on stdin and stdout, without losing a reply.
//!
//! `server.serve(rmcp::transport::stdio())` is the short form, and fine for one request at a
//! time. But it skips a last line with no newline, ignores bad JSON, gives up on replies five
//! seconds after its input ends, and queues without limit when its reader stalls.

mod lines;
mod paced;
mod parse;

use std::io::{ErrorKind, IsTerminal};

use anyhow::{Context, Result};
use rmcp::service::ServerInitializeError;
use rmcp::{ServerHandler, ServiceExt};

use crate::show;
use lines::Lines;
use paced::Paced;

/// Serves until the input has ended and every request in it is answered.
pub async fn serve_stdio(server: impl ServerHandler) -> Result<()> {
    if std::io::stdin().is_terminal() {
        show::note(
            "This is a stdio server: it waits for a client's JSON-RPC messages, one on each line.\n\
             Try {\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}, or stop it with Ctrl-C.",
        );
    }
    let (stdin, stdout) = rmcp::transport::stdio_pipes();
    let (lines, writer) = Lines::new(stdin, stdout);
    let serving = tokio::spawn(async move {
        match server.serve(Paced::new(lines)).await {
            Ok(running) => running.waiting().await.map(drop).context("the server failed"),
            // The client left before its first request: nothing went wrong.
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error).context("the client did not open the conversation properly"),
        }
    });
    match writer.await {
        Ok(()) => serving.await?,
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        Err(error) => Err(error).context("cannot write to stdout"),
    }
}
