//! The stand-alone files alone: `openai.rs` and the loop, on a client with none of our service.

use std::env;
use std::process::Command;

use bmi_time::tool_loop::{Conversation, SYSTEM_PROMPT};
use bmi_time::{BmiTime, openai};
use rmcp::ServiceExt;
use serde_json::json;
use testkit::{Endpoint, KEY, Reply};

use crate::lesson::{Lesson, Run, bmi_call, results};

/// A learner's own program. Settings belong to a whole process, so it runs in one of its own.
#[tokio::test]
#[ignore = "the other tests of this file run it"]
async fn own_program() -> anyhow::Result<()> {
    let (ours, theirs) = tokio::io::duplex(1 << 16);
    let (_server, client) = tokio::join!(BmiTime.serve(theirs), ().serve(ours));
    let mut client = client?;

    let model = openai::from_env()?;
    let mut conversation = Conversation::new(model.client, &model.name, SYSTEM_PROMPT);
    conversation.extra_body = model.extra_body;
    let answer = conversation.ask("What is my BMI?", &mut client, |_| {}).await?;
    llm::print_answer(&answer);
    eprintln!("answer: {answer}");
    Ok(())
}

fn run(variables: &[(&str, &str)], env_file: impl AsRef<[u8]>) -> Run {
    let command = Command::new(env::current_exe().unwrap());
    let mut program = Lesson::of(command, &["openai::own_program", "--ignored", "--nocapture"]);
    program.command.envs(variables.iter().copied());
    program.env_file(env_file).run()
}

fn clean_file(endpoint: &Endpoint) -> String {
    format!("LLM_BASE_URL={}\nLLM_MODEL=gpt-6-luna\nLLM_API_KEY={KEY}\n", endpoint.url())
}

#[test]
fn the_loop_works_on_a_bare_client() {
    let broken = Reply::calls(&[("get_time", ""), ("calculate_bmi", "{\"a\":"), ("nope", "{}")]);
    let endpoint = Endpoint::start([broken, bmi_call(), Reply::text("<think>So.</think>\nFine.")]);
    let run = run(&[], clean_file(&endpoint));
    assert!(run.says(&["answer: Fine.\n"]).stdout.contains("Fine.\n"), "{run:?}");
    let results = results(&endpoint);
    for (result, phrase) in results.iter().zip([":", "valid JSON", "no tool named", "22.86"]) {
        assert!(result.contains(phrase), "{result}");
    }
    assert_eq!((results.len(), endpoint.refusals().len()), (4, 0));
}

#[test]
fn an_env_file_as_people_save_it_is_the_same_as_a_clean_one() {
    let endpoint = Endpoint::answering(|_| Reply::text("Hi."));
    let (clean, url) = (clean_file(&endpoint), endpoint.url());
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let untidy = format!(
        "{}\nA=two words\nexport LLM_BASE_URL = '{url}/'\nLLM_MODEL=m # mine\nLLM_API_KEY=\"{KEY}\" ",
        include_str!("../../../.env.example")
    );
    for file in [
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        encoding_rs::GBK.encode(&format!("# 我的密钥\n{clean}")).0.into_owned(),
        windows.into_bytes(),
        untidy.into_bytes(),
    ] {
        run(&[], file).says(&["answer: Hi."]);
        let request = endpoint.requests().pop().unwrap();
        assert_eq!(request.header("authorization"), Some(&*format!("Bearer {KEY}")));
    }
}

#[test]
fn nothing_of_openais_goes_to_the_endpoint_and_no_proxy_is_used_for_it() {
    let [endpoint, proxy] = [(); 2].map(|()| Endpoint::answering(|_| Reply::text("Hi.")));
    let (url, proxy_url) = (endpoint.url(), proxy.url());
    let openais = ["OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"];
    let mut variables = Vec::from(openais.map(|name| (name, KEY)));
    variables.extend([("LLM_BASE_URL", &*url), ("LLM_MODEL", "m"), ("HTTP_PROXY", &proxy_url)]);
    variables.extend([("NO_PROXY", ""), ("no_proxy", "")]);
    run(&variables, "").says(&["answer: Hi."]);
    assert!(!format!("{:?}", endpoint.requests()).contains(KEY));
    assert_eq!(proxy.connections(), 0);
}

#[test]
fn bad_settings_are_refused_without_their_values_and_nothing_is_sent() {
    let endpoint = Endpoint::start([]);
    let address = format!("LLM_BASE_URL={}\nLLM_MODEL=m\n", endpoint.url());
    for (variable, file, phrase) in [
        ("A", format!("{address}LLM_API_KEY=\"{KEY}"), "line 3 of .env"),
        ("A", format!("{address}LLM_API_KEY=\"{KEY} 密\""), "paste it again"),
        ("A", format!("LLM_BASE_URL={KEY}"), "set LLM_BASE_URL"),
        ("OPENAI_API_KEY", format!("{address}LLM_API_KEY=${{OPENAI_API_KEY}}"), "no $"),
        ("LLM_API_KEY", address.clone(), "is not sent"),
    ] {
        run(&[(variable, KEY)], file).says(&[phrase]).never_says(KEY);
    }
    assert_eq!(endpoint.connections(), 0);
}

#[test]
fn a_failure_is_reported_at_once_and_without_the_key() {
    let cut = json!({"tool_calls": [{"id": "a", "function": {"name": "get_time"}}]});
    for (reply, phrase) in [
        (Reply::error(401, &format!("Wrong key {KEY}")), "401"),
        (Reply::error(429, "Later").header("retry-after", "3600"), "429"),
        (Reply::raw(502, "text/html", "<title>Down</title>"), "502"),
        (Reply::raw(200, "application/json", "{}"), "no message"),
        (Reply::whole(json!({"content": ""}), "stop"), "no answer"),
        (Reply::whole(cut, "length"), "no tool was run"),
    ] {
        let endpoint = Endpoint::start([reply]);
        run(&[], clean_file(&endpoint)).says(&[phrase]).never_says(KEY).never_says("answer: ");
    }
}
