//! A tool's `inputSchema` as the API's `parameters`. MCP allows any JSON Schema, and a provider
//! refuses the whole request over one that it does not like.

use rmcp::model::JsonObject;
use serde_json::{Value, json};

/// OpenAI refuses these at the top of a schema, and takes them anywhere else.
const NOT_AT_THE_TOP: [&str; 7] = ["allOf", "anyOf", "oneOf", "$ref", "not", "enum", "const"];

pub fn parameters(input_schema: &JsonObject) -> JsonObject {
    let original = Value::Object(input_schema.clone());
    let mut schema = input_schema.clone();
    schema.retain(|keyword, value| keyword != "$schema" && !value.is_null());
    schema.insert("type".into(), json!("object"));
    schema.insert("properties".into(), properties(&original).into());

    // The server still checks these rules, so the model is told of them in words.
    let rules: JsonObject =
        NOT_AT_THE_TOP.iter().filter_map(|keyword| schema.shift_remove_entry(*keyword)).collect();
    if !rules.is_empty() {
        let about = original["description"].as_str().unwrap_or_default();
        let about = format!("{about}\nThe arguments must also match: {}", json!(rules));
        schema.insert("description".into(), about.trim_start().into());
    }
    add_missing_items(&mut schema);
    schema
}

/// Every property that the arguments may have, those of the schema's alternatives included.
pub fn properties(root: &Value) -> JsonObject {
    let mut all = JsonObject::new();
    let (mut parts, mut next) = (vec![root], 0);
    while let Some(&part) = parts.get(next) {
        next += 1;
        for (name, property) in part["properties"].as_object().into_iter().flatten() {
            let choices = all.entry(name).or_insert(json!([])).as_array_mut();
            if let Some(choices) = choices.filter(|known| !known.contains(property)) {
                choices.push(property.clone());
            }
        }
        let branches = ["allOf", "anyOf", "oneOf"].map(|keyword| part[keyword].as_array());
        parts.extend(branches.into_iter().flatten().flatten());
        let target = part["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?));
        // References can form a circle.
        let is_new = |target: &&Value| !parts.iter().any(|part| std::ptr::eq(*part, *target));
        parts.extend(target.filter(is_new));
    }
    for choices in all.values_mut() {
        *choices =
            if choices.get(1).is_some() { json!({ "anyOf": choices }) } else { choices[0].take() };
    }
    all
}

/// OpenAI refuses an array without `items`. An empty schema there allows anything, as before.
fn add_missing_items(schema: &mut JsonObject) {
    let is_array = |kind: &Value| {
        kind == "array" || kind.as_array().is_some_and(|kinds| kinds.contains(&json!("array")))
    };
    if schema.get("type").is_some_and(is_array) && schema.get("items").is_none_or(Value::is_null) {
        schema.insert("items".into(), json!({}));
    }
    for (keyword, value) in schema {
        let inner: Vec<&mut Value> = match (keyword.as_str(), value) {
            // These hold data, which may only look like a schema.
            ("default" | "const" | "enum" | "examples", _) => continue,
            (
                "properties" | "patternProperties" | "$defs" | "definitions",
                Value::Object(named),
            ) => named.values_mut().collect(),
            (_, Value::Array(several)) => several.iter_mut().collect(),
            (_, one) => vec![one],
        };
        inner.into_iter().filter_map(Value::as_object_mut).for_each(add_missing_items);
    }
}
