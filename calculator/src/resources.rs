//! Reading a resource: which template its URI fits, and the text that it stands for.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use rmcp::model::ResourceContents;
use serde_json::json;

use crate::files::Files;

pub const PI: &str = "math://pi";
const GREETING: &str = "greeting://{name}";
const USER: &str = "user://{user_id}";
pub const API_DOCS: &str = "docs://api/{version}";
const PRODUCT: &str = "product://{category}/{product_id}";
const FILE: &str = "file://{folder}/{filename}";

pub const TEXT: &str = "text/plain";
const JSON: &str = "application/json";

/// Each URI template, with its name, MIME type and description.
pub const TEMPLATES: [(&str, &str, &str, &str); 5] = [
    (GREETING, "greeting", TEXT, "A greeting for anyone."),
    (USER, "user", JSON, "A sample user: 1 or 2."),
    (API_DOCS, "api-docs", TEXT, "Sample documentation: v1 or v2."),
    (PRODUCT, "product", JSON, "A sample product, made from the two values in its URI."),
    (FILE, "file", TEXT, "A text file under --root, or else file://docs/readme.txt."),
];

// rmcp does not match URIs to templates. A web router does, with the same `{name}` syntax.
static ROUTER: LazyLock<matchit::Router<(&str, &str)>> = LazyLock::new(|| {
    let mut router = matchit::Router::new();
    for (template, _, mime_type, _) in TEMPLATES {
        router.insert(template, (template, mime_type)).expect("the templates do not overlap");
    }
    router
});

/// The resource at `uri`, or why there is none.
pub fn read(uri: &str, files: &Files) -> Result<ResourceContents, String> {
    if uri == PI {
        let text = std::f64::consts::PI.to_string();
        return Ok(ResourceContents::text(text, uri).with_mime_type(TEXT));
    }
    // Match first and decode afterwards, so that `%2F` cannot turn into a separator.
    let found = ROUTER.at(uri).map_err(|_| "it fits no resource or template")?;
    let values = found.params.iter().map(|(_, value)| percent_decode_str(value).decode_utf8());
    let values: Vec<_> =
        values.collect::<Result<_, _>>().map_err(|_| "its %XX escapes are not UTF-8")?;
    let values: Vec<&str> = values.iter().map(AsRef::as_ref).collect();

    let &(template, mime_type) = found.value;
    let text = match (template, &values[..]) {
        (GREETING, [name]) => format!("Hello, {name}!"),
        (USER, ["1"]) => json!({ "id": 1, "name": "Alice" }).to_string(),
        (USER, ["2"]) => json!({ "id": 2, "name": "Bob" }).to_string(),
        (USER, _) => return Err("the users are 1 and 2".into()),
        (API_DOCS, ["v1"]) => "API v1: add(a, b) and subtract(a, b).".into(),
        (API_DOCS, ["v2"]) => {
            "API v2: everything in v1, and multiply(a, b) and divide(a, b).".into()
        }
        (API_DOCS, _) => return Err("the versions are v1 and v2".into()),
        (PRODUCT, [category, id]) => json!({ "category": category, "product_id": id }).to_string(),
        (FILE, [folder, filename]) => files.read(folder, filename)?,
        _ => return Err(format!("nothing reads the template {template}")),
    };
    Ok(ResourceContents::text(text, uri).with_mime_type(mime_type))
}
