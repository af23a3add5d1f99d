//! Lesson 3: a language model chooses the tools. Read [`server`], then [`tool_loop`].

// These use nothing of the course's. Copy them into your own project as they are.
pub mod openai;
pub mod prompt_mode;
pub mod server;
pub mod tool_loop;
pub mod tools;

pub mod client;
pub mod narration;
pub mod options;

pub use server::BmiTime;
