//! A form, described by a JSON Schema, filled in one field at a time.

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail};
use common::show;
use serde_json::{Map, Value, json};

use crate::{Dialog, parse};

/// How the user left a form.
pub enum Outcome {
    Accepted(Map<String, Value>),
    Declined,
    Cancelled,
}

/// Asks for every field, then shows the answers, which the user may change before they are sent.
pub async fn fill_in(dialog: &mut Dialog, schema: &Value) -> Outcome {
    let mut choice =
        dialog.choose("Answer? [Y]es, [n]o, [c]ancel:", &["yes", "no", "cancel"]).await;
    let mut drafts = HashMap::new();
    while let Some("yes" | "edit") = choice {
        let Some(values) = ask_fields(dialog, schema, &mut drafts).await else { break };
        dialog.quote(&format!("{:#}", json!(values)));
        let question = "Send this? [Y]es, [e]dit, [n]o, [c]ancel:";
        choice = dialog.choose(question, &["yes", "edit", "no", "cancel"]).await;
        if choice == Some("yes") {
            return Outcome::Accepted(values);
        }
    }
    if choice == Some("no") { Outcome::Declined } else { Outcome::Cancelled }
}

/// A value for each property of an object's schema, or `None` if the user gives up.
/// `drafts` keeps what was typed for each, so that it can be edited the next time.
pub async fn ask_fields(
    dialog: &mut Dialog,
    schema: &Value,
    drafts: &mut HashMap<String, String>,
) -> Option<Map<String, Value>> {
    let mut values = Map::new();
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let required =
            schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        let question = question(name, field, required);
        let draft = drafts.entry(name.clone()).or_default();
        loop {
            *draft = dialog.ask(&question, draft).await?;
            let value = match (draft.trim(), field.get("default")) {
                ("", Some(default)) => Ok(default.clone()),
                ("", None) if required => Err(anyhow!("this one is required (Ctrl-C cancels)")),
                ("", None) => break,
                _ => parse::value(draft, field).and_then(|value| check(value, field)),
            };
            match value {
                Ok(value) => {
                    values.insert(name.clone(), value);
                    break;
                }
                Err(error) => dialog.tell(show::YELLOW, &error.to_string()),
            }
        }
    }
    Some(values)
}

fn question(name: &str, field: &Value, required: bool) -> String {
    let about = field["description"].as_str().or(field["title"].as_str());
    let mut notes = Vec::from_iter(about.map(|about| output::one_line(about, 120)));
    let choices: Vec<_> = choices(field).iter().map(ToString::to_string).collect();
    if !choices.is_empty() {
        notes.push(choices.join(" / "));
    }
    match field.get("default") {
        Some(default) => notes.push(output::translate(&format!("Enter for {default}"))),
        None if !required => notes.push(output::translate("optional")),
        None => {}
    }
    if notes.is_empty() { format!("{name}:") } else { format!("{name} ({}):", notes.join("; ")) }
}

/// The allowed values, of the field or of its items. None means that any will do.
fn choices(field: &Value) -> Vec<&Value> {
    let field = field.get("items").unwrap_or(field);
    let list = |keyword| field[keyword].as_array().into_iter().flatten();
    let titled = list("oneOf").chain(list("anyOf")).filter_map(|choice| choice.get("const"));
    list("enum").chain(titled).collect()
}

/// `value`, if it is among the field's choices and within its limits.
pub fn check(value: Value, field: &Value) -> Result<Value> {
    let picked = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
    let choices = choices(field);
    if let Some(odd) = picked.iter().find(|one| !choices.is_empty() && !choices.contains(one)) {
        bail!("{odd} is not one of the choices");
    }
    let (size, min, max) = match &value {
        Value::String(text) => (text.chars().count() as f64, "minLength", "maxLength"),
        Value::Array(items) => (items.len() as f64, "minItems", "maxItems"),
        other => (other.as_f64().unwrap_or_default(), "minimum", "maximum"),
    };
    match (field[min].as_f64(), field[max].as_f64()) {
        (Some(limit), _) if size < limit => bail!("too little: this field's {min} is {limit}"),
        (_, Some(limit)) if size > limit => bail!("too much: this field's {max} is {limit}"),
        _ => Ok(value),
    }
}
