//! Puts a server's form to the user, one field at a time.

use common::{show, text};
use rmcp::ErrorData;
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction, JsonObject};
use serde_json::{Value, json};

use crate::terminal::{self, Terminal};
use crate::typed;

pub fn message(request: &ElicitRequestParams) -> &str {
    match request {
        ElicitRequestParams::FormElicitationParams { message, .. } => message,
        _ => "to open a link",
    }
}

/// `server` is shown because the user must know who is asking.
pub async fn fill_in(
    server: &str,
    request: ElicitRequestParams,
) -> Result<ElicitResult, ErrorData> {
    let ElicitRequestParams::FormElicitationParams { message, requested_schema, .. } = request
    else {
        return Err(ErrorData::invalid_params("this client fills in forms only", None));
    };
    let mut terminal = terminal::take().await;
    terminal.tell(show::BOLD, format_args!("{server} asks: {message}"));
    let action = match terminal
        .choose("Answer? [Y]es, [n]o, [c]ancel:", &["yes", "no", "cancel"])
        .await
    {
        Some("yes") => match ask_fields(&mut terminal, &json!(requested_schema)).await {
            Some(values) => {
                return Ok(ElicitResult::new(ElicitationAction::Accept).with_content(values.into()));
            }
            None => ElicitationAction::Cancel,
        },
        Some("no") => ElicitationAction::Decline,
        _ => ElicitationAction::Cancel,
    };
    Ok(ElicitResult::new(action))
}

/// A value for each property of an object's schema, or `None` if the user gives up.
pub async fn ask_fields(terminal: &mut Terminal, schema: &Value) -> Option<JsonObject> {
    let mut values = JsonObject::new();
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let required =
            schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        let question = question(name, field, required);
        loop {
            let value = match (terminal.ask(&question).await?.as_str(), field.get("default")) {
                ("", Some(default)) => Ok(default.clone()),
                ("", None) if required => Err("this one is required (Ctrl-C cancels)".to_owned()),
                ("", None) => break,
                (reply, _) => typed::value(reply, field).and_then(|value| check(value, field)),
            };
            match value {
                Ok(value) => {
                    values.insert(name.clone(), value);
                    break;
                }
                Err(complaint) => terminal.tell(show::YELLOW, complaint),
            }
        }
    }
    Some(values)
}

fn question(name: &str, field: &Value, required: bool) -> String {
    let mut notes =
        Vec::from_iter(field["description"].as_str().map(|about| text::one_line(about, 120)));
    let choices: Vec<_> = choices(field).iter().map(ToString::to_string).collect();
    if !choices.is_empty() {
        notes.push(choices.join(" / "));
    }
    match field.get("default") {
        Some(default) => notes.push(format!("Enter for {default}")),
        None if !required => notes.push("optional".to_owned()),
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
pub fn check(value: Value, field: &Value) -> Result<Value, String> {
    let picked = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
    let choices = choices(field);
    if let Some(odd) = picked.iter().find(|one| !choices.is_empty() && !choices.contains(one)) {
        return Err(format!("{odd} is not one of the choices"));
    }
    let (size, least, most, unit) = match &value {
        Value::String(text) => {
            (text.chars().count() as f64, "minLength", "maxLength", " characters")
        }
        Value::Array(items) => (items.len() as f64, "minItems", "maxItems", " items"),
        other => (other.as_f64().unwrap_or_default(), "minimum", "maximum", ""),
    };
    match (field[least].as_f64(), field[most].as_f64()) {
        (Some(least), _) if size < least => Err(format!("at least {least}{unit}, please")),
        (_, Some(most)) if size > most => Err(format!("at most {most}{unit}, please")),
        _ => Ok(value),
    }
}
