//! The fields of one server's entry. No message quotes a value, since any value may be a key.

use std::cell::RefCell;
use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::variables::Variables;

/// Fields of other hosts that only describe a server, or that allow more than we do anyway.
#[rustfmt::skip]
const WITHOUT_EFFECT: &[&str] = &[
    "name", "id", "description", "comment", "version", "gallery", "source", "dev", "tags",
    "provider", "providerUrl", "logoUrl", "registryUrl", "timeout", "longRunning",
    "alwaysAllow", "trust", "disabledAutoApproveTools",
];

pub struct Entry<'a> {
    fields: Vec<(&'a String, &'a Value)>,
    pub variables: &'a Variables,
    /// The names that were asked for. A field with any other name is unknown.
    known: RefCell<HashSet<String>>,
}

impl<'a> Entry<'a> {
    pub fn new(entry: &'a Value, variables: &'a Variables) -> Result<Self> {
        let outer = entry.as_object().context(r#"it must look like {"command": "…"}"#)?;
        // Cline's command line nests part of an entry under `transport`.
        let nested = entry["transport"].as_object().into_iter().flatten();
        let known = WITHOUT_EFFECT.iter().map(|name| plain(name)).collect();
        Ok(Self {
            fields: outer.iter().chain(nested).collect(),
            variables,
            known: RefCell::new(known),
        })
    }

    /// Each value of the field. Hosts spell one field as `disabledTools` or `disabled_tools`.
    pub fn all(&self, name: &str) -> impl Iterator<Item = &'a Value> {
        let name = plain(name);
        self.known.borrow_mut().insert(name.clone());
        let fields = self.fields.iter().filter(move |(field, _)| plain(field) == name);
        fields.map(|(_, value)| *value).filter(|value| !value.is_null())
    }

    pub fn get(&self, name: &str) -> &'a Value {
        self.all(name).next().unwrap_or(&Value::Null)
    }

    pub fn unknown_fields(&self) -> Vec<&str> {
        let known = self.known.borrow();
        let names = self.fields.iter().filter(|(_, value)| !is_empty(value));
        names.map(|(name, _)| name.as_str()).filter(|name| !known.contains(&plain(name))).collect()
    }

    /// Whether the field is there and says `wanted`, in quotes or not.
    pub fn says(&self, name: &str, wanted: bool) -> Result<bool> {
        self.all(name).try_fold(false, |found, value| {
            let text = self.to_text(name, value).unwrap_or_default().trim().to_lowercase();
            let said: bool =
                text.parse().ok().with_context(|| format!("`{name}` must be true or false"))?;
            Ok(found || said == wanted)
        })
    }

    /// The field's text with its variables filled in, unless that is empty.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        let text = self.all(name).next().map(|value| self.to_text(name, value)).transpose()?;
        Ok(text.filter(|text| !text.is_empty()))
    }

    pub fn list(&self, name: &str) -> Result<Vec<String>> {
        let items = match self.get(name) {
            Value::Null => return Ok(Vec::new()),
            Value::Array(items) => items,
            _ => bail!(r#"`{name}` must be a list, such as ["one", "two"]"#),
        };
        items.iter().map(|item| self.to_text(name, item)).collect()
    }

    pub fn pairs(&self, name: &str) -> Result<Vec<(String, String)>> {
        let value = self.get(name);
        ensure!(
            value.is_object() || value.is_null(),
            r#"`{name}` must look like {{"NAME": "value"}}"#
        );
        let pairs = value.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        pairs.map(|(key, value)| Ok((key.clone(), self.to_text(key, value)?))).collect()
    }

    fn to_text(&self, name: &str, value: &Value) -> Result<String> {
        match value {
            Value::String(text) => self.variables.expand(text),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => bail!("`{name}` must be text in quotes"),
        }
    }
}

fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Some hosts write every field into every entry, and leave the unused ones empty.
fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}
