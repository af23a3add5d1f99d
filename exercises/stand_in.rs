//! The server that a client exercise starts. It joins its stdin and stdout to the check, which
//! listens at the port in its argument and gives the answers.
//!
//! It is a program of its own because a student's code may read what it may run, and the
//! course's runner holds the solutions.

use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::{env, process, thread};

fn main() -> io::Result<()> {
    let port = env::args().nth(1).unwrap_or_default();
    let check = TcpStream::connect(format!("127.0.0.1:{port}"))?;
    let from_check = BufReader::new(check.try_clone()?);
    thread::spawn(|| relay(from_check, io::stdout()));
    relay(io::stdin().lock(), check)
}

/// Either side leaving is the end, however abruptly it leaves.
fn relay(from: impl BufRead, mut to: impl Write) -> ! {
    let _ = from.lines().try_for_each(|line| to.write_all((line? + "\n").as_bytes()));
    process::exit(0)
}
