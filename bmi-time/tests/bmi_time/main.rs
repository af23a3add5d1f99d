//! Lesson 3's real binary, with its real server, against a scripted model endpoint.

mod chat;
mod failures;
mod lesson;
mod server;
mod settings;
mod tool_loop;
mod translate;
