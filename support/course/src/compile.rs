//! Turns one source file into a program.
//!
//! Cargo builds the libraries, and never sees the source. rustc is then called directly: builds
//! run side by side, each gets only the minimal environment, and since the program goes to a
//! fresh folder, a stale one can never stand in for it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::env::{self, consts::EXE_EXTENSION};
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::TempDir;
use tokio::process::Command;
use tokio::time::timeout;

use crate::confine::Access;
use crate::exercise::Exercise;
use crate::libraries::Libraries;
use crate::process::{self, Process};
use crate::workspace;

const COMPILE_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Compiler {
    /// For each feature of `exercises/Cargo.toml`.
    libraries: HashMap<Option<&'static str>, Libraries>,
    /// The toolchain's folder, if rustc and the programs that it makes are to be confined.
    confined_sysroot: Option<PathBuf>,
}

/// A program in a folder of its own, which goes when this is dropped.
pub struct Built {
    pub program: PathBuf,
    /// The server that a client exercise starts.
    pub stand_in: PathBuf,
    pub confined: bool,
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

    /// A compiler for other people's code. It proves on `trial` that confinement works here, so
    /// that no student is blamed for a linker that cannot be reached. If not, it gives the reason.
    pub async fn confined(trial: &Exercise) -> Result<Result<Self, String>> {
        if !cfg!(target_os = "linux") {
            return Ok(Err(tr!("that needs Linux")));
        }
        let mut rustc = process::command(rustc());
        rustc.arg("--print=sysroot");
        let (_, printed) = Process::spawn(rustc)?.finish().await?;
        let mut compiler = Self::for_exercises(&[trial]).await?;
        compiler.confined_sysroot = Some(printed.stdout().trim().into());
        let built = compiler.build(trial, trial.starter).await?;
        Ok(built.map(|_| compiler).map_err(|messages| output::one_line(&messages, 400)))
    }

    /// Gets ready for these too. Cargo is asked only once about each set of libraries.
    pub async fn prepare(&mut self, exercises: &[&Exercise]) -> Result<()> {
        for feature in exercises.iter().map(|exercise| exercise.about.feature) {
            if let Entry::Vacant(entry) = self.libraries.entry(feature) {
                entry.insert(Libraries::build(feature).await?);
            }
        }
        Ok(())
    }

    /// Sets up rustc, or a tool with the same flags, for this exercise.
    pub fn configure(&self, command: &mut Command, exercise: &Exercise) {
        command.args(["--edition=2024", "--crate-name=exercise", "--color=never"]);
        command.args(self.libraries[&exercise.about.feature].flags());
        // rmcp's macros name the server after these.
        command.env("CARGO_CRATE_NAME", exercise.name).env("CARGO_PKG_NAME", exercise.name);
        command.env("CARGO_PKG_VERSION", "0.1.0");
    }

    /// The program, or the compiler's reasons for making none.
    pub async fn build(&self, exercise: &Exercise, source: &str) -> Result<Result<Built, String>> {
        let libraries = &self.libraries[&exercise.about.feature];
        let (slot, _lock) = lock_slot(exercise)?;
        // Nothing of the last build is left for this one to read.
        let (build, cache) = (slot.join("build"), slot.join("cache"));
        if build.exists() {
            fs::remove_dir_all(&build)?;
        }
        fs::create_dir(&build)?;
        fs::create_dir_all(&cache)?;
        fs::write(build.join(exercise.file_name()), source)?;

        let mut rustc = match &self.confined_sysroot {
            None => process::command(rustc()),
            Some(sysroot) => {
                // The cache holds earlier students' code, but under random names, and a source
                // can include only a file whose name it knows.
                let access = Access {
                    list: libraries.folders.iter().cloned().collect(),
                    read: libraries.files.iter().chain([&sysroot.join("lib")]).cloned().collect(),
                    write: vec![build.clone(), cache],
                };
                let mut rustc = access.command(&sysroot.join("bin").join("rustc"), &build);
                // It looks there for the linker.
                rustc.envs(env::var_os("PATH").map(|path| ("PATH", path)));
                rustc
            }
        };
        self.configure(&mut rustc, exercise);
        rustc.current_dir(&build).arg(exercise.file_name());
        rustc.args(["--emit=link,dep-info", "-Cincremental=../cache"]);
        rustc.args(["-Cembed-bitcode=no", "-Cstrip=debuginfo"]);
        let Ok(ended) = timeout(COMPILE_TIMEOUT, Process::spawn(rustc)?.finish()).await else {
            return Ok(Err(tr!("error: compiling took over two minutes")));
        };
        let (status, output) = ended?;
        if !status.success() {
            return Ok(Err(output.stderr()));
        }
        let inputs = fs::read_to_string(build.join("exercise.d"))?;
        if inputs.lines().filter(|line| line.ends_with(':')).count() > 1 {
            return Ok(Err(tr!("error: an exercise is one file, and may not include another")));
        }

        let folder = tempfile::tempdir_in(&slot)?;
        let program = folder.path().join(exercise.name).with_extension(EXE_EXTENSION);
        let linked = build.join("exercise").with_extension(EXE_EXTENSION);
        // `#![crate_type = "lib"]` compiles, and makes no program.
        if let Err(error) = fs::rename(linked, &program) {
            return Ok(Err(format!("error: the compiler made no program: {error}")));
        }
        Ok(Ok(Built {
            program,
            stand_in: libraries.stand_in.clone(),
            confined: self.confined_sysroot.is_some(),
            warnings: output.stderr(),
            _folder: folder,
        }))
    }
}

fn rustc() -> OsString {
    env::var_os("RUSTC").unwrap_or_else(|| "rustc".into())
}

/// How many builds and checks to run at once.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// A folder that no other build is using. It keeps rustc's incremental cache, which goes by
/// what the source says rather than by its date, so it is safe to share between students.
fn lock_slot(exercise: &Exercise) -> Result<(PathBuf, File)> {
    let slots = workspace::target()?.join("course");
    for number in 0.. {
        // A cache is some 50 MB, so those for builds that run side by side are shared.
        let name = if number == 0 { exercise.name } else { &format!("spare-{number}") };
        let slot = slots.join(name);
        let lock = fs::create_dir_all(&slot).and_then(|()| File::create(slot.join("lock")));
        let lock = lock.with_context(|| format!("cannot write in {}", slot.display()))?;
        match lock.try_lock() {
            Ok(()) => return Ok((slot, lock)),
            Err(TryLockError::WouldBlock) => {}
            Err(TryLockError::Error(error)) => return Err(error).context("cannot lock a file"),
        }
    }
    unreachable!("the numbers do not run out")
}
