use serde_json::json;
use testkit::{Endpoint, Reply};

use crate::harness::*;
use crate::scripted::*;

pub fn talk(endpoint: &Endpoint, args: &[&str], input: &str) -> Run {
    let run = Run::of(endpoint.configure(&mut mcp_chat(args)), input);
    assert_eq!(endpoint.refusals(), [] as [String; 0]);
    run
}

pub fn one_call(tool: &str, arguments: serde_json::Value) -> Endpoint {
    Endpoint::start([Reply::call(tool, arguments), Reply::text("Done.")])
}

#[test]
fn the_demo_uses_two_servers_without_approval() {
    let endpoint = Endpoint::start([
        Reply::call("multiply", json!({ "a": 12, "b": 34 })),
        Reply::text("408."),
        Reply::call("hello", json!({ "text": "Ferris" })),
        Reply::text("Greeted."),
    ]);
    assert!(talk(&endpoint, &[], "").answer().contains("Greeted."));
    assert_eq!(endpoint.requests()[3].tool_results(), ["408", "Hello, Ferris!"]);
}

#[test]
fn a_sum_is_answered_over_either_http_transport() {
    for url in [sse_demo(), http_demo(None)] {
        let endpoint = one_call("plus_tool", json!({ "a": 15, "b": 8 }));
        let answer =
            talk(&endpoint, &["ask", "15 plus 8?", "--yes", "--json", "--server", &url], "").json();
        let call = json!({ "tool": "plus_tool", "arguments": { "a": 15, "b": 8 }, "result": "23", "isError": false });
        assert_eq!(answer, json!({ "answer": "Done.", "cut": false, "calls": [call] }));
    }
}

#[test]
fn with_no_terminal_even_a_read_only_tool_is_refused() {
    let endpoint = one_call("die", json!({}));
    // A "y" in a pipe is a line of the chat, and approves nothing.
    let run = talk(&endpoint, &["chat", "--server", &awkward()], "go\ny\n");
    assert!(run.stderr.contains("--yes") && !run.stderr.contains("out of luck"), "{run:#?}");
    talk(&one_call("die", json!({})), &["ask", "go", "--server", &awkward()], "")
        .assert_fails_with("--yes");
}

#[test]
fn auto_approve_covers_only_the_tools_that_it_lists() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("mcp.json");
    let config =
        json!({ "mcpServers": { "c": { "command": calculator(), "autoApprove": ["add"] } } });
    std::fs::write(&file, config.to_string()).unwrap();
    let ask = |tool| {
        talk(
            &one_call(tool, json!({ "a": 1, "b": 2 })),
            &["ask", "go", "--config", file.to_str().unwrap()],
            "",
        )
    };
    assert_eq!(ask("add").answer(), "Done.");
    ask("divide").assert_fails_with("--yes");
}

#[test]
fn namesakes_are_routed_and_a_death_takes_no_other_server_down() {
    let sum = r#"{"a":1,"b":2}"#;
    let endpoint = Endpoint::start([
        Reply::calls(&[("awkward_server_add", sum), ("die", "{}"), ("mcp-chat_add", sum)]),
        Reply::text("First."),
        Reply::call("add", json!({ "a": 2, "b": 2 })),
        Reply::text("Second."),
    ]);
    let run =
        talk(&endpoint, &["chat", "--trust", &awkward(), "--trust", &calculator()], "one\ntwo\n");
    assert_eq!(run.answer(), "First.\nSecond.");
    assert!(
        run.stderr.matches("out of luck").count() == 1
            && run.stderr.contains("going on without awkward_server")
    );
    let last = &endpoint.requests()[3];
    let results = last.tool_results();
    assert_eq!([&results[0], &results[2], &results[3]], [&"the awkward server's add", &"3", &"4"]);
    assert!(results[1].contains("did not answer"));
    assert_eq!(last.tool_names().len(), 4);
}

#[test]
fn reconnect_brings_a_dead_server_back_and_keeps_the_conversation() {
    let endpoint = Endpoint::start([
        Reply::call("die", json!({})),
        Reply::text("Gone."),
        Reply::call("echo", json!({ "text": "back" })),
        Reply::text("Back."),
    ]);
    let run = talk(&endpoint, &["chat", "--trust", &awkward()], "one\ntwo\n/reconnect\nthree\n");
    assert_eq!(run.answer(), "Gone.\nBack.");
    assert!(run.stderr.contains("/reconnect tries it again"), "{run:#?}");
    let last = &endpoint.requests()[3];
    assert_eq!(last.texts("user"), ["one", "three"]);
    assert_eq!(last.tool_results()[1], "back");
}

