//! Shows the loop's events. The model's words go to stdout and all else to stderr, so the
//! answer can be piped.

use std::io::{self, IsTerminal};
use std::time::Duration;

use common::{show, text, wire};
use indicatif::{ProgressBar, ProgressStyle};
use llm::Progress;

use crate::old::Event;

const MAX_LINE_CHARS: usize = 300;

/// Make one for each question. Dropping it tidies the terminal, however the question ended.
#[derive(Default)]
pub struct Printer {
    spinner: Option<ProgressBar>,
    /// Line breaks and spaces wait here, so that text never ends in blank lines.
    pending_space: String,
    mid_line: bool,
}

impl Printer {
    /// A new printer, as the function that the loop reports to.
    pub fn reporter() -> impl FnMut(Event) {
        let mut printer = Self::default();
        move |event| printer.show(event)
    }

    pub fn show(&mut self, event: Event) {
        self.stop_spinner();
        if !matches!(event, Event::Model(Progress::Text(_))) {
            self.end_line();
        }
        match event {
            Event::Round(round) => {
                show::note(format_args!("   round {round}: asking the model"));
                self.start_spinner();
            }
            Event::Model(Progress::Text(piece)) => self.write(piece),
            Event::Model(Progress::Retry { reason, wait }) => {
                show::warning(format_args!("{reason}; retrying in {:.1} s", wait.as_secs_f64()));
                self.start_spinner();
            }
            // No spinner for a call: the user may be asked something while it runs.
            Event::Call(call) => aside(
                show::CYAN,
                "→",
                &match call.parse_arguments() {
                    Ok(arguments) => text::call(&call.name, &arguments),
                    Err(_) => format!("{}({})", call.name, call.arguments),
                },
            ),
            Event::Result { text, is_error } => {
                let style = if is_error { show::YELLOW } else { show::GREEN };
                aside(style, "←", &text.trim().replace('\n', " | "));
            }
            Event::Cut => show::warning("the answer was cut off at the model's length limit"),
        }
    }

    fn write(&mut self, piece: &str) {
        let words = piece.trim_end();
        if !words.is_empty() {
            show::print(&(std::mem::take(&mut self.pending_space) + words));
            self.mid_line = true;
        }
        self.pending_space += &piece[words.len()..];
    }

    fn end_line(&mut self) {
        self.pending_space.clear();
        if std::mem::take(&mut self.mid_line) {
            show::print("\n");
        }
    }

    fn start_spinner(&mut self) {
        if io::stderr().is_terminal() && !wire::is_printed() {
            let style = ProgressStyle::with_template("   {spinner} {elapsed}");
            let spinner = ProgressBar::new_spinner().with_style(style.expect("a valid template"));
            spinner.enable_steady_tick(Duration::from_millis(100));
            self.spinner = Some(spinner);
        }
    }

    fn stop_spinner(&mut self) {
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

fn aside(style: show::Style, arrow: &str, line: &str) {
    show::aside(style, format_args!("   {arrow} {}", text::one_line(line, MAX_LINE_CHARS)));
}
