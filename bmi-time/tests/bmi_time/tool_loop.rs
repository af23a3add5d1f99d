//! Rounds, calls and results, in both tool modes.

use bmi_time::tool_loop::MAX_ROUNDS;
use serde_json::json;
use testkit::{Endpoint, Reply};

use crate::lesson::{BODY, Lesson, PROGRAM, ask, bmi_call, results, run, time_call};

const PROMPT_MODE: &[&str] = &["ask", "--tool-mode", "prompt", "What is my BMI?"];

#[test]
fn the_demo_asks_two_questions_and_names_the_next_lesson() {
    let replies =
        [time_call(), Reply::text("It is late."), bmi_call(), Reply::text("It is 22.86.")];
    let (run, _) = run(&[], "", replies);
    run.says(&["model: scripted", "→ get_time()", "← 22.86"]);
    for phrase in ["calculate_bmi(weight_kg, height_m)", "It is late.", "It is 22.86.", "sse-demo"]
    {
        assert!(run.stdout.contains(phrase), "{run:#?}");
    }
    assert_eq!(run.code, Some(0));
}

#[test]
fn only_the_answer_goes_to_stdout_and_the_steps_to_stderr() {
    let (run, endpoint) = ask([bmi_call(), Reply::text("Your BMI is 22.86.")]);
    run.answered("Your BMI is 22.86.");
    run.says(&["round 1", "calculate_bmi(weight_kg = 70, height_m = 1.75)", "22.86", "round 2"]);
    let tool = &endpoint.requests()[0].body["tools"][0]["function"];
    assert_eq!(tool["parameters"]["required"], json!(["weight_kg", "height_m"]));
}

#[test]
fn a_reply_with_no_call_is_the_answer() {
    let (run, endpoint) = ask([Reply::text("你好! How tall are you?")]);
    run.answered("你好! How tall are you?");
    assert_eq!(endpoint.requests().len(), 1);
}

#[test]
fn each_call_of_a_reply_gets_its_result_in_order_failures_included() {
    let too_tall = r#"{"weight_kg":70,"height_m":180}"#;
    let calls = Reply::calls(&[("calculate_bmi", too_tall), ("calculate_bmi", BODY)]);
    let (run, endpoint) = ask([calls, Reply::text("Done.")]);
    run.answered("Done.");
    let request = &endpoint.requests()[1];
    let [.., first, second] = request.messages() else { panic!("too few messages") };
    assert_eq!([&first["tool_call_id"], &second["tool_call_id"]], ["call_1", "call_2"]);
    assert!(results(&endpoint)[0].starts_with("Error: height_m"));
    assert!(results(&endpoint)[1].starts_with("22.86"));
}

#[test]
fn tools_are_offered_in_every_round_over_one_connection() {
    let (run, endpoint) = ask([time_call(), bmi_call(), Reply::text("Done.")]);
    run.answered("Done.");
    for request in endpoint.requests() {
        assert_eq!(request.tool_names(), ["calculate_bmi", "get_time"]);
    }
    assert_eq!(endpoint.connections(), 1);
}

#[test]
fn a_model_that_never_stops_meets_the_round_limit() {
    let endpoint = Endpoint::answering(|_| time_call());
    Lesson::new(&endpoint, &["ask", "When?"]).run().failed().says(&["limit of 10 rounds"]);
    assert_eq!(endpoint.requests().len(), MAX_ROUNDS);
}

#[test]
fn the_calls_decide_whatever_the_finish_reason_says() {
    for reason in ["stop", "", "function_call", "something_new"] {
        let call = json!({"id": "a", "function": {"name": "calculate_bmi", "arguments": BODY}});
        let reply = Reply::deltas([json!({"tool_calls": [call]})], reason);
        let done = Reply::deltas([json!({"content": "Done."})], "tool_calls");
        let (run, endpoint) = ask([reply, done]);
        run.answered("Done.");
        assert!(results(&endpoint)[0].starts_with("22.86"), "{reason}");
    }
}

#[test]
fn an_answer_cut_by_the_length_limit_is_shown_with_a_warning() {
    let (run, _) = ask([Reply::deltas([json!({"content": "Your BMI is"})], "length")]);
    run.answered("Your BMI is").says(&["cut off"]);
}

