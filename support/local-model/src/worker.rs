//! The thread that owns the model. A lesson's runtime has one thread, which must stay free.

use std::path::PathBuf;
use std::sync::mpsc;

use anyhow::{Context, Result, anyhow};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::conversation::{Call, Conversation};
use crate::engine::{Engine, Opened};
use crate::speech;
use crate::tools::{self, Step};

/// A reply is a call, or any number of pieces of text and then the end.
pub enum Event {
    Call(Call),
    Text(String),
    End { cut: bool },
}

type Job = (Conversation, UnboundedSender<Result<Event>>);

/// The thread ends when the last clone is dropped.
#[derive(Clone)]
pub struct Worker(mpsc::Sender<Job>);

impl Worker {
    pub async fn start(folder: PathBuf) -> Result<Self> {
        let damaged = format!(
            "the model in {} is damaged or incomplete. Copy it again if LLM_LOCAL_DIR names that \
             folder; otherwise delete it, and it will be fetched again",
            folder.display()
        );
        let opened = tokio::task::spawn_blocking(move || Opened::open(&folder));
        let opened = opened.await?.context(damaged.clone())?;
        let (jobs, queue) = mpsc::channel::<Job>();
        std::thread::Builder::new().name("local-model".into()).spawn(move || {
            let mut engine = opened.load().and_then(|mut engine| engine.warm_up().map(|()| engine));
            for (conversation, events) in queue {
                let last = match &mut engine {
                    Ok(engine) => reply(engine, &conversation, &events),
                    Err(error) => Err(anyhow!("{damaged}: {error}")),
                };
                let _ = events.send(last);
            }
        })?;
        Ok(Self(jobs))
    }

    /// Dropping the receiver stops the reply.
    pub fn reply(&self, conversation: Conversation) -> UnboundedReceiver<Result<Event>> {
        let (events, receiver) = unbounded_channel();
        // If the thread is gone, so is the sender, and the receiver says so.
        let _ = self.0.send((conversation, events));
        receiver
    }
}

/// Sends the text as it comes, and returns the last event.
fn reply(
    engine: &mut Engine,
    conversation: &Conversation,
    events: &UnboundedSender<Result<Event>>,
) -> Result<Event> {
    let watched = events.downgrade();
    engine.stopped = Box::new(move || watched.upgrade().is_none_or(|events| events.is_closed()));
    let missing = match tools::next_step(engine, conversation)? {
        Step::Call(call) => return Ok(Event::Call(call)),
        Step::Ask(missing) => missing,
        Step::Answer => Vec::new(),
    };
    let say = |text: &str| drop(events.send(Ok(Event::Text(text.to_owned()))));
    Ok(Event::End { cut: speech::speak(engine, conversation, &missing, say)? })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing;

    #[test]
    fn a_reply_stops_when_nobody_waits_for_it() {
        let request = json!({"messages": [{"role": "user", "content": "Hello"}]});
        let (events, receiver) = unbounded_channel();
        drop(receiver);
        let outcome = reply(&mut testing::engine(), &testing::conversation(request), &events);
        assert!(outcome.err().unwrap().to_string().contains("nobody is waiting"));
    }
}
