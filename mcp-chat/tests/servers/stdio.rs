//! Each server here is a few lines of `sh`.

use std::process::Command;

use crate::harness::*;

const DISCOVERED: &str = r#"echo '{"jsonrpc":"2.0","id":0,"result":{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}},"ttlMs":0,"cacheScope":"private"}}'"#;
/// `reply JSON` answers the request in `$line` with that result or error.
const REPLY: &str =
    r#"reply() { id=${line#*\"id\":}; printf '{"jsonrpc":"2.0","id":%s,%s}\n' "${id%%,*}" "$1"; }"#;
const INITIALIZED: &str = r#"reply '"result":{"protocolVersion":"2024-11-05","capabilities":{},"serverInfo":{"name":"old","version":"1"}}'"#;
const LISTED: &str =
    r#"reply '"result":{"tools":[{"name":"any","inputSchema":{"type":"object"}}]}'"#;
const FIVE: &str = r#"reply '"result":{"content":[{"type":"text","text":"5"}]}'"#;

fn with_script(script: &str, args: &[&str]) -> Run {
    let target = shlex::try_join(["sh", "-c", &format!("{REPLY}; {script}")]).unwrap();
    run(&[args, &["--server", &target]].concat())
}

/// A server that opens as it should, and runs `on_call` when its tool is called.
fn server(on_call: &str) -> String {
    format!(
        "while read -r line; do case $line in *server/discover*) {DISCOVERED};; \
         *tools/list*) {LISTED};; *tools/call*) {on_call};; esac; done"
    )
}

fn call(on_call: &str) -> Run {
    with_script(&server(on_call), &["call", "any", "--protocol", "2026-07-28"])
}

fn protocol_of(script: &str) -> String {
    let listed = with_script(script, &["list", "--json"]).json();
    listed["servers"][0]["protocolVersion"].as_str().unwrap().to_owned()
}

#[test]
fn a_banner_and_a_flood_on_stderr_do_no_harm() {
    let script = format!("echo 'Starting up...'; yes | head -c 200000 >&2; {}", server(FIVE));
    assert_eq!(protocol_of(&script), "2026-07-28");
}

