//! Text as a person types it, turned into the JSON that a schema asks for. Only the schema can
//! say whether `007` is a number or a name.

use serde_json::{Number, Value};

pub fn value(text: &str, schema: &Value) -> Result<Value, String> {
    let types = types(schema);
    let allows = |kind| types.is_empty() || types.contains(&kind);
    match serde_json::from_str(text) {
        // A double would change a long number. If the tool takes strings, the digits can stay.
        Ok(Value::Number(n)) if allows("string") && n.is_f64() && is_long(text, &n) => {}
        Ok(Value::Number(n)) if allows("number") || allows("integer") && !n.is_f64() => {
            return Ok(n.into());
        }
        Ok(json @ Value::Bool(_)) if allows("boolean") => return Ok(json),
        Ok(json @ Value::Array(_)) if allows("array") => return Ok(json),
        Ok(json @ Value::Object(_)) if allows("object") => return Ok(json),
        Ok(Value::Null) if allows("null") && !types.contains(&"string") => return Ok(Value::Null),
        _ => {}
    }
    // People also write `+5`, `.5` and `07`, which JSON does not allow.
    let whole = text.parse::<i64>().ok().filter(|_| allows("integer") || allows("number"));
    let fraction = text.parse::<f64>().ok().filter(|n| n.is_finite() && allows("number"));
    match text.to_lowercase().as_str() {
        _ if allows("string") => Ok(text.into()),
        _ if whole.is_some() => Ok(whole.into()),
        _ if fraction.is_some() => Ok(fraction.into()),
        "y" | "yes" | "true" if allows("boolean") => Ok(true.into()),
        "n" | "no" | "false" if allows("boolean") => Ok(false.into()),
        _ if allows("array") && !text.starts_with('[') => {
            text.split(',').map(|item| value(item.trim(), &schema["items"])).collect()
        }
        _ => Err(format!("expected {}, and got `{text}`", types.join(" or "))),
    }
}

fn is_long(text: &str, number: &Number) -> bool {
    text.len() > 15 || number.as_f64().is_some_and(|number| number.abs() >= 1e15)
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
