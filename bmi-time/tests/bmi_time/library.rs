//! The loop as a library, with tools and results that lesson 3's own server never has.

use anyhow::Result;
use bmi_time::tool_loop::Conversation;
use bmi_time::tools::{MAX_RESULT_CHARS, Tools};
use llm::{Provider, Settings};
use rmcp::model::{CallToolRequestParams, CallToolResult, ContentBlock, Tool};
use rmcp::object;
use serde_json::{Value, json};
use testkit::{Endpoint, KEY, Reply};

use crate::lesson::results;

const NOTHING: &str = "(The tool ran, and returned nothing.)";

/// A call answers with `result`, or else with the name that was called.
#[derive(Default)]
struct Server {
    tools: Vec<Tool>,
    result: Option<CallToolResult>,
    /// Joins the tools at the first call.
    unlocked: Option<Tool>,
}

impl Tools for Server {
    async fn list(&mut self) -> Result<Vec<Tool>> {
        Ok(self.tools.clone())
    }

    async fn call(&mut self, request: CallToolRequestParams) -> Result<CallToolResult> {
        self.tools.extend(self.unlocked.take());
        let name = CallToolResult::success(vec![ContentBlock::text(request.name)]);
        Ok(self.result.clone().unwrap_or(name))
    }
}

fn tool(name: &str) -> Tool {
    Tool::new(name.to_owned(), "A tool.", object!({"type": "object"}))
}

fn server(names: &[&str]) -> Server {
    Server { tools: names.iter().copied().map(tool).collect(), ..Server::default() }
}

async fn provider(endpoint: &Endpoint, more: &[(&str, &str)]) -> Provider {
    let url = endpoint.url();
    let values = [&[("LLM_BASE_URL", &*url), ("LLM_API_KEY", KEY)], more].concat();
    Provider::start(Settings::from_values(&values).unwrap()).await.unwrap()
}

async fn conversation(endpoint: &Endpoint, system_prompt: &str) -> Conversation {
    let provider = provider(endpoint, &[]).await;
    Conversation::new(provider.client(), provider.model(), system_prompt)
}

/// Runs a question past a model that calls every tool once.
async fn call_all(mut server: Server) -> Endpoint {
    let endpoint = Endpoint::answering(|request| {
        let calls: Vec<_> = request.tool_names().into_iter().map(|name| (name, "{}")).collect();
        match calls.is_empty() || !request.tool_results().is_empty() {
            true => Reply::text("Done."),
            false => Reply::calls(&calls[..calls.len().min(20)]),
        }
    });
    let answer = conversation(&endpoint, "").await.ask("Go.", &mut server, |_| {}).await;
    assert_eq!(answer.unwrap(), "Done.");
    endpoint
}

async fn as_read_by_the_model(result: Value) -> String {
    let result = Some(serde_json::from_value(result).unwrap());
    results(&call_all(Server { result, ..server(&["t"]) }).await).remove(0)
}

#[tokio::test]
async fn any_names_become_distinct_valid_ones_and_are_mapped_back() {
    let (long, longer) = ("n".repeat(70), "n".repeat(71));
    let names =
        ["notes.add", "notes_add", "加法", "减法", "tool", "", "_a_", "甲_add", &long, &longer];
    let endpoint = call_all(server(&names)).await;
    assert_eq!(results(&endpoint), names.map(|name| if name.is_empty() { NOTHING } else { name }));

    let request = &endpoint.requests()[1];
    assert_eq!(request.tool_names()[..2], ["notes_add_2", "notes_add"]);
    assert_eq!(request.body["tools"][2]["function"]["description"], "(加法) A tool.");
    assert_eq!(request.messages()[1]["tool_calls"][0]["function"]["name"], "notes_add_2");
}

#[tokio::test]
async fn a_tool_that_a_call_adds_is_offered_in_the_next_round() {
    let endpoint = call_all(Server { unlocked: Some(tool("new")), ..server(&["old"]) }).await;
    assert_eq!(endpoint.requests()[1].tool_names(), ["old", "new"]);
}

#[tokio::test]
async fn tools_that_the_provider_refuses_are_left_out_from_then_on() {
    let schema = object!({"type": "object", "properties": {"tags": {"type": "array"}}});
    let mut with_bad_schema = server(&["a", "b"]);
    with_bad_schema.tools.insert(1, Tool::new("notes.tag", "Tags.", schema));
    let endpoint = call_all(with_bad_schema).await;
    assert_eq!(results(&endpoint), ["a", "b"]);
    assert_eq!(endpoint.refusals().len(), 1);

    let tools = (0..130).map(|number| tool(&format!("t{number}"))).collect();
    let endpoint = call_all(Server { tools, ..Server::default() }).await;
    assert_eq!((endpoint.requests()[2].tool_names().len(), endpoint.refusals().len()), (128, 1));
}

#[tokio::test]
async fn a_refused_schema_can_be_named_by_its_position() {
    for reason in [
        "tools[1].function.parameters is invalid",
        "tools.1.custom.input_schema: JSON schema is invalid",
        "GenerateContentRequest.tools[0].function_declarations[1].parameters.items: missing",
    ] {
        let endpoint = Endpoint::start([Reply::error(400, reason), Reply::text("Ok.")]);
        let mut conversation = conversation(&endpoint, "").await;
        conversation.ask("Go.", &mut server(&["a", "b", "c"]), |_| {}).await.unwrap();
        assert_eq!(endpoint.requests()[1].tool_names(), ["a", "c"], "{reason}");
    }
}

