//! A temporary place to work, so that no test touches the real workbook.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub const STARTER: &str = include_str!("../../../../exercises/1a-two-tools/starter.rs");
pub const SOLUTION: &str = include_str!("../../../../exercises/1a-two-tools/solution.rs");

pub struct Desk(pub TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("课程 desk").unwrap())
    }

    pub fn with(exercise: &str, source: impl AsRef<[u8]>) -> Self {
        let desk = Self::new();
        write(&desk.file(exercise), source);
        desk
    }

    pub fn workbook(&self) -> PathBuf {
        self.0.path().join("workbook")
    }

    pub fn file(&self, exercise: &str) -> PathBuf {
        self.workbook().join("src").join("bin").join(format!("{exercise}.rs"))
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_course"));
        command.args(arguments).env("COURSE_WORKBOOK", self.workbook());
        command.env("COURSE_LANG", "en").env("COURSE_TIMEOUT", "120");
        command
    }

    /// Gives stdout.
    #[track_caller]
    pub fn passes(&self, arguments: &[&str]) -> String {
        run(&mut self.command(arguments), true).0
    }

    /// Gives stdout and stderr.
    #[track_caller]
    pub fn fails(&self, arguments: &[&str]) -> String {
        let (stdout, stderr) = run(&mut self.command(arguments), false);
        stdout + &stderr
    }
}

#[track_caller]
pub fn run(command: &mut Command, succeeds: bool) -> (String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(output.status.success(), succeeds, "{stdout}\n{stderr}");
    (stdout, stderr)
}

pub fn write(file: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, contents).unwrap();
}

/// The solution of `two-tools`, with `code` as the first thing that it does.
pub fn before_main(code: &str) -> String {
    SOLUTION.replace("    let server =", &format!("    {code};\n    let server ="))
}

#[track_caller]
pub fn has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
