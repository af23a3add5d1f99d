//! What a conversation with a model is made of.

use serde_json::Value;

use crate::old::Object;

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    System(String),
    User(String),
    Assistant(Turn),
    /// What came of one call. Every call needs one, even a call that could not run.
    ToolResult {
        call_id: String,
        name: String,
        text: String,
    },
}

impl Message {
    /// Words put into the model's mouth, as a prompt template does.
    pub fn assistant(text: impl Into<String>) -> Self {
        let text = text.into();
        Self::Assistant(Turn { content: Some(text.clone()), text, ..Turn::default() })
    }

    pub fn result(call: &Call, text: impl Into<String>) -> Self {
        Self::ToolResult { call_id: call.id.clone(), name: call.name.clone(), text: text.into() }
    }
}

/// One reply of the model. It has text, calls or both.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Turn {
    /// What the model said to the user, without its thinking.
    pub text: String,
    pub calls: Vec<Call>,
    /// The reply hit a token limit. Such a turn has no calls: they may be half written.
    pub cut: bool,
    /// The text as it came, which is how it goes back.
    pub(crate) content: Option<String>,
    /// Fields that only the provider understands and wants back, such as `reasoning_content`.
    pub(crate) extra: Object,
}

/// The model's wish to run a tool. Neither the name nor the arguments can be trusted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// As the model wrote them: see [`Call::parse_arguments`].
    pub arguments: String,
    pub(crate) extra: Object,
}

impl Call {
    /// The arguments, or a complaint that the model can act on.
    pub fn parse_arguments(&self) -> Result<Object, String> {
        parse_object(&self.arguments).ok_or_else(|| {
            let written = crate::old::http::in_short(&self.arguments);
            format!("The arguments must be one valid JSON object, but they were: {written}")
        })
    }
}

fn parse_object(text: &str) -> Option<Object> {
    if text.trim().is_empty() {
        return Some(Object::new());
    }
    match serde_json::from_str(text).ok()? {
        Value::Object(object) => Some(object),
        Value::Null => Some(Object::new()),
        // Some proxies encode the arguments twice.
        Value::String(inner) => parse_object(&inner),
        _ => None,
    }
}

/// A tool as a model is told about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Tool {
    /// Must be a [`valid_name`].
    pub name: String,
    pub description: String,
    /// A JSON Schema of the arguments.
    pub parameters: Object,
}

/// The nearest name that providers accept: `[A-Za-z0-9_-]{1,64}`.
pub fn valid_name(name: &str) -> String {
    let keep = |c: char| c.is_ascii_alphanumeric() || c == '-';
    let characters = name.chars().map(|c| if keep(c) { c } else { '_' });
    match characters.take(64).collect::<String>() {
        name if name.is_empty() => "_".into(),
        name => name,
    }
}
