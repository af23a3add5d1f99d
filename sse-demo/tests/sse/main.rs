//! Runs the real binary over real sockets.

mod client;
#[path = "../../../support/net/tests/lessons/connections.rs"]
mod connections;
#[path = "../../../support/net/tests/lessons/harness.rs"]
mod harness;
mod server;
#[path = "../../../support/net/tests/lessons/socks.rs"]
mod socks;

use server::open_post;

const NAME: &str = "sse-demo";
const BINARY: &str = env!("CARGO_BIN_EXE_sse-demo");
