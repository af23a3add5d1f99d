//! Text as a person types it, turned into the JSON that a schema asks for. Only the schema can
//! say whether `007` is a number or a name.

use serde_json::Value;

pub fn value(text: &str, schema: &Value) -> Result<Value, String> {
    let types = types(schema);
    let allows = |kind| types.is_empty() || types.contains(&kind);
    match serde_json::from_str(text) {
        // A double would change a long number. If the tool takes strings, the digits can stay.
        Ok(Value::Number(n)) if allows("string") && n.is_f64() && text.len() > 15 => {}
        Ok(Value::Number(n)) if allows("number") || allows("integer") && !n.is_f64() => {
            return Ok(n.into());
        }
        Ok(json @ Value::Bool(_)) if allows("boolean") => return Ok(json),
        Ok(json @ Value::Array(_)) if allows("array") => return Ok(json),
        Ok(json @ Value::Object(_)) if allows("object") => return Ok(json),
        Ok(Value::Null) if allows("null") && !types.contains(&"string") => return Ok(Value::Null),
        _ => {}
    }
    match text.to_lowercase().as_str() {
        _ if allows("string") => Ok(text.into()),
        "y" | "yes" | "true" if allows("boolean") => Ok(true.into()),
        "n" | "no" | "false" if allows("boolean") => Ok(false.into()),
        _ if allows("array") && !text.starts_with('[') => {
            text.split(',').map(|item| value(item.trim(), &schema["items"])).collect()
        }
        _ => Err(format!("expected {}, and got `{text}`", types.join(" or "))),
    }
}

/// The types that `schema` allows. None means that it does not say.
fn types(schema: &Value) -> Vec<&str> {
    match &schema["type"] {
        Value::String(one) => vec![one],
        Value::Array(several) => several.iter().filter_map(Value::as_str).collect(),
        _ => {
            let alternatives = schema["anyOf"].as_array().or(schema["oneOf"].as_array());
            let each: Vec<_> = alternatives.into_iter().flatten().map(types).collect();
            if each.iter().any(Vec::is_empty) { Vec::new() } else { each.concat() }
        }
    }
}
