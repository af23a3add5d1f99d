//! The resources: one table of URI templates, each with the function that reads it.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use rmcp::ErrorData;
use rmcp::model::{ArgumentInfo, Reference, Resource, ResourceContents, ResourceTemplate};
use serde_json::json;

use crate::Files;

const TEXT: &str = "text/plain";
const JSON: &str = "application/json";
const API_DOCS: &str = "docs://api/{version}";
const API_VERSIONS: [(&str, &str); 2] = [
    ("v1", "API v1: add(a, b) and subtract(a, b)."),
    ("v2", "API v2: everything in v1, and multiply(a, b) and divide(a, b)."),
];

struct Template {
    uri: &'static str,
    name: &'static str,
    description: &'static str,
    mime_type: &'static str,
    /// Gets the values of the `{variables}` in order. Gives the text, or why there is none.
    read: fn(&[String], &Files) -> Result<String, String>,
}

static TEMPLATES: [Template; 6] = [
    Template {
        uri: "math://pi",
        name: "pi",
        description: "The ratio of a circle's circumference to its diameter.",
        mime_type: TEXT,
        read: |_, _| Ok(std::f64::consts::PI.to_string()),
    },
    Template {
        uri: "greeting://{name}",
        name: "greeting",
        description: "A greeting for anyone.",
        mime_type: TEXT,
        read: |values, _| Ok(format!("Hello, {}!", values[0])),
    },
    Template {
        uri: "user://{user_id}",
        name: "user",
        description: "A sample user: 1 or 2.",
        mime_type: JSON,
        read: |values, _| match values[0].as_str() {
            "1" => Ok(json!({ "id": 1, "name": "Alice" }).to_string()),
            "2" => Ok(json!({ "id": 2, "name": "Bob" }).to_string()),
            _ => Err("the users are 1 and 2".to_owned()),
        },
    },
    Template {
        uri: API_DOCS,
        name: "api-docs",
        description: "Sample documentation: v1 or v2.",
        mime_type: TEXT,
        read: |values, _| match API_VERSIONS.iter().find(|(version, _)| *version == values[0]) {
            Some((_, docs)) => Ok(docs.to_string()),
            None => Err("the versions are v1 and v2".to_owned()),
        },
    },
    Template {
        uri: "product://{category}/{product_id}",
        name: "product",
        description: "A sample product, made from the two values in its URI.",
        mime_type: JSON,
        read: |values, _| Ok(json!({ "category": values[0], "product_id": values[1] }).to_string()),
    },
    Template {
        uri: "file://{folder}/{filename}",
        name: "file",
        description: "A text file under --root, or else file://docs/readme.txt.",
        mime_type: TEXT,
        read: |values, files| files.read(&values[0], &values[1]),
    },
];

// rmcp does not match URIs to templates. A web router does, with the same `{name}` syntax.
static ROUTER: LazyLock<matchit::Router<&Template>> = LazyLock::new(|| {
    let mut router = matchit::Router::new();
    for template in &TEMPLATES {
        router.insert(template.uri, template).expect("the templates do not overlap");
    }
    router
});

/// A URI with no variables is a fixed resource, which a client can list and read as it is.
pub fn fixed() -> Vec<Resource> {
    let fixed = TEMPLATES.iter().filter(|t| !t.uri.contains('{'));
    fixed
        .map(|t| {
            Resource::new(t.uri, t.name).with_description(t.description).with_mime_type(t.mime_type)
        })
        .collect()
}

pub fn templates() -> Vec<ResourceTemplate> {
    let templates = TEMPLATES.iter().filter(|t| t.uri.contains('{'));
    templates
        .map(|t| {
            ResourceTemplate::new(t.uri, t.name)
                .with_description(t.description)
                .with_mime_type(t.mime_type)
        })
        .collect()
}

pub fn read(uri: &str, files: &Files) -> Result<ResourceContents, ErrorData> {
    let not_found = |why: &str| {
        ErrorData::resource_not_found(
            format!("cannot read {uri}: {why}"),
            Some(json!({ "uri": uri })),
        )
    };
    // Match first and decode afterwards, so that `%2F` cannot turn into a separator.
    let found = ROUTER.at(uri).map_err(|_| not_found("it fits no resource or template"))?;
    let values = (found.params.iter())
        .map(|(_, value)| percent_decode_str(value).decode_utf8().map(String::from))
        .collect::<Result<Vec<_>, _>>()
        .map_err(|_| not_found("its %XX escapes are not UTF-8"))?;
    let text = (found.value.read)(&values, files).map_err(|why| not_found(&why))?;
    Ok(ResourceContents::text(text, uri).with_mime_type(found.value.mime_type))
}

/// The values of `{version}` that start with what has been typed so far.
pub fn complete(template: &Reference, typed: &ArgumentInfo) -> Vec<String> {
    if template.as_resource_uri() != Some(API_DOCS) || typed.name != "version" {
        return Vec::new();
    }
    let versions = API_VERSIONS.iter().map(|(version, _)| version.to_string());
    versions.filter(|version| version.starts_with(&typed.value)).collect()
}
