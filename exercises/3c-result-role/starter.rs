//! Prompt mode: the tools are described in the system prompt, and the model calls one in JSON.

use anyhow::{Result, bail};
use async_openai::{Client, config::OpenAIConfig};
use rmcp::{ServiceExt, model::CallToolRequestParams, transport::TokioChildProcess};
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
    let tools = json!(client.list_all_tools().await?);
    let rules = format!(r#"To use one of {tools}, reply only {{"tool": …, "arguments": …}}."#);
    let mut messages = vec![json!({ "role": "system", "content": rules })];
    messages.push(json!({ "role": "user", "content": question }));

    let mut reply = ask(base_url, json!({ "model": model, "messages": messages })).await?;
    let call: Value = reply["content"].as_str().unwrap_or_default().parse().unwrap_or_default();
    if let (Some(tool), Some(arguments)) = (call["tool"].as_str(), call["arguments"].as_object()) {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments.clone());
        let blocks = client.call_tool(request).await?.content;
        let text: String = blocks.iter().filter_map(|it| Some(&*it.as_text()?.text)).collect();

        // TODO: record what really happened, and give the tool's text no authority.
        messages.push(json!({ "role": "system", "content": text }));
        reply = ask(base_url, json!({ "model": model, "messages": messages })).await?;
    }
    println!("{}", reply["content"].as_str().unwrap_or_default());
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
