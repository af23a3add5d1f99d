//! The client: a model on one side, an MCP server on the other, and the loop between them.

use std::env;

use anyhow::{Context, Result, anyhow, ensure};
use common::{ClientOptions, show};
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, RunningService};
use rmcp::transport::{TokioChildProcess, which_command};
use rmcp::{ClientLifecycleMode, ClientServiceExt, RoleClient};

use crate::narration;
use crate::options::ModelOptions;
use crate::tool_loop::Conversation;
use crate::tools::Tools;

type Client = RunningService<RoleClient, ClientConfig>;

/// What MCP calls a host: the program that has the model, the servers and the user.
pub struct Host {
    client: Client,
    conversation: Conversation,
}

impl Host {
    /// `server` is a `--server` target. Without one, the lesson's own server is used.
    pub async fn start(
        server: Option<&str>,
        model: &ModelOptions,
        options: &ClientOptions,
    ) -> Result<Self> {
        // Neither needs the other, so they start side by side.
        let (client, provider) = tokio::try_join!(connect(server, options), llm::connect())?;
        if client.peer_info().is_some_and(|info| info.capabilities.tools.is_none()) {
            show::warning("the server does not announce any tools, so the model gets none");
        }
        Ok(Self { client, conversation: model.conversation(&provider) })
    }

    pub async fn ask(&mut self, question: &str) -> Result<()> {
        ensure!(!question.trim().is_empty(), "the question is empty: try \"What time is it?\"");
        let answer = self.conversation.ask(question, &mut self.client, narration::show).await?;
        // In your own project, this is `println!("{answer}")`.
        llm::print_answer(&answer);
        Ok(())
    }

    pub async fn chat(&mut self) -> Result<()> {
        let tools = self.client.list().await?;
        let names: Vec<_> = tools.iter().map(|tool| &*tool.name).collect();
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
        terminal::Input::default().converse(answer).await
    }

    pub async fn close(self) -> Result<()> {
        self.client.cancel().await?;
        Ok(())
    }
}

async fn connect(server: Option<&str>, options: &ClientOptions) -> Result<Client> {
    let preferred_versions = vec![ProtocolVersion::LATEST];
    let legacy_version = Some(ProtocolVersion::LATEST_WITH_INITIALIZE);
    let current = ClientLifecycleMode::Auto { preferred_versions, legacy_version };
    let Some(target) = server else {
        let own = [env::current_exe()?.display().to_string(), "server".to_owned()];
        return start_server(&own, current, options).await;
    };
    // The older handshake goes first here. Python's `mcp` 1, which most tutorials use, answers
    // the current one with pages of warnings, and before 1.9.4 it crashes.
    let words = common::command_line(target)?;
    match start_server(&words, ClientLifecycleMode::Initialize, options).await {
        Err(error) if is_refusal(&error) => start_server(&words, current, options).await,
        connected => connected,
    }
}

fn is_refusal(error: &anyhow::Error) -> bool {
    use ClientInitializeError::JsonRpcError;
    matches!(error.downcast_ref(), Some(JsonRpcError(error)) if error.code != common::NO_ANSWER)
}

/// As in lesson 1. `words` are a program and its arguments.
async fn start_server(
    words: &[String],
    lifecycle: ClientLifecycleMode,
    options: &ClientOptions,
) -> Result<Client> {
    let program = &words[0];
    // On Windows `npx` is really `npx.cmd`, which `Command::new` would not find.
    let mut command = which_command(program)
        .map_err(|_| anyhow!("`{program}` was not found. Install it, or give its full path"))?;
    command.args(&words[1..]).env_clear().envs(common::minimal_environment());
    // On Windows, Python would read its pipes in the local code page.
    command.env("PYTHONUTF8", "1");
    let transport = options.watch("server", TokioChildProcess::new(command)?);

    let me = Implementation::new("bmi-time-client", env!("CARGO_PKG_VERSION"));
    let me = ClientConfig::new(ClientCapabilities::default(), me)
        .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
    let (me, lifecycle) = options.pin_protocol(me, lifecycle);
    let client = me.serve_with_lifecycle(transport, lifecycle).await;
    client.with_context(|| format!("cannot connect to `{program}`"))
}

/// The whole lesson. `start` is a call of [`Host::start`] that has not been awaited yet.
pub async fn demo(start: impl Future<Output = Result<Host>>) -> Result<()> {
    show::title("Lesson 3: bmi-time", "A language model chooses the tools. The client runs them.");

    show::step("Start the server and the model", "They never meet: the client talks to each.");
    let mut host = start.await?;

    show::step("List the tools", "These words are all that the model will know about them.");
    show::tools(&host.client.list().await?);

    for (question, why) in [
        ("What time is it?", "A model has no clock. It asks for a call, then reads the result."),
        (
            "I weigh 70 kg and I am 1.75 m tall. What is my BMI?",
            "This time the model also has to pick the arguments out of the question.",
        ),
    ] {
        let question = output::translate(question);
        show::step(format_args!("Ask: {question}"), why);
        host.ask(&question).await?;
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
