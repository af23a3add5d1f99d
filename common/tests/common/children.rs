//! Each server here is a few lines of `sh`.

use std::process::Command;

use common::{ClientOptions, ServerCommand, describe};
use rmcp::model::{CallToolRequestParams, ClientConfig};
use rmcp::{RoleClient, service::RunningService};

/// Answers `server/discover`, which is request 0.
const OPEN: &str = r#"read line; echo '{"jsonrpc":"2.0","id":0,"result":{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{},"ttlMs":0,"cacheScope":"private"}}'"#;

async fn connect(
    script: &str,
    timeout: Option<u32>,
) -> Result<RunningService<RoleClient, ClientConfig>, String> {
    let options = ClientOptions { timeout, ..ClientOptions::default() };
    let server = ServerCommand::new("sh", ["-c", script]);
    server.connect(options.identity("test"), &options).await.map_err(|error| describe(&error))
}

async fn failed_call(client: &RunningService<RoleClient, ClientConfig>) -> String {
    let error = client.call_tool(CallToolRequestParams::new("any")).await.unwrap_err();
    assert!(common::refusal(&error).is_none());
    describe(&error.into())
}

#[tokio::test]
async fn a_banner_and_a_flood_on_stderr_do_no_harm() {
    let script = format!("echo 'Starting up...'; yes | head -c 200000 >&2; {OPEN}; cat >/dev/null");
    assert_eq!(
        connect(&script, None).await.unwrap().peer_info().unwrap().protocol_version.as_str(),
        "2026-07-28"
    );
}

#[tokio::test]
async fn a_json_log_line_gets_no_reply() {
    let script = format!(r#"echo '{{"level":"info"}}'; {OPEN}; read line; echo "$line" >&2"#);
    let error = failed_call(&connect(&script, None).await.unwrap()).await;
    assert!(error.contains("tools/call") && !error.contains("Invalid request"), "{error}");
}

#[tokio::test]
async fn a_program_that_is_no_server_is_given_up_on() {
    for program in ["exec yes", "exec cat"] {
        assert!(connect(program, Some(1)).await.unwrap_err().contains("did not answer in 1 s"));
    }
}

#[tokio::test]
async fn a_missing_program_is_named() {
    let options = ClientOptions::default();
    let error =
        ServerCommand::new("no-such-server", ["--stdio"]).connect((), &options).await.unwrap_err();
    assert!(describe(&error).contains("`no-such-server --stdio`: no-such-server was not found"));
}

#[tokio::test]
async fn a_server_that_exits_at_once_shows_its_status_and_stderr() {
    let error = connect("echo no module >&2; exit 3", None).await.unwrap_err();
    assert!(
        error.starts_with("the server `sh -c") && error.contains("(exit status: 3)"),
        "{error}"
    );
    assert!(error.ends_with("| no module"), "{error}");
}

#[tokio::test]
async fn a_server_that_never_answers_is_given_up_on() {
    let error = connect("echo loading >&2; sleep 600", Some(2)).await.unwrap_err();
    assert!(error.contains("did not answer in 2 s") && error.ends_with("| loading"), "{error}");
}

#[tokio::test]
async fn a_server_that_dies_in_a_call_is_explained_from_then_on() {
    let client = connect(&format!("{OPEN}; read line; echo boom >&2; exit 7"), None).await.unwrap();
    for _ in 0..2 {
        let error = failed_call(&client).await;
        assert!(error.contains("(exit status: 7)") && error.ends_with("| boom"), "{error}");
    }
}

#[tokio::test]
async fn a_call_that_hangs_times_out_despite_chatter() {
    let log = r#"{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"hm"}}"#;
    let client =
        connect(&format!("{OPEN}; while sleep 0.2; do echo '{log}'; done"), Some(3)).await.unwrap();
    assert!(failed_call(&client).await.contains("did not answer in 3 s"));
}

#[tokio::test]
async fn a_server_that_dies_of_the_new_opening_is_started_again_with_the_old() {
    let old = r#"{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":"2024-11-05","capabilities":{},"serverInfo":{"name":"old","version":"1"}}}"#;
    let script = format!(
        "read line; case $line in *initialize*) echo '{old}'; cat >/dev/null;; *) read line; exit 1;; esac"
    );
    assert_eq!(
        connect(&script, None).await.unwrap().peer_info().unwrap().protocol_version.as_str(),
        "2024-11-05"
    );
}

#[tokio::test]
async fn closing_stops_a_stubborn_server_and_what_it_started() {
    let folder = tempfile::tempdir().unwrap();
    let pids = folder.path().join("pids");
    let script =
        format!("trap '' TERM; sleep 600 & echo $$,$! > '{}'; {OPEN}; wait", pids.display());
    connect(&script, None).await.unwrap().cancel().await.unwrap();
    let pids = std::fs::read_to_string(pids).unwrap();
    let states = Command::new("ps").args(["-o", "stat=", "-p", pids.trim()]).output().unwrap();
    let states = String::from_utf8(states.stdout).unwrap();
    // A zombie is dead: it only waits for init to collect it.
    assert!(states.lines().all(|state| state.trim().starts_with('Z')), "{states}");
}
