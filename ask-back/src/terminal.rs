//! Short questions to the person at the terminal.

use std::io::{self, IsTerminal};

use rustyline::{Behavior, Config, DefaultEditor};
use tokio::sync::{Mutex, MutexGuard};

/// Several questions can arrive at once, and there is one keyboard.
static KEYBOARD: Mutex<()> = Mutex::const_new(());

pub fn is_there() -> bool {
    io::stdin().is_terminal()
}

/// Waits for a turn at the terminal.
pub async fn take() -> Terminal {
    Terminal(Some(KEYBOARD.lock().await))
}

pub struct Terminal(Option<MutexGuard<'static, ()>>);

impl Terminal {
    /// The trimmed reply, or `None` for Ctrl-C or Ctrl-D.
    pub async fn ask(&mut self, question: &str) -> Option<String> {
        let question = common::show::clean(&format!("   {question} "));
        // A read cannot be called off, so it keeps the turn even if this future is dropped.
        let turn = self.0.take();
        let read = tokio::task::spawn_blocking(move || {
            let config = Config::builder().behavior(Behavior::PreferTerm).build();
            (DefaultEditor::with_config(config).and_then(|mut line| line.readline(&question)), turn)
        });
        let reply;
        (reply, self.0) = read.await.ok()?;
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
