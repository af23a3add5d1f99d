//! Short questions to the person at the terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal};

use bmi_time::terminal::keyboard;
pub use bmi_time::terminal::keyboard::is_there;
use common::show::{self, Style};
use tokio::sync::{Mutex, MutexGuard};

/// Several questions can arrive at once, and there is one keyboard.
static KEYBOARD: Mutex<()> = Mutex::const_new(());

/// Waits for a turn at the terminal.
pub async fn take() -> Terminal {
    Terminal { turn: Some(KEYBOARD.lock().await), unseen: String::new() }
}

/// [`take`], to ask for permission: nothing that was typed before now can give it.
pub async fn take_afresh() -> Terminal {
    let terminal = take().await;
    keyboard::discard_typed_ahead();
    terminal
}

/// A server that dies in mid-question leaves a read under way, which would take the next line.
pub async fn finish_stale_question() {
    if KEYBOARD.try_lock().is_err() {
        show::note("\n   That question no longer needs an answer: press Enter.");
        take().await;
    }
}

pub struct Terminal {
    turn: Option<MutexGuard<'static, ()>>,
    unseen: String,
}

impl Terminal {
    /// What the next question is about. The user must see it even if stderr goes to a file.
    pub fn tell(&mut self, style: Style, text: impl Display) {
        let text = format!("   {}", text.to_string().replace('\n', "\n   "));
        show::aside(style, &text);
        if !io::stderr().is_terminal() {
            self.unseen += &(text + "\n");
        }
    }

    /// The trimmed reply, or `None` for Ctrl-C or Ctrl-D.
    pub async fn ask(&mut self, question: &str) -> Option<String> {
        let question = show::clean(&format!("{}   {question} ", std::mem::take(&mut self.unseen)));
        // A read cannot be called off, so it keeps the turn even if this future is dropped.
        let turn = self.turn.take();
        let read = keyboard::wait_for(move || (keyboard::read_line(&question, &[]), turn));
        let reply;
        (reply, self.turn) = read.await.ok()?;
        Some(reply.ok()?.trim().to_owned())
    }

    /// Asks until the reply is one of `words` or its first letter. Enter picks the first word.
    pub async fn choose<'a>(&mut self, question: &str, words: &[&'a str]) -> Option<&'a str> {
        loop {
            let reply = self.ask(question).await?.to_lowercase();
            if let Some(word) = words.iter().find(|word| word.starts_with(&reply)) {
                return Some(word);
            }
        }
    }
}
