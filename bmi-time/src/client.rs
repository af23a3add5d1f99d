//! The client: a model on one side, an MCP server on the other, and the loop between them.

use anyhow::{Result, ensure};
use common::{ClientOptions, ServerCommand, show};
use llm::{Model, Settings, ToolMode};
use rmcp::RoleClient;
use rmcp::model::ClientConfig;
use rmcp::service::RunningService;

use crate::terminal::{Input, Printer};
use crate::{Conversation, SYSTEM_PROMPT, ToolSource};

/// How to talk to the model.
#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Model options", about = None, long_about = None)]
pub struct ModelOptions {
    /// How the model is told about the tools
    #[arg(long, global = true, value_enum, default_value_t, value_name = "MODE")]
    pub tool_mode: ToolMode,

    /// Your own system prompt, in place of the built-in one
    #[arg(long, global = true, value_name = "TEXT")]
    pub system: Option<String>,
}

impl ModelOptions {
    pub fn conversation(&self) -> Conversation {
        Conversation::new(self.system.as_deref().unwrap_or(SYSTEM_PROMPT), self.tool_mode)
    }
}

/// What MCP calls a host: the program that has the model, the servers and the user.
pub struct Host {
    model: Model,
    server: RunningService<RoleClient, ClientConfig>,
    conversation: Conversation,
}

impl Host {
    pub async fn start(
        server: &ServerCommand,
        conversation: Conversation,
        options: &ClientOptions,
    ) -> Result<Self> {
        let settings = Settings::load()?;
        let me = options.identity("bmi-time-client");
        // Neither needs the other, so they start side by side.
        let (server, model) =
            tokio::try_join!(server.connect(me, options), Model::start(settings))?;
        show::note(format_args!("   model: {}", model.describe()));
        if server.peer_info().is_some_and(|info| info.capabilities.tools.is_none()) {
            show::warning("the server does not announce any tools, so the model gets none");
        }
        Ok(Self { model, server, conversation })
    }

    pub async fn ask(&mut self, question: &str) -> Result<()> {
        ensure!(!question.trim().is_empty(), "the question is empty: try \"What time is it?\"");
        self.conversation.ask(question, &self.model, &mut self.server, Printer::reporter()).await?;
        Ok(())
    }

    pub async fn chat(&mut self) -> Result<()> {
        let tools = self.server.list().await?;
        let names: Vec<_> = tools.iter().map(|known| &*known.tool.name).collect();
        show::note(format_args!("   tools: [{}]", names.join(", ")));
        show::note("   Ctrl-C stops an answer, /clear starts afresh, and /bye leaves.");

        let answer = async |line: &str| {
            if line != "/clear" {
                return self.ask(line).await;
            }
            self.conversation.clear();
            show::note("   The conversation is forgotten.");
            Ok(())
        };
        Input::default().converse(answer).await
    }

    pub async fn close(self) -> Result<()> {
        self.server.cancel().await?;
        Ok(())
    }
}

/// The whole lesson. `start` is a call of [`Host::start`] that has not been awaited yet.
pub async fn demo(start: impl Future<Output = Result<Host>>) -> Result<()> {
    show::title("Lesson 3: bmi-time", "A language model chooses the tools. The client runs them.");

    show::step("Start the server and the model", "They never meet: the client talks to each.");
    let mut host = start.await?;

    show::step("List the tools", "These words are all that the model will know about them.");
    show::tools(&Vec::from_iter(host.server.list().await?.into_iter().map(|known| known.tool)));

    for (question, why) in [
        ("What time is it?", "A model has no clock. It asks for a call, then reads the result."),
        (
            "I weigh 70 kg and I am 1.75 m tall. What is my BMI?",
            "This time the model also has to pick the arguments out of the question.",
        ),
    ] {
        show::step(format_args!("Ask: {question}"), why);
        host.ask(question).await?;
    }
    host.close().await?;

    show::next(&[
        ("cargo run -p bmi-time -- chat", "ask your own questions"),
        ("cargo run -p bmi-time -- --wire", "see what the model is sent"),
        ("cargo run -p bmi-time -- --tool-mode prompt", "the same without function calling"),
        ("cargo run -p sse-demo", "lesson 4"),
    ]);
    Ok(())
}
