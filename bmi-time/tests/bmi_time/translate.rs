//! The loop as a library, with tools and results that lesson 3's own server never has.

use anyhow::Result;
use bmi_time::translate::MAX_RESULT_CHARS;
use bmi_time::{Conversation, ServerTool, ToolSource};
use llm::{Message, Model, Settings, ToolMode};
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool};
use rmcp::object;
use serde_json::{Value, json};
use testkit::{Endpoint, KEY, Reply};

use crate::lesson::results;

/// `(server, tool)` pairs. A call answers with the given result, or else with who was called.
struct Tools<'a>(&'a [(&'a str, &'a str)], Option<CallToolResult>);

impl ToolSource for Tools<'_> {
    async fn list(&mut self) -> Result<Vec<ServerTool>> {
        let tools = self.0.iter().map(|(server, name)| ServerTool {
            server: server.to_string(),
            tool: Tool::new(name.to_string(), "A tool.", object!({"type": "object"})),
        });
        Ok(tools.collect())
    }

    async fn call(&mut self, tool: &ServerTool, _: JsonObject) -> Result<CallToolResult> {
        let who = ContentBlock::text(format!("{}/{}", tool.server, tool.tool.name));
        Ok(self.1.clone().unwrap_or(CallToolResult::success(vec![who])))
    }
}

async fn model(endpoint: &Endpoint) -> Model {
    let settings =
        Settings::from_values(&[("LLM_BASE_URL", &endpoint.url()), ("LLM_API_KEY", KEY)]);
    Model::start(settings.unwrap()).await.unwrap()
}

/// Runs a question past a model that calls every tool once.
async fn call_all(mut tools: Tools<'_>) -> Endpoint {
    let endpoint = Endpoint::answering(|request| {
        let calls: Vec<_> = request.tool_names().into_iter().map(|name| (name, "{}")).collect();
        match calls.is_empty() || !request.tool_results().is_empty() {
            true => Reply::text("Done."),
            false => Reply::calls(&calls),
        }
    });
    let mut conversation = Conversation::new("", ToolMode::Native);
    let answer = conversation.ask("Go.", &model(&endpoint).await, &mut tools, |_| {}).await;
    assert_eq!(answer.unwrap(), "Done.");
    endpoint
}

async fn as_read_by_the_model(result: Value) -> String {
    let result = serde_json::from_value(result).unwrap();
    results(&call_all(Tools(&[("s", "t")], Some(result))).await).remove(0)
}

#[tokio::test]
async fn any_names_become_distinct_valid_ones_and_are_mapped_back() {
    let (long, longer) = ("n".repeat(70), "n".repeat(71));
    let tools = [
        ("a", "notes.add"),
        ("a", "notes_add"),
        ("a", "加法"),
        ("a", "减法"),
        ("a", "tool"),
        ("a", ""),
        ("a", "add"),
        ("b", "add"),
        ("甲", "add"),
        ("乙", "add"),
        ("c", "a_add"),
        ("c", &long),
        ("c", &longer),
    ];
    let endpoint = call_all(Tools(&tools, None)).await;
    assert_eq!(results(&endpoint), tools.map(|(server, name)| format!("{server}/{name}")));

    let request = &endpoint.requests()[0];
    assert_eq!([request.tool_names()[1], request.tool_names()[7]], ["notes_add", "b_add"]);
    assert_eq!(request.body["tools"][2]["function"]["description"], "(加法) A tool.");
}

#[tokio::test]
async fn a_bare_schema_gets_properties_and_no_tools_means_no_list() {
    let request = &call_all(Tools(&[("s", "t")], None)).await.requests()[0];
    let parameters = &request.body["tools"][0]["function"]["parameters"];
    assert_eq!(*parameters, json!({"type": "object", "properties": {}}));

    assert!(call_all(Tools(&[], None)).await.requests()[0].body.get("tools").is_none());
}

#[tokio::test]
async fn nothing_in_a_result_is_silently_dropped() {
    let text = |text: &str| json!({"type": "text", "text": text});
    let image = json!({"type": "image", "data": "AAAA", "mimeType": "image/png"});
    let file = json!({"type": "resource", "resource": {"uri": "a://b", "text": "inside"}});
    for (result, phrases) in [
        (json!({"content": [text("one"), image, file]}), &["one", "image/png", "inside"][..]),
        (json!({"content": [], "structuredContent": {"n": 5}}), &[r#"{"n":5}"#]),
        (
            json!({"content": [text("Found 15")], "structuredContent": {"n": 5}}),
            &["Found", r#""n":5"#],
        ),
        (json!({"content": []}), &["returned nothing"]),
        (json!({"content": [text("no")], "isError": true}), &["Error: no"]),
    ] {
        let read = as_read_by_the_model(result).await;
        assert!(phrases.iter().all(|phrase| read.contains(phrase)), "{read}");
    }
    let repeated = json!({"content": [text("5")], "structuredContent": {"result": 5.0}});
    assert_eq!(as_read_by_the_model(repeated).await, "5");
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
    let mut conversation = Conversation::new("Be brief.", ToolMode::Prompt);
    conversation.add(Message::User("A file.".into()));
    let prompt =
        [Message::User("One".into()), Message::assistant("Yes?"), Message::User("Two".into())];
    conversation
        .respond(prompt, &model(&endpoint).await, &mut Tools(&[], None), |_| {})
        .await
        .unwrap();

    let request = &endpoint.requests()[0];
    assert_eq!(request.texts("system"), ["Be brief."]);
    assert_eq!(request.texts("user"), ["A file.\n\nOne", "Two"]);
}

#[tokio::test]
async fn a_plain_completion_carries_its_token_limit_and_says_when_it_was_cut() {
    let endpoint = Endpoint::start([Reply::deltas([json!({"content": "Once"})], "length")]);
    let story = [Message::User("A story.".into())];
    let turn = model(&endpoint).await.complete(&story, Some(1)).await.unwrap();
    assert_eq!((&*turn.text, turn.cut), ("Once", true));
    assert_eq!(endpoint.requests()[0].body["max_tokens"], 1);
}
