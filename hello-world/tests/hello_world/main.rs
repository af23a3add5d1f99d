//! The real binary: the demo as a learner runs it, and the server over raw pipes.

mod demo;
mod stdio;

const PROGRAM: &str = env!("CARGO_BIN_EXE_hello-world");
