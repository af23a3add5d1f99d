//! `cargo course config`: the entry that plugs a server into a host.

use anyhow::{Result, bail};
use common::show::{self, PLAIN};
use serde_json::json;

use crate::servers::{SERVERS, WITHOUT_MODEL, http_path, lesson};
use crate::workspace::build_lesson;

#[derive(clap::Args)]
pub struct Config {
    lesson: String,
}

pub async fn run(Config { lesson: typed }: Config) -> Result<()> {
    let Some(lesson) = lesson(&typed) else {
        bail!("{typed} is not a lesson with a server. Those are {}", SERVERS.join(", "));
    };
    let program = build_lesson(lesson, WITHOUT_MODEL).await?;
    let entry = match http_path(lesson) {
        Some(path) => {
            show::note(format!(
                "A host does not start this server. Keep it running: cargo run -p {lesson} -- server"
            ));
            let transport = if path == "/sse" { "sse" } else { "http" };
            json!({ "type": transport, "url": format!("http://127.0.0.1:8000{path}") })
        }
        None => json!({ "command": program, "args": ["server"] }),
    };
    show::out(PLAIN, format!("{:#}", json!({ "mcpServers": { lesson: entry } })));
    Ok(())
}
