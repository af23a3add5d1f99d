//! Lesson 3: a language model chooses the tools. Read [`server`], then [`tool_loop`].

pub mod client;
pub mod server;
pub mod terminal;
pub mod tool_loop;
pub mod tool_source;
pub mod translate;

pub use server::BmiTime;
pub use tool_loop::{Conversation, Event};
pub use tool_source::{ServerTool, ToolSource};
