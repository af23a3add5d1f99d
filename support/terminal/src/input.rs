//! Reads a chat's lines: with editing and history on a terminal, and plainly from a pipe.

use std::io::{self, BufRead, Read};

use anyhow::{Context, Result, ensure};
use common::show;
use rustyline::error::ReadlineError;

use super::keyboard;

const PROMPT: &str = "> ";
const EXIT_WORDS: [&str; 6] = ["/bye", "/exit", "/quit", "exit", "quit", "退出"];
const MAX_LINE_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub struct Input {
    history: Vec<String>,
}

impl Input {
    /// Gives each line to `handle` until the chat is over. A failure or Ctrl-C ends only that line.
    pub async fn converse(mut self, mut handle: impl AsyncFnMut(&str) -> Result<()>) -> Result<()> {
        let mut last_failed = false;
        while let Some(line) = self.next().await? {
            let outcome = common::until_ctrl_c(handle(&line)).await;
            last_failed = matches!(outcome, Some(Err(_)));
            match outcome {
                Some(Ok(())) => {}
                Some(Err(error)) => show::error(common::describe(&error)),
                None => show::note("   Stopped."),
            }
        }
        // As in a shell script, a piped chat ends with the status of its last line.
        ensure!(keyboard::is_terminal() || !last_failed, "the last line of input failed");
        Ok(())
    }

    /// The next line that is not blank, trimmed. `None` means that the chat is over.
    async fn next(&mut self) -> Result<Option<String>> {
        loop {
            let history = self.history.clone();
            let read = move || if keyboard::is_terminal() { typed(&history) } else { piped() };
            let Some(line) = keyboard::wait_for(read).await?? else {
                return Ok(None);
            };
            let line = line.trim_start_matches('\u{feff}').trim();
            if EXIT_WORDS.iter().any(|word| line.eq_ignore_ascii_case(word)) {
                return Ok(None);
            }
            if line.is_empty() {
                continue;
            }
            if keyboard::is_terminal() {
                self.history.push(line.to_owned());
            } else {
                show::aside(show::BOLD, format_args!("{PROMPT}{line}"));
            }
            return Ok(Some(line.to_owned()));
        }
    }
}

fn typed(history: &[String]) -> Result<Option<String>> {
    let mut line = keyboard::read_line(PROMPT, "", history);
    // The first Ctrl-C may have been meant for an answer that had just ended.
    if let Err(ReadlineError::Interrupted) = line {
        show::note("Press Ctrl-C again, or type /bye, to leave.");
        line = keyboard::read_line(PROMPT, "", history);
    }
    match line {
        Err(ReadlineError::Interrupted | ReadlineError::Eof) => Ok(None),
        line => Ok(Some(line?)),
    }
}

fn piped() -> Result<Option<String>> {
    let mut line = Vec::new();
    let length = io::stdin().lock().take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut line)?;
    ensure!(
        length as u64 <= MAX_LINE_BYTES,
        "a line of input is over 1 MiB: ask something shorter"
    );
    let line =
        String::from_utf8(line).ok().context("a line of input is not UTF-8: save it as UTF-8")?;
    Ok((length > 0).then_some(line))
}
