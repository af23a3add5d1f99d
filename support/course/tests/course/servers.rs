//! `config` and `chat`. Those that build mcp-chat take minutes, so they run with `--ignored`.

use std::net::TcpStream;
use std::process::Command;

use serde_json::{Value, json};
use testkit::{Endpoint, Reply};

use crate::desk::{Desk, SOLUTION, has, run, write};

#[test]
fn config_prints_only_json_whose_command_runs() {
    let config: Value = Desk::new().passes(&["config", "hello-world"]).parse().unwrap();
    let entry = &config["mcpServers"]["hello-world"];
    let program = std::path::Path::new(entry["command"].as_str().unwrap());
    assert!(program.is_absolute());
    assert_eq!(entry["args"], json!(["server"]));
    has(&run(Command::new(program).arg("--version"), true).0, "hello-world");
}

#[test]
fn each_host_gets_a_url_in_its_own_form() {
    let (desk, mcp, sse) = (Desk::new(), "http://127.0.0.1:8000/mcp", "http://127.0.0.1:8000/sse");
    let typed = [json!({ "type": "http", "url": mcp }), json!({ "type": "sse", "url": sse })];
    for (host, list, entries) in [
        ("claude-code", "mcpServers", typed.clone()),
        ("mcp-chat", "mcpServers", typed.clone()),
        ("vscode", "servers", typed.clone()),
        ("cursor", "mcpServers", [json!({ "url": mcp }), json!({ "url": sse })]),
        ("gemini-cli", "mcpServers", [json!({ "httpUrl": mcp }), json!({ "url": sse })]),
        (
            "cline",
            "mcpServers",
            [json!({ "type": "streamableHttp", "url": mcp }), typed[1].clone()],
        ),
        (
            "cherry-studio",
            "mcpServers",
            [
                json!({ "type": "streamableHttp", "baseUrl": mcp }),
                json!({ "type": "sse", "baseUrl": sse }),
            ],
        ),
    ] {
        for (lesson, entry) in ["http-demo", "sse-demo"].into_iter().zip(entries) {
            let file: Value = desk.passes(&["config", lesson, "--for", host]).parse().unwrap();
            assert_eq!(file, json!({ list: { lesson: entry } }), "{host}");
        }
    }
    let toml = desk.passes(&["config", "http-demo", "--for", "codex"]);
    assert_eq!(toml, format!("[mcp_servers.\"http-demo\"]\nurl = \"{mcp}\"\n"));
}

#[test]
fn no_entry_is_printed_that_its_host_cannot_take() {
    for (words, why) in [
        (&["http-demo"][..], "--for cursor"),
        (&["sse-demo"], "--for cursor"),
        (&["http-demo", "--for", "claude-desktop"], "only commands"),
        (&["sse-demo", "--for", "codex"], "does not speak HTTP+SSE"),
        (&["calculator", "--for", "notepad"], "cherry-studio"),
    ] {
        let (stdout, stderr) = run(Desk::new().command(&["config"]).args(words), false);
        assert_eq!(stdout, "");
        has(&stderr, why);
    }
}

