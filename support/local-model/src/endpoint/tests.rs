//! The endpoint over a real socket, with a tiny model behind it.

use std::fs::File;

use serde_json::{Value, json};

use crate::files::WEIGHTS;
use crate::{LocalModel, testing};

async fn start() -> LocalModel {
    let folder = testing::converted();
    // The weights are open by the time this returns, so the folder may go.
    crate::serve(folder.path().to_owned()).await.unwrap()
}

fn post(model: &LocalModel) -> reqwest::RequestBuilder {
    let url = format!("{}/chat/completions", model.base_url()).parse().unwrap();
    net::client::builder(&url).build().unwrap().post(url)
}

async fn ask(model: &LocalModel, question: &str, stream: bool) -> reqwest::Response {
    let messages = json!([{"role": "user", "content": question}]);
    let body = json!({"messages": messages, "max_tokens": 20, "stream": stream});
    post(model).bearer_auth(model.api_key()).json(&body).send().await.unwrap()
}

#[tokio::test]
async fn a_streamed_reply_adds_up_to_the_whole_one() {
    let model = start().await;
    let whole: Value = ask(&model, "Hello", false).await.json().await.unwrap();
    let stream = ask(&model, "Hello", true).await.text().await.unwrap();

    let lines = stream.strip_suffix("data: [DONE]\n\n").unwrap().split_terminator("\n\n");
    let chunks: Vec<Value> = lines.map(|line| line["data: ".len()..].parse().unwrap()).collect();
    let pieces = chunks.iter().map(|chunk| chunk["choices"][0]["delta"]["content"].as_str());
    let text: String = pieces.map(Option::unwrap).collect();
    assert!(!text.is_empty());
    assert_eq!(whole["choices"][0]["message"]["content"], text);
    assert_eq!(chunks.last().unwrap()["choices"][0]["finish_reason"], "length");
}

#[test]
fn a_call_goes_back_in_the_form_that_the_tools_came_in() {
    let choice = |calls_as_text| {
        let call = serde_json::from_value(json!({"tool": "add", "arguments": {"a": 1}})).unwrap();
        let reply = super::Reply { id: "1".into(), calls_as_text };
        reply.chunk(super::Event::Call(call))["choices"][0].take()
    };
    let function = json!({"name": "add", "arguments": r#"{"a":1}"#});
    assert_eq!(choice(false)["delta"]["tool_calls"][0]["function"], function);
    assert_eq!(choice(false)["finish_reason"], "tool_calls");
    assert_eq!(choice(true)["delta"]["content"], r#"{"tool":"add","arguments":{"a":1}}"#);
}

#[tokio::test]
async fn only_this_runs_key_is_accepted_and_never_from_a_web_page() {
    let (model, other) = (start().await, start().await);
    let from_a_page =
        post(&model).bearer_auth(model.api_key()).header("origin", "https://a.example");
    for (request, status) in
        [(post(&model), 401), (post(&model).bearer_auth(other.api_key()), 401), (from_a_page, 403)]
    {
        assert_eq!(request.send().await.unwrap().status(), status);
    }
}

#[tokio::test]
async fn a_conversation_past_the_context_is_refused_and_the_next_one_works() {
    let model = start().await;
    for length in [5000, 3_000_000] {
        let response = ask(&model, &"a".repeat(length), true).await;
        assert_eq!(response.status(), 400);
        let body: Value = response.json().await.unwrap();
        assert_eq!(body["error"]["code"], "context_length_exceeded");
    }
    assert_eq!(ask(&model, "Hello", true).await.status(), 200);
}

#[tokio::test]
async fn dropping_the_model_closes_its_port() {
    let model = start().await;
    let request = post(&model);
    drop(model);
    assert!(request.send().await.is_err());
}

#[tokio::test]
async fn a_copy_that_was_cut_short_is_refused_at_the_start() {
    let folder = testing::converted();
    let weights = File::options().write(true).open(folder.path().join(WEIGHTS)).unwrap();
    weights.set_len(weights.metadata().unwrap().len() - 100).unwrap();
    let error = crate::serve(folder.path().to_owned()).await.err().unwrap();
    assert!(error.to_string().contains("damaged or incomplete"), "{error}");
}