#[test]
fn a_call_cut_by_the_length_limit_does_not_run() {
    // Empty arguments would do for this tool, but here the model did not get to write any.
    let call = json!({"id": "a", "function": {"name": "get_time", "arguments": ""}});
    let cut = Reply::deltas([json!({"tool_calls": [call]})], "length");
    let (run, _) = run(&["chat"], "one\ntwo\n", [cut, Reply::text("Fine.")]);
    run.answered("Fine.").says(&["cut off", "no tool was run"]).never_says("get_time(");
}

#[test]
fn missing_arguments_run_as_an_empty_object() {
    for arguments in ["", " ", "null", r#""{}""#] {
        let (run, endpoint) = ask([Reply::calls(&[("get_time", arguments)]), Reply::text("Now.")]);
        run.answered("Now.").says(&["→ get_time()"]);
        assert!(!results(&endpoint)[0].contains("Error"), "{arguments:?}");
    }
}

#[test]
fn a_broken_call_runs_nothing_and_leaves_the_history_valid() {
    for (name, arguments, complaint) in [
        ("calculate_bmi", r#"{"weight_kg":"#, "valid JSON object"),
        ("calculate_bmi", "[70, 1.75]", "valid JSON object"),
        ("get_weather", "{}", "calculate_bmi, get_time"),
        ("functions.天气", "{}", "no tool named"),
        ("", "{}", "no tool named"),
    ] {
        let replies = [Reply::calls(&[(name, arguments)]), Reply::text("Sorry.")];
        let (run, endpoint) = run(&["ask", "--wire", "Hm?"], "", replies);
        run.answered("Sorry.").never_says("tools/call");
        assert!(results(&endpoint)[0].contains(complaint), "{:?}", results(&endpoint));
    }
}

#[test]
fn arguments_that_the_server_refuses_go_back_to_the_model() {
    let (run, endpoint) = ask([Reply::call("calculate_bmi", json!({})), Reply::text("Weight?")]);
    run.answered("Weight?");
    assert!(results(&endpoint)[0].contains("weight_kg"));
}

#[test]
fn what_a_provider_adds_to_a_turn_goes_back_to_it_streamed_or_not() {
    let signature = json!({"google": {"thought_signature": "c2ln"}});
    let function = json!({"name": "get_time", "arguments": "{ }"});
    let call =
        json!({"id": "a", "type": "function", "function": function, "extra_content": signature});
    let message = json!({
        "role": "assistant", "content": null, "tool_calls": [call], "reasoning_content": "so so"
    });
    let thoughts = ["so", " ", "so"].map(|piece| json!({"reasoning_content": piece}));
    let last = json!({"tool_calls": [call], "reasoning_content": null});
    let streamed = Reply::deltas(thoughts.into_iter().chain([last]), "tool_calls");
    for reply in [streamed, Reply::whole(message.clone(), "tool_calls")] {
        let answer = Reply::deltas([json!({"reasoning_content": "hm", "content": "Now."})], "stop");
        let (run, endpoint) = run(&["chat"], "one\ntwo\n", [reply, answer, Reply::text("Yes.")]);
        run.answered("Now.\nYes.");
        let request = &endpoint.requests()[2];
        assert_eq!(request.messages()[2], message);
        assert_eq!(request.messages()[4]["reasoning_content"], "hm");
    }
}

#[test]
fn the_system_prompt_can_be_replaced() {
    let (_, endpoint) = run(&["ask", "--system", "Be brief.", "Hi"], "", [Reply::text("Hi.")]);
    assert_eq!(endpoint.requests()[0].texts("system"), ["Be brief."]);
}

#[test]
fn another_server_can_be_named_by_its_command_line() {
    let target = format!("\"{PROGRAM}\" server");
    let (run, _) = run(&["ask", "--server", &target, "BMI?"], "", [bmi_call(), Reply::text("Ok.")]);
    run.answered("Ok.").says(&["← 22.86"]);
}

#[cfg(unix)]
#[test]
fn a_server_that_refuses_the_older_handshake_gets_the_current_one() {
    let refusal = r#"{"jsonrpc":"2.0","id":0,"error":{"code":-32601,"message":"No."}}"#;
    let script = format!(
        "read first; case $first in *\\\"initialize\\\"*) echo '{refusal}'; exit;; esac\n\
         (echo \"$first\"; cat) | \"{PROGRAM}\" server"
    );
    let endpoint = Endpoint::start([bmi_call(), Reply::text("Ok.")]);
    let mut lesson = Lesson::new(&endpoint, &["ask", "--wire", "--server", "sh new.sh", "BMI?"]);
    std::fs::write(lesson.folder.path().join("new.sh"), script).unwrap();
    lesson.run().answered("Ok.").says(&["-32601", "server/discover", "← 22.86"]);
}

#[test]
fn a_server_that_is_missing_or_leaves_at_once_is_named() {
    let leaves = format!("\"{PROGRAM}\" --no-such-flag");
    for (target, phrases) in [
        ("no-such-program --password 5ecre7", ["no-such-program", "was not found"]),
        (&leaves, ["cannot connect to", "unexpected argument"]),
    ] {
        run(&["ask", "--server", target, "Hi"], "", [])
            .0
            .failed()
            .says(&phrases)
            .never_says("5ecre7");
    }
}

#[test]
fn a_call_that_arrives_as_text_is_no_answer_and_runs_in_prompt_mode() {
    let call = Reply::text(r#"<tool_call>{"name": "get_time", "arguments": {}}</tool_call>"#);
    let (native, _) = ask([call.clone()]);
    assert_eq!(native.failed().says(&["no tool was run", "--tool-mode prompt"]).stdout, "");
    run(PROMPT_MODE, "", [call, Reply::text("Now.")]).0.answered("Now.").says(&["→ get_time()"]);
}

#[test]
fn the_wire_view_shows_both_conversations() {
    let (run, _) = run(&["ask", "--wire", "BMI?"], "", [bmi_call(), Reply::text("Ok.")]);
    run.answered("Ok.").says(&["client → model", "client ← model", "tool_calls", "tools/call"]);
}

#[test]
fn in_prompt_mode_a_call_is_text_and_its_result_is_a_user_message() {
    let call = format!(r#"{{"tool": "calculate_bmi", "arguments": {BODY}}}"#);
    for (reply, shown) in [
        (call.clone(), "Ok."),
        (format!("```json\n{call}\n```"), "Ok."),
        (format!("Let me see.\n{call}\nOne moment."), "Let me see.\nOk."),
        (format!("<think>Perhaps {call}?</think>\n\n{call}"), "Ok."),
    ] {
        let (run, endpoint) = run(PROMPT_MODE, "", [Reply::text(&reply), Reply::text("Ok.")]);
        run.answered(shown);
        assert_eq!(run.stderr.matches("→ calculate_bmi").count(), 1);

        let request = &endpoint.requests()[1];
        let roles: Vec<_> = request.messages().iter().map(|message| &message["role"]).collect();
        assert_eq!(roles, ["system", "user", "assistant", "user"]);
        assert!(request.body.get("tools").is_none());
        assert!(request.texts("system")[0].contains("weight_kg"));
        assert_eq!(request.texts("assistant"), [reply]);
        assert!(request.texts("user")[1].contains("22.86"));
    }
}

#[test]
fn in_prompt_mode_anything_that_is_no_call_is_the_answer() {
    for answer in ["5", "null", r#"{"bmi": 22.86}"#, "[1, 2]", "Use `{}` if 1 < 2."] {
        run(PROMPT_MODE, "", [Reply::text(answer)]).0.answered(answer);
    }
}

#[test]
fn in_prompt_mode_a_broken_call_is_explained_to_the_model() {
    let broken = Reply::text(r#"{"tool": "calculate_bmi", "arguments": {"weight_kg": 70kg}}"#);
    let (run, endpoint) = run(PROMPT_MODE, "", [broken, Reply::text("Sorry.")]);
    run.answered("Sorry.");
    assert!(endpoint.requests()[1].texts("user")[1].contains("valid JSON"));
}
