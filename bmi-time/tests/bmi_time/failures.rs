//! A provider that refuses, stalls or breaks off.

use std::net::TcpListener;

use serde_json::json;
use testkit::{Endpoint, Reply, event};

use crate::lesson::{Lesson, ask, run};

fn half_an_answer() -> String {
    event(json!({"content": "Your BMI"}), None)
}

#[test]
fn a_refusal_gives_the_status_the_reason_and_what_to_change() {
    let spent = r#"{"error": {"message": "Used up.", "code": "AllocationQuota.FreeTierOnly"}}"#;
    let raw = |status, body: &str| Reply::raw(status, "application/json", body);
    let no_credit =
        r#"{"error": {"message": "No.", "type": "insufficient_quota", "code": "other"}}"#;
    for (reply, phrases) in [
        (Reply::error(401, "Wrong key"), ["401", "Wrong key", "LLM_API_KEY"]),
        (Reply::error(402, "Insufficient Balance"), ["402", "Insufficient Balance", "Top it up"]),
        (raw(404, r#"{"error": "no such model"}"#), ["404", "no such model", "LLM_MODEL"]),
        (raw(403, r#"{"detail": "Not yours"}"#), ["403", "Not yours", "LLM_API_KEY"]),
        (raw(400, r#"[{"error": {"code": 400, "message": "Odd"}}]"#), ["400", "Odd", "--wire"]),
        (raw(400, r#"{"code": "Arrearage", "message": "Denied"}"#), ["400", "Denied", "Top it up"]),
        (raw(429, no_credit), ["429", "insufficient_quota", "Top it up"]),
        (Reply::error(400, "m does not support tools"), ["400", "support", "--tool-mode prompt"]),
        (Reply::error(400, "maximum context length is 8"), ["400", "is 8", "/clear"]),
        (raw(403, spent), ["403", "free quota is spent", "LLM_MODEL"]),
    ] {
        let (run, endpoint) = ask([reply]);
        run.failed().says(&phrases);
        assert_eq!((endpoint.requests().len(), &*run.stdout), (1, ""));
    }
}

#[test]
fn a_busy_provider_is_asked_again_visibly() {
    let per_minute = "insufficient_quota, see https://example.com/error-code#token-limit";
    let busy = Reply::error(429, per_minute).header("retry-after", "0");
    let (run, endpoint) = ask([busy, Reply::raw(503, "text/plain", ""), Reply::text("Ok.")]);
    run.answered("Ok.").says(&["429", "503", "retrying"]);
    assert_eq!(endpoint.requests()[0].body, endpoint.requests()[2].body);
}

#[test]
fn retries_come_to_an_end_with_the_status_the_reason_and_what_to_change() {
    let page = format!("<html><title>Bad gateway</title>{}</html>", "<p>filler</p>".repeat(9000));
    let untitled = "<style>filler</style><h1>Too</h1>late";
    for (reply, phrases) in [
        (Reply::error(408, "Too slow"), ["408", "Too slow", "--wire"]),
        (Reply::error(409, "Locked"), ["409", "Locked", "--wire"]),
        (Reply::error(429, "Slow down"), ["429", "Slow down", "Wait a little"]),
        (Reply::error(500, "Oops"), ["500", "Oops", "Try again later"]),
        (Reply::raw(502, "text/html", page), ["502", "Bad gateway", "Try again later"]),
        (Reply::raw(504, "text/html", untitled), ["504", "Too late", "Try again later"]),
    ] {
        let (run, endpoint) = ask(vec![reply.header("retry-after", "0"); 5]);
        run.failed().says(&phrases).never_says("filler");
        assert_eq!((endpoint.requests().len(), &*run.stdout), (4, ""));
    }
}

#[test]
fn a_long_retry_after_is_reported_and_not_slept() {
    for (wait, phrase) in [("3600", "3600 seconds"), ("Fri, 01 Jan 2100 00:00:00 GMT", "a wait of")]
    {
        let (run, endpoint) = ask([Reply::error(429, "Later").header("retry-after", wait)]);
        run.failed().says(&[phrase]);
        assert_eq!(endpoint.requests().len(), 1);
    }
}

#[test]
fn the_deadline_fires_although_keep_alives_arrive() {
    for status in [200, 500] {
        let endpoint = Endpoint::start([Reply::raw(status, "text/event-stream", "").then_stall()]);
        let run = Lesson::new(&endpoint, &["ask", "Hi"]).env("LLM_TIMEOUT", "0.3").run();
        run.failed().says(&["0.3 s", "LLM_TIMEOUT"]);
    }
}

#[test]
fn a_connection_kept_open_after_the_end_does_not_hold_the_answer_up() {
    ask([Reply::text("Ok.").then_stall()]).0.answered("Ok.");
    let without_done = Reply::stream(event(json!({"content": "Ok."}), Some("stop")));
    ask([without_done.then_stall()]).0.answered("Ok.");
}

#[test]
fn a_reply_that_arrives_byte_by_byte_is_the_same() {
    ask([Reply::text("体重 70 公斤 🙂").in_pieces(1)]).0.answered("体重 70 公斤 🙂");
}

#[test]
fn a_broken_reply_fails_its_question_and_the_next_one_works() {
    let error = "data: {\"error\": {\"message\": \"Out of memory\"}}\n\n";
    let call = json!({"tool_calls": [{"id": "a", "function": {"name": "get_time"}}]});
    for (reply, phrase) in [
        (Reply::stream(half_an_answer() + error), "Out of memory"),
        (Reply::stream(half_an_answer()), "cut off"),
        (Reply::stream(half_an_answer()).then_disconnect(), "cut off"),
        (Reply::stream(event(json!({"content": "Your"}), Some("null"))), "cut off"),
        (Reply::stream(event(call, None)), "cut off"),
        (Reply::stream(""), "empty reply"),
        (Reply::raw(200, "text/html", "<title>Welcome</title>"), "not a chat reply: Welcome"),
    ] {
        ask([reply.clone()]).0.failed().says(&[phrase]);

        let (run, endpoint) = run(&["chat"], "one\ntwo\n", [reply, Reply::text("Fine.")]);
        run.says(&[phrase]).never_says("get_time(");
        assert_eq!((run.code, run.stdout.lines().last()), (Some(0), Some("Fine.")));
        assert_eq!(endpoint.requests()[1].texts("user"), ["two"]);
    }
}

#[test]
fn a_server_that_hangs_up_is_named_with_its_setting() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || drop(listener.accept()));
    let run = Lesson::unconfigured(&["ask", "Hi"]).env("LLM_BASE_URL", &url).run();
    run.failed().says(&["could not reach", url.trim_end_matches("/v1"), "LLM_BASE_URL"]);
}

#[test]
fn escape_codes_are_spelled_out_in_the_steps_and_kept_in_a_piped_answer() {
    let replies = [Reply::calls(&[("\u{1b}[2J", "\u{7}")]), Reply::text("\u{1b}[31mred")];
    let (run, _) = ask(replies);
    run.answered("\u{1b}[31mred").says(&["\\u001b[2J"]);
    assert!(!run.stderr.contains(['\u{1b}', '\u{7}']));
}
