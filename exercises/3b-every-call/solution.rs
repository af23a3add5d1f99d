//! The tool loop: runs what the model asks for, until the model answers.

use anyhow::{Result, bail};
use async_openai::{Client, config::OpenAIConfig};
use rmcp::model::CallToolRequestParams;
use rmcp::{Peer, RoleClient, ServiceExt, transport::TokioChildProcess};
use serde_json::{Value, json};
use tokio::process::Command;

#[tokio::main]
async fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let [base_url, model, question, program, args @ ..] = &words[..] else {
        bail!("give BASE_URL MODEL QUESTION SERVER [ARGS]");
    };
    let mut server = Command::new(program);
    server.args(args);
    let client = ().serve(TokioChildProcess::new(server)?).await?;
    let mut tools = Vec::new();
    for tool in client.list_all_tools().await? {
        let about = tool.description.unwrap_or_default();
        let function =
            json!({ "name": tool.name, "description": about, "parameters": tool.input_schema });
        tools.push(json!({ "type": "function", "function": function }));
    }

    let mut messages = vec![json!({ "role": "user", "content": question })];
    for _round in 0..10 {
        let request = json!({ "model": model, "messages": messages, "tools": tools });
        let reply = ask(base_url, request).await?;
        messages.push(reply.clone());
        let Some(calls) = reply["tool_calls"].as_array().filter(|calls| !calls.is_empty()) else {
            println!("{}", reply["content"].as_str().unwrap_or_default());
            client.cancel().await?;
            return Ok(());
        };
        // Every call gets a result, even one that fails: the model can often mend it.
        for call in calls {
            let outcome = run(&client, &call["function"]).await;
            let text = outcome.unwrap_or_else(|error| format!("Error: {error}"));
            messages.push(json!({ "role": "tool", "tool_call_id": call["id"], "content": text }));
        }
    }
    bail!("the model was still calling tools after 10 rounds")
}

/// Makes one call. It fails if the arguments are not JSON, or if the server or the tool says no.
async fn run(client: &Peer<RoleClient>, function: &Value) -> Result<String> {
    let [name, arguments] = ["name", "arguments"].map(|key| function[key].as_str().unwrap_or(""));
    let request = CallToolRequestParams::new(name.to_owned());
    let result = client.call_tool(request.with_arguments(serde_json::from_str(arguments)?)).await?;
    let text = result.content.iter().filter_map(|block| Some(&*block.as_text()?.text)).collect();
    if result.is_error == Some(true) { bail!("{text}") } else { Ok(text) }
}

/// Sends one request to an OpenAI-compatible endpoint, and gives the model's message.
async fn ask(base_url: &str, request: Value) -> Result<Value> {
    // Left alone, the last three come from OPENAI_… in the environment, and go to any URL.
    let config = OpenAIConfig::new().with_api_base(base_url);
    let config = config.with_api_key("none").with_org_id("").with_project_id("");
    let mut reply: Value = Client::with_config(config).chat().create_byot(request).await?;
    Ok(reply["choices"][0]["message"].take())
}
