//! Runs the lesson as a learner would, in an empty folder with none of the developer's settings.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;
use tempfile::TempDir;
use testkit::{Endpoint, Reply};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_bmi-time");
pub const BODY: &str = r#"{"weight_kg":70,"height_m":1.75}"#;

pub struct Lesson {
    pub command: Command,
    pub folder: TempDir,
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Lesson {
    pub fn unconfigured(args: &[&str]) -> Self {
        Self::of(Command::new(PROGRAM), args)
    }

    pub fn of(mut command: Command, args: &[&str]) -> Self {
        let folder = tempfile::Builder::new().prefix("第三课 lesson ").tempdir().unwrap();
        testkit::without_settings(&mut command).args(args).current_dir(&folder);
        command.env_remove("RUST_LOG").env_remove("CLICOLOR_FORCE").env("COURSE_LANG", "en");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self { command, folder }
    }

    pub fn new(endpoint: &Endpoint, args: &[&str]) -> Self {
        let mut lesson = Self::unconfigured(args);
        endpoint.configure(&mut lesson.command);
        lesson
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn env_file(self, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.folder.path().join(".env"), content).unwrap();
        self
    }

    pub fn run(&mut self) -> Run {
        self.type_in("")
    }

    pub fn type_in(&mut self, input: &str) -> Run {
        let mut child = self.command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        Run {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn answered(&self, answer: &str) -> &Self {
        assert_eq!(
            (self.code, &*self.stdout),
            (Some(0), &*format!("{answer}\n")),
            "{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn failed(&self) -> &Self {
        assert_eq!(self.code, Some(1), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn says(&self, phrases: &[&str]) -> &Self {
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "no {phrase:?} in:\n{}", self.stderr);
        }
        self
    }

    #[track_caller]
    pub fn never_says(&self, phrase: &str) -> &Self {
        assert!(!self.stdout.contains(phrase) && !self.stderr.contains(phrase), "{self:#?}");
        self
    }
}

/// Asks one question of a model that gives these replies.
pub fn ask(replies: impl IntoIterator<Item = Reply>) -> (Run, Endpoint) {
    run(&["ask", "What is my BMI?"], "", replies)
}

pub fn run(
    args: &[&str],
    input: &str,
    replies: impl IntoIterator<Item = Reply>,
) -> (Run, Endpoint) {
    let endpoint = Endpoint::start(replies);
    let run = Lesson::new(&endpoint, args).type_in(input);
    assert_eq!(endpoint.refusals(), [""; 0]);
    (run, endpoint)
}

pub fn bmi_call() -> Reply {
    Reply::calls(&[("calculate_bmi", BODY)])
}

pub fn time_call() -> Reply {
    Reply::call("get_time", json!({}))
}

/// The tool results in the last request.
pub fn results(endpoint: &Endpoint) -> Vec<String> {
    endpoint.requests().last().unwrap().tool_results().into_iter().map(String::from).collect()
}
