//! The projects that `cargo course new` makes, against the scripted endpoint and over HTTP.
//!
//! They must be built first, so `.ci/new-project` runs this and `cargo test` does not.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::json;
use testkit::{Endpoint, KEY, Reply, without_settings};

/// The program of the project that started from `lesson`.
fn project(lesson: &str) -> Command {
    let folder = std::env::var("NEW_PROJECTS").expect("run .ci/new-project");
    Command::new(Path::new(&folder).join(format!("from-{lesson}")))
}

/// Whether it succeeded, its stdout and its stderr.
fn run(command: &mut Command) -> (bool, String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (output.status.success(), stdout, stderr)
}

fn ask(endpoint: &Endpoint, settings: &[(&str, &str)]) -> (bool, String, String) {
    let mut command = project("hello-world");
    run(endpoint.configure(&mut command).envs(settings.iter().copied()).args(["ask", "Greet."]))
}

#[test]
fn every_call_gets_a_result_and_the_loop_goes_on() {
    let endpoint = Endpoint::start([
        Reply::calls(&[
            ("hello", r#"{"text": "a b c"}"#),
            ("no_such_tool", "{}"),
            ("plus_tool", ""),
            ("hello", r#"{"text":"#),
        ]),
        Reply::call("hello", json!({ "text": "a" })),
        Reply::text("Four."),
    ]);
    let (_, stdout, stderr) = ask(&endpoint, &[]);
    assert_eq!(stdout, "Four.\n", "{stderr}");
    let last = endpoint.requests().pop().unwrap();
    let results = last.tool_results();
    assert_eq!([&results[0], &results[4]].map(ToString::to_string), ["Hello, a b c!", "Hello, a!"]);
    assert!(results[1..4].iter().all(|result| result.starts_with("Error: ")), "{results:?}");
    assert_eq!(last.body["tools"][0]["function"]["parameters"]["type"], "object");
}

#[test]
fn a_providers_own_fields_are_sent_back() {
    let function = json!({ "name": "hello", "arguments": r#"{"text": "a"}"# });
    let call = json!({ "id": "x", "type": "function", "function": function });
    let message = json!({ "role": "assistant", "reasoning_content": "Hm.", "tool_calls": [call] });
    let endpoint = Endpoint::start([Reply::whole(message.clone(), "stop"), Reply::text("One.")]);
    assert!(ask(&endpoint, &[]).0);
    assert_eq!(endpoint.requests()[1].body["messages"][2], message);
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
        (Reply::raw(200, "application/json", "{}"), "holds no message"),
        (Reply::call("hello", json!({ "text": "a" })), "still calling tools"),
    ] {
        let (succeeded, _, stderr) = ask(&Endpoint::answering(move |_| reply.clone()), &[]);
        assert!(!succeeded && stderr.contains(why) && !stderr.contains(KEY), "{stderr}");
    }
}

#[test]
fn an_answer_that_was_cut_says_so() {
    let endpoint = Endpoint::start([Reply::whole(json!({ "content": "Th" }), "length")]);
    let (_, stdout, stderr) = ask(&endpoint, &[]);
    assert!(stdout == "Th\n" && stderr.contains("cut short"), "{stderr}");
}

#[test]
fn a_chat_reads_dot_env_and_goes_on_after_a_failure() {
    let endpoint =
        Endpoint::start([Reply::text("One."), Reply::error(400, "no"), Reply::text("Two.")]);
    let folder = tempfile::tempdir().unwrap();
    let settings =
        format!("\u{feff}LLM_BASE_URL={}\r\nLLM_MODEL=m\r\nLLM_API_KEY={KEY}", endpoint.url());
    fs::write(folder.path().join(".env"), settings).unwrap();
    fs::write(folder.path().join("typed"), "first\n\nfails\nsecond\nquit\nnever\n").unwrap();

    let mut command = project("hello-world");
    without_settings(&mut command).arg("chat").current_dir(&folder);
    let (succeeded, stdout, stderr) =
        run(command.stdin(fs::File::open(folder.path().join("typed")).unwrap()));
    assert_eq!((succeeded, stdout.as_str()), (true, "One.\nTwo.\n"), "{stderr}");
    let last = endpoint.requests().pop().unwrap();
    let history = last.body["messages"].as_array().unwrap().iter().skip(1);
    assert_eq!(history.map(|it| &it["content"]).collect::<Vec<_>>(), ["first", "One.", "second"]);
}

#[test]
fn a_tool_that_changes_something_needs_approval() {
    let folder = tempfile::tempdir().unwrap();
    let ask = |tool: &str, arguments, flags: &[&str]| {
        let endpoint = Endpoint::start([Reply::call(tool, arguments), Reply::text("Done.")]);
        let mut command = project("todo");
        endpoint.configure(&mut command).env("TODO_DB", folder.path().join("todos.db"));
        let (succeeded, _, stderr) = run(command.args(["ask", "Go on."]).args(flags));
        let last = endpoint.requests().pop().unwrap();
        assert!(last.body["messages"][0].to_string().contains("to-do list"), "no instructions");
        if succeeded { Ok(last.tool_results().concat()) } else { Err(stderr) }
    };
    assert!(ask("add_todo", json!({ "title": "milk" }), &[]).unwrap_err().contains("pass --yes"));
    ask("add_todo", json!({ "title": "tea" }), &["--yes"]).unwrap();
    let list = ask("list_todos", json!({}), &[]).unwrap();
    assert!(list.contains("tea") && !list.contains("milk"), "{list}");
    assert!(folder.path().join("todos.db").exists());
}

/// Stops the program when the test ends.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_server_is_not_given_the_key() {
    let endpoint = Endpoint::start([]);
    let mut command = project("hello-world");
    endpoint.configure(&mut command).arg("chat").stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut chat = Running(command.spawn().unwrap());
    // It greets the user once the server is running.
    BufReader::new(chat.0.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    let server = fs::read_to_string(format!("/proc/{0}/task/{0}/children", chat.0.id())).unwrap();
    let variables = fs::read_to_string(format!("/proc/{}/environ", server.trim())).unwrap();
    assert!(variables.contains("PATH=") && !variables.contains(KEY));
}

#[test]
fn over_http_it_has_its_own_name_and_checks_the_token_and_the_origin() {
    let mut command = project("calculator");
    command.args(["server", "--http", "--port", "0"]).env("MCP_TOKEN", KEY).stderr(Stdio::piped());
    let mut server = Running(command.spawn().unwrap());
    let mut line = String::new();
    BufReader::new(server.0.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    let address = line.split('/').nth(2).unwrap();

    let me = json!({ "name": "test", "version": "1" });
    let params = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": me });
    let body =
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params }).to_string();
    let post = |headers: &str| {
        let request = format!(
            "POST /mcp HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n{headers}\
             Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n\
             Content-Length: {}\r\n\r\n{body}",
            body.len()
        );
        let (mut connection, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
        connection.write_all(request.as_bytes()).unwrap();
        connection.read_to_string(&mut reply).unwrap();
        reply
    };
    let token = format!("Authorization: Bearer {KEY}\r\n");
    assert!(post(&token).contains(r#""name":"from-calculator""#));
    assert!(post("").starts_with("HTTP/1.1 401"));
    assert!(post(&format!("{token}Origin: http://example.com\r\n")).starts_with("HTTP/1.1 403"));
}
