//! Reads a server's lists, page by page.
//!
//! For a server of your own, rmcp's `list_all_tools` is enough. It gives up on the whole list
//! when one item is malformed or a cursor repeats, and other people's servers do both.

use std::collections::{BTreeSet, HashSet};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use common::{show, text};
use rmcp::model::{ClientRequest, Prompt, Resource, ResourceTemplate, Tool};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::connected::Server;

/// A server may put as little as one item on each page.
const MAX_PAGES: usize = 2000;

pub trait Listed: DeserializeOwned {
    const METHOD: &str;
    /// The field of a page that holds the items.
    const FIELD: &str;
    /// The field that tells one item from another.
    const ID: &str;
}

impl Listed for Tool {
    const METHOD: &str = "tools/list";
    const FIELD: &str = "tools";
    const ID: &str = "name";
}

impl Listed for Prompt {
    const METHOD: &str = "prompts/list";
    const FIELD: &str = "prompts";
    const ID: &str = "name";
}

impl Listed for Resource {
    const METHOD: &str = "resources/list";
    const FIELD: &str = "resources";
    const ID: &str = "uri";
}

impl Listed for ResourceTemplate {
    const METHOD: &str = "resources/templates/list";
    const FIELD: &str = "resourceTemplates";
    const ID: &str = "uriTemplate";
}

pub async fn list_all<T: Listed>(server: &Server) -> Result<Vec<T>> {
    let (name, method) = (&server.name, T::METHOD);
    let (mut items, mut ids, mut cursors) = (Vec::new(), HashSet::new(), HashSet::new());
    let mut params = json!({});
    for _ in 0..MAX_PAGES {
        let request: ClientRequest =
            serde_json::from_value(json!({ "method": method, "params": params }))?;
        let page =
            json!(server.signed_in(|| server.connection.send_request(request.clone())).await?);
        let on_page =
            page.get(T::FIELD).with_context(|| format!("the answer to {method} holds no list"))?;
        // Go writes an empty list as `null`.
        for item in on_page.as_array().into_iter().flatten() {
            if !ids.insert(item[T::ID].to_string()) {
                continue;
            }
            match T::deserialize(item) {
                Ok(item) => items.push(item),
                Err(error) => {
                    let id = text::one_line(&item[T::ID].to_string(), 128);
                    warn_once(format!("{id} is left out of {name}'s {method}: {error}"));
                }
            }
        }
        let cursor = match &page["nextCursor"] {
            Value::Null => return Ok(items),
            Value::String(cursor) => cursor.clone(),
            number => number.to_string(),
        };
        if !cursors.insert(cursor.clone()) {
            // Go writes a missing cursor as "".
            if !cursor.is_empty() {
                warn_once(format!(
                    "{name} repeats a `nextCursor`, so its {method} may be incomplete"
                ));
            }
            return Ok(items);
        }
        params = json!({ "cursor": cursor });
    }
    bail!(
        "the server's list did not end within {MAX_PAGES} pages: its last page must have no `nextCursor`"
    )
}

/// The tools are listed before every round, and the same warning would come each time.
fn warn_once(warning: String) {
    static SHOWN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SHOWN.lock().is_ok_and(|mut shown| shown.insert(warning.clone())) {
        show::warning(warning);
    }
}
