//! Joins the fragments of streamed tool calls. Providers label them by id, by index, or not at all.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{append, non_empty};
use crate::Object;

#[derive(Default)]
pub(super) struct Calls(Vec<(Option<u64>, Call)>);

#[derive(Default)]
struct Call {
    id: String,
    name: String,
    arguments: String,
    /// Fields that only the provider understands and wants back, such as `extra_content`.
    extra: Object,
}

struct Fragment<'a> {
    index: Option<u64>,
    id: Option<&'a str>,
    name: Option<&'a str>,
    arguments: String,
}

impl Calls {
    /// `whole` says that this is an entire call, from a reply that was not streamed.
    pub fn push(&mut self, delta: &Value, whole: bool) {
        let fragment = Fragment {
            index: delta["index"].as_u64(),
            id: non_empty(&delta["id"]),
            name: non_empty(&delta["function"]["name"]),
            arguments: match &delta["function"]["arguments"] {
                Value::Null => String::new(),
                Value::String(text) => text.clone(),
                unquoted => unquoted.to_string(),
            },
        };
        let position = self.continued_by(&fragment).filter(|_| !whole);
        let position = position.unwrap_or_else(|| {
            self.0.push((fragment.index, Call::default()));
            self.0.len() - 1
        });
        let (_, call) = &mut self.0[position];

        if call.id.is_empty() {
            call.id = fragment.id.unwrap_or_default().into();
        }
        if let Some(name) = fragment.name.filter(|name| *name != call.name) {
            call.name += name;
        }
        // Some servers open or close a call with a stand-in `{}`, or repeat it whole at the end.
        let more = fragment.arguments;
        if call.arguments == "{}" && more.starts_with('{') {
            call.arguments = more;
        } else if !((more == "{}" || more == call.arguments) && has_all_arguments(call)) {
            call.arguments += &more;
        }
        for (name, value) in delta.as_object().into_iter().flatten() {
            if !matches!(name.as_str(), "index" | "id" | "type" | "function") {
                append(&mut call.extra, name, value);
            }
        }
    }

    /// The position of the call that this fragment belongs to, or `None` if it starts one.
    fn continued_by(&self, fragment: &Fragment) -> Option<usize> {
        let same_index = |index: &Option<u64>| {
            fragment.index.is_none() || index.is_none() || fragment.index == *index
        };
        let same_id = |call: &Call| fragment.id == Some(&call.id);
        let latest = |wanted: &dyn Fn(&Call) -> bool| {
            self.0.iter().rposition(|(index, call)| same_index(index) && wanted(call))
        };
        let position = latest(&same_id).or_else(|| latest(&|_| true));
        let Some(name) = fragment.name else {
            // A call cannot do without a name, so arguments alone continue the one in progress.
            let only_arguments = fragment.id.is_none() && !fragment.arguments.is_empty();
            return position.or(self.0.len().checked_sub(1).filter(|_| only_arguments));
        };
        let (_, call) = &self.0[position?];
        let starts_another = match fragment.id {
            _ if call.name.is_empty() => false,
            Some(id) if id != call.id && !call.id.is_empty() => true,
            Some(_) if name == call.name && fragment.arguments == call.arguments => false,
            Some(_) if name == call.name && call.arguments == "{}" => false,
            None if name != call.name && fragment.index.is_none() => true,
            _ => {
                (name != call.name || fragment.arguments.starts_with('{'))
                    && has_all_arguments(call)
            }
        };
        position.filter(|_| !starts_another)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The calls as `tool_calls` has them. One without an id of its own gets `{id_prefix}_N`.
    pub fn to_json(&self, id_prefix: &str) -> Vec<Value> {
        let calls = self.0.iter().map(|(_, call)| call);
        // Some servers pad a text reply with an entry that holds nothing.
        let calls = calls.filter(|call| !call.name.is_empty() || !call.arguments.is_empty());
        let mut ids = HashSet::new();
        let calls = calls.enumerate().map(|(index, call)| {
            let id = match call.id.is_empty() || !ids.insert(&call.id) {
                true => format!("{id_prefix}_{index}"),
                false => call.id.clone(),
            };
            let arguments = match serde_json::from_str(&call.arguments) {
                Ok(Value::Null) => "{}".into(),
                // Some proxies encode the arguments twice.
                Ok(Value::String(inner)) => inner,
                _ => call.arguments.clone(),
            };
            let function = json!({"name": call.name, "arguments": arguments});
            let mut json = json!({"id": id, "type": "function", "function": function});
            call.extra.iter().for_each(|(name, value)| json[name] = value.clone());
            json
        });
        calls.collect()
    }
}

fn has_all_arguments(call: &Call) -> bool {
    serde_json::from_str::<Object>(&call.arguments).is_ok()
}
