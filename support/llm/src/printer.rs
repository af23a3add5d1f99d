//! Shows one reply: a spinner while the model is silent, then its words on stdout.

use std::io::{self, IsTerminal};
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::HasCalls;

/// Whether the latest reply is on stdout already.
static IS_PRINTED: AtomicBool = AtomicBool::new(false);

/// Prints the answer, unless a printing client has done so while the model wrote it.
pub fn print_answer(answer: &str) {
    if !IS_PRINTED.swap(false, Ordering::Relaxed) {
        output::data(&format!("{answer}\n"));
    }
}

/// Dropping it tidies the terminal, however the request ended.
pub(crate) struct Printer {
    is_silent: bool,
    has_calls: Option<HasCalls>,
    spinner: Option<ProgressBar>,
    /// Line breaks and spaces wait here, so that text never ends in blank lines.
    pending_space: String,
    mid_line: bool,
}

impl Printer {
    pub fn new(has_calls: Option<HasCalls>) -> Self {
        let pending_space = String::new();
        Self { is_silent: false, has_calls, spinner: None, pending_space, mid_line: false }
    }

    pub fn silent() -> Self {
        let mut printer = Self::new(None);
        printer.is_silent = true;
        printer
    }

    pub fn expects_calls_in_text(&self) -> bool {
        self.has_calls.is_some()
    }

    pub fn write(&mut self, piece: &str) {
        let words = piece.trim_end();
        if !words.is_empty() && !self.is_silent {
            self.stop_spinner();
            output::data(&(mem::take(&mut self.pending_space) + words));
            self.mid_line = true;
        }
        self.pending_space += &piece[words.len()..];
    }

    /// Writes the `rest` that was held back, unless the `whole` text turned out to hold a call.
    pub fn finish(&mut self, rest: &str, whole: &str) {
        if !self.has_calls.is_some_and(|has_calls| has_calls(whole)) {
            self.write(rest);
        }
        IS_PRINTED.store(self.mid_line, Ordering::Relaxed);
    }

    pub fn end_line(&mut self) {
        self.pending_space.clear();
        if mem::take(&mut self.mid_line) {
            output::data("\n");
        }
    }

    pub fn start_spinner(&mut self) {
        if !self.is_silent && io::stderr().is_terminal() && !output::wire::is_printed() {
            let style = ProgressStyle::with_template("   {spinner} {elapsed}");
            let spinner = ProgressBar::new_spinner().with_style(style.expect("a valid template"));
            spinner.enable_steady_tick(Duration::from_millis(100));
            self.spinner = Some(spinner);
        }
    }

    pub fn stop_spinner(&mut self) {
        if let Some(spinner) = self.spinner.take() {
            spinner.finish_and_clear();
        }
    }
}

impl Drop for Printer {
    fn drop(&mut self) {
        self.stop_spinner();
        self.end_line();
    }
}
