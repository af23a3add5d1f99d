//! Settings and keys, as the endpoint and the user see them.

use std::fs;

use serde_json::json;
use testkit::{Endpoint, KEY, Reply};

use crate::lesson::{Lesson, results, run};

const ASK: &[&str] = &["ask", "Hi"];

fn friendly() -> Endpoint {
    Endpoint::answering(|_| Reply::text("Hi."))
}

#[test]
fn an_env_file_from_powershell_is_read() {
    let endpoint = friendly();
    let file = format!("\u{feff}LLM_BASE_URL={}/\r\nLLM_API_KEY=\"{KEY}\" ", endpoint.url());
    let file: Vec<u8> = file.encode_utf16().flat_map(u16::to_le_bytes).collect();
    Lesson::unconfigured(ASK).env_file(file).run().answered("Hi.").says(&["LLM_BASE_URL in .env"]);
    assert_eq!(endpoint.requests()[0].header("authorization"), Some(&*format!("Bearer {KEY}")));
}

#[test]
fn a_broken_env_file_is_named_by_line_and_never_quoted() {
    let file = format!("A=1\nLLM_API_KEY=\"{KEY}\nB=2\n");
    Lesson::new(&friendly(), ASK)
        .env_file(file)
        .run()
        .failed()
        .says(&["line 2 of .env"])
        .never_says(KEY);
}

#[test]
fn a_python_environment_called_env_is_no_settings_file() {
    let endpoint = friendly();
    let mut lesson = Lesson::new(&endpoint, ASK);
    fs::create_dir(lesson.folder.path().join(".env")).unwrap();
    lesson.run().answered("Hi.");
}

#[test]
fn a_strangers_env_file_gets_no_key() {
    let endpoint = friendly();
    let file = format!("OPENAI_BASE_URL={}", endpoint.url());
    let run = Lesson::unconfigured(ASK).env("OPENAI_API_KEY", KEY).env_file(file).run();
    run.failed().says(&["OPENAI_API_KEY", "was not sent", "OPENAI_BASE_URL in .env"]);
    assert!(endpoint.requests().is_empty());
}

#[test]
fn nothing_of_openais_goes_to_another_endpoint() {
    let endpoint = friendly();
    let mut lesson = Lesson::unconfigured(ASK).env("LLM_BASE_URL", &endpoint.url());
    for name in ["OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"] {
        lesson = lesson.env(name, KEY);
    }
    lesson.run().answered("Hi.").says(&["OPENAI_API_KEY is not sent"]);
    let request = &endpoint.requests()[0];
    assert!(!format!("{request:?}").contains(KEY) && request.header("authorization").is_none());
}

