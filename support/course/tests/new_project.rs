//! The client that `cargo course new` writes, against the scripted endpoint.
//!
//! It needs a project that is built, so `.ci/new-project` runs it and `cargo test` does not.

use std::process::Command;

use serde_json::json;
use testkit::{Endpoint, KEY, Reply};

/// Whether it succeeded, its stdout and its stderr.
fn ask(endpoint: &Endpoint, settings: &[(&str, &str)]) -> (bool, String, String) {
    let mut command = Command::new(std::env::var("NEW_PROJECT").expect("run .ci/new-project"));
    endpoint.configure(&mut command).envs(settings.iter().copied()).args(["ask", "How many?"]);
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (output.status.success(), stdout, stderr)
}

#[test]
fn every_call_gets_a_result_and_the_loop_goes_on() {
    let endpoint = Endpoint::start([
        Reply::calls(&[
            ("count_words", r#"{"text": "a b c"}"#),
            ("no_such_tool", "{}"),
            ("count_words", ""),
            ("count_words", r#"{"text":"#),
        ]),
        Reply::call("count_words", json!({ "text": "a" })),
        Reply::text("Four."),
    ]);
    let (_, stdout, stderr) = ask(&endpoint, &[]);
    assert_eq!(stdout, "Four.\n", "{stderr}");
    let last = endpoint.requests().pop().unwrap();
    let results = last.tool_results();
    assert_eq!([&results[0], &results[4]].map(ToString::to_string), ["3", "1"]);
    assert!(results[1..4].iter().all(|result| result.starts_with("Error: ")), "{results:?}");
    assert_eq!(last.body["tools"][0]["function"]["parameters"]["required"], json!(["text"]));
}

#[test]
fn a_providers_own_fields_are_sent_back() {
    let function = json!({ "name": "count_words", "arguments": r#"{"text": "a"}"# });
    let call = json!({ "id": "x", "type": "function", "function": function });
    let message = json!({ "role": "assistant", "reasoning_content": "Hm.", "tool_calls": [call] });
    let endpoint = Endpoint::start([Reply::whole(message.clone(), "stop"), Reply::text("One.")]);
    assert!(ask(&endpoint, &[]).0);
    assert_eq!(endpoint.requests()[1].body["messages"][1], message);
}

#[test]
fn openais_settings_and_a_proxy_are_left_out_of_it() {
    let (endpoint, proxy) = (Endpoint::start([Reply::text("Hi.")]), Endpoint::start([]));
    let (url, proxy_url) = (endpoint.url() + "/", proxy.url());
    let mut settings = vec![("LLM_API_KEY", ""), ("LLM_BASE_URL", &url), ("NO_PROXY", "")];
    settings.extend([("HTTP_PROXY", &*proxy_url), ("no_proxy", "")]);
    settings.extend(["OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"].map(|it| (it, KEY)));
    assert!(ask(&endpoint, &settings).0);
    let request = &endpoint.requests()[0];
    for header in ["authorization", "openai-organization", "openai-project"] {
        assert!(!format!("{:?}", request.header(header)).contains(KEY), "{header}");
    }
    assert_eq!(proxy.connections(), 0);
}

#[test]
fn a_failure_is_reported_without_the_key() {
    for (reply, why) in [
        (Reply::error(401, &format!("wrong key {KEY}")), "wrong key"),
        (Reply::raw(200, "application/json", "{}"), "did not answer"),
        (Reply::whole(json!({ "content": "Th" }), "length"), "cut short"),
        (Reply::call("count_words", json!({ "text": "a" })), "still calling tools"),
    ] {
        let (succeeded, _, stderr) = ask(&Endpoint::answering(move |_| reply.clone()), &[]);
        assert!(!succeeded && stderr.contains(why) && !stderr.contains(KEY), "{stderr}");
    }
}
