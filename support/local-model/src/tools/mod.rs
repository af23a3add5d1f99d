//! Lets the model choose its next call, if any.
//!
//! The model makes each choice and writes each value. The JSON between them is written for it,
//! which is always valid, and seven times as fast to read as to generate.

mod format;
mod numbers;
mod sources;
#[cfg(test)]
mod tests;
mod units;

use anyhow::Result;
use serde_json::{Deserializer, Value};

use self::sources::Sources;
use self::units::Unit;
use crate::conversation::{Call, Conversation, Object, Outcome, Tool};
use crate::engine::{Bookmark, Engine};
use crate::prompt::Prompt;

const MAX_VALUE_TOKENS: usize = 400;

#[derive(Debug, PartialEq)]
pub enum Step {
    Call(Call),
    /// A call needs values that nobody gave. These are their descriptions.
    Ask(Vec<String>),
    Answer,
}

pub fn next_step(engine: &mut Engine, conversation: &Conversation) -> Result<Step> {
    if conversation.tools.is_empty() {
        return Ok(Step::Answer);
    }
    let offered = format::offered(&conversation.tools);
    let mut prompt = format::system(&offered);
    engine.bookmark(Bookmark::Tools, &prompt)?;
    format::exchanges(&mut prompt, conversation);

    let outcomes = &conversation.current.outcomes;
    let failures = outcomes.iter().filter(|outcome| outcome.failed()).count();
    let name = match outcomes.last() {
        Some(last) if last.failed() && failures > 1 => return Ok(Step::Answer),
        Some(last) if last.failed() => {
            prompt.text(format::FIRST_CALL);
            &last.call.name
        }
        Some(_) => {
            engine.bookmark(Bookmark::Calls, &prompt)?;
            // Does the list of calls go on, or end?
            if engine.choose(&prompt, &["},", "}]", "}}"].map(String::from))? != 0 {
                return Ok(Step::Answer);
            }
            choose_tool(engine, prompt.text(format::NEXT_CALL), &offered)?
        }
        None => {
            if !conversation.earlier.is_empty() {
                engine.bookmark(Bookmark::Calls, &prompt)?;
            }
            choose_tool(engine, prompt.text(format::FIRST_CALL), &offered)?
        }
    };
    let Some(tool) = conversation.tools.iter().find(|tool| tool.name == *name) else {
        return Ok(Step::Answer);
    };
    let mut arguments = write_arguments(engine, prompt.clone(), tool)?;
    // The tool could not tell 154 pounds from 154 kilograms, so the call is sent back here, once.
    if let Some(result) = Sources::of(conversation).conversion_advice(tool, &arguments) {
        let call = Call { name: name.clone(), arguments };
        format::after_opening(&mut prompt, &Outcome { call, result });
        prompt.text(format::FIRST_CALL);
        arguments = write_arguments(engine, prompt, tool)?;
    }
    Ok(review(conversation, tool, arguments))
}

fn choose_tool<'a>(engine: &mut Engine, prompt: &Prompt, tools: &'a [Tool]) -> Result<&'a String> {
    let names: Vec<_> = tools.iter().map(|tool| format!("{}\",", tool.name)).collect();
    Ok(&tools[engine.choose(prompt, &names)?].name)
}

/// The required arguments one by one, and then whichever others the model wants.
fn write_arguments(engine: &mut Engine, mut prompt: Prompt, tool: &Tool) -> Result<Object> {
    prompt.text(&format::named(&tool.name));
    let mut written = String::new();
    let mut arguments = Object::new();
    for name in tool.required() {
        let key = format!("{}{}:", if written.is_empty() { " {" } else { ", " }, Value::from(name));
        let Some((value, text)) = write_value(engine, prompt.text(&key), "")? else {
            return Ok(arguments);
        };
        prompt.text(&text);
        written = written + &key + &text;
        arguments.insert(name.to_owned(), value);
    }
    if tool.properties().any(|(name, _)| !arguments.contains_key(name))
        && let Some((Value::Object(all), _)) = write_value(engine, &prompt, &written)?
    {
        arguments = all;
    }
    Ok(arguments)
}

