//! Lesson 3's real binary, with its real server, against a scripted model endpoint.

mod chat;
mod failures;
mod lesson;
mod library;
mod openai;
mod prompt_mode;
mod server;
mod settings;
mod tool_loop;
