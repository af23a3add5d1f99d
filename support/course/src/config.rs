//! `cargo course config`: the entry that plugs a server into a host, in that host's own form.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use common::show::{self, PLAIN};
use serde_json::{Value, json};

use crate::workspace::{self, LessonServer, Transport, WITHOUT_MODEL};

#[derive(clap::Args)]
pub struct Config {
    /// A lesson, or the folder of a project that `cargo course new` made
    server: String,
    /// The application that will read the entry
    #[arg(long = "for", value_name = "HOST", ignore_case = true)]
    host: Option<Host>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Host {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    #[value(name = "vscode", alias = "vs-code")]
    VsCode,
    #[value(alias = "gemini")]
    GeminiCli,
    Cline,
    CherryStudio,
    Codex,
    McpChat,
}

pub async fn run(Config { server, host }: Config) -> Result<()> {
    let (name, entry) = match LessonServer::find(&server) {
        Ok(LessonServer { name, transport: Transport::Stdio }) => {
            let program = workspace::build_lesson(name, WITHOUT_MODEL).await?;
            (name.to_owned(), command_entry(&program, host))
        }
        Ok(lesson) => {
            let (name, entry) = (lesson.name, url_entry(lesson, host)?);
            show::note(tr!(
                "A host does not start this server. Keep it running: cargo run -p {name} -- server"
            ));
            (name.to_owned(), entry)
        }
        Err(no_lesson) => {
            let Some(folder) = own_project(&server) else {
                bail!(tr!(
                    "{no_lesson}. For a project of your own, give the folder that holds its Cargo.toml"
                ));
            };
            let program = workspace::build_project(&folder).await?;
            let name = program.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            (name, command_entry(&program, host))
        }
    };
    show::out(PLAIN, file_text(&name, entry, host));
    Ok(())
}

/// A folder with a manifest, other than the course and its packages.
fn own_project(typed: &str) -> Option<PathBuf> {
    let (folder, course) = (Path::new(typed).canonicalize().ok()?, workspace::root());
    let is_ours = |name: &&str| course.join(name).canonicalize().is_ok_and(|ours| ours == folder);
    let is_own = !is_ours(&"") && !workspace::LESSONS.iter().any(is_ours);
    (is_own && folder.join("Cargo.toml").is_file()).then(|| typed.into())
}

/// A server that the host starts. Without a host, this is the form that does no harm in any.
fn command_entry(program: &Path, host: Option<Host>) -> Value {
    match host {
        Some(Host::VsCode) => json!({ "type": "stdio", "command": program, "args": ["server"] }),
        _ => json!({ "command": program, "args": ["server"] }),
    }
}

/// A server that is running already. Here the hosts disagree, so no form is right for all.
fn url_entry(LessonServer { name, transport }: LessonServer, host: Option<Host>) -> Result<Value> {
    let host = host.with_context(|| {
        tr!("{name} is reached by a URL, which each host writes in its own way, and which can \
             damage Claude Desktop's file. Name the host, as in `--for cursor` or `--for mcp-chat`")
    })?;
    let is_sse = transport == Transport::Sse;
    let url = if is_sse { "http://127.0.0.1:8000/sse" } else { "http://127.0.0.1:8000/mcp" };
    let kind = |streamable| if is_sse { "sse" } else { streamable };
    Ok(match host {
        Host::ClaudeDesktop => bail!(tr!(
            "Claude Desktop's file takes only commands, and a URL in it can wipe your other \
             servers. Choose a stdio server, such as hello-world"
        )),
        Host::Codex if is_sse => {
            bail!(tr!("Codex does not speak HTTP+SSE. Choose http-demo, or a stdio server"))
        }
        Host::GeminiCli if !is_sse => json!({ "httpUrl": url }),
        Host::GeminiCli | Host::Cursor | Host::Codex => json!({ "url": url }),
        Host::ClaudeCode | Host::VsCode | Host::McpChat => {
            json!({ "type": kind("http"), "url": url })
        }
        Host::Cline => json!({ "type": kind("streamableHttp"), "url": url }),
        Host::CherryStudio => json!({ "type": kind("streamableHttp"), "baseUrl": url }),
    })
}

/// A whole file that holds only this entry.
fn file_text(name: &str, entry: Value, host: Option<Host>) -> String {
    match host {
        // TOML reads strings, and lists of them, as JSON writes them.
        Some(Host::Codex) => {
            let fields = entry.as_object().into_iter().flatten();
            let lines: String = fields.map(|(key, value)| format!("\n{key} = {value}")).collect();
            format!("[mcp_servers.{}]{lines}", json!(name))
        }
        Some(Host::VsCode) => format!("{:#}", json!({ "servers": { name: entry } })),
        _ => format!("{:#}", json!({ "mcpServers": { name: entry } })),
    }
}
