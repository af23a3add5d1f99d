use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use crate::harness::*;

/// A command with `--config` and a file of this name, and the folder that holds the file.
pub fn configured(name: &str, bytes: impl AsRef<[u8]>, args: &[&str]) -> (TempDir, Command) {
    let folder = tempfile::Builder::new().prefix("配置 files").tempdir().unwrap();
    let file = folder.path().join(name);
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    std::fs::write(&file, bytes).unwrap();
    let mut command = mcp_chat(args);
    command.arg("--config").arg(file).env("COLOUR", "teal").env("OPENAI_API_KEY", "sk-of-the-user");
    (folder, command)
}

fn with_config(bytes: impl AsRef<[u8]>, args: &[&str]) -> Run {
    let (_folder, mut command) = configured("mcp.json", bytes, args);
    Run::of(&mut command, "")
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let entry = json!({ "command": PROGRAM, "args": ["calculator-server"] });
    let clean = format!("{{\n\"mcpServers\": {{\n\"计算器\": {entry}\n}}\n}}\n");
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved: [Vec<u8>; 8] = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        utf16,
        [&b"// \xc5\xe4\xd6\xc3 in GBK\n"[..], clean.as_bytes()].concat(),
        format!("{{ /* mine */ \"mcpServers\": {{ \"计算器\": {entry}, }}, }} // end").into(),
        format!("{{\"inputs\": [], \"servers\": {{\"计算器\": {entry}}}}}").into(),
        json!({ "editor.fontSize": 14, "mcp": { "servers": { "计算器": entry } } })
            .to_string()
            .into(),
        json!({ "mcpServers": { "计算器": { "command": calculator(), "args": [] } } })
            .to_string()
            .into(),
        json!({ "mcpServers": { "计算器": entry, "off": { "command": "x", "disabled": true } } })
            .to_string()
            .into(),
    ];
    let expected = with_config(&clean, &["list", "--json"]).json();
    assert_eq!(expected["servers"][0]["name"], "计算器");
    for bytes in saved {
        assert_eq!(with_config(&bytes, &["list", "--json"]).json(), expected);
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named_with_the_cause() {
    for (text, why) in [
        ("{\"mcpServers\": {\n\"a\": {\"command\": \"C:\\Users\\me\"}}}", r"write each \ as \\"),
        ("{\"mcpServers\": {\n\n\"a\": ", "line 3"),
        ("", "lists no servers"),
        (r#"{"mcpServers": {}}"#, "lists no servers"),
        (r#"{"mcpservers": {}}"#, "lists no servers"),
        (&"[".repeat(100_000), "mcp.json"),
    ] {
        with_config(text, &["list"]).assert_fails_with(why);
    }
    run(&["list", "--config", "no-such.json"]).assert_fails_with("cannot read no-such.json");
}

#[test]
fn each_bad_entry_is_named_and_the_rest_are_used() {
    let config = json!({ "mcpServers": {
        "missing": { "command": "no-such-program" },
        "empty": {},
        "odd": 7,
        "flat": { "command": "x", "args": "a b" },
        "unset": { "command": "x", "env": { "A": "${env:NOT_SET_ANYWHERE}" } },
        "header": { "url": "http://127.0.0.1:1/mcp", "headers": { "X-Key": "top\nsecret" } },
        "good": { "url": sse_demo(), "type": "sse" },
        "mislabelled": { "url": http_demo(None), "type": "sse" },
    } });
    let run = with_config(config.to_string(), &["call", "good/hello"]);
    assert_eq!(run.answer(), "Hello, World!");
    assert_eq!(run.stderr.matches("going on without").count(), 6, "{run:#?}");
    for expected in [
        "without missing: cannot start",
        "`command` or a `url`",
        "`args` must be a list",
        "NOT_SET_ANYWHERE is not set",
    ] {
        assert!(run.stderr.contains(expected), "{run:#?}");
    }
    assert!(!run.stderr.contains("secret"));
}

#[test]
fn a_child_gets_its_own_env_and_none_of_the_users_keys() {
    let env = json!({ "SHADE": "dark ${env:COLOUR}", "PORT": 8080, "SCRIPT": "echo ${1}", "SERVICE_TOKEN": "t0ps3cret-token" });
    let config = json!({ "mcpServers": { "a": { "command": awkward_program(), "env": env } } });
    let run = with_config(config.to_string(), &["call", "environment"]);
    for expected in [
        r#"("SHADE", "dark teal")"#,
        r#"("PORT", "8080")"#,
        r#"("SERVICE_TOKEN", "t0ps3cret-token")"#,
        r#"("SCRIPT", "echo ${1}")"#,
        "PATH",
    ] {
        assert!(run.answer().contains(expected), "{run:#?}");
    }
    assert!(!run.stdout.contains("OPENAI") && !run.stderr.contains("t0ps3cret"));
}

#[test]
fn a_child_gets_the_desktop_utf8_and_what_env_names() {
    let server = awkward();
    let args = ["--env", "A=b=c", "call", "environment", "--env", "MINE", "--server", &server];
    let mut command = mcp_chat(&args);
    let passed = Run::of(command.env("MINE", "1").env("OTHER", "2").env("DISPLAY", ":7"), "");
    for (name, value) in [("A", "b=c"), ("MINE", "1"), ("DISPLAY", ":7"), ("PYTHONUTF8", "1")] {
        assert!(passed.answer().contains(&format!("{:?}", (name, value))), "{passed:#?}");
    }
    assert!(!passed.stdout.contains("OTHER"));

    run(&["list", "--env", "NOT_SET_ANYWHERE", "--server", &server]).assert_fails_with("not set");
    run(&["list", "--env", "A=b", "--server", &http_demo(None)])
        .assert_fails_with("is for a command");
}

#[test]
fn headers_reach_their_server_and_not_the_wire_view() {
    let token = net::Token::random();
    let headers = json!({ "Authorization": format!("Bearer {}", token.reveal()) });
    let config = json!({ "servers": { "a": { "url": http_demo(Some(token.clone())), "headers": headers } } });
    let run = with_config(
        config.to_string(),
        &["call", "hello", &format!("text={}", token.reveal()), "--wire"],
    );
    assert_eq!(run.answer(), format!("Hello, {}!", token.reveal()));
    assert!(run.stderr.contains("Hello, [hidden]!") && !run.stderr.contains(token.reveal()));
}
