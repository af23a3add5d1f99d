//! Nothing is guessed to be a secret: what could hold one is not printed, and data is not changed.

use axum::http::{StatusCode, Uri};
use axum::{Json, Router, routing::post};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::config::configured;
use crate::harness::*;
use crate::scripted::serve;

const SECRET: &str = "Zq7x5ecre7v";

#[track_caller]
fn assert_explained_without_secret(entry: Value, why: &str) {
    let config = json!({ "mcpServers": { "mine": entry } }).to_string();
    let (_folder, mut command) = configured("mcp.json", config, &["list", "--wire"]);
    let run = Run::of(command.env("RUST_LOG", "trace").env("DB", SECRET), "");
    run.assert_fails_with("mine: ");
    run.assert_fails_with(why);
    let leaks: Vec<_> = run.stderr.lines().filter(|line| line.contains(SECRET)).collect();
    assert!(leaks.is_empty() && !run.stdout.contains(SECRET), "{leaks:#?}");
}

#[test]
fn a_server_that_cannot_start_is_named_without_its_arguments_even_if_it_repeats_them() {
    let args = ["Password=S;", "https://S@host/", r#"{"apiKey":"S"}"#, "${env:DB}", "-kS"];
    for arg in args.map(|arg| arg.replace('S', SECRET)) {
        let entry = |command: &str, script: &str| json!({ "command": command, "args": ["-c", script, arg] });
        assert_explained_without_secret(entry("no-such-program", ""), "not found");
        assert_explained_without_secret(entry("sh", "echo bad: $0 >&2"), "| bad: [hidden]");
        assert_explained_without_secret(entry("sh", "echo bad: $0"), "| bad: [hidden]");
    }
    let env = json!({ "A": format!("postgres://me:{SECRET}@localhost/db") });
    let part = "echo bad: $A | cut -d@ -f1 >&2";
    assert_explained_without_secret(
        json!({ "command": "sh", "args": ["-c", part], "env": env }),
        "| bad:",
    );
    for command in ["KEY=S server", "server --key S", "server 'S"] {
        for args in [json!([]), json!(["x"])] {
            let entry = json!({ "command": command.replace('S', SECRET), "args": args });
            assert_explained_without_secret(entry, "");
        }
    }
}

#[test]
fn a_url_is_named_by_its_origin_even_if_the_server_repeats_the_rest() {
    let in_text = async |uri: Uri| (StatusCode::NOT_FOUND, format!("Cannot POST {uri}"));
    let in_json = async |uri: Uri| {
        let error = json!({ "code": -32000, "message": format!("no route {uri}") });
        (StatusCode::NOT_FOUND, Json(json!({ "jsonrpc": "2.0", "id": null, "error": error })))
    };
    // It holds a port, and does not listen on it.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let closed = socket.local_addr().unwrap();
    for (origin, why) in [
        (serve(|_| Router::new().fallback(in_text)), "answered 404"),
        (serve(|_| Router::new().fallback(in_json)), "protocol error -32000"),
        (format!("http://{closed}"), "nothing is listening"),
    ] {
        for url in [
            format!("{origin}/s/{SECRET}/mcp"),
            format!("{origin}/mcp?x={SECRET}"),
            origin.replace("//", &format!("//me:{SECRET}@")),
        ] {
            assert_explained_without_secret(json!({ "url": url }), why);
        }
    }
}

#[test]
fn a_sign_in_that_fails_keeps_the_url_private_too() {
    let refuse = async || (StatusCode::UNAUTHORIZED, [("www-authenticate", "Bearer")]);
    let app = Router::new().route("/s/{key}/mcp", post(refuse)).fallback(StatusCode::BAD_GATEWAY);
    let url = format!("{}/s/{SECRET}/mcp?x={SECRET}", serve(|_| app));
    let run =
        Run::of(mcp_chat(&["login", "--wire", "--server", &url]).env("RUST_LOG", "trace"), "");
    assert!(
        !run.ok && run.stderr.contains(".well-known") && !run.stderr.contains(SECRET),
        "{run:#?}"
    );
}

#[test]
fn a_server_on_the_command_line_is_not_named_after_the_value_of_a_flag() {
    for line in ["sh -c false --api-key S", "python3 -X S -c 0", "python3 -c pass S"] {
        let run = run(&["list", "--server", &line.replace('S', SECRET)]);
        assert!(!run.ok && !run.stderr.contains(SECRET), "{run:#?}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn whatever_the_config_holds_data_passes_unchanged(
        value in "[a-zA-Z0-9:/@=_-]{4,24}",
        before in "\\PC{0,12}",
        after in "\\PC{0,12}",
    ) {
        let url = format!("postgresql://{value}:{value}@localhost/db");
        let config = json!({ "mcpServers": {
            "a": { "command": awkward_program(), "args": ["--password", value, url], "env": { "API_KEY": value } },
            "b": { "url": http_demo(None), "headers": { "X-Api-Key": value } },
        } });
        let text = format!("{before}{value}{after}");
        let arguments = json!({ "text": text }).to_string();
        for (tool, expected) in [("echo", text.clone()), ("hello", format!("Hello, {text}!"))] {
            let args = ["call", tool, &arguments, "--json"];
            let (_folder, mut command) = configured("mcp.json", config.to_string(), &args);
            prop_assert_eq!(&Run::of(&mut command, "").json()["content"][0]["text"], &expected);
        }
    }
}
