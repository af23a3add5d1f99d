//! The bytes of a reply in, a turn out: the dialects of real providers, and any split of them.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::text_of;

#[derive(Debug, PartialEq)]
struct Turn {
    message: Value,
    /// What was shown while the reply came in, and what was held back until its end.
    shown: String,
    rest: String,
}

impl Turn {
    fn text(&self) -> String {
        [&*self.shown, &self.rest].concat()
    }

    fn calls(&self) -> &[Value] {
        items(&self.message["tool_calls"])
    }
}

fn read(pieces: &[&[u8]], calls_in_text: bool) -> Result<Turn> {
    let request = match calls_in_text {
        true => json!({}),
        false => json!({"tools": [{"function": {"name": "add"}}]}),
    };
    let mut assembler = Assembler::new(&request, calls_in_text);
    let mut shown = String::new();
    for piece in pieces.iter().copied().map(Some).chain([None]) {
        assembler.push(piece)?;
        shown += assembler.text.ready();
    }
    let (mut reply, rest) = assembler.finish(false)?;
    Ok(Turn { message: reply["choices"][0]["message"].take(), shown, rest: rest.into() })
}

fn turn(body: &str) -> Result<Turn> {
    read(&[body.as_bytes()], false)
}

fn event(delta: &Value) -> String {
    format!("data: {}\n\n", json!({"choices": [{"delta": delta}]}))
}

fn stream(deltas: impl IntoIterator<Item = Value>) -> String {
    deltas.into_iter().map(|delta| event(&delta)).collect::<String>() + "data: [DONE]\n\n"
}

/// Each fragment is `[index, id, name, arguments]`, and each call comes out as `name arguments`.
fn calls(fragments: Value) -> Vec<String> {
    let deltas = fragments.as_array().unwrap().iter().map(|fragment| {
        let function = json!({"name": fragment[2], "arguments": fragment[3]});
        json!({"tool_calls": [{"index": fragment[0], "id": fragment[1], "function": function}]})
    });
    let turn = turn(&stream(deltas)).unwrap();
    let ids: HashSet<_> = turn.calls().iter().filter_map(|call| non_empty(&call["id"])).collect();
    assert_eq!(ids.len(), turn.calls().len(), "{turn:?}");
    let calls = turn.calls().iter().map(|call| &call["function"]);
    calls
        .map(|call| format!("{} {}", text_of(&call["name"]), text_of(&call["arguments"])))
        .collect()
}

