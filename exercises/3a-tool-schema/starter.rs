//! Offers a server's tools to a model, and prints what the model wants to call.

use anyhow::{Result, bail};
use async_openai::{Client, config::OpenAIConfig};
use rmcp::{ServiceExt, model::Tool, transport::TokioChildProcess};
use serde_json::{Value, json};
use tokio::process::Command;

/// An MCP tool, as the chat completions API wants it.
fn for_model(tool: &Tool) -> Value {
    // TODO: the model never learns what the tool does, or what to pass to it.
    json!({
        "type": "function",
        "function": {
            "name": tool.name,
            "input_schema": tool.input_schema,
        },
    })
}

#[tokio::main]
async fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let [base_url, model, question, program, args @ ..] = &words[..] else {
        bail!("give BASE_URL MODEL QUESTION SERVER [ARGS]");
    };
    let mut server = Command::new(program);
    server.args(args);
    let client = ().serve(TokioChildProcess::new(server)?).await?;

    let tools: Vec<Value> = client.list_all_tools().await?.iter().map(for_model).collect();
    let messages = [json!({ "role": "user", "content": question })];
    let reply = ask(base_url, json!({ "model": model, "messages": messages, "tools": tools }));
    println!("{}", reply.await?["tool_calls"]);
    client.cancel().await?;
    Ok(())
}

/// Sends one request to an OpenAI-compatible endpoint, and gives the model's message.
async fn ask(base_url: &str, request: Value) -> Result<Value> {
    // Left alone, the last three come from OPENAI_… in the environment, and go to any URL.
    let config = OpenAIConfig::new().with_api_base(base_url);
    let config = config.with_api_key("none").with_org_id("").with_project_id("");
    let mut reply: Value = Client::with_config(config).chat().create_byot(request).await?;
    Ok(reply["choices"][0]["message"].take())
}
