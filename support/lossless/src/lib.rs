//! A stdio transport that keeps every reply when requests come in floods.
//!
//! `server.serve(stdio_pipes())` is fine for a client that waits for its replies. But it skips a
//! last line with no newline, ignores bad JSON, gives up on replies five seconds after its input
//! ends, and queues without limit when its reader stalls.

mod backpressure;
mod lines;
mod parse;

use std::io::{self, IsTerminal};

use rmcp::RoleServer;
use rmcp::transport::{StdioReader, StdioWriter, Transport};

/// Use as `server.serve(lossless(stdio_pipes()))`.
pub fn lossless(
    (stdin, stdout): (StdioReader, StdioWriter),
) -> impl Transport<RoleServer, Error = io::Error> {
    if io::stdin().is_terminal() {
        output::note(
            "This is a stdio server: it waits for a client's JSON-RPC messages, one on each line. \
             Ctrl-C stops it. Or type this:",
        );
        output::note(r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#);
    }
    backpressure::Backpressure::new(lines::Lines::new(stdin, stdout))
}
