//! Times a question with one tool call when the model takes no time at all. What is left is this
//! program's own share: two HTTP requests, `tools/list` and `tools/call`.
//!
//! `cargo run --release -p bmi-time --no-default-features --example overhead`

use std::process::ExitCode;
use std::time::Instant;

use bmi_time::{BmiTime, Conversation, SYSTEM_PROMPT};
use common::{ClientOptions, ServerCommand, show};
use llm::{Model, Settings, ToolMode};
use serde_json::json;
use testkit::{Endpoint, Reply};

const QUESTIONS: usize = 500;

fn main() -> ExitCode {
    let options = ClientOptions::default();
    common::run(&options, async {
        if std::env::args().any(|argument| argument == "server") {
            return common::serve_stdio(BmiTime).await;
        }
        let endpoint = Endpoint::answering(|request| match request.tool_results().first() {
            Some(result) => Reply::text(result),
            None => Reply::call("calculate_bmi", json!({"weight_kg": 70, "height_m": 1.75})),
        });
        let model =
            Model::start(Settings::from_values(&[("LLM_BASE_URL", &endpoint.url())])?).await?;
        let command = ServerCommand::this_program(["server"])?;
        let mut server = command.connect(options.identity("overhead"), &options).await?;

        let mut times = Vec::new();
        for _ in 0..QUESTIONS {
            let mut conversation = Conversation::new(SYSTEM_PROMPT, ToolMode::Native);
            let start = Instant::now();
            conversation.ask("What is my BMI?", &model, &mut server, |_| {}).await?;
            times.push(start.elapsed());
        }
        times.sort();
        let [median, slow] = [50, 99].map(|percent| times[QUESTIONS * percent / 100]);
        show::out(show::PLAIN, format_args!("median {median:.2?}, 99th percentile {slow:.2?}"));
        server.cancel().await?;
        Ok(())
    })
}
