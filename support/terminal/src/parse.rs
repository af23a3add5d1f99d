//! Text as a person types it, turned into the JSON that a schema asks for. Only the schema can
//! say whether `007` is a number or a name.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use serde_json::value::RawValue;
use serde_json::{Number, Value, from_str};

/// From 2^53 on, a double cannot hold every whole number.
const LARGEST_EXACT_DOUBLE: f64 = (1_u64 << 53) as f64;

pub fn value(text: &str, schema: &Value) -> Result<Value> {
    let types = types(schema);
    let allows = |kind| types.is_empty() || types.contains(&kind);
    match from_str(text) {
        // A tool that also takes strings can have every digit of a long number.
        Ok(Value::Number(n)) if allows("string") && (!is_exact(text, &n) || is_huge(&n)) => {}
        Ok(Value::Number(n)) if allows("number") || allows("integer") && !n.is_f64() => {
            return exact(text, n);
        }
        Ok(json @ Value::Bool(_)) if allows("boolean") => return Ok(json),
        Ok(json @ Value::Array(_)) if allows("array") => return check_numbers(text).map(|()| json),
        Ok(json @ Value::Object(_)) if allows("object") => {
            return check_numbers(text).map(|()| json);
        }
        Ok(Value::Null) if allows("null") && !types.contains(&"string") => return Ok(Value::Null),
        _ => {}
    }
    if allows("string") {
        return Ok(text.into());
    }
    // People also write `+5`, `.5` and `07`, which JSON does not allow.
    let text = text.trim();
    let whole = text.parse::<i64>().ok().filter(|_| allows("integer") || allows("number"));
    let fraction = text.parse().ok().and_then(Number::from_f64).filter(|_| allows("number"));
    if let Some(number) = whole.map(Number::from).or(fraction) {
        return exact(text, number);
    }
    match text.to_lowercase().as_str() {
        "y" | "yes" | "true" if allows("boolean") => Ok(true.into()),
        "n" | "no" | "false" if allows("boolean") => Ok(false.into()),
        _ if allows("array") && !text.starts_with('[') => {
            text.split(',').map(|item| value(item.trim(), &schema["items"])).collect()
        }
        _ => bail!("expected {}, and got `{text}`", types.join(" or ")),
    }
}

/// Fails if reading `json` would round one of its numbers, which serde_json does in silence.
pub fn check_numbers(json: &str) -> Result<()> {
    let json = json.trim();
    let parts: Vec<&RawValue> = match json.chars().next() {
        Some('[') => from_str(json)?,
        Some('{') => from_str::<BTreeMap<String, _>>(json)?.into_values().collect(),
        Some('-' | '0'..='9') => return exact(json, from_str(json)?).map(drop),
        _ => Vec::new(),
    };
    parts.iter().try_for_each(|part| check_numbers(part.get()))
}

fn exact(text: &str, number: Number) -> Result<Value> {
    ensure!(
        is_exact(text, &number),
        "the number {text} would be sent as {number}: give fewer digits, or put it in quotes if the tool takes a string"
    );
    Ok(number.into())
}

/// `number` is the nearest one to `text`, so the two are equal if their digits are.
fn is_exact(text: &str, number: &Number) -> bool {
    let digits = |text: &str| {
        let mantissa = text.chars().take_while(|c| !matches!(c, 'e' | 'E'));
        mantissa.filter(char::is_ascii_digit).collect::<String>().trim_matches('0').to_owned()
    };
    digits(text) == digits(&number.to_string())
}

fn is_huge(number: &Number) -> bool {
    number.is_f64() && number.as_f64().is_some_and(|number| number.abs() >= LARGEST_EXACT_DOUBLE)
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
