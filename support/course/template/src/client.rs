//! The client: it lets a model use the server's tools to answer one question.

use std::env;

use anyhow::{Result, bail, ensure};
use rmcp::model::{CallToolRequestParams, ClientConfig, Implementation, ProtocolVersion};
use rmcp::transport::TokioChildProcess;
use rmcp::{ClientLifecycleMode, ClientServiceExt, Peer, RoleClient, ServiceError};
use serde_json::{Value, json};

use crate::model::Model;

const MAX_ROUNDS: usize = 10;

pub async fn ask(question: &str) -> Result<String> {
    let model = Model::from_env()?;

    // 1. Start the server. It gets only the variables named here, and so none of your keys.
    let mut server = tokio::process::Command::new(env::current_exe()?);
    let kept = ["PATH", "SYSTEMROOT"].into_iter().filter_map(|n| Some((n, env::var_os(n)?)));
    server.arg("server").env_clear().envs(kept);

    // 2. Connect, in the current protocol if the server speaks it.
    let me = Implementation::new("my-server-client", env!("CARGO_PKG_VERSION"));
    let preferred_versions = vec![ProtocolVersion::LATEST];
    let lifecycle = ClientLifecycleMode::Auto { preferred_versions, legacy_version: None };
    let client = ClientConfig::new(Default::default(), me)
        .serve_with_lifecycle(TokioChildProcess::new(server)?, lifecycle)
        .await?;

    let answer = converse(question, &model, &client).await;
    client.cancel().await?;
    answer
}

async fn converse(question: &str, model: &Model, client: &Peer<RoleClient>) -> Result<String> {
    // 3. Describe the tools to the model. MCP's `inputSchema` is the API's `parameters`.
    let mut tools = Vec::new();
    for tool in client.list_all_tools().await? {
        let mut parameters = (*tool.input_schema).clone();
        parameters.entry("properties").or_insert(json!({}));
        let about = tool.description.unwrap_or_default();
        let function = json!({ "name": tool.name, "description": about, "parameters": parameters });
        tools.push(json!({ "type": "function", "function": function }));
    }

    let mut messages = vec![json!({ "role": "user", "content": question })];
    for _ in 0..MAX_ROUNDS {
        // 4. Ask the model.
        let mut message = model.reply(&messages, &tools).await?;

        // 5. A reply without a call is the answer.
        let Some(calls) = message["tool_calls"].as_array_mut().filter(|it| !it.is_empty()) else {
            let answer = message["content"].as_str().unwrap_or_default();
            ensure!(!answer.trim().is_empty(), "the model's reply was empty: ask again");
            return Ok(answer.to_owned());
        };

        // 6. Give every call a result, even one that fails.
        let mut results = Vec::new();
        for call in calls {
            ensure!(call["function"].is_object(), "the model sent a call with no function");
            let result = run(&mut call["function"], client).await?;
            eprintln!("{} → {result:?}", call["function"]["name"]);
            results.push(json!({ "role": "tool", "tool_call_id": call["id"], "content": result }));
        }

        // 7. Go round again. The model's message goes back whole: providers add fields to it.
        messages.push(message);
        messages.extend(results);
    }
    bail!("the model was still calling tools after {MAX_ROUNDS} rounds: ask for less at a time")
}

/// What the model could mend comes back as text. `Err` means that the server is gone.
async fn run(function: &mut Value, client: &Peer<RoleClient>) -> Result<String> {
    let name = function["name"].as_str().unwrap_or_default().to_owned();
    // Arguments are JSON inside a string. Providers refuse a history in which it is empty or broken.
    if function["arguments"].as_str().is_some_and(|text| text.trim().is_empty()) {
        function["arguments"] = json!("{}");
    }
    let Ok(arguments) = serde_json::from_str(function["arguments"].as_str().unwrap_or("")) else {
        function["arguments"] = json!("{}");
        return Ok("Error: the arguments were not a JSON object in a string.".to_owned());
    };
    let request = CallToolRequestParams::new(name).with_arguments(arguments);
    let result = match client.call_tool(request).await {
        Err(ServiceError::McpError(error)) => return Ok(format!("Error: {}", error.message)),
        result => result?,
    };
    let blocks = result.content.iter().map(|block| match block.as_text() {
        Some(block) => block.text.as_str(),
        None => "[a block that is not text]",
    });
    let text = blocks.collect::<Vec<_>>().join("\n");
    Ok(if result.is_error == Some(true) { format!("Error: {text}") } else { text })
}
