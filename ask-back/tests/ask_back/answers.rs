use common::ClientOptions;
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::transport::TokioChildProcess;
use rmcp::{
    ClientHandler, ClientLifecycleMode, ClientServiceExt, RoleClient, ServiceError, object,
};
use serde_json::{Value, json};

/// A client that gives this answer to any form.
struct User(ClientConfig, Value);

impl ClientHandler for User {
    fn get_info(&self) -> ClientConfig {
        let mut me = self.0.clone();
        me.capabilities = ClientCapabilities::builder().enable_elicitation().build();
        me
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
async fn call<H: ClientHandler>(
    client: impl Fn(ClientConfig) -> H,
    tool: &'static str,
    arguments: JsonObject,
) -> Result<String, String> {
    let mut outcomes = Vec::new();
    for version in [ProtocolVersion::V_2026_07_28, ProtocolVersion::V_2025_06_18] {
        let options = ClientOptions { protocol: Some(version), ..ClientOptions::default() };
        let (me, lifecycle) =
            options.pin_protocol(ClientConfig::default(), ClientLifecycleMode::Initialize);
        let mut command = tokio::process::Command::new(crate::PROGRAM);
        command.arg("server");
        let transport = TokioChildProcess::new(command).unwrap();
        let client = client(me).serve_with_lifecycle(transport, lifecycle).await.unwrap();
        let request = CallToolRequestParams::new(tool).with_arguments(arguments.clone());
        outcomes.push(match client.call_tool(request).await {
            Ok(result) if result.is_error == Some(true) => Err(common::text::result(&result)),
            Ok(result) => Ok(common::text::result(&result)),
            Err(ServiceError::McpError(error)) => {
                Err(format!("{} {}", error.code.0, json!(error.data)))
            }
            Err(error) => panic!("{error}"),
        });
        client.cancel().await.unwrap();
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
async fn a_client_without_the_capability_gets_error_32021_unless_nothing_is_missing() {
    for (tool, capability) in [("greet", "elicitation"), ("write_sentence", "sampling")] {
        let error = call(|me| me, tool, object!({ "topic": "x" })).await.unwrap_err();
        assert_eq!(
            error,
            format!("-32021 {}", json!({ "requiredCapabilities": { capability: {} } }))
        );
    }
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
