//! `cargo course chat`: starts the servers of lessons and exercises, and a chat with them.

use std::env;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures::future::try_join_all;
use tokio::process::Command;

use crate::check::Verdict;
use crate::compile::Compiler;
use crate::exercise::{self, Exercise, Kind};
use crate::feedback;
use crate::process::{self, Process};
use crate::workbook::Workbook;
use crate::workspace::{LessonServer, Transport, WITHOUT_MODEL, build_lesson, shown};

#[derive(clap::Args)]
pub struct Chat {
    /// Do not compile the embedded model: you have a key, or a model of your own
    #[arg(long)]
    no_default_features: bool,
    /// Lessons, your exercises, URLs or command lines; then flags for mcp-chat, such as --wire
    #[arg(required = true, allow_hyphen_values = true, value_name = "TARGET")]
    words: Vec<String>,
}

pub async fn chat(Chat { no_default_features, words }: Chat) -> Result<bool> {
    let first_flag = words.iter().position(|word| word.starts_with('-'));
    let (targets, flags) = words.split_at(first_flag.unwrap_or(words.len()));
    let (ours, flags): (Vec<_>, Vec<_>) =
        flags.iter().filter(|flag| *flag != "--").partition(|flag| *flag == WITHOUT_MODEL[0]);
    let features = if no_default_features || !ours.is_empty() { WITHOUT_MODEL } else { &[] };

    if let ([], [.., flag, last]) = (targets, &flags[..])
        && !["--server", "--trust"].contains(&flag.as_str())
        && (LessonServer::find(last).is_ok() || own_exercise(last)?.is_some())
    {
        bail!("servers come before flags: `cargo course chat {last} FLAGS`");
    }

    // Dropping these stops the HTTP servers, and removes the exercises' programs.
    let (mut running, mut programs) = (Vec::new(), Vec::new());
    let (mut arguments, mut token) = (vec!["chat".to_owned()], None);
    for target in targets {
        let lesson = LessonServer::find(target).ok();
        let (program, words, over_http): (_, &[&str], _) = if let Some(lesson) = lesson {
            let program = build_lesson(lesson.name, WITHOUT_MODEL).await?;
            match lesson.transport {
                Transport::Stdio => (program, &["server"], false),
                _ => (program, &["server", "--port", "0"], true),
            }
        } else if let Some(exercise) = own_exercise(target)? {
            let workbook = Workbook::open()?;
            let source = workbook.source(exercise)?;
            let compiler = Compiler::for_exercises(&[exercise]).await?;
            let built = match compiler.build(exercise, &source).await? {
                Ok(built) => programs.push_mut(built),
                Err(messages) => {
                    let file = shown(&workbook.file(exercise));
                    return Ok(feedback::report(exercise, &file, Verdict::Broken(messages)));
                }
            };
            match exercise.about.kind {
                Kind::HttpServer => (built.program.clone(), &["0"], true),
                _ => (built.program.clone(), &[], false),
            }
        } else {
            arguments.extend(["--server".to_owned(), target.clone()]);
            continue;
        };
        let address = if over_http {
            let mut command = process::command(program);
            command.args(words);
            if lesson.is_none() {
                // One exercise will not start without a token, and the others ignore it.
                let token = token.get_or_insert_with(|| {
                    (0..32).map(|_| fastrand::alphanumeric()).collect::<String>()
                });
                command.env("MCP_TOKEN", token);
            }
            url(target, running.push_mut(Process::spawn(command)?)).await?
        } else {
            command_line(&program, words)?
        };
        // The tools of `todo` change the learner's real list, so each call needs approval.
        let keeps_data = lesson.is_some_and(|lesson| lesson.name == "todo");
        arguments.extend([if keeps_data { "--server" } else { "--trust" }.to_owned(), address]);
        if keeps_data && env::var_os("TODO_DB").is_some() {
            arguments.extend(["--env", "TODO_DB"].map(String::from));
        }
    }

    let mut command = Command::new(build_lesson("mcp-chat", features).await?);
    command.args(arguments).args(flags).envs(token.map(|token| ("MCP_TOKEN", token)));
    let mut chat = command.kill_on_drop(true).spawn().context("cannot start mcp-chat")?;
    loop {
        // The terminal sends Ctrl-C to the chat too, where it may only stop an answer.
        if let Some(status) = common::until_ctrl_c(chat.wait()).await {
            try_join_all(running.into_iter().map(Process::stop)).await?;
            return Ok(status?.success());
        }
    }
}

fn own_exercise(typed: &str) -> Result<Option<&'static Exercise>> {
    // `two-tools.py` and `http://host/two-tools` are other people's servers.
    let could_be = !typed.contains(['.', '/', '\\']) || typed.ends_with(".rs");
    let exercise = exercise::find(typed).ok().filter(|_| could_be);
    if typed == "mcp-chat" || exercise.is_some_and(|it| it.about.kind == Kind::Client) {
        bail!(tr!("{typed} is a client, and a chat needs a server, such as calculator"));
    }
    Ok(exercise)
}

async fn url(name: &str, server: &mut Process) -> Result<String> {
    let url = tokio::time::timeout(Duration::from_secs(30), server.url()).await;
    url.ok().flatten().with_context(|| {
        let stderr = common::text::one_line(&server.output.borrow().stderr(), 600);
        format!("{name} did not say where it listens. Its stderr: {stderr}")
    })
}

/// Quoted as `--server` reads it.
fn command_line(program: &Path, words: &[&str]) -> Result<String> {
    let program = program.to_str().context("the course's path is not valid Unicode")?;
    // Windows takes forward slashes too, and they need no escaping.
    let program = program.replace(std::path::MAIN_SEPARATOR, "/");
    Ok(shlex::try_join([program.as_str()].iter().chain(words).copied())?)
}
