//! Names, schemas and results that a model's API would not take as they are.

use bmi_time::tools::MAX_RESULT_CHARS;
use serde_json::{Value, json};
use testkit::{Endpoint, Reply, Request};

use crate::conversation::talk;
use crate::scripted::*;

/// Asks a model that calls every tool once, and gives its last request.
fn call_all(configs: &[String]) -> Request {
    let endpoint = Endpoint::answering(|request| {
        let calls: Vec<_> = request.tool_names().into_iter().map(|name| (name, "{}")).collect();
        match calls.is_empty() || !request.tool_results().is_empty() {
            true => Reply::text("Done."),
            false => Reply::calls(&calls),
        }
    });
    let mut args = vec!["ask", "go", "--yes"];
    args.extend(configs.iter().flat_map(|config| ["--config", config]));
    assert_eq!(talk(&endpoint, &args, "").answer(), "Done.");
    endpoint.requests().pop().unwrap()
}

fn offered(schema: Value) -> Value {
    let tools = json!([{ "name": "t", "inputSchema": schema }]);
    let server = Scripted::new(json!({ "tools/list": [{ "tools": tools }] }));
    call_all(&[server.plain_config()]).body["tools"][0]["function"]["parameters"].take()
}

fn as_read_by_the_model(result: Value) -> String {
    let server = Scripted::new(json!({ "tools/call": [result] }));
    call_all(&[server.plain_config()]).tool_results()[0].to_owned()
}

#[test]
fn any_names_become_distinct_valid_ones_and_are_mapped_back() {
    let (long, longer) = ("n".repeat(70), "n".repeat(71));
    let owners = [
        ("a", &["notes.add", "notes_add", "加法", "减法", "tool", "", "add"][..]),
        ("b", &["add"]),
        ("甲", &["add"]),
        ("乙", &["add"]),
        ("c", &["a_add", &long, &longer]),
    ];
    let servers = owners.map(|(owner, names)| {
        let tools = Vec::from_iter(names.iter().map(|name| tool(name)));
        let server = Scripted::new(json!({ "tools/list": [{ "tools": tools }] }));
        (server.config(owner, json!({})), server)
    });
    let request = call_all(&servers.each_ref().map(|(config, _)| config.clone()));
    assert_eq!([request.tool_names()[1], request.tool_names()[7]], ["notes_add", "b_add"]);
    let description = request.body["tools"][2]["function"]["description"].as_str().unwrap();
    assert!(description.contains("加法"));
    for ((_, server), (_, names)) in servers.iter().zip(owners) {
        let calls = server.received("tools/call");
        assert_eq!(Vec::from_iter(calls.iter().map(|call| call["name"].clone())), names);
    }
}

#[test]
fn a_bare_schema_gets_properties_and_no_tools_means_no_list() {
    for schema in [json!({}), json!({ "$schema": "x", "properties": null, "required": null })] {
        assert_eq!(offered(schema), json!({ "type": "object", "properties": {} }));
    }
    let server = Scripted::new(json!({ "tools/list": [{ "tools": [] }] }));
    assert!(call_all(&[server.plain_config()]).body.get("tools").is_none());
}

#[test]
fn an_array_gets_items_at_any_depth_and_data_is_left_alone() {
    let array = json!({ "type": "array" });
    let schema = offered(json!({
        "properties": { "default": { "anyOf": [{ "type": ["array", "null"] }], "default": array } },
        "$defs": { "Rows": { "type": "array", "items": array } },
    }));
    assert_eq!(schema["properties"]["default"]["anyOf"][0]["items"], json!({}));
    assert_eq!(schema["properties"]["default"]["default"], array);
    assert_eq!(schema["$defs"]["Rows"]["items"]["items"], json!({}));
}

#[test]
fn alternatives_at_the_top_become_properties_and_a_rule_in_words() {
    let kind = |name| json!({ "const": name });
    let by_id = json!({ "properties": { "kind": kind("id"), "id": {} }, "required": ["id"] });
    let by_name = json!({ "properties": { "kind": kind("name"), "name": {} }, "$ref": "#" });
    let schema =
        offered(json!({ "oneOf": [by_id, { "$ref": "#/$defs/N" }], "$defs": { "N": by_name } }));
    let expected = json!({ "kind": { "anyOf": [kind("id"), kind("name")] }, "id": {}, "name": {} });
    assert_eq!(schema["properties"], expected);
    assert!(schema["description"].as_str().unwrap().contains(r#""required":["id"]"#));
}

#[test]
fn nothing_in_a_result_is_silently_dropped() {
    let text = |text: &str| json!({"type": "text", "text": text});
    let image = json!({"type": "image", "data": "AAAA", "mimeType": "image/png"});
    let file = json!({"type": "resource", "resource": {"uri": "a://b", "text": "inside"}});
    for (result, phrases) in [
        (json!({"content": [text("one"), image, file]}), &["one", "image/png", "inside"][..]),
        (json!({"content": [], "structuredContent": {"n": 5}}), &[r#"{"n":5}"#]),
        (
            json!({"content": [text("Found 15")], "structuredContent": {"n": 5}}),
            &["Found", r#""n":5"#],
        ),
        (json!({"content": []}), &["returned nothing"]),
        (json!({"content": [text("no")], "isError": true}), &["Error: no"]),
    ] {
        let read = as_read_by_the_model(result);
        assert!(phrases.iter().all(|phrase| read.contains(phrase)), "{read}");
    }
    let repeated = json!({"content": [text("5")], "structuredContent": {"result": 5.0}});
    assert_eq!(as_read_by_the_model(repeated), "5");
}

#[test]
fn a_huge_result_is_cut_with_a_note() {
    let read = as_read_by_the_model(text_result(&"高".repeat(MAX_RESULT_CHARS + 500)));
    assert_eq!(read.matches('高').count(), MAX_RESULT_CHARS);
    assert!(read.contains("500 more characters"));
}
