//! Runs the lessons, once for each command, and turns what they print into Markdown.

use std::collections::HashMap;
use std::env::consts::EXE_SUFFIX;
use std::path::{MAIN_SEPARATOR, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use testkit::{Endpoint, Reply};

use super::{picture, select};
use crate::workspace::{self, LESSONS};

/// The name and the only word of the stand-in for a model. No page may show it.
pub const SCRIPTED: &str = "scripted";

pub struct Runs {
    programs: Option<PathBuf>,
    with_model: bool,
    done: HashMap<(String, bool), Run>,
}

pub struct Run {
    /// The command as a learner types it.
    pub typed: String,
    pub model: Option<String>,
    /// Stdout and stderr together, as a terminal gets them.
    coloured: String,
    plain: String,
    diagram: String,
}

impl Runs {
    pub fn new(programs: Option<PathBuf>, with_model: bool) -> Result<Self> {
        let programs = programs.map(std::path::absolute).transpose()?;
        Ok(Self { programs, with_model, done: HashMap::new() })
    }

    /// `command` is a lesson and its arguments, or `course` and ours.
    pub async fn get(&mut self, command: &str, by_model: bool) -> Result<Option<&Run>> {
        let key = (command.to_owned(), by_model);
        if (self.with_model || !by_model) && !self.done.contains_key(&key) {
            let run = self.run(command, by_model).await?;
            self.done.insert(key.clone(), run);
        }
        Ok(self.done.get(&key))
    }

    async fn programs(&mut self) -> Result<PathBuf> {
        if self.programs.is_none() {
            let flags: &[_] = if self.with_model { &[] } else { &["--no-default-features"] };
            for lesson in LESSONS {
                let program = workspace::build_lesson(lesson, flags).await?;
                self.programs = program.parent().map(PathBuf::from);
            }
        }
        self.programs.clone().context("no lesson was built")
    }

    async fn run(&mut self, line: &str, by_model: bool) -> Result<Run> {
        let (name, arguments) = line.split_once(' ').unwrap_or((line, ""));
        let programs = self.programs().await?;
        let (program, typed) = match (name, arguments) {
            ("course", _) => (env::current_exe()?, format!("cargo {line}")),
            (_, "") => (programs.join(name), format!("cargo run -p {name}")),
            _ => (programs.join(name), format!("cargo run -p {name} -- {arguments}")),
        };
        // An empty folder has no `.env`, and no settings are inherited but those of the embedded model.
        let folder = tempfile::tempdir()?;
        let mut command = Command::new(program);
        command.current_dir(&folder).env_clear().envs(common::minimal_environment());
        command.env_remove("RUST_LOG").env("COURSE_LANG", "en");
        let endpoint = Endpoint::answering(|_| Reply::text(SCRIPTED));
        if by_model {
            let for_model = |name: &str| {
                ["HF_", "LLM_LOCAL_DIR", "RAYON_"].iter().any(|it| name.starts_with(it))
            };
            command.envs(env::vars_os().filter(|(name, _)| for_model(&name.to_string_lossy())));
            command.env("CLICOLOR_FORCE", "1");
        } else {
            endpoint.configure(&mut command);
        }
        let built = format!("{}/", programs.display()).replace(MAIN_SEPARATOR, "/");
        let built = shlex::try_quote(&built)?;
        let words = shlex::split(arguments).context("a quote is not closed")?;
        command.args(words.iter().map(|word| word.replace("target/debug/", &built)));
        if arguments != "-h" {
            command.args(["--diagram", "diagram.md"]);
        }

        // One file for both streams keeps their order.
        let log = fs::File::create(folder.path().join("log"))?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        let status = tokio::process::Command::from(command).kill_on_drop(true).status().await;
        let status = status.with_context(|| format!("cannot run {name}: is it built?"))?;
        let output = fs::read_to_string(folder.path().join("log"))?;
        ensure!(status.success(), "`{typed}` failed:\n{output}");

        let lines = output.lines().filter(|line| !line.contains("The diagram is in"));
        let coloured = steady(&lines.collect::<Vec<_>>().join("\n"), name);
        let plain: String = picture::spans(&coloured).map(|(_, text)| text).collect();
        let model =
            plain.split_once("   model: ").and_then(|(_, rest)| rest.split([' ', ',']).next());
        let model = by_model.then(|| model.context("it did not name its model")).transpose()?;
        let diagram = fs::read_to_string(folder.path().join("diagram.md")).unwrap_or_default();
        Ok(Run { typed, model: model.map(String::from), coloured, plain, diagram })
    }
}

impl Run {
    pub fn transcript(&self, ends: &[&str]) -> Result<String> {
        Ok(format!("```console\n{}\n```", self.excerpt(&self.plain, ends)?))
    }

    pub fn picture(&self, ends: &[&str]) -> Result<String> {
        Ok(picture::draw(&self.excerpt(&self.coloured, ends)?))
    }

    fn excerpt(&self, output: &str, ends: &[&str]) -> Result<String> {
        let part = select::lines(output, ends)?;
        let before = if output.starts_with(&part) { "" } else { "…\n" };
        let after = if output.trim_end().ends_with(&part) { "" } else { "\n…" };
        Ok(format!("$ {}\n{before}{part}{after}", self.typed))
    }

    /// Some of the arrows, and those who take part in them.
    pub fn diagram(&self, ends: &[&str]) -> Result<String> {
        let lines = || self.diagram.lines().map(|line| format!("{line}\n"));
        let arrows: String = lines().filter(|line| line.contains("->>")).collect();
        let arrows = select::lines(&arrows, ends)?;
        let takes_part = |line: &String| match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["participant", name, ..] => arrows.contains(name),
            _ => false,
        };
        let participants: String = lines().filter(takes_part).collect();
        Ok(format!("```mermaid\nsequenceDiagram\n{participants}{arrows}\n```"))
    }

    /// For each of `wanted` in turn, the next message of `--wire` that holds it.
    pub fn messages(&self, wanted: &[&str]) -> Result<String> {
        let mut lines = self.plain.lines().filter(|line| line.starts_with("client "));
        let mut block = String::from("```jsonc\n");
        for words in wanted {
            let found = lines.find(|line| line.contains(words)).and_then(|it| it.split_once("  "));
            let (arrow, json) = found.with_context(|| format!("no message holds `{words}`"))?;
            block += &format!("// {arrow}\n{}\n", laid_out(&serde_json::from_str(json)?, 0));
        }
        Ok(block + "```")
    }
}

/// JSON with a line for each field, except where a value is short enough to stay whole.
fn laid_out(value: &Value, depth: usize) -> String {
    let (whole, margin) = (value.to_string(), "  ".repeat(depth));
    let (open, parts, close): (_, Vec<_>, _) = match value {
        _ if whole.len() + margin.len() <= 80 => return whole,
        Value::Array(items) => ('[', items.iter().map(|it| laid_out(it, depth + 1)).collect(), ']'),
        Value::Object(fields) => {
            let field = |(name, it)| format!("{name:?}: {}", laid_out(it, depth + 1));
            ('{', fields.iter().map(field).collect(), '}')
        }
        _ => return whole,
    };
    format!("{open}\n{margin}  {}\n{margin}{close}", parts.join(&format!(",\n{margin}  ")))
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
