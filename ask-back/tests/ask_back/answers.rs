use common::{ClientOptions, ServerCommand};
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{ClientHandler, RoleClient, object};
use serde_json::{Value, json};

/// A client that gives this answer to any form.
#[derive(Clone)]
struct User(ClientConfig, Value);

impl ClientHandler for User {
    fn get_info(&self) -> ClientConfig {
        ask_back::client::willing_to_answer(self.0.clone())
    }

    async fn create_elicitation(
        &self,
        _: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        Ok(serde_json::from_value(self.1.clone()).unwrap())
    }
}

/// The outcome of one call, which must be the same under both generations.
async fn call<H: ClientHandler + Clone>(
    client: impl Fn(ClientConfig) -> H,
    tool: &'static str,
    arguments: JsonObject,
) -> Result<String, String> {
    let mut outcomes = Vec::new();
    for version in [ProtocolVersion::V_2026_07_28, ProtocolVersion::V_2025_06_18] {
        let options = ClientOptions { protocol: Some(version), ..ClientOptions::default() };
        let server = ServerCommand::new(crate::PROGRAM, ["server"]);
        let client = server.connect(client(options.identity("test")), &options).await.unwrap();
        let request = CallToolRequestParams::new(tool).with_arguments(arguments.clone());
        let result = client.call_tool(request).await.unwrap();
        let text = common::text::result(&result);
        outcomes.push(if result.is_error == Some(true) { Err(text) } else { Ok(text) });
    }
    assert_eq!(outcomes[0], outcomes[1]);
    outcomes.remove(0)
}

async fn greet(answer: Value) -> Result<String, String> {
    call(|me| User(me, answer.clone()), "greet", object!({})).await
}

#[tokio::test]
async fn accept_decline_and_cancel_each_have_their_own_result() {
    assert_eq!(
        greet(json!({ "action": "accept", "content": { "name": "张三" } })).await.unwrap(),
        "Hello, 张三!"
    );
    assert!(greet(json!({ "action": "decline" })).await.unwrap().contains("declined"));
    assert!(greet(json!({ "action": "cancel" })).await.unwrap().contains("cancelled"));
}

#[tokio::test]
async fn an_answer_that_does_not_fit_the_form_is_a_tool_error() {
    for answer in
        [json!({ "action": "accept" }), json!({ "action": "accept", "content": { "name": 7 } })]
    {
        assert!(greet(answer).await.unwrap_err().contains("does not fit"));
    }
}

#[tokio::test]
async fn a_client_without_the_capability_gets_a_tool_error_unless_nothing_is_missing() {
    assert!(call(|me| me, "greet", object!({})).await.unwrap_err().contains("elicitation"));
    assert!(
        call(|me| me, "write_sentence", object!({ "topic": "x" }))
            .await
            .unwrap_err()
            .contains("sampling")
    );
    assert_eq!(call(|me| me, "greet", object!({ "name": "Ada" })).await.unwrap(), "Hello, Ada!");
}

#[test]
fn the_server_exits_when_its_client_leaves_a_question_unanswered() {
    use std::io::Write;
    use std::process::{Command, Stdio};

    let mut command = Command::new(crate::PROGRAM);
    let mut server =
        command.arg("server").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let me = json!({ "protocolVersion": "2025-11-25", "capabilities": { "elicitation": {} }, "clientInfo": { "name": "t", "version": "1" } });
    let open = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": me });
    let call =
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": { "name": "greet" } });
    writeln!(server.stdin.take().unwrap(), "{open}\n{call}").unwrap();
    let output = server.wait_with_output().unwrap();
    assert!(output.status.success());
    assert!(String::from_utf8_lossy(&output.stdout).contains("the client has left"));
}