#[test]
fn fragments_of_one_call_are_joined_however_they_are_labelled() {
    let (head, tail, all) = (r#"{"a":"#, "1}", r#"{"a":1}"#);
    for fragments in [
        json!([[0, "x", "add", head], [0, null, null, tail]]),
        json!([[0, "x", "add", head], [0, "", "", tail]]),
        json!([[0, "x", "add", head], [null, null, null, tail]]),
        json!([[null, "x", "add", head], [null, "", null, tail]]),
        json!([[0, "x", "add", head], [0, "x", "add", tail]]),
        json!([[0, "x", "add", head], [0, "y", null, tail]]),
        json!([[0, "x", "add", head], [1, "", null, tail]]),
        json!([[0, null, "add", head], [0, "x", "add", tail]]),
        json!([[0, "x", null, null], [0, null, "ad", ""], [0, null, "d", all]]),
        json!([[0, "x", "add", "{}"], [0, null, null, head], [0, null, null, tail]]),
        json!([[0, "x", "add", "{}"], [0, "x", "add", all]]),
        json!([[0, "x", "add", all], [0, "", null, "{}"]]),
        json!([[0, "x", "add", head], [0, null, null, tail], [0, "x", "add", all]]),
        json!([[null, null, "add", {"a": 1}]]),
    ] {
        assert_eq!(calls(fragments.clone()), [r#"add {"a":1}"#], "{fragments}");
    }
}

#[test]
fn a_call_in_the_older_form_runs_once_even_if_it_comes_in_both() {
    let function = json!({"name": "add", "arguments": "{}"});
    let both = json!({"function_call": function, "tool_calls": [{"function": function}]});
    for delta in [json!({"function_call": function}), both] {
        let turn = turn(&stream([delta])).unwrap();
        assert_eq!(Vec::from_iter(turn.calls().iter().map(|call| &call["function"])), [&function]);
    }
}

#[test]
fn two_calls_are_told_apart_however_they_are_labelled() {
    let (head, one, two) = (r#"{"a":"#, r#"{"a":1}"#, r#"{"a":2}"#);
    for fragments in [
        json!([[0, "x", "add", one], [0, "y", "add", two]]),
        json!([[0, "x", "add", one], [0, "y", "add", head], [0, "", null, "2}"]]),
        json!([[0, "x", "add", one], [1, "x", "add", two]]),
        json!([[0, "", "add", one], [0, "", "add", two]]),
        json!([[null, null, "add", one], [null, null, "add", two]]),
        json!([[0, "x", "add", head], [1, "y", "add", head], [0, "", "", "1}"], [1, "", "", "2}"]]),
        json!([
            [0, "x", "add", head],
            [0, "y", "add", head],
            [0, "x", "", "1}"],
            [0, "y", "", "2}"]
        ]),
        json!([[7, "x", "add", one], [4_000_000_000_u64, "y", "add", two]]),
    ] {
        assert_eq!(calls(fragments.clone()), [r#"add {"a":1}"#, r#"add {"a":2}"#], "{fragments}");
    }
    assert_eq!(calls(json!([[null, "", "now", ""], [null, "", "add", "{}"]])), ["now ", "add {}"]);
}

#[test]
fn untidy_streams_give_the_same_answer() {
    let hi = r#"{"choices":[{"delta":{"content":"Hi"}}]}"#;
    let stop = r#"{"choices":[{"delta":{},"finish_reason":"stop"}],"error":null}"#;
    let whole = json!({"choices": [{"message": {"content": "Hi", "tool_calls": null}}]});
    for body in [
        format!("\u{feff}data:{hi}\r\n\r\ndata:[DONE] \r\n\r\n"),
        format!("\n\n: queued\n\ndata: {hi}\n\ndata:\n\ndata: ping\n\ndata: {stop}"),
        format!("data: {hi}\ndata: {stop}\ndata: [DONE]\n"),
        format!("data: {hi}\r\rdata: [DONE]\r\r"),
        format!("data: {}\r\n\r\ndata: [DONE]", hi.replace(":[", ":\r\ndata: [")),
        format!("data: {}\n\ndata: [DONE]", hi.replace(":[", ":\ndata: [")),
        format!(
            "data: {{\"choices\":[]}}\n\nevent: message\nid: 1\ndata: {hi}\n\ndata: {stop}\n\n"
        ),
        format!("data: {hi}\n\ndata: {stop}\n\ndata: {{\"usage\":{{\"tot"),
        format!("data: {hi}\n\ndata: {whole}\n\ndata: [DONE]\n\nrubbish"),
        stream([json!({"content": [{"type": "text", "text": "Hi"}], "tool_calls": [{}]})]),
        stream([json!({"content": "<think>Say hi.</think>\n\nHi"})]),
        format!("\n\n{whole}"),
        format!("{whole:#}"),
    ] {
        let turn = turn(&body).unwrap_or_else(|error| panic!("{error} in {body}"));
        assert_eq!((&*turn.text(), turn.calls().len()), ("Hi", 0), "{body}");
    }
}

#[test]
fn an_emoji_cut_between_two_deltas_is_whole_again() {
    let body = stream(["Hi <", "><", "> <>"].map(|text| json!({"content": text})));
    let body = body.replace('<', r"\ud83e").replace('>', r"\uDD80");
    assert_eq!(turn(&body).unwrap().text(), "Hi 🦀🦀 🦀");
}

#[test]
fn a_reply_that_went_wrong_is_never_taken_for_an_answer() {
    let hi = event(&json!({"content": "Hi"}));
    let stopped = |reason: &str| json!({"choices": [{"delta": {}, "finish_reason": reason}]});
    let calls =
        (0..=MAX_CALLS).map(|id| json!({"id": id.to_string(), "function": {"name": "add"}}));
    for (body, reason) in [
        (String::new(), "empty reply"),
        ("data: [DONE]\n\n".into(), "empty reply"),
        (stream([json!({"content": " "})]), "empty reply"),
        (stream([json!({"content": "<think>Hm"})]), "empty reply"),
        (hi.clone(), "cut off"),
        (format!("{hi}data: {}\n\n", stopped("")), "cut off"),
        (format!("{hi}data: {{\"choi"), "cut off"),
        (r#"{"choices": [{"mess"#.into(), "cut off"),
        (format!("{hi}data: {{\"choi\n\n{hi}data: [DONE]\n\n"), "not valid JSON"),
        (format!("{hi}data: {}\n\n", stopped("content_filter")), "content_filter"),
        (format!("{hi}data: {{\"error\": \"overloaded\"}}\n\ndata: [DONE]\n\n"), "overloaded"),
        (format!("{hi}event: error\ndata: overloaded\n\ndata: [DONE]\n\n"), "overloaded"),
        (
            format!("{hi}{{\"error\": {{\"message\": \"overloaded\"}}}}\ndata: [DONE]\n"),
            "overloaded",
        ),
        (format!("{hi}data: {{\"code\": 5, \"message\": \"overloaded\"}}\n\n"), "overloaded"),
        ("<html><title>Sign in to Wi-Fi</title></html>".into(), "not a chat reply: Sign in"),
        (stream([json!({"tool_calls": Vec::from_iter(calls)})]), "more than 64 calls"),
    ] {
        let error = turn(&body).expect_err(&body).to_string();
        assert!(error.contains(reason), "{error} for {body}");
    }
}

#[test]
fn a_reply_past_the_size_limit_is_refused() {
    let error = read(&[&vec![b'x'; (32 << 20) + 1]], false).unwrap_err();
    assert!(error.to_string().contains("32 MiB"));
}

#[test]
fn a_call_that_is_written_as_text_is_no_answer() {
    let json = r#"{"name": "add", "arguments": {"a": 1}}"#;
    for text in [
        format!("<tool_call>{json}</tool_call>"),
        format!("<think>Hm.</think>I will add them. <tool_call>\n{json}\n</tool_call>"),
        format!("```xml\n<tool_call>{json}</tool_call>\n```"),
        format!("[TOOL_CALLS][{json}]"),
        format!("```json\n[{json}]\n```"),
        format!("{json}\n{json}"),
        "Let me see.\n<tool_call>made_up<arg_key>a</arg_key></tool_call>".into(),
        "<function=add>\n<parameter=a>1</parameter>\n</function>".into(),
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>add\n```json\n{}\n```".into(),
        "<｜DSML｜function_calls><｜DSML｜invoke name=\"add\">".into(),
    ] {
        let error = turn(&said(&text, &[3])).expect_err(&text).to_string();
        assert!(error.contains("no tool was run") && error.contains("--tool-mode"), "{error}");
    }
}

#[test]
fn an_answer_may_speak_of_calls() {
    for text in [
        "Qwen writes `<tool_call>` before it calls add.",
        "Its calls start with <tool_call>, as you say.",
        "Like this:\n```\n<tool_call>{\"name\": \"add\"}</tool_call>\n```",
        r#"[{"name": "add", "description": "Adds.", "parameters": {}}]"#,
        r#"{"name": "Ada", "arguments": []}"#,
    ] {
        assert_eq!(turn(&said(text, &[3])).unwrap().text(), text);
    }
}

/// `text` in pieces of these many characters, over and over.
fn split(text: &str, sizes: &[usize]) -> Vec<String> {
    let mut characters = text.chars();
    let pieces =
        sizes.iter().cycle().map(|size| characters.by_ref().take(*size).collect::<String>());
    pieces.take_while(|piece| !piece.is_empty()).collect()
}

fn said(text: &str, sizes: &[usize]) -> String {
    stream(split(text, sizes).into_iter().map(|piece| json!({"content": piece})))
}

fn sizes() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(1..12_usize, 1..8)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_split_of_the_same_bytes_gives_the_same_turn(
        text in "[a-z体重🙂]([a-z \n\"体重🙂]{0,20}[a-z])?",
        thought in "[a想 ]{1,20}",
        values in prop::collection::vec("[a{}\"\\\\高]{0,8}", 0..4),
        delta_sizes in sizes(),
        byte_sizes in sizes(),
        line_end in "\r?\n",
    ) {
        let arguments: Vec<_> = values.iter().map(|value| json!({"a": value, "b": {}}).to_string()).collect();
        let mut deltas = Vec::new();
        for (field, text) in [("reasoning_content", &thought), ("content", &text)] {
            deltas.extend(split(text, &delta_sizes).iter().map(|piece| json!({field: piece})));
        }
        for (index, arguments) in arguments.iter().enumerate() {
            let opening = json!({"index": index, "id": format!("id{index}"), "function": {"name": "add"}});
            let rest = split(arguments, &delta_sizes).into_iter();
            let rest = rest.map(|piece| json!({"index": index, "function": {"arguments": piece}}));
            deltas.extend([opening].into_iter().chain(rest).map(|call| json!({"tool_calls": [call]})));
        }
        let body = stream(deltas).replace('\n', &line_end);
        let (mut rest, mut pieces) = (body.as_bytes(), Vec::new());
        for size in byte_sizes.iter().cycle() {
            let Some(piece) = rest.split_off(..*size) else { break };
            pieces.push(piece);
        }
        pieces.push(rest);

        let assembled = read(&pieces, false).unwrap();
        prop_assert_eq!(&assembled, &turn(&body).unwrap());
        prop_assert_eq!((text_of(&assembled.message["content"]), &assembled.shown), (&*text, &text));
        prop_assert_eq!(&assembled.message["reasoning_content"], &thought);
        let assembled = assembled.calls().iter().map(|call| text_of(&call["function"]["arguments"]));
        prop_assert_eq!(Vec::from_iter(assembled), arguments);
    }

    #[test]
    fn any_split_into_deltas_shows_and_holds_back_the_same_text(
        text in r#"(<think>|</think>|<tool_call>|\{"tool": "add", "arguments": \{\}\}|```|[ \ns想<{}\[]){1,10}"#,
        sizes in sizes(),
        calls_in_text: bool,
    ) {
        let outcome = |sizes: &[usize]| {
            let body = said(&text, sizes);
            let events: Vec<_> = body.split_inclusive("\n\n").map(str::as_bytes).collect();
            read(&events, calls_in_text).map_err(|error| error.to_string())
        };
        prop_assert_eq!(outcome(&sizes), outcome(&[usize::MAX]));
    }
}
