//! The part of a turn that is words. They are passed on as they come, unless they may be a call.

use anyhow::Result;
use serde::Deserialize;

use super::Turn;
use crate::conversation::{Conversation, Role};
use crate::guard::Written;
use crate::prompt::{Prompt, UNFINISHED};
use crate::writer::{Answer, Draft, Wish};

/// What starts a list of calls. Granite sometimes writes SmolLM2's too.
const MARKERS: [&str; 2] = ["<|tool_call|>", "<tool_call>"];

pub struct Words {
    pub draft: Draft,
    /// The end of the draft, which has not been said yet.
    pub held_back: String,
    /// The model went on with the marker for calls, which is not in the draft.
    pub starts_calls: bool,
}

impl Turn<'_> {
    /// Lets the model write until its turn ends or, if it `may_call`, until it starts a list of calls.
    pub(super) fn words(&mut self, prompt: &Prompt, may_call: bool) -> Result<Words> {
        let has_tools = !self.conversation.tools.is_empty();
        let may_write_calls = tools_in_words(self.conversation).is_some();
        let (limit, say, mut said) = (self.limit(), &mut self.say, 0);
        let mut has_begun = false;
        let mut draft = self.writer.write(prompt, limit, |wish| {
            let Wish::Text(text) = wish else {
                return if has_begun { Answer::Done } else { Answer::Refused };
            };
            let text = text.trim_end_matches(UNFINISHED);
            let (marker, unfinished) = (marker(text), unfinished_marker(text));
            // A call in words is JSON, often in a code fence.
            let json = text.find(['{', '`']).filter(|_| may_write_calls);
            if marker.is_some() {
                return if may_call && has_tools { Answer::Done } else { Answer::Refused };
            }
            // Denied its marker, the model tries to write the call without one.
            if !may_call && (json.is_some() || text.trim_start().starts_with(['<', '[', '{'])) {
                return Answer::Refused;
            }
            let safe = json.or(unfinished).unwrap_or(text.len());
            if safe > said {
                say(&text[said..safe]);
                said = safe;
            }
            has_begun = true;
            Answer::GoOn
        })?;
        let marker = marker(&draft.text);
        draft.text.truncate(marker.unwrap_or(draft.text.len()));
        Ok(Words {
            held_back: draft.text[said..].to_owned(),
            starts_calls: marker.is_some(),
            draft,
        })
    }
}

/// The JSON objects in `text` that call something which the system prompt names.
pub fn calls<'a>(text: &'a str, conversation: &Conversation) -> Vec<Written<'a>> {
    let Some(tools) = tools_in_words(conversation) else { return Vec::new() };
    let objects = text.match_indices('{').filter_map(|(start, _)| {
        Written::deserialize(&mut serde_json::Deserializer::from_str(&text[start..])).ok()
    });
    objects.filter(|call| tools.contains(&call.name)).collect()
}

/// The system prompt, if the request has no tools and the prompt has JSON, which may describe some.
fn tools_in_words(Conversation { messages, tools, .. }: &Conversation) -> Option<&str> {
    let system = messages.first().filter(|message| message.role == Role::System)?;
    (tools.is_empty() && system.text.contains('{')).then_some(&system.text)
}

fn marker(text: &str) -> Option<usize> {
    MARKERS.iter().find_map(|marker| text.find(marker))
}

fn unfinished_marker(text: &str) -> Option<usize> {
    text.rfind('<').filter(|&start| MARKERS.iter().any(|it| it.starts_with(&text[start..])))
}