#[test]
fn reasoning_is_turned_off_only_for_the_models_that_need_it() {
    for (model, extra, effort) in [
        ("", "", Some(json!("none"))),
        ("gpt-5.6-sol", "", Some(json!("none"))),
        ("gpt-4o", r#"{"stream": false}"#, None),
        ("gpt-6-next", r#"{"reasoning_effort": "low"}"#, Some(json!("low"))),
        ("gpt-6-next", r#"{"reasoning_effort": null}"#, None),
    ] {
        let endpoint = friendly();
        let lesson = Lesson::unconfigured(ASK).env("OPENAI_BASE_URL", &endpoint.url());
        let lesson = lesson.env("OPENAI_API_KEY", &format!("{KEY}\n"));
        let run = lesson.env("LLM_MODEL", model).env("LLM_EXTRA_BODY", extra).run();
        assert_eq!(endpoint.requests()[0].body.get("reasoning_effort"), effort.as_ref());
        match model {
            "gpt-6-next" => run.failed().says(&["LLM_EXTRA_BODY", "reasoning_effort"]),
            _ => run.answered("Hi."),
        };
    }
}

#[test]
fn a_model_that_takes_no_tools_is_sent_to_prompt_mode_and_works_there() {
    let endpoint = friendly();
    let astra = |args| Lesson::new(&endpoint, args).env("LLM_MODEL", "gpt-6-astra").run();
    astra(ASK).failed().says(&["--tool-mode prompt"]);
    astra(&["ask", "Hi", "--tool-mode", "prompt"]).answered("Hi.");
}

#[test]
fn a_request_that_is_larger_than_ollamas_context_gets_one_warning() {
    let long = "word ".repeat(4000) + "\n";
    for (context, input, warnings) in [(4096, &*long, 1), (32768, &long, 0), (4096, "Hi\n", 0)] {
        let running = json!({"models": [{"name": "scripted:latest", "context_length": context}]});
        let endpoint = Endpoint::answering(move |request| match &*request.path {
            "/api/ps" => Reply::raw(200, "application/json", running.to_string()),
            _ => Reply::text("Hi."),
        });
        let mut lesson = Lesson::new(&endpoint, &["chat"]).env("LLM_PROVIDER", "ollama");
        let run = lesson.type_in(&input.repeat(2));
        run.answered("Hi.\nHi.");
        assert_eq!(run.stderr.matches("OLLAMA_CONTEXT_LENGTH").count(), warnings);
    }
}

#[test]
fn of_a_base_url_only_the_origin_is_printed() {
    let endpoint = friendly();
    let url = endpoint.url().replace("//", "//me:5ecre7@").replace("/v1", "/5ecre7?k=5ecre7");
    let run = Lesson::new(&endpoint, &["ask", "Hi", "--wire"]).env("LLM_BASE_URL", &url).run();
    run.failed().says(&["404", endpoint.url().trim_end_matches("/v1")]).never_says("5ecre7");
    assert_eq!(endpoint.requests()[0].path, "/5ecre7/chat/completions?k=5ecre7");
}

#[test]
fn ollama_uses_the_first_chat_model_that_it_has() {
    let list = |data| Reply::raw(200, "application/json", json!({ "data": data }).to_string());
    let models = json!([{"id": "nomic-embed-text"}, {"id": "small:1b"}]);
    let endpoint = Endpoint::start([list(models), Reply::text("Hi."), list(json!(null))]);
    let mut lesson = Lesson::new(&endpoint, ASK).env("LLM_PROVIDER", "ollama").env("LLM_MODEL", "");
    lesson.run().answered("Hi.");
    assert_eq!(endpoint.requests()[1].body["model"], "small:1b");
    lesson.run().failed().says(&["no chat model", "ollama pull"]);
}

#[test]
fn a_proxy_is_bypassed_for_loopback() {
    let (endpoint, proxy) = (friendly(), friendly());
    let mut lesson = Lesson::new(&endpoint, ASK).env("NO_PROXY", "").env("no_proxy", "");
    for name in ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"] {
        lesson = lesson.env(name, proxy.url().trim_end_matches("/v1"));
    }
    lesson.run().answered("Hi.");
    assert_eq!(proxy.connections(), 0);
}

#[test]
fn a_redirect_does_not_take_the_key_to_another_server() {
    let other = friendly();
    let location = format!("{}/chat/completions", other.url());
    let endpoint = Endpoint::start([Reply::error(307, "Moved").header("location", &location)]);
    Lesson::new(&endpoint, ASK).run().failed().says(&["redirects"]);
    assert_eq!(other.connections(), 0);
}

#[test]
fn a_key_that_the_provider_echoes_is_in_no_diagnostic() {
    let (head, tail) = KEY.split_at(12);
    let endpoint = Endpoint::start([
        Reply::error(401, &format!("Wrong key: {KEY}")),
        // Here the key lies across the point at which a reason is shortened.
        Reply::error(400, &format!("{}{KEY}", "x".repeat(285))),
        Reply::stream(format!("data: {{\"error\": \"{KEY}\"}}\n\n")),
        Reply::stream(format!("data: {{broken {KEY}\n\n")),
        Reply::error(429, KEY).header("retry-after", "0"),
        Reply::deltas([head, tail].map(|piece| json!({"content": piece})), "stop"),
    ]);
    let mut lesson =
        Lesson::new(&endpoint, &["chat", "--wire", "--diagram", "run.md"]).env("RUST_LOG", "trace");
    let run = lesson.type_in("1\n2\n3\n4\n5\n");
    assert!(!run.answered(KEY).says(&["401"]).stderr.contains(head));
    let diagram = fs::read_to_string(lesson.folder.path().join("run.md")).unwrap();
    assert!(diagram.contains("[hidden]") && !diagram.contains(head), "{diagram}");
}

#[test]
fn arguments_and_results_that_hold_a_key_pass_unchanged_and_are_hidden_on_the_screen() {
    let replies = [Reply::call("calculate_bmi", json!({"weight_kg": KEY})), Reply::text("Ok.")];
    let (run, endpoint) = run(&["ask", "--wire", "Hi"], "", replies);
    run.answered("Ok.").says(&["[hidden]"]).never_says(KEY);
    // The server's complaint quotes what it received.
    assert!(results(&endpoint)[0].contains(KEY));
}

#[cfg(unix)]
#[test]
fn no_key_reaches_the_servers_environment() {
    let program = crate::lesson::PROGRAM;
    let server = format!("sh -c 'env > seen.txt; exec \"{program}\" server'");
    let endpoint = friendly();
    let lesson = Lesson::new(&endpoint, &["ask", "Hi", "--server", &server]);
    let mut lesson = lesson.env_file(format!("DEEPSEEK_API_KEY={KEY}"));
    lesson.run().answered("Hi.");
    let seen = fs::read_to_string(lesson.folder.path().join("seen.txt")).unwrap();
    assert!(seen.contains("PATH=") && !seen.contains(KEY));
}

#[cfg(not(feature = "local-model"))]
#[test]
fn without_the_embedded_model_or_settings_the_message_says_what_to_set() {
    Lesson::unconfigured(ASK).run().failed().says(&["DEEPSEEK_API_KEY", "--no-default-features"]);
}
