use serde_json::json;
use testkit::{Endpoint, Reply};

use crate::harness::*;

#[test]
fn a_server_that_dies_or_hangs_in_a_call_is_reported() {
    run(&["call", "die", "--server", &awkward()]).assert_fails_with("| out of luck");
    run(&["call", "hang", "--timeout", "3", "--server", &awkward()])
        .assert_fails_with("did not answer in 3 s");
}

#[test]
fn a_server_that_has_died_is_explained_once_for_each_question() {
    let endpoint = Endpoint::start([
        Reply::calls(&[("die", "{}"), ("pid", "{}")]),
        Reply::call("pid", json!({})),
        Reply::text("sorry"),
    ]);
    let mut chat = mcp_chat(&["chat", "--trust", &awkward()]);
    let run = Run::of(endpoint.configure(&mut chat), "go\nagain\n");
    assert_eq!(run.stdout, "sorry\n", "{run:#?}");
    let (first, second) = run.stderr.split_once("> again").unwrap();
    for question in [first, second] {
        assert_eq!(question.matches("| out of luck").count(), 1, "{run:#?}");
    }
}

#[test]
fn a_server_that_never_answers_holds_no_other_back() {
    // It accepts connections and says nothing.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", silent.local_addr().unwrap());
    let run = run(&[
        "call",
        "add",
        "a=1",
        "b=2",
        "--timeout",
        "3",
        "--server",
        &url,
        "--server",
        &calculator(),
    ]);
    assert_eq!(run.answer(), "3");
    assert!(run.stderr.contains("going on without 127.0.0.1"), "{run:#?}");
}

#[cfg(unix)]
#[test]
fn no_child_outlives_the_client_however_it_ends() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::Command;

    let signal = |name: &str, pid: &str| {
        Command::new("kill").args([name, pid]).output().unwrap().status.success()
    };
    let hangup = cfg!(target_os = "linux").then_some("-HUP");
    for ending in ["-INT", "-TERM", "end of input"].into_iter().chain(hangup) {
        let endpoint = Endpoint::start([Reply::call("pid", json!({})), Reply::text("ready")]);
        let mut command = mcp_chat(&["chat", "--trust", &format!("{} --linger", awkward())]);
        if ending == "-HUP" {
            // Opening this file makes a new terminal.
            command.stdout(std::fs::File::options().write(true).open("/dev/ptmx").unwrap());
        }
        let mut chat = endpoint.configure(&mut command).spawn().unwrap();
        let mut stdin = chat.stdin.take().unwrap();
        writeln!(stdin, "go\n/oops").unwrap();
        // Once the second line has failed, no answer is under way for Ctrl-C to stop.
        let mut stderr = BufReader::new(chat.stderr.take().unwrap()).lines();
        assert!(stderr.any(|line| line.unwrap().contains("no command /oops")));
        let child = endpoint.requests()[1].tool_results()[0].to_string();
        assert!(signal("-0", &child));

        if ending.starts_with('-') {
            assert!(signal(ending, &chat.id().to_string()));
        } else {
            drop(stdin);
        }
        chat.wait().unwrap();
        assert!(!signal("-0", &child), "the child is still there after {ending}");
    }
}
