//! Lesson 3's real binary, with its real server, against a scripted model endpoint.

mod lesson;
mod tool_loop;
