//! Providers take only tool names that match `[A-Za-z0-9_-]{1,64}`. Any other name, such as
//! `notes.add` or `加法`, is replaced on the way out and restored on the way back.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::{items, name_of, text_of};

/// The name that the provider sees, for each name that had to be replaced.
pub(crate) struct Names(HashMap<String, String>);

impl Names {
    /// Replaces the names in a request's tools, and in the calls of its history.
    pub fn make_valid(body: &mut Value) -> Self {
        let names = items(&body["tools"]).iter().map(name_of);
        let mut taken: HashSet<String> = names.map(String::from).collect();
        let mut replaced = HashMap::new();
        for function in functions(body, "tools") {
            let name = text_of(&function["name"]).to_owned();
            let nearest = nearest_valid(&name);
            if nearest != name {
                let numbered = (2..).map(|number| format!("{nearest:.56}_{number}"));
                let mut candidates = [nearest.clone()].into_iter().chain(numbered);
                let valid = candidates.find(|name| taken.insert(name.clone())).unwrap_or_default();
                // Little is left of a name like 加法, and it may be what the user asks for.
                let description = format!("({name}) {}", text_of(&function["description"]));
                (function["name"], function["description"]) =
                    (valid.clone().into(), description.into());
                replaced.insert(name, valid);
            }
        }
        // A history is refused for a bad name too, even one that the model made up.
        for message in body["messages"].as_array_mut().into_iter().flatten() {
            for function in functions(message, "tool_calls") {
                let name = text_of(&function["name"]);
                function["name"] =
                    replaced.get(name).cloned().unwrap_or(nearest_valid(name)).into();
            }
        }
        Self(replaced)
    }

    pub fn restore(&self, reply: &mut Value) {
        for function in functions(&mut reply["choices"][0]["message"], "tool_calls") {
            function["name"] = self.own(text_of(&function["name"])).into();
        }
    }

    /// The name that the caller gave to the tool which the provider knows as `valid`.
    pub fn own<'a>(&'a self, valid: &'a str) -> &'a str {
        self.0.iter().find(|(_, known)| *known == valid).map_or(valid, |(own, _)| own)
    }
}

/// The `function` of each tool or call in the list `parent[list]`.
fn functions<'a>(
    parent: &'a mut Value,
    list: &str,
) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    let list = parent.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
    list.filter_map(|item| item.get_mut("function").filter(|function| function.is_object()))
}

fn nearest_valid(name: &str) -> String {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let parts: Vec<_> = name.split(|c| !is_allowed(c)).filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { "tool".into() } else { format!("{:.64}", parts.join("_")) }
}