/// Lets the model finish a JSON value that begins with `start`. Returns it, and its text.
fn write_value(
    engine: &mut Engine,
    prompt: &Prompt,
    start: &str,
) -> Result<Option<(Value, String)>> {
    let mut text = start.to_owned();
    let mut value = None;
    engine.write(prompt, MAX_VALUE_TOKENS, |piece| {
        text += piece;
        match parse(&text) {
            Parsed::Unfinished => return true,
            Parsed::Whole(whole, length) => value = Some((whole, text[..length].to_owned())),
            Parsed::Broken => {}
        }
        false
    })?;
    Ok(value)
}

#[derive(Debug, PartialEq)]
enum Parsed {
    /// The value, and how many bytes it took.
    Whole(Value, usize),
    Unfinished,
    Broken,
}

fn parse(text: &str) -> Parsed {
    let mut values = Deserializer::from_str(text).into_iter();
    match values.next() {
        // More digits may follow, and the 2 of `2 + 3` is not what the model meant.
        Some(Ok(number @ Value::Number(_))) => {
            match text[values.byte_offset()..].trim_start().chars().next() {
                None => Parsed::Unfinished,
                Some(',' | '}') => Parsed::Whole(number, values.byte_offset()),
                Some(_) => Parsed::Broken,
            }
        }
        Some(Ok(value)) => Parsed::Whole(value, values.byte_offset()),
        Some(Err(error)) if !error.is_eof() => Parsed::Broken,
        _ => Parsed::Unfinished,
    }
}

/// Whether the model's call should be made. It goes ahead without an unfounded optional value.
fn review(conversation: &Conversation, tool: &Tool, mut arguments: Object) -> Step {
    let declared = |name: &str| tool.properties().any(|(declared, _)| declared == name);
    arguments.retain(|name, value| !value.is_null() && (declared(name) || tool.requires(name)));
    let unfounded = Sources::of(conversation).unfounded(tool, &arguments);
    arguments.retain(|name, _| !unfounded.contains(name));
    let missing = tool.required().filter(|name| !arguments.contains_key(*name));
    let missing: Vec<_> = missing.map(|name| format::describe(tool, name)).collect();

    let call = Call { name: tool.name.clone(), arguments };
    let outcomes = &conversation.current.outcomes;
    match outcomes.last() {
        _ if outcomes.iter().any(|outcome| outcome.call == call) => Step::Answer,
        Some(last) if last.failed() && !(missing.is_empty() && follows(&call, last)) => {
            Step::Answer
        }
        _ if missing.is_empty() => Step::Call(call),
        _ => Step::Ask(missing),
    }
}

/// A second try may use only numbers that the error suggests. Otherwise the model would answer
/// "10 divided by 0" by dividing 0 by 10.
fn follows(retry: &Call, failure: &Outcome) -> bool {
    let suggested = numbers::quantities(&failure.result);
    retry.arguments.iter().all(|(name, value)| {
        let unchanged = failure.call.arguments.get(name) == Some(value);
        let is_suggested = |number: f64| suggested.iter().any(|found| found.value == number.abs());
        unchanged || numbers::of_value(value).is_none_or(is_suggested)
    })
}

impl Tool {
    fn properties(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.parameters["properties"].as_object().into_iter().flatten()
    }

    fn required(&self) -> impl Iterator<Item = &str> {
        self.parameters["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    fn description_of(&self, name: &str) -> &str {
        self.parameters["properties"][name]["description"].as_str().unwrap_or_default()
    }

    fn unit_of(&self, name: &str) -> Option<Unit> {
        Unit::of_parameter(name, self.description_of(name))
    }

    fn requires(&self, name: &str) -> bool {
        self.required().any(|required| required == name)
    }
}
