//! A conversation: its history, its ways of ending, and Ctrl-C.

use testkit::Reply;

use crate::lesson::{bmi_call, run, time_call};

#[test]
fn later_questions_come_with_the_history_until_it_is_cleared() {
    let replies = [bmi_call(), Reply::text("A."), Reply::text("B."), Reply::text("C.")];
    let (run, endpoint) = run(&["chat"], "\u{feff}一\r\n\r\ntwo\r\n/clear\r\nthree", replies);
    run.answered("A.\nB.\nC.");
    let requests = endpoint.requests();
    assert_eq!(requests[2].texts("user"), ["一", "two"]);
    assert_eq!(requests[2].tool_results().len(), 1);
    assert_eq!(requests[3].texts("user"), ["three"]);
    assert_eq!(requests[3].messages().len(), 2);
}

#[test]
fn an_exit_word_ends_the_chat() {
    for word in ["/bye", "exit", " EXIT ", "退出"] {
        let (run, endpoint) = run(&["chat"], &format!("Hi\n{word}\nmore\n"), [Reply::text("Hi.")]);
        run.answered("Hi.");
        assert_eq!(endpoint.requests().len(), 1);
    }
}

#[test]
fn a_turn_that_fails_after_a_call_leaves_no_trace() {
    let replies = [Reply::text("A."), time_call(), Reply::error(400, "Oops"), Reply::text("C.")];
    let (run, endpoint) = run(&["chat"], "one\ntwo\nthree\n", replies);
    run.answered("A.\nC.").says(&["Oops"]);
    assert_eq!(endpoint.requests()[3].texts("user"), ["one", "three"]);
    assert!(endpoint.requests()[3].tool_results().is_empty());
}

#[test]
fn a_piped_chat_fails_if_its_last_question_did() {
    run(&["chat"], "one\n", [Reply::error(400, "Oops")]).0.failed();
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_a_streaming_answer_and_the_chat_goes_on() {
    use std::io::{Read, Write};
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use crate::lesson::{Lesson, results};

    let endless = testkit::event(serde_json::json!({"content": "Once"}), None);
    let replies =
        [time_call(), Reply::stream(endless).then_stall(), bmi_call(), Reply::text("Ok.")];
    let endpoint = testkit::Endpoint::start(replies);
    let mut lesson = Lesson::new(&endpoint, &["chat"]);
    let mut chat = lesson.command.process_group(0).spawn().unwrap();
    chat.stdin.take().unwrap().write_all(b"one\ntwo\n").unwrap();

    // This reply never ends, so its first word can only be here because it is streamed.
    let mut first_word = [0; 4];
    chat.stdout.as_mut().unwrap().read_exact(&mut first_word).unwrap();
    assert_eq!(&first_word, b"Once");
    // A terminal signals the whole process group.
    let interrupt = format!("kill -s INT -- -{}", chat.id());
    assert!(Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());

    let output = chat.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stdout), (Some(0), &b"\nOk.\n"[..]), "{output:?}");
    assert_eq!(endpoint.requests()[3].texts("user"), ["two"]);
    assert!(results(&endpoint)[0].starts_with("22.86"));
}
