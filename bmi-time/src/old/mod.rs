//! The earlier interface, until its last user has moved.

pub mod terminal;
pub mod tool_loop;
pub mod tool_source;
pub mod translate;

pub use tool_loop::{Conversation, Event};
pub use tool_source::{ServerTool, ToolSource};

/// How to talk to the model.
#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Model options", about = None, long_about = None)]
pub struct ModelOptions {
    /// How the model is told about the tools
    #[arg(long, global = true, value_enum, default_value_t, value_name = "MODE")]
    pub tool_mode: llm::ToolMode,

    /// Your own system prompt, in place of the built-in one
    #[arg(long, global = true, value_name = "TEXT")]
    pub system: Option<String>,
}

impl ModelOptions {
    pub fn conversation(&self) -> Conversation {
        Conversation::new(self.system.as_deref().unwrap_or(crate::SYSTEM_PROMPT), self.tool_mode)
    }
}
