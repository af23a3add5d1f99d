//! Lesson 3: a language model chooses the tools. Read [`server`], then [`tool_loop`].

pub mod client;
pub mod server;
mod system_prompt;
pub mod terminal;
pub mod tool_loop;
pub mod tool_source;
pub mod translate;

pub use server::BmiTime;
pub use system_prompt::SYSTEM_PROMPT;
pub use tool_loop::{Conversation, Event};
pub use tool_source::{ServerTool, ToolSource};
