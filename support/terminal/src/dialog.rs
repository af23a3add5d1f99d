//! Short questions to the person at the terminal. Every character of them is [`visible`].

use std::io::{self, IsTerminal};

use common::show::{self, Style};
use tokio::sync::{Mutex, MutexGuard};

use crate::{keyboard, visible};

/// Several questions can arrive at once, and there is one keyboard.
static KEYBOARD: Mutex<()> = Mutex::const_new(());

/// One turn at the keyboard.
pub struct Dialog {
    lock: Option<MutexGuard<'static, ()>>,
    /// What went to a redirected stderr. It is shown with the next question instead.
    unseen: String,
}

impl Dialog {
    /// Waits for the keyboard. Nothing that was typed before now counts as an answer.
    pub async fn open() -> Self {
        let lock = KEYBOARD.lock().await;
        keyboard::discard_typed_ahead();
        Self { lock: Some(lock), unseen: String::new() }
    }

    /// One line of our own, on what the next question is about.
    pub fn tell(&mut self, style: Style, sentence: &str) {
        self.show(style, &output::translate(sentence));
    }

    /// Someone else's text, in full. The bar at its left keeps it from passing for ours.
    pub fn quote(&mut self, text: &str) {
        for line in text.split('\n') {
            self.show(show::PLAIN, &format!("| {line}"));
        }
        if output::secrets::redact(text) != text {
            self.tell(show::YELLOW, "This holds one of your keys or private URLs. It is hidden here, but would be sent.");
        }
    }

    fn show(&mut self, style: Style, line: &str) {
        let line = format!("   {}", visible(line));
        output::aside_untranslated(style, &line);
        if !io::stderr().is_terminal() {
            self.unseen += &(line + "\n");
        }
    }

    /// The reply, or `None` for Ctrl-C or Ctrl-D. `draft` is on the line already, to be edited.
    pub async fn ask(&mut self, question: &str, draft: &str) -> Option<String> {
        let question = visible(&output::translate(question));
        let prompt = output::clean(&format!("{}   {question} ", std::mem::take(&mut self.unseen)));
        // A read cannot be cancelled, so it keeps the lock even if this future is dropped.
        let (lock, draft) = (self.lock.take(), draft.to_owned());
        let read = keyboard::wait_for(move || (keyboard::read_line(&prompt, &draft, &[]), lock));
        let reply;
        (reply, self.lock) = read.await.ok()?;
        reply.ok()
    }

    /// Asks until the reply is the start of one of `words`, or its Chinese. Enter picks the first.
    pub async fn choose<'a>(&mut self, question: &str, words: &[&'a str]) -> Option<&'a str> {
        loop {
            let reply = self.ask(question, "").await?.trim().to_lowercase();
            if let Some(word) = words
                .iter()
                .find(|word| word.starts_with(&reply) || output::translate(word) == reply)
            {
                return Some(word);
            }
        }
    }
}

/// A server that dies during its question leaves a read running, which would take the next line.
pub async fn finish_stale_question() {
    if KEYBOARD.try_lock().is_err() {
        show::note("\n   That question no longer needs an answer: press Enter.");
        Dialog::open().await;
    }
}
