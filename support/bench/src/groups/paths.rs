//! The other things that a learner waits for. Most are timed small and ten times as large.

use std::io::{Seek, Write};
use std::sync::mpsc;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;
use testkit::{Endpoint, Reply};
use tokio::process::Command;

use super::{Figures, largest, median, median_ms};
use crate::http::{self, Client, Protocol};
use crate::messages::{greeting, request};
use crate::programs::{self, Sdk, built, in_time, output};
use crate::stdio;

const TOKEN: &str = "made-up-for-the-benchmark";

pub async fn run(figures: &mut Figures) -> Result<()> {
    let lesson = format!("{:?} server", programs::path("hello-world"));
    let call = built("mcp-chat", &["--server", &lesson, "call", "hello", "text=Ada"]);
    figures.set("call", process_ms(call, |out| out.trim_end() == "Hello, Ada!").await?);
    figures.set("call-signed-in", call_signed_in().await?);
    for (size, scale) in [("small", 1), ("large", 10)] {
        let mut set = |name: &str, value| figures.set(format!("{name}.{size}"), value);

        let mut server = stdio::Server::connect(&mut built("calculator", &["server"])).await?;
        let request = |id| request(id, "resources/read", &format!(r#""uri":"greeting://{id}""#));
        let read = async || server.burst(1..1 + 1000 * scale, request, |id| greeting(id, "")).await;
        set("resources", median_ms(9, read).await?);

        let argument = "x".repeat(100_000 * scale);
        let mut server = stdio::Server::connect(&mut Sdk::Ours.stdio()).await?;
        set("argument", median_ms(21, async || server.hellos(1..2, &argument).await).await?);
        let (_server, address) = http::serve(programs::our_server(Protocol::Stateless)).await?;
        let mut client = Client::connect(address, Protocol::Stateless).await?;
        set("argument-http", in_time(median_ms(21, async || client.hello(&argument).await)).await?);

        let tools = 1000 * scale;
        let listed = |out: &str| out.matches("tool_").count() == tools;
        set("list", process_ms(with_fixture(tools, &["list"])?, listed).await?);
        let bytes = 500_000 * scale;
        for (name, flags) in [("result", &[][..]), ("result-wire", &["--wire"])] {
            let mut call = with_fixture(1, &["call", "tool_0", &format!("bytes={bytes}")])?;
            call.args(flags);
            set(name, process_ms(call, |out| out.len() == bytes).await?);
        }

        let (whole, round) = in_time(chat(20 * scale)).await?;
        set("chat", whole);
        set("round", round);
    }
    // A chat is left out: each of its requests carries the whole history, so it cannot be linear.
    let linear = ["resources", "argument", "argument-http", "list", "result", "result-wire"];
    let time = |name, size| figures.0[&format!("{name}.{size}")];
    figures.set("growth", largest(&linear.map(|name| time(name, "large") / time(name, "small"))));
    Ok(())
}

/// `mcp-chat call` over HTTP, with a token from the file of sign-ins. The server wants that token.
async fn call_signed_in() -> Result<f64> {
    let mut server = programs::our_server(Protocol::Stateless);
    server.env("MCP_TOKEN", TOKEN);
    let (_server, address) = http::serve(server).await?;
    let url = format!("http://{address}/mcp");

    let token = json!({ "access_token": TOKEN, "token_type": "bearer" });
    let credentials = json!({ "client_id": "bench", "token_response": token });
    let sign_in = json!({ "credentials": credentials, "missing_scopes": [] });
    let home = tempfile::tempdir()?;
    let file = json!({ "version": 1, "servers": { &url: sign_in } });
    std::fs::write(home.path().join("sign-ins.json"), file.to_string())?;

    let mut call = built("mcp-chat", &["--server", &url, "call", "hello", "text=Ada"]);
    call.env("MCP_CHAT_HOME", home.path());
    process_ms(call, |out| out.trim_end() == "Hello, Ada!").await
}

fn with_fixture(tools: usize, args: &[&str]) -> Result<Command> {
    let server = format!("{:?} --serve-tools {tools}", std::env::current_exe()?);
    let mut chat = built("mcp-chat", &["--server", &server, "--protocol", "2025-11-25"]);
    chat.args(args);
    Ok(chat)
}

/// Times a whole process, from start to exit.
async fn process_ms(mut command: Command, is_right: impl Fn(&str) -> bool) -> Result<f64> {
    median_ms(9, async || {
        let stdout = output(&mut command).await?;
        ensure!(is_right(&stdout), "a wrong output: {stdout:.300}");
        Ok(())
    })
    .await
}

/// A chat with one tool call in each turn. Gives the milliseconds for all of it, and for one
/// of its last rounds: from the model's call to the request that carries the tool's result.
async fn chat(turns: usize) -> Result<(f64, f64)> {
    let (sender, rounds) = mpsc::channel();
    let mut called = Instant::now();
    let endpoint = Endpoint::answering(move |request| {
        match request.messages().last().filter(|message| message["role"] == "tool") {
            Some(result) => {
                let _ = sender.send(called.elapsed().as_secs_f64() * 1000.0);
                Reply::text(result["content"].as_str().unwrap_or_default())
            }
            None => {
                called = Instant::now();
                Reply::call("calculate_bmi", json!({ "weight_kg": 70, "height_m": 1.75 }))
            }
        }
    });
    let mut questions = tempfile::tempfile()?;
    questions.write_all("I weigh 70 kg and am 1.75 m tall. My BMI?\n".repeat(turns).as_bytes())?;
    questions.rewind()?;
    let mut command = built("bmi-time", &["chat"]);
    endpoint.configure(command.as_std_mut());

    let started = Instant::now();
    let done = command.stdin(questions).output().await?;
    let whole = started.elapsed().as_secs_f64() * 1000.0;
    let answers = String::from_utf8(done.stdout)?.matches("22.").count();
    ensure!(answers >= turns, "the chat failed: {:.2000}", String::from_utf8_lossy(&done.stderr));
    Ok((whole, median(rounds.try_iter().skip(turns - 10).collect())))
}
