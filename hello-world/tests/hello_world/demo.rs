use std::fs;
use std::path::Path;
use std::process::Command;

struct Run {
    ok: bool,
    stdout: String,
    stderr: String,
}

fn lesson(language: &str) -> Command {
    let mut command = Command::new(crate::PROGRAM);
    command.env("COURSE_LANG", language).env_remove("RUST_LOG");
    command
}

fn run_in(folder: &Path, args: &[&str]) -> Run {
    let output = lesson("en").args(args).current_dir(folder).output().unwrap();
    Run {
        ok: output.status.success(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

fn run(args: &[&str]) -> Run {
    run_in(tempfile::Builder::new().prefix("第一课 with spaces").tempdir().unwrap().path(), args)
}

#[test]
fn runs_from_any_folder_with_no_colour_in_a_pipe() {
    let run = run(&[]);
    assert!(run.ok, "{}", run.stderr);
    for expected in ["MCP 2026-07-28", "← Hello, World!", "← Hello, Ferris!", "← 5\n"] {
        assert!(run.stdout.contains(expected), "{}", run.stdout);
    }
    assert!(!run.stdout.contains('\x1b'));
    assert_eq!(run.stderr, "");
}

#[test]
fn a_chinese_system_gets_chinese_narration_and_the_same_messages() {
    // The name is a sentence that the catalogue has, and is data all the same.
    let [english, chinese] = ["en", ""].map(|choice| {
        lesson(choice)
            .env("LC_ALL", "zh_CN.UTF-8")
            .args(["Start the server", "--wire"])
            .output()
            .unwrap()
    });
    assert_eq!(english.stderr, chinese.stderr);
    let shown = String::from_utf8(chinese.stdout).unwrap();
    assert!(
        shown.contains("1. 启动服务器") && shown.contains("← Hello, Start the server!"),
        "{shown}"
    );

    let error = lesson("zh-CN").args(["1", "2", "3"]).output().unwrap().stderr;
    assert_eq!(String::from_utf8(error).unwrap(), "错误：需要两个数字，却得到 3 个：1 2 3\n");
}

#[test]
fn takes_a_name_or_two_numbers_or_both() {
    assert!(run(&["张三"]).stdout.contains("← Hello, 张三!"));
    assert!(run(&["Nan"]).stdout.contains("← Hello, Nan!"));
    assert!(run(&["15", "-8.5"]).stdout.contains("← 6.5\n"));
    let both = run(&["Ada", "15", "8"]).stdout;
    assert!(both.contains("← Hello, Ada!") && both.contains("← 23\n"), "{both}");
}

#[test]
fn refuses_values_that_make_no_sense() {
    for (args, why) in [
        (&["Ada", "3"][..], "expected two numbers"),
        (&["Ada", "3", "two"], "`two`"),
        (&["1e999", "1"], "too large"),
        (&["--protocol", "2030-01-01"], "2025-11-25"),
    ] {
        let run = run(args);
        assert!(!run.ok && run.stderr.contains(why), "{args:?}: {}", run.stderr);
    }
}

#[test]
fn a_sum_that_overflows_is_a_tool_error() {
    assert!(run(&["1e308", "1e308"]).stdout.contains("← tool error: the sum is too large"));
}

#[test]
fn the_wire_shows_each_generation_of_the_protocol() {
    let current = run(&["--wire"]).stderr;
    assert!(current.contains("server/discover") && !current.contains("\"initialize\""));
    assert_eq!(current.matches("client → server").count(), 5);
    assert_eq!(current.matches("client ← server").count(), 5);
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let old = run(&["--wire", "--protocol", version]);
        assert!(old.stdout.contains(&format!("MCP {version}")) && old.stdout.contains("← 5\n"));
        assert!(old.stderr.contains("\"initialize\"") && !old.stderr.contains("server/discover"));
    }
}

#[test]
fn escapes_and_mermaid_syntax_stay_text() {
    let folder = tempfile::tempdir().unwrap();
    let name = "\x1b[2J\u{9b}1m;\n```\n%%{init}%% <b>#";
    let run = run_in(folder.path(), &[name, "--wire", "--diagram", "run.md"]);
    assert!(run.stdout.contains(r"Hello, \u001b[2J\u009b1m"), "{}", run.stdout);
    let diagram = fs::read_to_string(folder.path().join("run.md")).unwrap();
    for shown in [&run.stdout, &run.stderr, &diagram] {
        assert!(!shown.contains(['\x1b', '\u{9b}']));
    }
    assert_eq!(diagram.matches("```").count(), 2);
    assert!(!diagram.contains("%%") && !diagram.contains("<b>"), "{diagram}");
    assert_eq!(diagram.lines().filter(|line| line.contains("->>")).count(), 10);
}

#[test]
fn a_diagram_overwrites_only_a_diagram() {
    let folder = tempfile::tempdir().unwrap();
    assert!(run_in(folder.path(), &["First", "--diagram", "run.md"]).ok);
    assert!(run_in(folder.path(), &["Second", "--diagram", "run.md"]).ok);
    let diagram = fs::read_to_string(folder.path().join("run.md")).unwrap();
    assert!(diagram.contains("Hello, Second!") && !diagram.contains("First"));

    fs::write(folder.path().join("notes.md"), "my notes").unwrap();
    let run = run_in(folder.path(), &["--diagram", "notes.md"]);
    assert!(!run.ok && run.stderr.contains("notes.md exists"), "{}", run.stderr);
    assert_eq!(fs::read_to_string(folder.path().join("notes.md")).unwrap(), "my notes");
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_is_lost_to_a_full_disk_fails_the_run() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let output = lesson("en").stdout(full).output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to stdout"));
}