#[test]
fn config_builds_a_project_of_the_learners_own() {
    let desk = Desk::new();
    let project = desk.0.path().join("todo");
    let manifest = "[package]\nname = 'weather'\nedition = '2024'\n[workspace]\n";
    write(&project.join("Cargo.toml"), manifest);
    write(&project.join("src/main.rs"), r#"fn main() { print!("sunny") }"#);
    let config = |host| desk.passes(&["config", project.to_str().unwrap(), "--for", host]);

    let file: Value = config("vscode").parse().unwrap();
    let command = &file["servers"]["weather"]["command"];
    let entry = json!({ "type": "stdio", "command": command, "args": ["server"] });
    assert_eq!(file, json!({ "servers": { "weather": entry } }));
    assert_eq!(run(&mut Command::new(command.as_str().unwrap()), true).0, "sunny");
    let toml = format!("[mcp_servers.\"weather\"]\ncommand = {command}\nargs = [\"server\"]\n");
    assert_eq!(config("codex"), toml);

    has(&desk.fails(&["config", desk.0.path().to_str().unwrap()]), "holds its Cargo.toml");
}

#[test]
fn what_has_no_server_is_refused_with_what_has_one() {
    let desk = Desk::new();
    has(&desk.fails(&["config", "mcp-chat"]), "hello-world, calculator");
    has(&desk.fails(&["chat", "--wire", "calculator"]), "servers come before flags");
    has(&desk.fails(&["chat", "first-client"]), "is a client");
    has(&desk.fails(&["chat", "two-tools"]), "cargo course exercise two-tools");
}

/// Has the model make one call, and gives what the model got back and what went to stderr.
fn chat(desk: &Desk, words: &[&str], tool: &str, arguments: Value) -> (String, String) {
    let (model, stderr) = try_chat(desk, words, Reply::call(tool, arguments), true);
    (model.requests()[1].tool_results().concat(), stderr)
}

fn try_chat(desk: &Desk, words: &[&str], call: Reply, succeeds: bool) -> (Endpoint, String) {
    let model = Endpoint::start([call, Reply::text("Done.")]);
    let question = desk.0.path().join("question");
    write(&question, "Go on.\n");
    let mut command = desk.command(&[&["chat", "--no-default-features"], words].concat());
    command.env("TODO_DB", desk.0.path().join("todos.db"));
    // Without this, a mistake in passing TODO_DB on would reach the real data folder.
    command.env("XDG_DATA_HOME", desk.0.path());
    command.stdin(std::fs::File::open(question).unwrap());
    let (_, stderr) = run(model.configure(&mut command), succeeds);
    (model, stderr)
}

#[test]
#[ignore = "builds mcp-chat"]
fn a_chat_trusts_lessons_and_the_learners_own_server() {
    let desk = Desk::with("two-tools", SOLUTION);
    let (result, stderr) =
        chat(&desk, &["calculator", "two-tools", "--wire"], "sub_tool", json!({ "x": 9, "y": 2 }));
    assert_eq!(result, "7");
    has(&stderr, "tools/call");

    let guarded = include_str!("../../../../exercises/5b-bearer-token/solution.rs");
    write(&desk.file("bearer-token"), guarded);
    assert_eq!(chat(&desk, &["bearer-token"], "knock", json!({})).0, "Come in!");
}

#[test]
#[ignore = "builds mcp-chat"]
fn a_chat_starts_http_lessons_and_stops_them_afterwards() {
    for lesson in ["sse-demo", "http-demo"] {
        let numbers = json!({ "a": 15, "b": 8 });
        let (result, stderr) = chat(&Desk::new(), &[lesson, "--", "--wire"], "plus_tool", numbers);
        assert_eq!(result, "23");
        let line = stderr.lines().find(|line| line.contains("tools/call")).unwrap();
        let (_, port) = line.split_once("127.0.0.1:").unwrap();
        let port: u16 = port.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap();
        assert!(TcpStream::connect(("127.0.0.1", port)).is_err(), "{lesson} still listens");
    }
}

#[test]
#[ignore = "builds mcp-chat"]
fn a_server_that_is_not_the_courses_own_needs_approval() {
    let desk = Desk::new();
    let config = desk.passes(&["config", "hello-world"]);
    let file = desk.0.path().join("mcp.json");
    write(&file, &config);
    let config: Value = config.parse().unwrap();
    let line =
        format!("'{}' server", config["mcpServers"]["hello-world"]["command"].as_str().unwrap());
    let numbers = json!({ "a": 15, "b": 8 });
    let (_, stderr) = try_chat(&desk, &[&line], Reply::call("plus_tool", numbers.clone()), false);
    has(&stderr, "pass --yes");
    let fed_back = ["--config", file.to_str().unwrap(), "--yes"];
    assert_eq!(chat(&desk, &fed_back, "plus_tool", numbers).0, "23");
}

#[test]
#[ignore = "builds mcp-chat"]
fn a_chat_changes_the_to_do_list_only_with_approval() {
    let (desk, milk) = (Desk::new(), json!({ "title": "milk" }));
    let (_, stderr) = try_chat(&desk, &["todo"], Reply::call("add_todo", milk.clone()), false);
    has(&stderr, "pass --yes");
    has(&chat(&desk, &["todo", "--yes"], "add_todo", milk).0, r#""id":1"#);
    assert!(desk.0.path().join("todos.db").exists());
}
