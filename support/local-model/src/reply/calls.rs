//! The part of a turn that is calls, and the two moments at which the guard asks for one.
//!
//! These models were trained to call once and then answer. Left alone, one that has listed some
//! items says that it has deleted the right one, and has not.

use anyhow::Result;

use super::{Ending, Stopped, Turn, shown};
use crate::conversation::Role;
use crate::grammar::{self, BEFORE_NAME, Not};
use crate::guard::{self, Written};
use crate::prompt::Prompt;
use crate::writer::{Answer, Draft, Wish};

/// A model that is asked for a call always finds one. It counts only if it is this sure of the tool.
const SURE_OF_THE_TOOL: f64 = 0.8;

impl Turn<'_> {
    /// Starts a list of calls after `prompt`, and lets the model write it. The list is left
    /// unfinished after `most` calls, or if the model names a tool that is not on offer or not `wanted`.
    pub(super) fn calls(
        &mut self,
        prompt: &Prompt,
        most: usize,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Draft> {
        let (mut prompt, tools) = (prompt.clone(), &self.conversation.tools);
        self.writer.model.template.start_calls(&mut prompt);
        let limit = self.limit();
        self.writer.write(&prompt, limit, |wish| {
            let Wish::Text(text) = wish else { return Answer::Refused };
            let name = grammar::unfinished_name(text, tools);
            let could_be =
                |start| tools.iter().any(|it| it.name.starts_with(start) && wanted(&it.name));
            match grammar::check(text, tools) {
                Ok(()) => Answer::Done,
                // To force the nearest name on it would call a tool that it never chose.
                _ if name.is_some_and(|name| !could_be(name)) => Answer::Done,
                Err(Not::Yet) if read(text).len() >= most => Answer::Done,
                Err(Not::Yet) => Answer::GoOn,
                Err(Not::Ever) => Answer::Refused,
            }
        })
    }

    /// After a stopped call: a call to another tool, if the model sees one that finds the value.
    pub(super) fn look_up(
        &mut self,
        Stopped { tool, unknown }: &Stopped,
    ) -> Result<Option<Ending>> {
        if self.conversation.tools.len() < 2 {
            return Ok(None);
        }
        let prompt = self.prompt(Some(&format!(
            "The value for `{unknown}` of {tool} is unknown. Look it up with another tool, or else \
             ask the user for it."
        )));
        let Some(draft) = self.asked_for(&prompt, |name| name != tool)? else { return Ok(None) };
        let call = self.check(&draft, &read(&draft.text)[0])?.ok();
        Ok(call.map(|call| Ending::of(&draft, vec![call])))
    }

    /// After a tool's result: a call to another tool, if the question still wants one.
    pub(super) fn next_step(&mut self, prompt: &Prompt) -> Result<Option<Ending>> {
        let conversation = self.conversation;
        let [question, .., last] = conversation.current() else { return Ok(None) };
        if last.role != Role::Tool {
            return Ok(None);
        }
        let takes_values = |name: &str| {
            let mut tools = conversation.tools.iter().filter(|tool| tool.name == name);
            tools.any(|tool| tool.properties().is_none_or(|properties| !properties.is_empty()))
        };
        let Some(first) = self.asked_for(prompt, takes_values)? else { return Ok(None) };
        // Asked the question again, the model repeats its call if that has done the job, and takes
        // the next step if not. It also picks ids better after a question than after a result.
        let (tool, again) = (&read(&first.text)[0].name, shown(self.with(Some(question.clone()))));
        let Some(draft) = self.asked_for(&again, |name| name == tool)? else { return Ok(None) };
        guard::report(format_args!(
            "   guard: asked the model for its next step before it answers, and that is {}",
            tool
        ));
        Ok(Some(match self.check(&draft, &read(&draft.text)[0])? {
            Ok(call) => Ending::of(&draft, vec![call]),
            Err(stopped) => self.look_up_or_ask(&stopped)?,
        }))
    }

    /// Has the model write a call that it did not offer, to a tool that this question has not used.
    /// The draft has at least one whole call.
    fn asked_for(
        &mut self,
        prompt: &Prompt,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Option<Draft>> {
        let conversation = self.conversation;
        let used = conversation.current().iter().flat_map(|message| &message.calls);
        let wanted = |name: &str| wanted(name) && used.clone().all(|call| call.name != name);
        if !conversation.tools.iter().any(|tool| wanted(&tool.name)) {
            return Ok(None);
        }
        let draft = self.calls(prompt, 1, wanted)?;
        let start = "[".len() + BEFORE_NAME.len();
        tracing::debug!(draft.text, ?draft.tokens, "asked for a call");
        let is_sure = read(&draft.text).first().is_some_and(|Written { name, .. }| {
            wanted(name) && draft.probability(start..start + name.len()) >= SURE_OF_THE_TOOL
        });
        Ok(is_sure.then_some(draft))
    }
}

/// The calls in a list that are whole, even if the list is not.
pub fn read(list: &str) -> Vec<Written<'_>> {
    let (mut calls, mut rest) = (Vec::new(), list);
    loop {
        rest = rest.trim_start_matches(['[', ',', ' ']);
        let mut objects = serde_json::Deserializer::from_str(rest).into_iter();
        let Some(Ok(call)) = objects.next() else { return calls };
        calls.push(call);
        rest = &rest[objects.byte_offset()..];
    }
}
