//! Builds, installs and starts the programs that are measured.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use crate::http::Protocol;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this is support/bench")
}

/// The same folder that support/interop/install.py puts the peers in.
pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

pub fn command(program: impl AsRef<OsStr>, args: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(args).env_remove("RUST_LOG").env_remove("MCP_TOKEN").kill_on_drop(true);
    // Some figures are read from what a program says.
    command.env("COURSE_LANG", "en");
    command
}

/// The lessons are built in the same profile as this program.
pub const IS_RELEASE: bool = !cfg!(debug_assertions);

pub fn path(program: &str) -> PathBuf {
    target().join(if IS_RELEASE { "release" } else { "debug" }).join(program)
}

pub fn built(program: &str, args: &[&str]) -> Command {
    command(path(program), args)
}

/// In order: the workspace's members that come before `common`.
pub fn lessons() -> Vec<&'static str> {
    let manifest = include_str!("../../../Cargo.toml");
    let members = manifest.split_once("members = [").expect("the workspace has members").1;
    members.split('"').skip(1).step_by(2).take_while(|&member| member != "common").collect()
}

/// `cargo WORDS` in the course's folder.
pub fn cargo(words: &str) -> Command {
    let mut cargo = command("cargo", &Vec::from_iter(words.split_whitespace()));
    cargo.current_dir(root()).env("CARGO_TARGET_DIR", target());
    // `cargo run` set these for us. Some build scripts watch them, and would run again.
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|x| name.to_string_lossy().starts_with(x)) {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Runs `command` in plain view.
pub async fn run(command: &mut Command) -> Result<()> {
    let status = command.status().await.with_context(|| cannot_run(command))?;
    ensure!(status.success(), "{}; its reason is above", cannot_run(command));
    Ok(())
}

/// Runs `command`, and gives its stdout.
pub async fn output(command: &mut Command) -> Result<String> {
    let done = command.stdin(Stdio::null()).output().await.with_context(|| cannot_run(command))?;
    let stderr = String::from_utf8_lossy(&done.stderr);
    ensure!(done.status.success(), "{}:\n{stderr:.4000}", cannot_run(command));
    Ok(String::from_utf8(done.stdout)?)
}

fn cannot_run(command: &Command) -> String {
    format!("{} failed", command.as_std().get_program().display())
}

/// A lost reply must fail the run, not hang it.
pub async fn in_time<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(Duration::from_secs(120), work).await.context("no reply in two minutes")?
}

/// Builds the lessons, without the embedded model, and the servers on rmcp's defaults.
pub async fn build() -> Result<()> {
    let profile = if IS_RELEASE { "--release" } else { "" };
    let lessons: String = lessons().iter().map(|it| format!(" -p {it} --bin {it}")).collect();
    let peers = "-p mcp-lessons-bench --example rmcp-stdio --example rmcp-http";
    run(&mut cargo(&format!("build {profile} --no-default-features {lessons} {peers}"))).await
}

pub async fn install_peers() -> Result<()> {
    let mut install = command("python3", &["-B", "support/interop/install.py"]);
    run(install.args(["mcp-1.30", "mcp-2.4", "npm"]).current_dir(root())).await?;
    // A module finds its imports only from where it lies.
    std::fs::write(target().join("peers/npm/bench.mjs"), include_str!("../peers/server.mjs"))?;
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sdk {
    Ours,
    Python2,
    Python1,
    TypeScript,
    Rmcp,
}

impl Sdk {
    pub const ALL: [Self; 5] =
        [Self::Ours, Self::Python2, Self::Python1, Self::TypeScript, Self::Rmcp];

    pub fn key(self) -> &'static str {
        ["ours", "python-2.4", "python-1.30", "typescript", "rmcp"][self as usize]
    }

    pub fn stdio(self) -> Command {
        let script = |interpreter: &str, file: PathBuf| {
            let mut script = command(target().join("peers").join(interpreter), &[]);
            script.arg(file).env("NODE_ENV", "production");
            script
        };
        let peers = root().join("support/bench/peers");
        match self {
            Self::Ours => built("hello-world", &["server"]),
            Self::Python2 => script("mcp-2.4/bin/python", peers.join("server_2.py")),
            Self::Python1 => script("mcp-1.30/bin/python", peers.join("server_1.py")),
            Self::TypeScript => script("node/bin/node", target().join("peers/npm/bench.mjs")),
            Self::Rmcp => built("examples/rmcp-stdio", &[]),
        }
    }

    /// Its stdio server that has `add`.
    pub fn calculator(self) -> Option<Command> {
        match self {
            Self::Ours => Some(built("calculator", &["server"])),
            Self::Rmcp => None,
            _ => Some(self.stdio()),
        }
    }

    /// Its server, which takes a port as its last argument. `None` if it lacks the protocol.
    pub fn http(self, protocol: Protocol) -> Option<Command> {
        match (self, protocol) {
            (Self::Python1, Protocol::Stateless) => None,
            (Self::TypeScript | Self::Rmcp, Protocol::Sse) => None,
            (Self::Ours, _) => Some(our_server(protocol)),
            (Self::Rmcp, _) => Some(built("examples/rmcp-http", &[])),
            _ => {
                let mut script = self.stdio();
                script.arg(if protocol == Protocol::Sse { "sse" } else { "http" });
                Some(script)
            }
        }
    }
}

pub fn our_server(protocol: Protocol) -> Command {
    built(if protocol == Protocol::Sse { "sse-demo" } else { "http-demo" }, &["server", "--port"])
}
