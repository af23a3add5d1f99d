//! The endpoint over a real socket, with a tiny model behind it.

use std::fs::File;

use serde_json::{Value, json};

use crate::conversation::Call;
use crate::models::MODELS;
use crate::reply::Ending;
use crate::{Access, LocalModel, testing};

async fn start_with(access: Access) -> LocalModel {
    // The weights are open by the time this returns, so the folder may go.
    let (_folder, installed) = testing::converted(&MODELS[0], json!({}));
    crate::serve(installed, access).await.unwrap()
}

async fn start() -> LocalModel {
    start_with(Access::Port(0)).await
}

fn post(model: &LocalModel) -> reqwest::RequestBuilder {
    let url = format!("{}/chat/completions", model.base_url).parse().unwrap();
    net::client::builder(&url).build().unwrap().post(url)
}

async fn ask(model: &LocalModel, question: &str, stream: bool) -> reqwest::Response {
    let messages = json!([{"role": "user", "content": question}]);
    let body = json!({"messages": messages, "max_tokens": 20, "stream": stream});
    post(model).json(&body).send().await.unwrap()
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
    assert_eq!(whole["usage"]["completion_tokens"], 20);
    assert_eq!(chunks.last().unwrap()["choices"][0]["finish_reason"], "length");
}

#[test]
fn calls_go_back_as_written_each_with_its_own_id() {
    let call = Call { name: "add".into(), arguments: r#"{"a": 123456789012345678901}"#.into() };
    let ending = Ending { calls: vec![call.clone(), call.clone()], ..Ending::default() };
    let chunk = super::Reply { id: "1".into(), model: "tiny" }.chunk(super::Event::End(ending));
    let calls = &chunk["choices"][0]["delta"]["tool_calls"];
    assert_eq!(calls[1]["function"], json!({"name": "add", "arguments": call.arguments}));
    assert_ne!(calls[0]["id"], calls[1]["id"]);
    assert_eq!(chunk["choices"][0]["finish_reason"], "tool_calls");
}

#[tokio::test]
async fn inside_a_lesson_only_its_key_is_accepted() {
    let key = net::Token::random();
    let model = start_with(Access::Key(key.clone())).await;
    for (request, status) in [
        (post(&model), 401),
        (post(&model).bearer_auth("another"), 401),
        (post(&model).bearer_auth(key.reveal()), 400),
    ] {
        assert_eq!(request.send().await.unwrap().status(), status);
    }
}

#[tokio::test]
async fn a_web_page_is_refused() {
    let model = start().await;
    for (header, value) in [("origin", "https://a.example"), ("host", "a.example:8400")] {
        assert_eq!(post(&model).header(header, value).send().await.unwrap().status(), 403);
    }
}

#[tokio::test]
async fn the_model_is_listed() {
    let model = start().await;
    let url = format!("{}/models", model.base_url).parse().unwrap();
    let list = net::client::builder(&url).build().unwrap().get(url).send().await.unwrap();
    assert_eq!(list.json::<Value>().await.unwrap()["data"][0]["id"], model.name);
}

#[tokio::test]
async fn what_the_model_cannot_do_is_refused_by_name() {
    let model = start().await;
    let image = json!([{"role": "user", "content": [{"type": "image_url"}]}]);
    let text = json!([{"role": "user", "content": "Hello"}]);
    for (body, reason) in [
        (json!({"messages": []}), "no message"),
        (json!({"messages": image}), "only text"),
        (json!({"messages": text, "tool_choice": "required"}), "tool_choice"),
    ] {
        let response = post(&model).json(&body).send().await.unwrap();
        assert_eq!(response.status(), 400);
        assert!(response.text().await.unwrap().contains(reason), "{reason}");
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
    let (folder, installed) = testing::converted(&MODELS[0], json!({}));
    let weights = folder.path().join(installed.model.weights);
    let weights = File::options().write(true).open(weights).unwrap();
    weights.set_len(weights.metadata().unwrap().len() - 100).unwrap();
    let error = crate::serve(installed, Access::Port(0)).await.err().unwrap();
    assert!(error.to_string().contains("damaged or incomplete"), "{error}");
}
