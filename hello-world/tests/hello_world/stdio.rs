use std::collections::HashSet;
use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

fn serve(input: Vec<u8>, log: &str) -> Output {
    let mut command = Command::new(crate::PROGRAM);
    command.arg("server").env("RUST_LOG", log);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let mut stdin = server.stdin.take().unwrap();
    std::thread::spawn(move || stdin.write_all(&input).unwrap());
    let output = server.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output
}

fn replies(input: impl Into<Vec<u8>>) -> Vec<Value> {
    let stdout = String::from_utf8(serve(input.into(), "off").stdout).unwrap();
    stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn hello(id: usize, text: &str) -> String {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({ "name": "hello", "arguments": { "text": text }, "_meta": meta });
    json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params }).to_string()
}

fn greeting(reply: &Value) -> &str {
    reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}"))
}

#[test]
fn no_input_is_a_clean_exit() {
    assert_eq!(replies(""), [] as [Value; 0]);
}

#[test]
fn answers_lines_as_windows_pipes_them_and_a_last_line_with_no_newline() {
    let replies = replies(format!("\u{feff}{}\r\n\r\n{}", hello(1, "a"), hello(2, "b")));
    let greetings: HashSet<_> = replies.iter().map(greeting).collect();
    assert_eq!(greetings, HashSet::from(["Hello, a!", "Hello, b!"]));
}

#[test]
fn answers_every_request_of_a_burst() {
    let input: Vec<_> = (0..5_000).map(|id| hello(id, &id.to_string())).collect();
    let replies = replies(input.join("\n"));
    for reply in &replies {
        assert_eq!(greeting(reply), format!("Hello, {}!", reply["id"]));
    }
    assert_eq!(replies.iter().map(|reply| &reply["id"]).collect::<HashSet<_>>().len(), 5_000);
}

#[test]
fn answers_requests_that_reuse_an_id() {
    assert_eq!(replies(vec![hello(1, "again"); 20].join("\n")).iter().map(greeting).count(), 20);
}

#[test]
fn refuses_bad_lines_and_goes_on() {
    let deep = hello(2, "x").replace("\"x\"", &("[".repeat(10_000) + &"]".repeat(10_000)));
    let long = hello(3, &"x".repeat(17 << 20));
    let lines = [b"not json \xff", deep.as_bytes(), long.as_bytes(), br#"{"id":4}"#];
    let replies =
        replies([&lines.join(&b'\n')[..], b"\n", hello(5, "still here").as_bytes()].concat());
    let outcomes: Vec<_> =
        replies.iter().map(|r| (r["id"].as_i64(), r["error"]["code"].as_i64())).collect();
    assert_eq!(
        outcomes,
        [
            (None, Some(-32700)),
            (Some(2), Some(-32700)),
            (Some(3), Some(-32600)),
            (Some(4), Some(-32600)),
            (Some(5), None)
        ]
    );
}

#[test]
fn refuses_a_tool_call_that_is_not_a_proper_request() {
    for (field, value) in [("jsonrpc", json!("1.0")), ("result", json!({}))] {
        let mut call: Value = serde_json::from_str(&hello(1, "a")).unwrap();
        call[field] = value;
        assert_eq!(replies(call.to_string())[0]["error"]["code"], -32600, "{call}");
    }
}

#[test]
fn logs_go_to_stderr_and_only_when_asked_for() {
    let logged = serve(hello(1, "a").into(), "debug");
    assert!(String::from_utf8_lossy(&logged.stderr).contains("tools/call"));
    assert_eq!(greeting(&serde_json::from_slice(&logged.stdout).unwrap()), "Hello, a!");
    assert!(serve(hello(1, "a").into(), "off").stderr.is_empty());
}
