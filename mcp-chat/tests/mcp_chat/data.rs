//! Data is never rewritten, and the keys that we hold are in no diagnostic.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use testkit::{Endpoint, KEY, Reply};

use crate::conversation::talk;
use crate::harness::*;
use crate::scripted::*;

/// What a config could hold, and what a program might take for a secret.
fn word() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&["postgres", "created_at", "/home/ada/notes", "hunter2-hunter2", KEY][..])
}

fn text() -> impl Strategy<Value = String> {
    let odd = prop::sample::select(&["\r\n", "\x0c", "\x1b[0m", "\u{202e}", " ", "\n", "\0"][..]);
    let piece = prop_oneof![word().prop_map_into(), odd.prop_map_into(), any::<String>()];
    prop::collection::vec(piece, 0..6).prop_map(|pieces: Vec<String>| pieces.concat())
}

fn entry() -> impl Strategy<Value = Value> {
    (word(), word(), word()).prop_map(|(a, b, c)| {
        let args = [&format!("postgresql://{a}:{a}@localhost/db?key={b}"), "--sort-key", b];
        json!({ "args": args, "env": { "API_TOKEN": c, "PWD": a } })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn whatever_the_config_arguments_and_results_arrive_as_they_were_sent(
        entry in entry(),
        (name, value, whole, fraction) in (text(), text(), any::<i64>(), any::<f64>()),
        (before, after) in (text(), text()),
    ) {
        let result = format!("{before}.{after}");
        let arguments = json!({ name: [value, whole, { "fraction": fraction }] });
        let server = Scripted::new(json!({ "tools/call": [text_result(&result)] }));
        let config = server.config("s", entry);
        let answer = format!("<{after}{before}>");
        let endpoint = Endpoint::start([Reply::call("t", arguments.clone()), Reply::text(&answer), Reply::text(&answer)]);
        let run = |args: &[&str]| talk(&endpoint, &[args, &["--config", &config]].concat(), "");

        let typed = arguments.to_string();
        prop_assert_eq!(&run(&["call", "t", &typed]).stdout, &result);
        prop_assert_eq!(&run(&["call", "t", &typed, "--json"]).json()["content"][0]["text"], &result);
        let report = run(&["ask", "go", "--yes", "--json"]).json();
        prop_assert_eq!(&report["calls"][0]["arguments"], &arguments);
        prop_assert_eq!(&report["calls"][0]["result"], &result);
        prop_assert_eq!(&report["answer"], &answer);
        prop_assert_eq!(run(&["ask", "again"]).stdout, answer + "\n");
        let requests = endpoint.requests();
        prop_assert_eq!(requests[1].tool_results(), [&result]);
        let received = server.received("tools/call");
        prop_assert_eq!(Vec::from_iter(received.iter().map(|call| &call["arguments"])), [&arguments; 3]);
    }
}

#[test]
fn a_resource_is_read_into_a_file_byte_for_byte() {
    let text = "a\r\nb\x0c\x1b[0m 北京";
    for (contents, expected) in [
        (json!({ "uri": "a://b", "text": text }), text.as_bytes()),
        (json!({ "uri": "a://b", "text": "" }), b""),
        (json!({ "uri": "a://b", "blob": "iVBO\nRwD/AA==" }), b"\x89PNG\0\xff\0"),
    ] {
        let server = Scripted::new(json!({ "resources/read": [{ "contents": [contents] }] }));
        let output = mcp_chat(&["read", "a://b", "--config", &server.plain_config()]).output();
        assert_eq!(output.unwrap().stdout, expected);
    }
}

#[test]
fn a_number_that_would_be_rounded_is_sent_by_neither_the_user_nor_the_model() {
    let (server, written) = (Scripted::new(json!({})), r#"{"id":12345678901234567890123}"#);
    let config = server.plain_config();
    run(&["call", "t", written, "--config", &config]).assert_fails_with("would be sent as");
    let endpoint = Endpoint::start([Reply::calls(&[("t", written)]), Reply::text("Sorry.")]);
    talk(&endpoint, &["ask", "go", "--yes", "--config", &config], "").answer();
    assert!(endpoint.requests()[1].tool_results()[0].contains("would be sent as"));
    assert_eq!(server.received("tools/call"), [] as [Value; 0]);
}

#[test]
fn a_key_that_a_tool_returns_is_in_the_result_but_not_in_the_wire_view_or_the_diagram() {
    let (in_file, in_environment) = ("file-7c1d09be4a", "environment-52aa1e07");
    let result = format!("{in_file} {in_environment}");
    let server = Scripted::new(json!({ "tools/call": [text_result(&result)] }));
    std::fs::write(server.file(".env"), format!("DEEPSEEK_API_KEY={in_file}")).unwrap();
    let mut call =
        mcp_chat(&["call", "t", "--wire", "--diagram", "d.md", "--config", &server.plain_config()]);
    let run = Run::of(call.current_dir(server.file("")).env("OPENAI_API_KEY", in_environment), "");
    assert_eq!(run.answer(), result);
    for shown in [run.stderr, std::fs::read_to_string(server.file("d.md")).unwrap()] {
        assert!(shown.contains("hidden"), "{shown}");
        assert!(!shown.contains(in_file) && !shown.contains(in_environment), "{shown}");
    }
}

#[test]
fn a_question_that_fails_reports_the_calls_that_ran_and_no_others() {
    let server = Scripted::new(json!({ "tools/list": [{ "tools": [tool("t"), tool("u")] }] }));
    let config = server.config("s", json!({ "autoApprove": ["t"] }));
    for (second, why) in
        [(Reply::error(400, "out of luck"), "out of luck"), (Reply::call("u", json!({})), "--yes")]
    {
        let endpoint = Endpoint::start([Reply::call("t", json!({ "a": 1 })), second]);
        let run = talk(&endpoint, &["ask", "go", "--json", "--config", &config], "");
        run.assert_fails_with(why);
        let report: Value = serde_json::from_str(&run.stdout).unwrap();
        let call =
            json!({ "tool": "t", "arguments": { "a": 1 }, "result": "ok", "isError": false });
        assert_eq!((&report["answer"], &report["calls"]), (&Value::Null, &json!([call])));
        assert!(report["error"].as_str().unwrap().contains(why));
    }
}

#[test]
fn a_question_that_never_reaches_the_model_is_reported_too() {
    for (flag, why) in [("--server", "not found"), ("--config", "no-such-thing")] {
        let run = talk(&Endpoint::start([]), &["ask", "go", "--json", flag, "no-such-thing"], "");
        run.assert_fails_with(why);
        let report: Value = serde_json::from_str(&run.stdout).unwrap();
        assert_eq!((&report["answer"], &report["calls"]), (&Value::Null, &json!([])));
        assert!(report["error"].as_str().unwrap().contains(why));
    }
}

#[test]
fn a_block_of_an_unknown_kind_arrives_as_text_beside_the_others() {
    let video = json!({ "type": "video", "url": "https://example.com/a.mp4" });
    let content = json!([{ "type": "text", "text": "Here it is" }, video]);
    let server = Scripted::new(json!({ "tools/call": [{ "content": content }] }));
    let run = run(&["call", "t", "--config", &server.plain_config()]);
    assert_eq!(run.answer(), format!("Here it is\n{video}"));
    assert!(run.stderr.contains("MCP does not define"), "{run:#?}");
}

#[test]
fn a_question_that_is_not_utf8_is_refused_rather_than_garbled() {
    let (server, endpoint) = (Scripted::new(json!({})), Endpoint::start([]));
    let beijing_in_gbk = b"\xb1\xb1\xbe\xa9\n";
    std::fs::write(server.file("question"), beijing_in_gbk).unwrap();
    let mut chat = mcp_chat(&["chat", "--config", &server.plain_config()]);
    chat.stdin(std::fs::File::open(server.file("question")).unwrap());
    let output = endpoint.configure(&mut chat).output().unwrap();
    assert!(
        !output.status.success() && String::from_utf8_lossy(&output.stderr).contains("not UTF-8")
    );
    assert!(endpoint.requests().is_empty());
}
