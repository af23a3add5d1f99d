//! The pages say what the code does, and `new` and `dist` make what they promise.
//!
//! These tests run the lessons that `cargo test --workspace` has built. They are a program of
//! their own so that no test that builds a lesson runs beside them.

mod commands;
mod dist;
mod generated;
#[path = "../../src/workspace/lessons.rs"]
mod lessons;
mod new;
mod pages;
mod text;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use lessons::LESSONS;

const COURSE: &str = env!("CARGO_BIN_EXE_course");

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().to_owned()
}

/// The folder with the lessons' programs.
fn programs() -> &'static Path {
    let folder = Path::new(COURSE).parent().unwrap();
    for lesson in LESSONS.iter() {
        let program = folder.join(lesson).with_extension(std::env::consts::EXE_EXTENSION);
        assert!(program.exists(), "{lesson} is not built: run `cargo test --workspace`");
    }
    folder
}

fn course(subcommand: &str) -> Command {
    let mut command = Command::new(COURSE);
    command.arg(subcommand).env("COURSE_LANG", "en");
    command
}

#[track_caller]
fn succeeds(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(status.success(), "{stdout}{stderr}");
    stdout
}

#[track_caller]
fn fails(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(!output.status.success(), "{command:?} succeeded");
    String::from_utf8(output.stderr).unwrap()
}
