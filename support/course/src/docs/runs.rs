//! Runs the lessons for the pages, once for each command and language.

use std::collections::HashMap;
use std::env::consts::EXE_SUFFIX;
use std::path::{MAIN_SEPARATOR, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use testkit::{Endpoint, Reply};

use super::picture;
use crate::workspace::{self, LESSONS, WITHOUT_MODEL};

/// The name and the only word of the stand-in for a model. No page may show it.
pub const SCRIPTED: &str = "scripted";
const DIAGRAM_FILE: &str = "diagram-for-the-docs.md";

pub struct Runs {
    /// The folder with the programs, if they need no building.
    programs: Option<PathBuf>,
    with_model: bool,
    done: HashMap<Request, Run>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Request {
    /// A lesson and its arguments, or `course` and ours.
    pub line: String,
    /// With the embedded model, and not the stand-in.
    pub by_model: bool,
    pub chinese: bool,
}

#[derive(Clone)]
pub struct Run {
    /// The command as a learner types it.
    pub typed: String,
    /// Stdout and stderr together and in colour, as a terminal gets them.
    pub output: String,
    pub diagram: String,
}

impl Runs {
    pub fn new(programs: Option<PathBuf>, with_model: bool) -> Result<Self> {
        let programs = programs.map(std::path::absolute).transpose()?;
        Ok(Self { programs, with_model, done: HashMap::new() })
    }

    /// `None` if that needs the embedded model, and we run without it.
    pub async fn get(&mut self, request: &Request) -> Result<Option<Run>> {
        if (self.with_model || !request.by_model) && !self.done.contains_key(request) {
            let run = self.run(request).await?;
            self.done.insert(request.clone(), run);
        }
        Ok(self.done.get(request).cloned())
    }

    /// Builds the lessons that `line` runs, and gives the folder that their programs are in.
    async fn build(&self, line: &str) -> Result<PathBuf> {
        if let Some(programs) = &self.programs {
            return Ok(programs.clone());
        }
        let flags = if self.with_model { &[] } else { WITHOUT_MODEL };
        for lesson in LESSONS.iter() {
            if line.starts_with(lesson) || line.contains(&format!("target/debug/{lesson}")) {
                workspace::build_lesson(lesson, flags).await?;
            }
        }
        Ok(workspace::target()?.join("debug"))
    }

    async fn run(&self, &Request { ref line, by_model, chinese }: &Request) -> Result<Run> {
        let (name, arguments) = line.split_once(' ').unwrap_or((line, ""));
        let programs = self.build(line).await?;
        let (program, typed) = match (name, arguments) {
            ("course", _) => (env::current_exe()?, format!("cargo {line}")),
            (_, "") => (programs.join(name), format!("cargo run -p {name}")),
            _ => (programs.join(name), format!("cargo run -p {name} -- {arguments}")),
        };
        // An empty folder has no `.env`, and no settings are inherited but those of the embedded model.
        let folder = tempfile::tempdir()?;
        let mut command = Command::new(program);
        command.current_dir(&folder).env_clear().envs(common::minimal_environment());
        command.env_remove("RUST_LOG").env("CLICOLOR_FORCE", "1");
        let endpoint = Endpoint::answering(|_| Reply::text(SCRIPTED));
        if by_model {
            let for_model = |name: &str| {
                ["HF_", "LLM_LOCAL_DIR", "RAYON_"].iter().any(|it| name.starts_with(it))
            };
            command.envs(env::vars_os().filter(|(name, _)| for_model(&name.to_string_lossy())));
        } else {
            endpoint.configure(&mut command);
        }
        command.env("COURSE_LANG", if chinese { "zh-CN" } else { "en" });
        let built = format!("{}/", programs.display()).replace(MAIN_SEPARATOR, "/");
        let built = shlex::try_quote(&built)?;
        let words = shlex::split(arguments).context("a quote is not closed")?;
        command.args(words.iter().map(|word| word.replace("target/debug/", &built)));
        if name != "course" && !arguments.ends_with("-h") {
            command.args(["--diagram", DIAGRAM_FILE]);
        }

        // One file for both streams keeps their order.
        let log = fs::File::create(folder.path().join("log"))?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        let status = tokio::process::Command::from(command).kill_on_drop(true).status().await;
        let status = status.with_context(|| format!("cannot run {name}: is it built?"))?;
        let output = fs::read_to_string(folder.path().join("log"))?;
        ensure!(status.success(), "`{typed}` failed:\n{}", picture::without_colour(&output));

        let lines: Vec<_> = output.lines().filter_map(without_diagram_note).collect();
        let diagram = fs::read_to_string(folder.path().join(DIAGRAM_FILE)).unwrap_or_default();
        Ok(Run { typed, output: steady(&lines.join("\n"), name), diagram })
    }
}

/// The note that names our diagram's file starts with a colour. It shares its line with a result
/// that does not end in a line break.
fn without_diagram_note(line: &str) -> Option<&str> {
    if !line.contains(DIAGRAM_FILE) {
        return Some(line);
    }
    line.split_once('\x1b').map(|(result, _)| result).filter(|result| !result.is_empty())
}

/// Replaces what differs from run to run, or from system to system.
fn steady(output: &str, program: &str) -> String {
    let mut output = output.replace(&format!("{program}{EXE_SUFFIX}"), program);
    for (before, stand_in) in [
        ("127.0.0.1:", "PORT"),
        ("session_id=", "ID"),
        ("mcp-session-id: ", "ID"),
        ("cancelled in step ", "N"),
    ] {
        let mut pieces = output.split(before);
        let start = pieces.next().unwrap_or_default().to_owned();
        output = pieces.fold(start, |text, piece| {
            // The default port is the same every time.
            if piece.starts_with("8000/") {
                return text + before + piece;
            }
            text + before + stand_in + piece.trim_start_matches(|c: char| c.is_ascii_hexdigit())
        });
    }
    output
}
