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
async fn a_print_without_a_line_break_loses_no_reply() {
    let reply = r#"{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"5"}]}}"#;
    let script = format!(
        r#"printf 'Starting... '; {OPEN}; read line; echo "got $line"; printf 'adding {{a}}'; echo '{reply}'; cat >/dev/null"#
    );
    let client = connect(&script, None).await.unwrap();
    let result = client.call_tool(CallToolRequestParams::new("any")).await.unwrap();
    assert_eq!(common::text::result(&result), "5");
}

#[tokio::test]
async fn a_print_without_a_line_break_loses_no_request() {
    let ping = r#"{"jsonrpc":"2.0","id":"theirs","method":"ping"}"#;
    let script = format!(
        r#"{OPEN}; read line; printf 'asking '; echo '{ping}'; read line; echo "$line" >&2"#
    );
    let error = failed_call(&connect(&script, None).await.unwrap()).await;
    assert!(error.contains(r#"| {"jsonrpc":"2.0","id":"theirs""#), "{error}");
}

#[tokio::test]
async fn a_reply_that_cannot_be_read_fails_its_call() {
    let id_last = r#"printf '{"result":{"id":7,"x":"'; head -c 17000000 /dev/zero | tr '\0' x; echo '"},"jsonrpc":"2.0","id":1}'"#;
    for (reply, why) in [
        (r#"echo '{"jsonrpc": "2.0", "id": 1, "result": {"x": NaN, "id": 7}}'"#, "expected value"),
        (r#"printf '{"jsonrpc":"2.0","id":1,"result":{"x":"\304\343"}}\n'"#, "unicode"),
        (id_last, "larger than 16 MiB"),
    ] {
        let script = format!("{OPEN}; read line; {reply}; cat >/dev/null");
        let error = failed_call(&connect(&script, None).await.unwrap()).await;
        assert!(error.contains("reply cannot be read") && error.contains(why), "{error}");
    }
}

#[tokio::test]
async fn a_complaint_on_stdout_is_shown_and_keys_on_the_command_line_are_not() {
    let args = [
        "-c",
        "echo Set the region; exit 2",
        "--api-key",
        "first-5ecre7",
        "--token=second-5ecre7",
        "Authorization: Bearer third-5ecre7",
        "postgres://me:fourth-5ecre7@localhost/db?ssl=on&key=fifth-5ecre7",
    ];
    let options = ClientOptions::default();
    let error = describe(&ServerCommand::new("sh", args).connect((), &options).await.unwrap_err());
    let shown = common::show::clean(&error);
    assert!(shown.ends_with("| Set the region") && !shown.contains("5ecre7"), "{shown}");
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
async fn a_server_that_is_upset_by_the_new_opening_is_started_again_with_the_old() {
    let old = r#"{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":"2024-11-05","capabilities":{},"serverInfo":{"name":"old","version":"1"}}}"#;
    let nonsense = r#"echo '{"jsonrpc":"2.0","id":0,"result":{}}'; cat >/dev/null"#;
    for upset in ["read line; exit 1", nonsense] {
        let script = format!(
            "read line; case $line in *initialize*) echo '{old}'; cat >/dev/null;; *) {upset};; esac"
        );
        let client = connect(&script, None).await.unwrap();
        assert_eq!(client.peer_info().unwrap().protocol_version.as_str(), "2024-11-05");
    }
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
