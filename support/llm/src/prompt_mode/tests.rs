//! What counts as a call in a model's text, and what does not.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

fn find(text: &str) -> Vec<(String, Result<Value, String>)> {
    let tools =
        [Tool { name: "add".into(), description: String::new(), parameters: Object::new() }];
    let calls = find_calls(text, &tools).into_iter();
    calls.map(|call| (call.name.clone(), call.parse_arguments().map(Value::Object))).collect()
}

fn add(arguments: Value) -> (String, Result<Value, String>) {
    ("add".into(), Ok(arguments))
}

#[test]
fn other_spellings_of_a_call_are_understood() {
    for text in [
        r#"{"arguments": {"a": 1}, "tool": "add"}"#,
        r#"{"tool": "add", "parameters": {"a": 1}}"#,
        r#"{"tool": "add", "arguments": "{\"a\": 1}"}"#,
        r#"<tool_call>[{"name": "add", "arguments": {"a": 1}}]</tool_call>"#,
        r#"Maybe {"tool": "add", "arguments": {"a": 9}}</think>{"tool": "add", "arguments": {"a": 1}}"#,
        r#"<thinking>{"tool": "add", "arguments": {"a": 9}}</thinking>{"tool": "add", "args": {"a": 1}}"#,
        r#"I will call {"tool": "add", "args": {"a": 1}}: ```json {"tool":"add","args":{"a":1}}```"#,
        r#"Maybe {"tool": "add", ...}</think>{"tool": "add", "arguments": {"a": 1}}"#,
    ] {
        assert_eq!(find(text), [add(json!({"a": 1}))], "{text}");
    }
    assert_eq!(find(r#"{"tool": "add"}"#), [add(json!({}))]);
}

#[test]
fn a_list_may_hold_the_same_call_twice() {
    assert_eq!(find(r#"[{"tool": "add"}, {"tool": "add"}]"#), [add(json!({})), add(json!({}))]);
}

#[test]
fn json_that_only_resembles_a_call_is_none() {
    for text in [
        r#"{"tool": "hammer", "price": 5}"#,
        r#"{"tool": null, "arguments": {}}"#,
        r#"{"name": "Ada", "arguments": {}}"#,
        r#"{"example": {"tool": "add", "arguments": {}}}"#,
        r#"<think>{"tool": "add", "arguments": {}}"#,
    ] {
        assert_eq!(find(text), [], "{text}");
    }
}

#[test]
fn a_broken_call_is_kept_with_its_complaint() {
    let found = find(r#"{"tool": "add", "arguments": {"a": {"tool": "add"}"#);
    assert!(matches!(found.as_slice(), [(name, Err(_))] if name == "add"), "{found:?}");
}

#[test]
fn deep_nesting_is_no_call_and_no_crash() {
    assert_eq!(find(&r#"{"a":"#.repeat(100_000)), []);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn calls_are_found_once_each_whatever_surrounds_them(
        values in prop::collection::vec(r#"(</?think>|```|[{}"\\a高\n]){0,6}"#, 0..4),
        prose in r#"([a-z好 .\n<}\[]|\{x\}|\{"n": 1\}){0,10}"#,
        fence in "(```(json)?\n)?",
        drafted: bool,
        pretty: bool,
    ) {
        let mut values = values;
        values.dedup();
        let draft = r#"<think>{"tool": "add", "arguments": {}}</think>"#;
        let mut text = format!("{}{prose}", if drafted { draft } else { "" });
        for value in &values {
            let call = json!({"tool": "add", "arguments": {"a": value}});
            let call = if pretty { format!("{call:#}") } else { call.to_string() };
            text += &format!("{fence}{call}{fence}{prose}");
        }
        let expected: Vec<_> = values.iter().map(|value| add(json!({"a": value}))).collect();
        prop_assert_eq!(find(&text), expected);
    }

    #[test]
    fn text_that_names_no_tool_is_never_a_call(text in r#"(</?think>|"arguments"|[{}\[\]":, 5好\\]){0,30}"#) {
        prop_assert_eq!(find(&text), []);
    }
}
