//! Lesson 3: a language model chooses the tools. Read [`server`], then [`tool_loop`].

// These use nothing of the course's. Copy them into your own project as they are.
pub mod openai;
pub mod prompt_mode;
pub mod server;
pub mod tool_loop;
pub mod tools;

pub mod client;
pub mod narration;
mod old;
pub mod options;

pub use old::{Conversation, Event, ServerTool, ToolSource, terminal, tool_source, translate};
pub use server::BmiTime;
pub use tool_loop::SYSTEM_PROMPT;
