//! Where the course is, and building its packages with cargo.

mod lesson_servers;
mod lessons;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use common::show;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

pub use lesson_servers::{LessonServer, Transport};
pub use lessons::LESSONS;

/// Flags for cargo. A lesson's server never uses the embedded model, which takes minutes to compile.
pub const WITHOUT_MODEL: &[&str] = &["--no-default-features"];

/// The folder that holds the workspace's `Cargo.toml`.
pub fn root() -> PathBuf {
    // What `cargo run` says now is right even if the course has been moved since it was built.
    let run_by_cargo = env::var("CARGO_PKG_NAME").is_ok_and(|name| name == env!("CARGO_PKG_NAME"));
    let package = env::var_os("CARGO_MANIFEST_DIR").filter(|_| run_by_cargo);
    let package = package.unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
    Path::new(&package).ancestors().nth(2).expect("this package is support/course").to_owned()
}

/// Cargo's target folder, wherever that is set to be.
pub fn target() -> Result<PathBuf> {
    let program = env::current_exe()?;
    Ok(program.ancestors().nth(2).context("run this as `cargo course`")?.to_owned())
}

/// `cargo SUBCOMMAND` on this workspace, from the current folder.
pub fn cargo(subcommand: &str) -> Command {
    let mut cargo = plain_cargo();
    cargo.arg(subcommand).arg("--manifest-path").arg(root().join("Cargo.toml"));
    cargo
}

fn plain_cargo() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.kill_on_drop(true);
    // `cargo run` set these for us. Some build scripts watch them, and would run again.
    for (name, _) in env::vars_os() {
        let ours = ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"];
        if ours.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Builds a package, and gives cargo's JSON messages. It is silent when there is nothing to do.
pub async fn build(package: &str, flags: &[&str]) -> Result<Vec<Value>> {
    let mut cargo = cargo("build");
    cargo.args(["-p", package]).args(flags);
    run_build(cargo, package).await
}

async fn run_build(mut cargo: Command, package: &str) -> Result<Vec<Value>> {
    cargo.args(["--message-format=json-render-diagnostics", "--color=never"]);
    cargo.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = cargo.spawn().context("cannot run cargo. Is it on the PATH?")?;
    let mut progress = BufReader::new(child.stderr.take().expect("piped above")).split(b'\n');
    let (output, ()) = tokio::join!(child.wait_with_output(), async {
        while let Ok(Some(line)) = progress.next_segment().await {
            let line = String::from_utf8_lossy(&line);
            if !line.trim_start().starts_with("Finished") {
                show::note(line.trim_end());
            }
        }
    });
    let output = output?;
    ensure!(output.status.success(), "cargo could not build {package}; its reason is above");
    let lines = output.stdout.split(|&byte| byte == b'\n');
    Ok(lines.filter_map(|line| serde_json::from_slice(line).ok()).collect())
}

/// Builds a lesson with these flags for cargo, and gives the absolute path of its program.
pub async fn build_lesson(lesson: &str, flags: &[&str]) -> Result<PathBuf> {
    let messages = build(lesson, flags).await?;
    let mut programs = messages.iter().filter(|message| message["target"]["name"] == lesson);
    let program = programs.find_map(|message| message["executable"].as_str());
    Ok(program.with_context(|| format!("cargo built no program called {lesson}"))?.into())
}

/// Builds a project outside the course, and gives the absolute path of its program.
pub async fn build_project(folder: &Path) -> Result<PathBuf> {
    let (mut cargo, project) = (plain_cargo(), folder.display().to_string());
    // From its own folder, where cargo finds the project's own settings.
    cargo.arg("build").current_dir(folder);
    let messages = run_build(cargo, &project).await?;
    let programs: Vec<_> = messages.iter().filter_map(|it| it["executable"].as_str()).collect();
    match (programs.first(), programs.len()) {
        (Some(program), 1) => Ok(program.into()),
        (_, count) => {
            bail!(tr!("{project} builds {count} programs, and a host's entry needs exactly one"))
        }
    }
}

/// `path` as short as it can be written from the current folder.
pub fn shown(path: &Path) -> String {
    let here = env::current_dir().unwrap_or_default();
    let short = path.strip_prefix(here).ok().filter(|short| short != &Path::new(""));
    short.unwrap_or(path).display().to_string()
}
