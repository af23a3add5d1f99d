//! What counts as a call in a model's text, and what does not.

use bmi_time::prompt_mode::find_calls;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

/// Each call's name, and its arguments if they are JSON.
fn find(text: &str) -> Vec<(String, Option<Value>)> {
    let calls = find_calls(text).into_iter();
    calls.map(|call| (call.name, serde_json::from_str(&call.arguments).ok())).collect()
}

fn add(arguments: Value) -> (String, Option<Value>) {
    ("add".into(), Some(arguments))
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
fn a_model_that_repeats_itself_makes_one_call() {
    assert_eq!(find(&r#"{"tool": "add"}"#.repeat(5000)), [add(json!({}))]);
}

#[test]
fn arguments_stay_as_they_were_written() {
    let arguments = r#"{"a": 12345678901234567890123, "b": 0.10}"#;
    let calls = find_calls(&format!(r#"{{"tool": "add", "arguments": {arguments}}}"#));
    assert_eq!(calls[0].arguments, arguments);
}

#[test]
fn json_that_only_resembles_a_call_is_none() {
    for text in [
        r#"{"tool": "hammer", "price": 5}"#,
        r#"{"tool": null, "arguments": {}}"#,
        r#"{"name": "Ada", "parameters": {}}"#,
        r#"{"example": {"tool": "add", "arguments": {}}}"#,
        r#"<think>{"tool": "add", "arguments": {}}"#,
    ] {
        assert_eq!(find(text), [], "{text}");
    }
}

#[test]
fn a_broken_call_is_kept_with_its_complaint() {
    let found = find(r#"{"tool": "add", "arguments": {"a": {"tool": "add"}"#);
    assert!(matches!(found.as_slice(), [(name, None)] if name == "add"), "{found:?}");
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
        values.sort();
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
