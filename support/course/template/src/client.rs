//! The client: it starts the server, and lets a model use its tools.

use std::env;

use anyhow::Result;
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::RunningService;
use rmcp::transport::TokioChildProcess;
use rmcp::{ClientLifecycleMode, ClientServiceExt, RoleClient};
use tokio::process::Command;

use crate::approval::Approval;
use crate::tool_loop::{Conversation, SYSTEM_PROMPT};
use crate::{openai, terminal};

/// The server gets only these variables, and so none of your keys. Add those that it needs.
const PASSED_ON: &[&str] = &["HOME", "PATH", "SYSTEMROOT", "TZ"];

pub type Client = RunningService<RoleClient, ClientConfig>;

#[derive(clap::Args)]
pub struct Options {
    /// Run tools that can change something without asking first
    #[arg(long)]
    yes: bool,
    /// Describe the tools in the prompt, for a model that has no function calling
    #[arg(long)]
    prompt_mode: bool,
}

pub async fn ask(question: &str, options: Options) -> Result<()> {
    let (mut conversation, mut tools) = start(options).await?;
    let answer = conversation.ask(question, &mut tools, terminal::show_event).await;
    tools.client.cancel().await?;
    terminal::show_answer(&answer?)
}

pub async fn chat(options: Options) -> Result<()> {
    let (mut conversation, mut tools) = start(options).await?;
    eprintln!("Ask a question, or type quit.");
    while let Some(question) = terminal::read_line("> ")?.filter(|line| line != "quit") {
        if question.is_empty() {
            continue;
        }
        match conversation.ask(&question, &mut tools, terminal::show_event).await {
            Ok(answer) => terminal::show_answer(&answer)?,
            // The history is as it was before this question, so the chat can go on.
            Err(error) => eprintln!("Error: {}", terminal::visible(&format!("{error:#}"))),
        }
    }
    tools.client.cancel().await?;
    Ok(())
}

async fn start(options: Options) -> Result<(Conversation, Approval)> {
    let model = openai::from_env()?;
    let client = connect().await?;

    // A server may say how its tools are meant to be used.
    let instructions = client.peer_info().and_then(|server| server.instructions.clone());
    let system_prompt = format!("{SYSTEM_PROMPT}\n\n{}", instructions.unwrap_or_default());
    let mut conversation = Conversation::new(model.client, &model.name, system_prompt.trim_end());
    conversation.extra_body = model.extra_body;
    conversation.prompt_mode = options.prompt_mode;
    Ok((conversation, Approval::new(client, options.yes)))
}

/// Starts this program again, as the server.
async fn connect() -> Result<Client> {
    let mut command = Command::new(env::current_exe()?);
    let variables = PASSED_ON.iter().filter_map(|name| Some((name, env::var_os(name)?)));
    command.arg("server").env_clear().envs(variables);
    let transport = TokioChildProcess::new(command)?;

    let me = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
    let me = ClientConfig::new(ClientCapabilities::default(), me);
    // The current protocol, or the older one if the server knows no other.
    let lifecycle = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::LATEST],
        legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
    };
    Ok(me.serve_with_lifecycle(transport, lifecycle).await?)
}
