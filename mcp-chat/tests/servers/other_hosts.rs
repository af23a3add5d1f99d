//! Config files in the forms that other hosts write them.

use serde_json::{Value, json};

use crate::config::configured;
use crate::harness::*;

fn with_file(name: &str, config: Value, args: &[&str]) -> Run {
    let (_folder, mut command) = configured(name, config.to_string(), args);
    Run::of(&mut command, "")
}

/// Lists a calculator with these fields in its entry and around it, beside one that has neither.
fn list(mut fields: Value, mut around: Value) -> Run {
    fields["command"] = calculator().into();
    around["mcpServers"] = json!({ "other": { "command": calculator() }, "mine": fields });
    with_file("mcp.json", around, &["list", "--json"])
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap()).collect()
}

#[test]
fn a_server_that_is_switched_off_does_not_start() {
    let in_entry = [
        json!({ "disabled": "true" }),
        json!({ "Disabled": " True" }),
        json!({ "enabled": false }),
        json!({ "enabled": "false", "disabled": false }),
        json!({ "isActive": false }),
        json!({ "transport": { "disabled": true } }),
    ];
    let around = [
        json!({ "mcp": { "excluded": ["mine"] } }),
        json!({ "mcp": { "allowed": ["other"] } }),
        json!({ "disabledMcpjsonServers": ["mine"] }),
    ];
    let in_entry = in_entry.map(|fields| list(fields, json!({})));
    for run in in_entry.into_iter().chain(around.map(|around| list(json!({}), around))) {
        assert_eq!(names(&run.json()["servers"]), ["other"]);
        assert_eq!(run.json()["failed"], json!([]));
    }
    assert_eq!(names(&list(json!({ "disabled": "false" }), json!({})).json()["servers"]).len(), 2);
}

#[test]
fn a_restriction_that_cannot_be_obeyed_refuses_the_entry() {
    for (fields, why) in [
        (json!({ "disabled": 1 }), "`disabled` must be true or false"),
        (json!({ "enabled": "no" }), "`enabled` must be true or false"),
        (json!({ "sandboxEnabled": true }), "has no sandbox"),
        (json!({ "excludeTools": "add" }), "`excludeTools` must be a list"),
        (json!({ "disabledTools": ["a*"] }), "has a pattern"),
    ] {
        let run = list(fields, json!({}));
        assert_eq!(names(&run.json()["servers"]), ["other"]);
        assert!(run.stderr.contains(why), "{run:#?}");
    }
}

#[test]
fn tools_that_are_switched_off_are_neither_listed_nor_called() {
    for (fields, around) in [
        (json!({ "includeTools": ["add", "divide(x)"] }), json!({})),
        (json!({ "tools": ["*"], "disabled_tools": ["multiply", "subtract"] }), json!({})),
        (json!({ "excludeTools": ["multiply"] }), json!({ "excludeTools": ["mine__subtract"] })),
    ] {
        assert_eq!(names(&list(fields, around).json()["servers"][1]["tools"]), ["add", "divide"]);
    }
    let entry = json!({ "command": calculator(), "excludeTools": ["add"] });
    assert!(
        !with_file(
            "mcp.json",
            json!({ "mcpServers": { "a": entry } }),
            &["call", "add", "a=1", "b=2"]
        )
        .ok
    );
}

#[test]
fn an_unknown_field_or_tool_is_named() {
    let run = list(
        json!({ "blockTools": ["add"], "excludeTools": ["Add"], "description": "sums" }),
        json!({}),
    );
    assert_eq!(run.stderr.matches("not a known field").count(), 1, "{run:#?}");
    assert!(run.stderr.contains("mine: `blockTools`"), "{run:#?}");
    assert!(run.stderr.contains("mine names the tool `Add`"), "{run:#?}");
}

#[test]
fn each_hosts_way_to_write_a_url_works() {
    let token = net::Token::random();
    let url = http_demo(Some(token.clone()));
    let headers = json!({ "Authorization": "Bearer $MY_TOKEN" });
    for entry in [
        json!({ "httpUrl": url, "headers": headers, "trust": true }),
        json!({ "type": "streamableHttp", "url": url, "headers": headers, "alwaysAllow": [] }),
        json!({ "transport": { "type": "streamableHttp", "url": url, "headers": headers } }),
        json!({ "baseUrl": url, "headers": headers, "isActive": true, "command": "", "args": [] }),
    ] {
        let config = json!({ "mcpServers": { "a": entry } }).to_string();
        let (_folder, mut command) = configured("mcp.json", config, &["call", "hello"]);
        let run = Run::of(command.env("MY_TOKEN", token.reveal()), "");
        assert_eq!((run.answer(), run.stderr.as_str()), ("Hello, World!", ""));
    }
}

#[test]
fn a_dollar_inside_a_value_is_a_variable_only_in_geminis_file() {
    let entry =
        json!({ "command": awkward_program(), "env": { "A": "pa$COLOUR!", "B": "$COLOUR" } });
    for (file, expected) in [("mcp.json", "pa$COLOUR!"), (".gemini/settings.json", "pateal!")] {
        let run =
            with_file(file, json!({ "mcpServers": { "a": entry } }), &["call", "environment"]);
        assert!(run.answer().contains(&format!(r#"("A", "{expected}")"#)), "{run:#?}");
        assert!(run.answer().contains(r#"("B", "teal")"#), "{run:#?}");
    }
}

#[cfg(unix)]
#[test]
fn a_server_starts_in_vs_codes_workspace_and_a_tilde_is_the_home_folder() {
    let script = r#"echo "$(pwd -P) $0" > "$HOME/seen""#;
    for (file, cwd) in
        [(".vscode/mcp.json", Value::Null), ("mcp.json", "~".into()), ("mcp.json", "~/".into())]
    {
        let entry = json!({ "command": "~/sh", "args": ["-c", script, "~/data"], "cwd": cwd });
        let config = json!({ "servers": { "a": entry } }).to_string();
        let (folder, mut command) = configured(file, config, &["list"]);
        let home = folder.path().canonicalize().unwrap();
        std::os::unix::fs::symlink("/bin/sh", home.join("sh")).unwrap();
        let run = Run::of(command.env("HOME", &home), "");
        let seen = std::fs::read_to_string(home.join("seen")).unwrap_or(run.stderr);
        assert_eq!(seen.trim(), format!("{0} {0}/data", home.display()));
    }
}
