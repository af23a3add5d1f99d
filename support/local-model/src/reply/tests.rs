//! A turn, with a tiny model. Its own words are meaningless, so most drafts are written for it.

use serde_json::{Value, json};

use super::*;
use crate::{grammar, testing};

fn with_tools(messages: Value) -> Conversation {
    let parameters = json!({"properties": {"id": {}, "days": {}}, "required": ["id"]});
    let tools = json!([{"function": {"name": "delay", "parameters": parameters}}]);
    testing::conversation(json!({"tools": tools, "messages": messages, "max_tokens": 60}))
}

/// A draft of which the model was not quite sure.
fn draft(text: &str) -> Draft {
    Draft { text: text.into(), tokens: vec![(text.len(), 0.7)], ..Draft::default() }
}

/// The arguments of the calls that leave, and what is unknown in the one that is stopped.
fn checked(messages: Value, arguments: &[Value]) -> (Vec<String>, Option<String>) {
    let calls = arguments.iter().map(|it| json!({"name": "delay", "arguments": it}));
    let (writer, conversation) = (&mut testing::writer(), &with_tools(messages));
    let mut turn = Turn { writer, conversation, say: &mut |_| {} };
    let (calls, stopped) = turn.checked(&draft(&Value::from_iter(calls).to_string())).unwrap();
    (calls.into_iter().map(|call| call.arguments).collect(), stopped.map(|it| it.unknown))
}

#[test]
fn a_call_with_a_made_up_or_absent_value_is_stopped_with_those_after_it() {
    let said = json!([{"role": "user", "content": "Delay 4, and the flight"}]);
    for wrong in [json!({"id": 1}), json!({})] {
        let (left, unknown) = checked(said.clone(), &[json!({"id": 4}), wrong, json!({"id": 4})]);
        assert_eq!((left, unknown), (vec![r#"{"id": 4}"#.into()], Some("id".into())));
    }
}

#[test]
fn a_made_up_value_that_is_optional_is_left_out() {
    let said = json!([{"role": "user", "content": "Delay 4"}]);
    let (left, unknown) = checked(said, &[json!({"days": 7, "id": 4})]);
    assert_eq!((left, unknown), (vec![r#"{"id": 4}"#.into()], None));
}

#[test]
fn the_call_that_has_just_run_does_not_run_again() {
    let call = json!({"function": {"name": "delay", "arguments": r#"{"id":4}"#}});
    let said = json!([
        {"role": "user", "content": "Delay 4"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "content": "Done"},
    ]);
    assert_eq!(checked(said, &[json!({"id": 4})]), (vec![], None));
}

#[test]
fn a_call_in_words_is_checked_if_the_system_prompt_names_its_tool() {
    let conversation = &testing::conversation(json!({"messages": [
        {"role": "system", "content": r#"You can use: {"name": "delay"}"#},
        {"role": "user", "content": "Delay 4"},
    ]}));
    let mut turn = Turn { writer: &mut testing::writer(), conversation, say: &mut |_| {} };
    for (tool, id, is_stopped) in [("delay", 1, true), ("delay", 4, false), ("other", 1, false)] {
        let text = format!("```json\n{}\n```", json!({"tool": tool, "arguments": {"id": id}}));
        assert_eq!(turn.stopped_in_words(&draft(&text)).unwrap().is_some(), is_stopped, "{text}");
    }
}

#[test]
fn even_a_meaningless_model_is_held_to_the_grammar() {
    let conversation = &with_tools(json!([{"role": "user", "content": "Go"}]));
    let mut turn = Turn { writer: &mut testing::writer(), conversation, say: &mut |_| {} };
    let text = turn.calls(&turn.prompt(None), usize::MAX, |_| true).unwrap().text;
    let tools = &conversation.tools;
    assert!(text.starts_with('['), "{text}");
    assert!(
        grammar::check(&text, tools) != Err(grammar::Not::Ever)
            || grammar::unfinished_name(&text, tools).is_some(),
        "{text}"
    );
}
