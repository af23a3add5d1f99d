//! Arguments from a command line: one JSON object, or `name=value` pairs. The pairs need no
//! quotes, which matters in PowerShell, where JSON loses them.

use anyhow::{Context, Result, bail, ensure};
use rmcp::model::JsonObject;
use serde_json::{Value, json};
use terminal::parse;

use crate::translate;

pub fn parse(words: &[String], schema: &JsonObject) -> Result<JsonObject> {
    if words.first().is_some_and(|word| word.trim_start().starts_with('{')) {
        let json = words.join(" ");
        let arguments = serde_json::from_str(&json).context(
            "the arguments are not a JSON object. If your shell strips quotes, write a=3 b=5",
        )?;
        parse::check_numbers(&json)?;
        return Ok(arguments);
    }
    let properties = translate::schema::properties(&json!(schema));
    let takes_others = properties.is_empty()
        || schema.get("additionalProperties").is_some_and(|more| more != false);
    let mut arguments = JsonObject::new();
    for word in words {
        let (name, text) = word
            .split_once('=')
            .with_context(|| format!("`{word}` should look like name=value"))?;
        let property = match properties.get(name) {
            Some(property) => property,
            None if takes_others => &Value::Null,
            // Most servers ignore a misspelt optional argument, and give a wrong result.
            None => {
                let names = properties.keys().cloned().collect::<Vec<_>>().join(", ");
                bail!("there is no argument `{name}`: the arguments are {names}")
            }
        };
        let value = parse::value(text, property).context(name.to_owned())?;
        ensure!(
            arguments.insert(name.to_owned(), value).is_none(),
            "the argument `{name}` is given twice. If it takes a list, write {name}=a,b"
        );
    }
    Ok(arguments)
}
