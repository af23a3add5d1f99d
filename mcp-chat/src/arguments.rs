//! Arguments from a command line: one JSON object, or `name=value` pairs. The pairs need no
//! quotes, which matters in PowerShell, where JSON loses them.

use anyhow::{Context, Result, anyhow, bail};
use rmcp::model::JsonObject;
use serde_json::Value;

pub fn parse(words: &[String], schema: &JsonObject) -> Result<JsonObject> {
    if words.first().is_some_and(|word| word.trim_start().starts_with('{')) {
        return serde_json::from_str(&words.join(" ")).context(
            "the arguments are not a JSON object. If your shell strips quotes, write a=3 b=5",
        );
    }
    let properties =
        schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    let takes_others = properties.is_empty()
        || schema.get("additionalProperties").is_some_and(|more| more != false);
    let pair = |word: &String| {
        let (name, text) = word
            .split_once('=')
            .with_context(|| format!("`{word}` should look like name=value"))?;
        let property = match properties.get(name) {
            Some(property) => property,
            None if takes_others => &Value::Null,
            // Most servers ignore a misspelt optional argument, and give a wrong result.
            None => {
                let names: Vec<_> = properties.keys().map(String::as_str).collect();
                bail!("there is no argument `{name}`: the arguments are {}", names.join(", "))
            }
        };
        let value =
            ask_back::typed::value(text, property).map_err(|why| anyhow!("{name}: {why}"))?;
        Ok((name.to_owned(), value))
    };
    words.iter().map(pair).collect()
}
