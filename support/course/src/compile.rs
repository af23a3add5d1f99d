//! Turns one source file into a program.
//!
//! Cargo builds the libraries, and never sees the source. rustc is then called directly: builds
//! run side by side, each gets only the minimal environment, and since the program goes to a
//! fresh folder, a stale one can never stand in for it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::env::consts::EXE_EXTENSION;
use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use crate::exercise::Exercise;
use crate::process::{self, Process};
use crate::workspace;

/// What an exercise may name in a `use`, if its feature has built it.
#[rustfmt::skip]
const LIBRARIES: [&str; 10] = [
    "anyhow", "axum", "cap_std", "percent_encoding", "reqwest", "rmcp", "serde", "serde_json",
    "subtle", "tokio",
];
const TO_COMPILE: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Compiler {
    /// For each feature of `exercises/Cargo.toml`, the flags that tell rustc where its libraries are.
    flags: HashMap<Option<&'static str>, Vec<String>>,
}

/// A program in a folder of its own, which goes when this is dropped.
pub struct Built {
    pub program: PathBuf,
    pub warnings: String,
    _folder: TempDir,
}

impl Compiler {
    /// Builds the libraries that these exercises need, and no others.
    pub async fn for_exercises(exercises: &[&Exercise]) -> Result<Self> {
        let mut compiler = Self::default();
        compiler.prepare(exercises).await?;
        Ok(compiler)
    }

    /// Gets ready for these too. Cargo is asked only once about each set of libraries.
    pub async fn prepare(&mut self, exercises: &[&Exercise]) -> Result<()> {
        for feature in exercises.iter().map(|exercise| exercise.about.feature) {
            if let Entry::Vacant(entry) = self.flags.entry(feature) {
                let features = ["--features", feature.unwrap_or_default()];
                entry.insert(locate(&workspace::build("mcp-lessons-exercises", &features).await?));
            }
        }
        Ok(())
    }

    /// rustc, or a tool with the same flags, set up for this exercise.
    pub fn command(&self, tool: impl AsRef<OsStr>, exercise: &Exercise) -> Command {
        let mut command = process::command(tool);
        command.args(["--edition=2024", "--crate-name=exercise", "--color=never"]);
        command.args(&self.flags[&exercise.about.feature]);
        // rmcp's macros name the server after these.
        command.env("CARGO_CRATE_NAME", exercise.name).env("CARGO_PKG_NAME", exercise.name);
        command.env("CARGO_PKG_VERSION", "0.1.0");
        command
    }

    /// The program, or the compiler's reasons for making none.
    pub async fn build(&self, exercise: &Exercise, source: &str) -> Result<Result<Built, String>> {
        let (bench, _lock) = free_bench(exercise)?;
        fs::write(bench.join(exercise.file_name()), source)?;
        let made = bench.join("made");
        if made.exists() {
            fs::remove_dir_all(&made)?;
        }
        fs::create_dir(&made)?;

        let rustc = std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        let mut rustc = self.command(rustc, exercise);
        rustc.current_dir(&bench).arg(exercise.file_name());
        rustc.args(["--out-dir=made", "--emit=link,dep-info", "-Cincremental=cache"]);
        rustc.args(["-Cembed-bitcode=no", "-Cstrip=debuginfo"]);
        let Ok(ended) = tokio::time::timeout(TO_COMPILE, Process::spawn(rustc)?.finish()).await
        else {
            return Ok(Err(tr!("error: compiling took over two minutes", "error: 编译超过两分钟")));
        };
        let (status, output) = ended?;
        if !status.success() {
            return Ok(Err(output.stderr()));
        }
        let inputs = fs::read_to_string(made.join("exercise.d"))?;
        if inputs.lines().filter(|line| line.ends_with(':')).count() > 1 {
            return Ok(Err(tr!(
                "error: an exercise is one file, and may not include another",
                "error: 每道练习只能是一个文件，不能引入其他文件"
            )));
        }

        let folder = tempfile::tempdir_in(&bench)?;
        let program = folder.path().join(exercise.name).with_extension(EXE_EXTENSION);
        let linked = made.join("exercise").with_extension(EXE_EXTENSION);
        // `#![crate_type = "lib"]` compiles, and makes no program.
        Ok(match fs::rename(linked, &program) {
            Ok(()) => Ok(Built { program, warnings: output.stderr(), _folder: folder }),
            Err(error) => Err(format!("error: the compiler made no program: {error}")),
        })
    }
}

/// How many builds and checks to run at once.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// A folder that no other build is using. It keeps rustc's incremental cache, which goes by
/// what the source says rather than by its date, so it is safe to share between students.
fn free_bench(exercise: &Exercise) -> Result<(PathBuf, File)> {
    let benches = workspace::target()?.join("course");
    for number in 0.. {
        // A cache is some 50 MB, so those for builds that run side by side are shared.
        let name = if number == 0 { exercise.name } else { &format!("spare-{number}") };
        let bench = benches.join(name);
        let lock = fs::create_dir_all(&bench).and_then(|()| File::create(bench.join("lock")));
        let lock = lock.with_context(|| format!("cannot write in {}", bench.display()))?;
        match lock.try_lock() {
            Ok(()) => return Ok((bench, lock)),
            Err(TryLockError::WouldBlock) => {}
            Err(TryLockError::Error(error)) => return Err(error).context("cannot lock a file"),
        }
    }
    unreachable!("the numbers do not run out")
}

/// Reads cargo's messages into the flags that it would itself give rustc.
fn locate(messages: &[Value]) -> Vec<String> {
    let mut flags = Vec::new();
    for message in messages {
        let files =
            texts(&message["filenames"]).filter(|_| message["target"]["kind"][0] != "custom-build");
        let folders = files.filter_map(|file| Path::new(file).parent());
        flags.extend(folders.map(|folder| format!("-Ldependency={}", folder.display())));
        flags.extend(texts(&message["linked_paths"]).map(|path| format!("-L{path}")));
    }
    flags.sort();
    flags.dedup();
    for name in LIBRARIES {
        // Macros get a second, barer build of serde_json.
        let builds = messages.iter().filter(|message| message["target"]["name"] == name);
        let build = builds.max_by_key(|message| texts(&message["features"]).count());
        let file = build.and_then(|it| texts(&it["filenames"]).find(|f| f.ends_with(".rlib")));
        flags.extend(file.map(|file| format!("--extern={name}={file}")));
    }
    flags
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
