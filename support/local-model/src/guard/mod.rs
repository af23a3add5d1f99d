//! Checks a call before it leaves, and says on the screen whenever it steps in.

mod values;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use self::values::{Argument, is_made_up, place};
use crate::conversation::{Call, Conversation, Message, Role};
use crate::prompt::Prompt;
use crate::writer::{Draft, Writer};

static ACTIONS: AtomicUsize = AtomicUsize::new(0);

/// How often the guard has stepped in, in this process.
pub fn actions() -> usize {
    ACTIONS.load(Ordering::Relaxed)
}

pub fn report(what: impl Display) {
    ACTIONS.fetch_add(1, Ordering::Relaxed);
    output::aside(output::YELLOW, what);
}

/// A call in a draft. Models write the same in words, when a prompt tells them to.
#[derive(Deserialize)]
pub struct Written<'a> {
    #[serde(alias = "tool")]
    pub name: String,
    #[serde(borrow, alias = "parameters", alias = "args")]
    pub arguments: &'a RawValue,
}

pub enum Verdict {
    Passed(Call),
    /// Nobody gave a value for these parameters.
    Unknown(Vec<String>),
}

impl Written<'_> {
    /// In the order that they were written in.
    pub fn fields(&self) -> Vec<(String, &RawValue)> {
        let json = self.arguments.get();
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(json).unwrap_or_default();
        let mut fields = Vec::from_iter(fields);
        fields.sort_by_key(|(_, value)| place(value.get(), json).start);
        fields
    }
}

/// An optional argument that was made up is left out. Any other makes the call `Unknown`.
pub fn check(
    writer: &mut Writer,
    conversation: &Conversation,
    draft: &Draft,
    call: &Written,
) -> Result<Verdict> {
    let tool = conversation.tools.iter().find(|tool| tool.name == call.name);
    let (start, fields) = (unprompted_call(writer, conversation, &call.name), call.fields());
    let (mut kept, mut unknown) = (Vec::new(), Vec::new());
    for (name, value) in &fields {
        let schema = tool.map_or(&Value::Null, |tool| &tool.parameters["properties"][name]);
        let key = format!("{}: ", json!(name));
        let unprompted = |before: &str, text: &str| {
            writer.probability(start.clone().text(&key).text(before), Prompt::default().text(text))
        };
        match is_made_up(Argument { name, value, schema, draft }, conversation, unprompted)? {
            true => unknown.push(name.clone()),
            false => kept.push(format!("{key}{value}")),
        }
    }

    let required = Vec::from_iter(tool.iter().flat_map(|tool| tool.required()));
    let is_absent = |name: &&&str| !fields.iter().any(|(written, _)| written == **name);
    unknown.extend(required.iter().filter(is_absent).map(|name| name.to_string()));
    let is_needed = |name: &String| tool.is_none() || required.contains(&name.as_str());
    if unknown.iter().any(is_needed) {
        unknown.retain(is_needed);
        return Ok(Verdict::Unknown(unknown));
    }
    let name = call.name.clone();
    if !unknown.is_empty() {
        let (arguments, unknown) = (call.arguments, unknown.join(", "));
        report(format_args!(
            "   guard: left {unknown} out of {name} {arguments}, because nobody gave it"
        ));
    }
    Ok(Verdict::Passed(Call { name, arguments: format!("{{{}}}", kept.join(", ")) }))
}

/// The start of a call to the tool `name`, after a question that is empty.
fn unprompted_call(writer: &Writer, conversation: &Conversation, name: &str) -> Prompt {
    let system = conversation.messages.iter().take(1).filter(|it| it.role == Role::System);
    let messages = system.cloned().chain([Message::new(Role::User, "")]).collect();
    let template = writer.model.template;
    let mut prompt = template.render(&Conversation { messages, ..conversation.clone() });
    template.start_calls(&mut prompt);
    prompt.text(&format!(r#"[{{"name": {}, "arguments": {{"#, json!(name)));
    prompt
}
