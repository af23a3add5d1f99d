//! The thread that owns the model. A lesson's runtime has one thread, which must stay free.

use std::sync::mpsc;

use anyhow::{Context, Result, anyhow};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::spawn_blocking;

use crate::conversation::Conversation;
use crate::engine::{Engine, Weights};
use crate::files::{Installed, TOKENIZER};
use crate::models::Model;
use crate::prompt::Tokenizer;
use crate::reply::{self, Ending};
use crate::writer::Writer;

/// A reply is any number of pieces of text, and then its end.
pub enum Event {
    Text(String),
    End(Ending),
}

type Job = (Conversation, UnboundedSender<Result<Event>>);

/// The thread ends when the last clone is dropped.
#[derive(Clone)]
pub struct Worker {
    pub model: &'static Model,
    jobs: mpsc::Sender<Job>,
}

impl Worker {
    pub async fn start(Installed { model, folder }: Installed) -> Result<Self> {
        let damaged = format!(
            "the model in {} is damaged or incomplete. Copy it again if LLM_LOCAL_DIR names that \
             folder; otherwise delete it, and it will be fetched again",
            folder.display()
        );
        let open = move || {
            let tokenizer = Tokenizer::open(&folder.join(TOKENIZER))?;
            // Another model's tokenizer would turn every question into nonsense.
            tokenizer.special(model.template.end())?;
            anyhow::Ok((tokenizer, Weights::open(&folder.join(model.weights))?))
        };
        let (tokenizer, weights) = spawn_blocking(open).await?.context(damaged.clone())?;
        let (jobs, queue) = mpsc::channel::<Job>();
        std::thread::Builder::new().name("local-model".into()).spawn(move || {
            let engine = Engine::load(&weights, model.context);
            let mut writer = engine.map(|engine| Writer { model, engine, tokenizer });
            for (conversation, events) in queue {
                let ending = match &mut writer {
                    Ok(writer) => run(writer, &conversation, &events),
                    Err(error) => Err(anyhow!("{damaged}: {error}")),
                };
                let _ = events.send(ending.map(Event::End));
            }
        })?;
        Ok(Self { model, jobs })
    }

    /// Dropping the receiver stops the reply.
    pub fn reply(&self, conversation: Conversation) -> UnboundedReceiver<Result<Event>> {
        let (events, receiver) = unbounded_channel();
        // If the thread is gone, so is the sender, and the receiver says so.
        let _ = self.jobs.send((conversation, events));
        receiver
    }
}

fn run(
    writer: &mut Writer,
    conversation: &Conversation,
    events: &UnboundedSender<Result<Event>>,
) -> Result<Ending> {
    let watched = events.downgrade();
    writer.engine.is_cancelled =
        Box::new(move || watched.upgrade().is_none_or(|events| events.is_closed()));
    let mut say = |text: &str| drop(events.send(Ok(Event::Text(text.to_owned()))));
    reply::reply(writer, conversation, &mut say)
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
        let outcome = run(&mut testing::writer(), &testing::conversation(request), &events);
        assert!(outcome.err().unwrap().to_string().contains("nobody is waiting"));
    }
}
