//! One turn of the model: words, calls or both, and what happens when the guard stops a call.

mod calls;
mod words;

use anyhow::Result;

use crate::conversation::{Call, Conversation, Message, Role};
use crate::guard::{self, Verdict, Written};
use crate::prompt::Prompt;
use crate::writer::{Draft, Writer};

/// Taking the likeliest token each time can go round in a circle.
const MAX_TOKENS: usize = 1024;
/// The model starts a list of calls even for "thanks". Its first token tells whether the list will
/// be empty, and if it is less sure than this that it will not, there is no call.
const SURE_OF_A_CALL: f64 = 0.85;
/// Enough of a question to show its language.
const QUOTED_CHARS: usize = 30;

#[derive(Default)]
pub struct Ending {
    pub calls: Vec<Call>,
    pub is_cut: bool,
    pub prompt_tokens: usize,
    pub completion_tokens: usize,
}

/// A call that lacks values, because nobody gave them.
struct Stopped {
    tool: String,
    unknown: String,
}

struct Turn<'a> {
    writer: &'a mut Writer,
    conversation: &'a Conversation,
    /// Takes the words as they come.
    say: &'a mut dyn FnMut(&str),
}

pub fn reply(
    writer: &mut Writer,
    conversation: &Conversation,
    say: &mut dyn FnMut(&str),
) -> Result<Ending> {
    let outline = crate::grammar::outline(&conversation.tools);
    writer.engine.likely = writer.tokenizer.encode(Prompt::default().text(&outline))?;
    Turn { writer, conversation, say }.run()
}

impl Turn<'_> {
    fn run(&mut self) -> Result<Ending> {
        let prompt = self.prompt(None);
        if let Some(ending) = self.next_step(&prompt)? {
            return Ok(ending);
        }
        let words = self.words(&prompt, true)?;
        if !words.starts_calls {
            return match self.stopped_in_words(&words.draft)? {
                Some(stopped) => self.look_up_or_ask(&stopped),
                None => {
                    (self.say)(&words.held_back);
                    Ok(Ending::of(&words.draft, Vec::new()))
                }
            };
        }

        let draft = self.calls(prompt.clone().text(&words.draft.text), usize::MAX, |_| true)?;
        if draft.is_cut {
            return Ok(Ending::of(&draft, Vec::new()));
        }
        tracing::debug!(sure = draft.probability(0..1), draft.text, "a list of calls");
        if !calls::read(&draft.text).is_empty() && draft.probability(0..1) < SURE_OF_A_CALL {
            guard::report("   guard: the model doubts that it needs a tool, so it answers without");
            return self.answer(&prompt);
        }
        let (calls, stopped) = self.checked(&draft)?;
        match stopped {
            _ if !calls.is_empty() => Ok(Ending::of(&draft, calls)),
            Some(stopped) => self.look_up_or_ask(&stopped),
            // An empty list is how these models say that they need no tool.
            None => self.answer(&prompt),
        }
    }

    /// The calls in `draft`, up to the first that the guard stops. Later ones may depend on it.
    fn checked(&mut self, draft: &Draft) -> Result<(Vec<Call>, Option<Stopped>)> {
        let mut calls = Vec::new();
        for written in calls::read(&draft.text) {
            match self.check(draft, &written)? {
                Err(stopped) => return Ok((calls, Some(stopped))),
                Ok(call) if self.conversation.just_called(&call) => guard::report(format_args!(
                    "   guard: the model has just called {} in this way, so it is not called again",
                    call.name
                )),
                Ok(call) => calls.push(call),
            }
        }
        Ok((calls, None))
    }

    /// A client that describes its tools in the system prompt gets its calls as words.
    fn stopped_in_words(&mut self, draft: &Draft) -> Result<Option<Stopped>> {
        for written in words::calls(&draft.text, self.conversation) {
            if let Err(stopped) = self.check(draft, &written)? {
                return Ok(Some(stopped));
            }
        }
        Ok(None)
    }

    fn check(&mut self, draft: &Draft, written: &Written) -> Result<Result<Call, Stopped>> {
        Ok(match guard::check(self.writer, self.conversation, draft, written)? {
            Verdict::Passed(call) => Ok(call),
            Verdict::Unknown(names) => {
                let (Written { name, arguments }, unknown) = (written, names.join(", "));
                guard::report(format_args!(
                    "   guard: stopped {name} {arguments}, because nobody gave {unknown}"
                ));
                Err(Stopped { tool: name.clone(), unknown })
            }
        })
    }

    fn look_up_or_ask(&mut self, stopped: &Stopped) -> Result<Ending> {
        guard::report("   guard: told the model to look that up or to ask");
        if let Some(ending) = self.look_up(stopped)? {
            return Ok(ending);
        }
        let Stopped { tool, unknown } = stopped;
        // The note is in English. Without the user's words after it, so is the question.
        let words = self.conversation.current().first().map_or("", |question| &question.text);
        let words = String::from_iter(words.chars().take(QUOTED_CHARS));
        let note = format!(
            "You cannot use {tool} yet: you do not know {unknown}. If the user's request needs it, \
             ask for it in one short question, in the same language as the user's words: {words}"
        );
        self.answer(&self.prompt(Some(&note)))
    }

    /// A reply in words alone.
    fn answer(&mut self, prompt: &Prompt) -> Result<Ending> {
        let words = self.words(prompt, false)?;
        (self.say)(&words.held_back);
        Ok(Ending::of(&words.draft, Vec::new()))
    }

    /// The conversation as the model reads it, and after it the guard's `note`.
    fn prompt(&self, note: Option<&str>) -> Prompt {
        shown(self.with(note.map(|note| Message::new(Role::System, note))))
    }

    fn with(&self, message: Option<Message>) -> Prompt {
        let mut conversation = self.conversation.clone();
        conversation.messages.extend(message);
        self.writer.model.template.render(&conversation)
    }

    fn limit(&self) -> usize {
        self.conversation.max_tokens.unwrap_or(MAX_TOKENS)
    }
}

/// Prints `prompt` under `--wire`.
fn shown(prompt: Prompt) -> Prompt {
    if output::wire::is_printed() {
        output::note("The model reads this prompt:");
        output::aside_untranslated(output::DIM, &prompt);
    }
    prompt
}

impl Ending {
    fn of(draft: &Draft, calls: Vec<Call>) -> Self {
        let &Draft { is_cut, prompt_tokens, .. } = draft;
        Self { calls, is_cut, prompt_tokens, completion_tokens: draft.tokens.len() }
    }
}

#[cfg(test)]
mod tests;
