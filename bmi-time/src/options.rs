//! The flags that shape a conversation.

use llm::{HasCalls, Provider};

use crate::prompt_mode;
use crate::tool_loop::{Conversation, SYSTEM_PROMPT};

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

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum ToolMode {
    /// The API's own function calling
    #[default]
    Native,
    /// Tools are described in the system prompt, and the model replies with JSON
    Prompt,
}

impl ModelOptions {
    /// A conversation whose client prints the answer on stdout while the model writes it.
    pub fn conversation(&self, provider: &Provider) -> Conversation {
        let prompt_mode = self.tool_mode == ToolMode::Prompt;
        let has_calls: HasCalls = |text| !prompt_mode::find_calls(text).is_empty();
        let openai = provider.printing_client(prompt_mode.then_some(has_calls));
        let system_prompt = self.system.as_deref().unwrap_or(SYSTEM_PROMPT);
        Conversation { prompt_mode, ..Conversation::new(openai, provider.model(), system_prompt) }
    }
}