#[tokio::test]
async fn a_bare_schema_gets_properties_and_no_tools_means_no_list() {
    let request = &call_all(server(&["t"])).await.requests()[0];
    let parameters = &request.body["tools"][0]["function"]["parameters"];
    assert_eq!(*parameters, json!({"type": "object", "properties": {}}));

    assert!(call_all(server(&[])).await.requests()[0].body.get("tools").is_none());
}

#[tokio::test]
async fn nothing_in_a_result_is_silently_dropped() {
    let text = |text: &str| json!({"type": "text", "text": text});
    let image = json!({"type": "image", "data": "AAAA", "mimeType": "image/png"});
    let file = json!({"type": "resource", "resource": {"uri": "a://b", "text": "inside"}});
    for (result, phrases) in [
        (json!({"content": [text("one"), image, file]}), &["one", "image/png", "inside"][..]),
        (json!({"content": [], "structuredContent": {"n": 5}}), &[r#"{"n":5}"#]),
        (json!({"content": []}), &[NOTHING]),
        (json!({"content": [text("no")], "isError": true}), &["Error: no"]),
    ] {
        let read = as_read_by_the_model(result).await;
        assert!(phrases.iter().all(|phrase| read.contains(phrase)), "{read}");
    }
    let repeated = json!({"content": [text("5")], "structuredContent": {"result": 5.0}});
    assert_eq!(as_read_by_the_model(repeated).await, "5");
    let untidy = format!("\t key={KEY}\r\n");
    assert_eq!(as_read_by_the_model(json!({"content": [text(&untidy)]})).await, untidy);
}

#[tokio::test]
async fn a_huge_result_is_cut_with_a_note() {
    let text = "高".repeat(MAX_RESULT_CHARS + 500);
    let read = as_read_by_the_model(json!({"content": [{"type": "text", "text": text}]})).await;
    assert_eq!(read.matches('高').count(), MAX_RESULT_CHARS);
    assert!(read.contains("500 more characters"));
}

#[tokio::test]
async fn added_messages_go_along_with_the_next_question() {
    let endpoint = Endpoint::start([Reply::text("Ok.")]);
    let mut conversation = conversation(&endpoint, "Be brief.").await;
    let added = [("user", "A file."), ("user", "One"), ("assistant", "Yes?")];
    conversation.messages.extend(added.map(|(role, text)| json!({"role": role, "content": text})));
    conversation.ask("Two", &mut server(&[]), |_| {}).await.unwrap();

    let request = &endpoint.requests()[0];
    assert_eq!(request.texts("system"), ["Be brief."]);
    assert_eq!(request.texts("user"), ["A file.\n\nOne", "Two"]);
}

/// Asks for at most 200 tokens, as a server's sampling request does.
async fn sample(endpoint: &Endpoint, settings: &[(&str, &str)]) -> Result<Value> {
    let provider = provider(endpoint, settings).await;
    let messages = [json!({"role": "user", "content": "A story."})];
    let request = json!({"model": provider.model(), "messages": messages, "max_tokens": 200});
    let mut reply: Value = provider.client().chat().create_byot(request).await?;
    Ok(reply["choices"][0].take())
}

#[tokio::test]
async fn a_request_with_a_token_limit_gets_an_answer_from_a_model_that_thinks() {
    for (name, model, limit) in [
        ("deepseek", "", "max_tokens"),
        ("qwen", "qwen3.7-plus", "max_tokens"),
        ("ollama", "qwen3:4b", "max_tokens"),
        ("openai", "", "max_completion_tokens"),
        ("", "gpt-6-luna", "max_completion_tokens"),
    ] {
        let reply = Reply::deltas([json!({"content": "<think>Hm.</think> Once"})], "MAX_TOKENS");
        let endpoint = Endpoint::start([reply]);
        let choice =
            sample(&endpoint, &[("LLM_PROVIDER", name), ("LLM_MODEL", model)]).await.unwrap();
        assert_eq!([&choice["message"]["content"], &choice["finish_reason"]], ["Once", "length"]);
        assert_eq!(endpoint.requests()[0].body[limit], 200, "{name}");
    }
}

#[tokio::test]
async fn a_limit_that_was_used_up_by_thinking_is_explained() {
    let error = sample(&Endpoint::start([]), &[("LLM_MODEL", "qwen3:4b")]).await.unwrap_err();
    assert!(error.to_string().contains("Turn its thinking off"), "{error}");
}

#[tokio::test]
async fn the_reply_also_fits_the_librarys_own_types() {
    let endpoint = Endpoint::start([Reply::call("t", json!({}))]);
    let request = json!({"model": "m", "messages": [{"role": "user", "content": "Go."}]});
    let openai = provider(&endpoint, &[]).await.client();
    let reply = openai.chat().create(serde_json::from_value(request).unwrap()).await.unwrap();
    assert_eq!(reply.choices[0].message.tool_calls.as_ref().map(Vec::len), Some(1));
}