#[test]
fn slash_commands_shape_the_conversation() {
    let endpoint = Endpoint::answering(|_| Reply::text("Fine."));
    let input = "/help\n/tools\n/resources\n/prompts\n/oops\n/read user://99\n/read user://2\nWho is it?\n\
                 /clear\n/prompt math_tutor what's 2 = 1 + 1?\n/prompt math_tutor problem=\"3 times 4\"\n/bye\nunread\n";
    let run = talk(&endpoint, &["chat", "--server", &calculator()], input);
    for expected in ["/read URI", "divide(a, b)", "user://{user_id}", "math_tutor(problem)"] {
        assert!(run.answer().contains(expected), "{run:#?}");
    }
    assert!(
        run.stderr.contains("no command /oops") && run.stderr.contains("the users are 1 and 2")
    );
    let said: Vec<_> =
        endpoint.requests().iter().map(|request| request.texts("user").join("\n")).collect();
    assert_eq!(said.len(), 3);
    assert!(said[0].contains("Bob") && said[0].contains("Who is it?"));
    assert!(said[1].ends_with("what's 2 = 1 + 1?") && !said[1].contains("Bob"));
    assert!(said[2].ends_with("The problem: 3 times 4"));
}

#[test]
fn with_no_terminal_sampling_needs_yes_and_a_form_is_cancelled() {
    let endpoint = Endpoint::start([Reply::text("A sentence.")]);
    let ask = |method: &str, params, flags: &[&str]| {
        let arguments = json!({ "method": method, "params": params }).to_string();
        talk(&endpoint, &[&["call", "ask", &arguments, "--trust", &awkward()], flags].concat(), "")
    };
    let sample = json!({ "messages": [{ "role": "user", "content": { "type": "text", "text": "Hi" } }], "maxTokens": 999_999 });
    let refused = ask("sampling/createMessage", &sample, &[]);
    assert!(refused.answer().contains("did not allow") && refused.stderr.contains("--yes"));
    assert!(ask("sampling/createMessage", &sample, &["--yes"]).answer().contains("A sentence."));
    assert_eq!(endpoint.requests()[0].body["max_tokens"], 2000);

    let form =
        json!({ "message": "Name?", "requestedSchema": { "type": "object", "properties": {} } });
    assert!(ask("elicitation/create", &form, &["--yes"]).answer().contains(r#""action":"cancel""#));
}

#[test]
fn sampling_ends_with_the_call_that_asked_for_it() {
    let sample = json!({ "messages": [{ "role": "user", "content": { "type": "text", "text": "Hi" } }], "maxTokens": 9 });
    let call = json!({ "method": "sampling/createMessage", "params": sample, "wait": false });
    let endpoint = Endpoint::answering(move |request| match request.messages().len() {
        1 => Reply::stream("").then_stall(),
        2 => Reply::call("ask", call.clone()),
        _ => Reply::text("Done."),
    });
    let run = talk(&endpoint, &["ask", "go", "--yes", "--wire", "--server", &awkward()], "");
    assert!(run.stderr.contains("takes questions only during a request"), "{run:#?}");
}

#[test]
fn prompt_mode_runs_a_call_and_prints_only_the_answer() {
    let call = r#"{"tool": "add", "arguments": {"a": 15, "b": 8}}"#;
    let endpoint = Endpoint::start([Reply::text(call), Reply::text(r#"{"sum": 23}"#)]);
    let args = ["ask", "go", "--tool-mode", "prompt", "--trust", &calculator()];
    assert_eq!(talk(&endpoint, &args, "").answer(), r#"{"sum": 23}"#);
    assert!(endpoint.requests()[1].texts("user")[1].contains("23"));
}

#[test]
fn a_prompt_of_several_messages_goes_to_the_model_in_order() {
    let message = |role, text| json!({ "role": role, "content": { "type": "text", "text": text } });
    let messages = [message("user", "One"), message("assistant", "Yes?"), message("user", "Two")];
    let mut info = initialize(None);
    info["capabilities"] = json!({ "prompts": {} });
    let server = Scripted::new(json!({
        "initialize": [info],
        "prompts/list": [{ "prompts": [{ "name": "p" }] }],
        "prompts/get": [{ "messages": messages }],
    }));
    let endpoint = Endpoint::start([Reply::text("Ok.")]);
    talk(&endpoint, &["chat", "--config", &server.plain_config()], "/prompt p\n").answer();
    let request = &endpoint.requests()[0];
    assert_eq!(
        [request.texts("user"), request.texts("assistant")],
        [vec!["One", "Two"], vec!["Yes?"]]
    );
}

#[test]
fn a_call_that_is_written_as_python_is_no_answer() {
    for text in ["[add(a=1, b=2)]", "```tool_code\nprint(add(a=1, b=2))\n```"] {
        let endpoint = Endpoint::start([Reply::text(text)]);
        talk(&endpoint, &["ask", "go", "--trust", &calculator()], "")
            .assert_fails_with("no tool was run");
    }
}
