//! Times a question with one tool call when the model takes no time at all. What is left is this
//! program's own share: two HTTP requests, two of `tools/list`, and one `tools/call`.
//!
//! `cargo run --release -p bmi-time --no-default-features --example overhead`

use std::env;
use std::time::Instant;

use anyhow::Result;
use bmi_time::BmiTime;
use bmi_time::tool_loop::{Conversation, SYSTEM_PROMPT};
use llm::{Provider, Settings};
use lossless::lossless;
use rmcp::model::ProtocolVersion;
use rmcp::transport::{TokioChildProcess, stdio_pipes};
use rmcp::{ClientLifecycleMode, ClientServiceExt, ServiceExt};
use serde_json::json;
use testkit::{Endpoint, Reply};

const QUESTIONS: usize = 500;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    if env::args().any(|argument| argument == "server") {
        BmiTime.serve(lossless(stdio_pipes())).await?.waiting().await?;
        return Ok(());
    }
    let endpoint = Endpoint::answering(|request| match request.tool_results().first() {
        Some(result) => Reply::text(result),
        None => Reply::call("calculate_bmi", json!({"weight_kg": 70, "height_m": 1.75})),
    });
    let settings = Settings::from_values(&[("LLM_BASE_URL", &endpoint.url())])?;
    let provider = Provider::start(settings).await?;
    let mut conversation = Conversation::new(provider.client(), provider.model(), SYSTEM_PROMPT);

    let mut command = tokio::process::Command::new(env::current_exe()?);
    command.arg("server");
    let lifecycle =
        ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
    let mut client = ().serve_with_lifecycle(TokioChildProcess::new(command)?, lifecycle).await?;

    let mut times = Vec::new();
    for _ in 0..QUESTIONS {
        conversation.clear();
        let start = Instant::now();
        conversation.ask("What is my BMI?", &mut client, |_| {}).await?;
        times.push(start.elapsed());
    }
    times.sort();
    let [median, slow] = [50, 99].map(|percent| times[QUESTIONS * percent / 100]);
    println!("median {median:.2?}, 99th percentile {slow:.2?}");
    client.cancel().await?;
    Ok(())
}
