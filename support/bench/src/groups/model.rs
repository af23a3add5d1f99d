//! The embedded model, in the build that `cargo run -p bmi-time` makes.

use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::{Figures, largest, median};
use crate::machine;
use crate::programs::{self, cargo, command, target};

/// The lesson's own two questions, and more of their kinds. Each takes a tool call and an answer.
const QUESTIONS: [&str; 6] = [
    "What time is it?",
    "I weigh 70 kg and I am 1.75 m tall. What is my BMI?",
    "What is the BMI of someone who is 1.62 m tall and weighs 55 kg?",
    "What is today's date?",
    "My friend weighs 95 kg and is 1.8 m tall. What is his BMI?",
    "Tell me the current time.",
];

pub async fn run(figures: &mut Figures) -> Result<()> {
    programs::run(&mut cargo("build -p bmi-time")).await?;
    let lesson = |args| {
        let mut lesson = command(target().join("debug/bmi-time"), args);
        lesson.env("LLM_PROVIDER", "local").env_remove("LLM_BASE_URL").env_remove("LLM_MODEL");
        // Away from the `.env` in the course's folder.
        lesson.current_dir(target());
        lesson
    };
    // This one downloads and converts the model, if that has not been done.
    programs::run(&mut lesson(&["ask", QUESTIONS[0]])).await?;

    let mut started = Instant::now();
    let mut chat = lesson(&["chat"]).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut input = chat.stdin.take().context("piped above")?;
    let mut log = BufReader::new(chat.stderr.take().context("piped above")?).lines();
    let mut seconds = Vec::new();
    for question in QUESTIONS {
        // A piped chat echoes each line as it gets to it, which tells when an answer is whole.
        input.write_all(format!("{question}\n/clear\n").as_bytes()).await?;
        let mut steps = String::new();
        while !steps.ends_with("> /clear\n") {
            let Some(line) = log.next_line().await? else { bail!("the chat ended:\n{steps}") };
            steps += &(line + "\n");
        }
        ensure!(steps.contains('←') && !steps.contains("error:"), "no tool's answer:\n{steps}");
        seconds.push(std::mem::replace(&mut started, Instant::now()).elapsed().as_secs_f64());
    }
    figures.set("first", seconds.remove(0));
    figures.set("later.slowest", largest(&seconds));
    figures.set("later", median(seconds));
    figures.set("peak", machine::peak_memory(&chat)? / 1000.0);
    drop(input);
    chat.wait().await?;
    Ok(())
}
