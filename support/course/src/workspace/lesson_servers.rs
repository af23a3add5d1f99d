//! Which lessons have a server, and how a client reaches each one.

use anyhow::{Context, Result};

use super::LESSONS;

#[derive(Clone, Copy, PartialEq)]
pub enum Transport {
    Stdio,
    Sse,
    StreamableHttp,
}

#[derive(Clone, Copy)]
pub struct LessonServer {
    pub name: &'static str,
    pub transport: Transport,
}

impl LessonServer {
    fn all() -> impl Iterator<Item = Self> {
        // Lesson 7 is a client.
        LESSONS.iter().filter(|name| **name != "mcp-chat").map(|&name| {
            let transport = match name {
                "sse-demo" => Transport::Sse,
                "http-demo" => Transport::StreamableHttp,
                _ => Transport::Stdio,
            };
            Self { name, transport }
        })
    }

    pub fn find(typed: &str) -> Result<Self> {
        // A shell completes a lesson's name with a slash, since it is a folder too.
        let name = typed.trim_end_matches(['/', '\\']);
        Self::all().find(|server| server.name == name).with_context(|| {
            let names = Self::all().map(|server| server.name).collect::<Vec<_>>().join(", ");
            tr!("{typed} is not a lesson with a server. Those are {names}")
        })
    }
}