#[test]
fn a_json_log_line_gets_no_reply() {
    let check = r#"case $line in *Invalid*) exit 1;; esac"#;
    let script = format!(r#"echo '{{"level":"info"}}'; {}"#, server(FIVE));
    assert_eq!(
        with_script(&script.replace("; done", &format!("; {check}; done")), &["call", "any"])
            .answer(),
        "5"
    );
}

#[test]
fn a_print_without_a_line_break_loses_no_message() {
    assert_eq!(call(&format!(r#"echo "got $line"; printf 'adding {{a}}'; {FIVE}"#)).answer(), "5");
    let ping = r#"{"jsonrpc":"2.0","id":"theirs","method":"ping"}"#;
    call(&format!(r#"printf 'asking '; echo '{ping}'; read -r line; echo "$line" >&2; exit"#))
        .assert_fails_with(r#"| {"jsonrpc":"2.0","id":"theirs""#);
}

#[test]
fn a_reply_that_cannot_be_read_fails_its_call() {
    let id_last = r#"id=${line#*\"id\":}; printf '{"result":{"id":77,"x":"'; head -c 17000000 /dev/zero | tr '\0' x; printf '"},"jsonrpc":"2.0","id":%s}\n' "${id%%,*}""#;
    for (reply, why) in [
        (r#"reply '"result": {"x": NaN, "id": 77}'"#, "expected value"),
        (r#"reply "$(printf '"result":{"x":"\261\261\276\251"}')""#, "it is not UTF-8"),
        (id_last, "it is larger than 16 MiB"),
    ] {
        call(reply).assert_fails_with(&format!("reply cannot be read: {why}"));
    }
}

#[test]
fn half_an_emoji_is_replaced_and_nothing_else_is() {
    let text = r"\ude00 \ud83d\ude00 \\ud83d \ud83d\n\ud83d";
    let reply = format!(r#"reply '"result":{{"content":[{{"type":"text","text":"{text}"}}]}}'"#);
    assert_eq!(call(&reply).answer(), "\u{fffd} 😀 \\ud83d \u{fffd}\n\u{fffd}");
}

#[test]
fn a_program_that_is_no_server_is_given_up_on() {
    for program in ["exec yes", "exec cat"] {
        with_script(program, &["list", "--timeout", "1"])
            .assert_fails_with("did not answer in 1 s");
    }
}

#[test]
fn a_server_that_cannot_start_is_explained() {
    run(&["list", "--server", "no-such-server --stdio"])
        .assert_fails_with("cannot start `no-such-server`: it was not found");
    with_script("echo no module >&2; exit 3", &["list"])
        .assert_fails_with("sh ended (exit status: 3)\nThe end of its stderr:\n  | no module");
    with_script("echo Set the region; exit 2", &["list"]).assert_fails_with("| Set the region");
    // What it leaves behind holds its pipes open.
    with_script("sleep 600 & exit 4", &["list"]).assert_fails_with("(exit status: 4)");

    let silent = with_script("echo loading >&2; sleep 600", &["list", "--timeout", "3"]);
    silent.assert_fails_with("did not answer in 3 s");
    silent.assert_fails_with("| loading");
}

#[test]
fn a_call_that_hangs_times_out_despite_chatter() {
    let log = r#"{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"hm"}}"#;
    let script = server(&format!("while sleep 0.2; do echo '{log}'; done"));
    with_script(&script, &["call", "any", "--timeout", "3"])
        .assert_fails_with("did not answer in 3 s");
}

#[test]
fn a_server_that_talks_without_end_is_cut_off() {
    let ping = r#"{"jsonrpc":"2.0","id":"p","method":"ping"}"#;
    let progress = r#"{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":0,"progress":1}}"#;
    for message in [ping, progress] {
        call(&format!("exec yes '{message}'")).assert_fails_with("sends messages without end");
    }
    with_script(&format!("exec yes '{ping}'"), &["list"]).assert_fails_with("without end");
}

#[test]
fn an_older_server_gets_initialize_however_it_takes_the_new_opening() {
    let nonsense = r#"reply '"result":{}'"#;
    // It dies at once; dies at the next line; answers nonsense; says nothing.
    for on_discover in ["exit 1", "read -r line; exit 1", nonsense, ":"] {
        let script = format!(
            "while read -r line; do case $line in *discover*) {on_discover};; \
             *'\"initialize\"'*) {INITIALIZED};; esac; done"
        );
        // Shorter than rmcp's own wait for `server/discover`.
        let listed = with_script(&script, &["list", "--json", "--timeout", "9"]).json();
        assert_eq!(listed["servers"][0]["protocolVersion"], "2024-11-05");
    }
}

#[test]
fn a_current_server_that_is_slow_to_start_is_started_only_once() {
    let folder = tempfile::tempdir().unwrap();
    let refuse = r#"*initialize*) reply '"error":{"code":-32601,"message":"no"}';; esac"#;
    let once = format!("mkdir '{}/started' || exit", folder.path().display());
    let script = format!("{once}; sleep 3; {}", server(FIVE).replace("esac", refuse));
    assert_eq!(protocol_of(&script), "2026-07-28");
}

#[test]
fn closing_stops_a_stubborn_server_and_what_it_started() {
    let folder = tempfile::tempdir().unwrap();
    let pids = folder.path().join("pids");
    let start = format!("trap '' TERM; sleep 600 & echo $$,$! > '{}'", pids.display());
    assert!(with_script(&format!("{start}; {}; wait", server(FIVE)), &["list"]).ok);
    let pids = std::fs::read_to_string(pids).unwrap();
    let states = Command::new("ps").args(["-o", "stat=", "-p", pids.trim()]).output().unwrap();
    let states = String::from_utf8(states.stdout).unwrap();
    // A zombie is dead: it only waits for init to collect it.
    assert!(states.lines().all(|state| state.trim().starts_with('Z')), "{states}");
}

#[test]
fn an_unused_field_of_a_reply_may_be_null() {
    let result = r#""result":{"content":[{"type":"text","text":"5"}]}"#;
    assert_eq!(call(&format!(r#"reply '{result},"error":null'"#)).answer(), "5");
    call(r#"reply '"result":null,"error":{"code":1,"message":"no luck"}'"#)
        .assert_fails_with("no luck");
}

#[test]
fn a_number_in_a_result_keeps_every_digit() {
    for (number, is_too_long) in [
        ("123456789012345678901234", true),
        ("1234567890123456.78", true),
        ("9007199254740993", false),
        ("0.30000000000000004", false),
    ] {
        let run = call(&format!(
            r#"reply '"result":{{"content":[],"structuredContent":{{"n":[{number}]}}}}'"#
        ));
        assert_eq!(run.stderr.contains("too many digits"), is_too_long, "{run:#?}");
        assert!(run.answer().contains(number), "{run:#?}");
    }
}
