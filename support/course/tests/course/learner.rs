//! A learner's day: start, fail, ask for hints, pass, and never lose any work.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::desk::{Desk, SOLUTION, STARTER, before_main, has};

#[test]
fn an_exercise_goes_from_its_task_to_a_pass() {
    let desk = Desk::new();
    has(&desk.fails(&["check"]), "cargo course exercise two-tools");
    has(&desk.passes(&["exercise"]), "Add `sub_tool(x, y)`");
    let failure = desk.fails(&["check"]);
    has(&failure, "sent      tools/list");
    has(&failure, "expected  a tool named sub_tool");
    has(&failure, "got       the tools [add_tool(x, y)]");

    let solution = desk.passes(&["solution", "two-tools"]);
    assert_eq!(fs::read_to_string(desk.file("two-tools")).unwrap(), STARTER);
    fs::write(desk.file("two-tools"), &solution).unwrap();
    has(&desk.passes(&["check", "two-tools"]), "cargo course exercise quiet-stdout");
    has(&desk.passes(&["progress"]), "✓ 1a two-tools");

    fs::write(desk.file("two-tools"), solution + "// changed").unwrap();
    has(&desk.passes(&["progress"]), "… 1a two-tools");
}

#[test]
fn hints_come_one_at_a_time_and_in_the_learners_language() {
    let desk = Desk::new();
    assert!(!desk.passes(&["hint", "two-tools"]).contains("Hint 2"));
    has(&desk.passes(&["hint", "two-tools"]), "Hint 2 of 2");
    has(&desk.passes(&["hint", "two-tools"]), "cargo course solution two-tools");

    for (choice, locale, title) in [
        ("", "zh_CN.UTF-8", "再加一个工具"),
        ("zh-CN", "C", "再加一个工具"),
        ("en", "zh_CN", "Add a"),
    ] {
        let mut command = desk.command(&["exercise", "1a"]);
        let output = command.env("COURSE_LANG", choice).env("LC_ALL", locale).output().unwrap();
        has(&String::from_utf8(output.stdout).unwrap(), title);
    }
}

#[test]
fn exercise_never_overwrites_and_every_reset_keeps_a_backup() {
    let desk = Desk::with("two-tools", "// first");
    has(&desk.passes(&["exercise", "two-tools"]), "as you left it");
    desk.passes(&["reset", "two-tools"]);
    desk.passes(&["reset", "two-tools"]);
    fs::write(desk.file("two-tools"), b"// second \xff").unwrap();
    desk.passes(&["reset", "two-tools"]);

    let backup = |number| fs::read(desk.workbook().join(format!("backups/two-tools.{number}.rs")));
    assert_eq!(backup(1).unwrap(), b"// first");
    assert_eq!(backup(2).unwrap(), b"// second \xff");
    assert_eq!(fs::read_to_string(desk.file("two-tools")).unwrap(), STARTER);
}

#[test]
fn one_that_does_not_compile_breaks_no_other() {
    let desk = Desk::with("two-tools", SOLUTION);
    fs::write(desk.file("quiet-stdout"), "fn main() { oops }").unwrap();
    let report = desk.fails(&["check"]);
    has(&report, "✓ two-tools passes");
    has(&report, "✗ quiet-stdout does not compile");
    has(&report, &format!("{}:1:13", desk.file("quiet-stdout").display()));
    assert!(!desk.workbook().join("target").exists());
}

#[test]
fn a_source_passes_however_windows_saves_it() {
    let crlf = SOLUTION.replace('\n', "\r\n");
    let utf16 = format!("\u{feff}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let gbk_comment = [b"// \xbc\xf5\xb7\xa8\r\n", crlf.as_bytes()].concat();
    for bytes in [format!("\u{feff}{crlf}").into_bytes(), utf16, gbk_comment] {
        Desk::with("two-tools", bytes).passes(&["check"]);
    }
}

#[test]
fn a_program_that_hangs_or_floods_is_stopped() {
    let desk = Desk::with("two-tools", before_main("loop { std::thread::park() }"));
    let output = desk.command(&["check"]).env("COURSE_TIMEOUT", "1").output().unwrap();
    has(&String::from_utf8(output.stdout).unwrap(), "none in 1 s, so it was stopped");

    for print in ["println", "eprintln"] {
        let flood = before_main(&format!(r#"loop {{ {print}!("{{:999}}", "\x1b[2J") }}"#));
        let report = Desk::with("two-tools", flood).fails(&["check"]);
        has(&report, "over 1 MiB of output");
        assert!(report.len() < 10_000 && !report.contains('\x1b'), "{report}");
    }
}

#[test]
fn a_leftover_print_is_named_on_either_transport() {
    let in_tool = SOLUTION.replace("(x - y)", r#"print!("here"); (x - y)"#);
    for source in [in_tool, before_main(r#"print!("here")"#)] {
        for transport in ["stdio_pipes()", "rmcp::transport::stdio()"] {
            let source = source.replace("stdio_pipes()", transport);
            let report = Desk::with("two-tools", source).fails(&["check"]);
            has(&report, "has a line that is no message: here");
            has(&report, "Log with eprintln!");
            assert!(!report.contains("Does it loop"), "{report}");
        }
    }
}

#[test]
fn the_same_file_meets_the_same_values() {
    // It fails only on the random numbers, which the report then shows.
    let source = SOLUTION.replace("(x - y)", "(if x < 2000.0 { x.min(99.0) } else { x } - y)");
    let sent = |source: &str| {
        let report = Desk::with("two-tools", source).fails(&["check"]);
        report.lines().find(|line| line.contains("tools/call")).unwrap().to_owned()
    };
    let first = sent(&source);
    assert_eq!(first, sent(&source.replace('\n', "\r\n")));
    assert_ne!(first, sent(&(source + "// changed")));
}

#[test]
fn a_tool_signature_from_python_is_explained() {
    let signature = "fn sub_tool(Parameters(Numbers { x, y }): Parameters<Numbers>) -> String";
    let returning = |output: &str, body: &str| {
        let source = SOLUTION.replace(signature, &signature.replace("String", output));
        source.replace("(x - y).to_string()", body)
    };
    for (source, cure) in [
        (returning("f64", "x - y"), "Return a String"),
        (returning("Result<String>", "Ok((x - y).to_string())"), "Result<String, String>"),
        (SOLUTION.replace(signature, "fn sub_tool(x: f64, y: f64) -> String"), "in a struct"),
    ] {
        has(&Desk::with("two-tools", source).fails(&["check"]), cure);
    }
    let other_error = Desk::with("two-tools", "fn main() { oops }").fails(&["check"]);
    assert!(!other_error.contains("IntoToolRoute"), "{other_error}");
}

#[test]
fn a_workbook_of_the_first_release_gains_libraries_and_keeps_its_edits() {
    let desk = Desk::with("two-tools", SOLUTION);
    let manifest = desk.workbook().join("Cargo.toml");
    let old = r#"[features]
default = ["files", ]
http = ["dep:axum"]

[dependencies]
axum = { version = "0.8", optional = true }
rmcp = { version = "3.17.1", default-features = false, features = ["client", "macros", "server", "transport-io"] }
rand = "0.10" # mine
"#;
    fs::write(&manifest, old).unwrap();
    desk.passes(&["exercise", "first-client"]);
    let new = old.replace("\"transport-io", "\"transport-child-process\", \"transport-io");
    let openai = r#"async-openai = { version = "0.43", default-features = false, features = ["byot", "chat-completion"], optional = true }"#;
    let new = new.replace("\naxum", &format!("\n{openai}\naxum"));
    let new = new.replace("\"dep:axum", "\"dep:async-openai\", \"dep:axum");
    assert_eq!(fs::read_to_string(&manifest).unwrap(), new);
    desk.passes(&["exercise", "first-client"]);
    assert_eq!(fs::read_to_string(manifest).unwrap(), new);
}

#[test]
fn watch_sees_a_save_that_renames() {
    let desk = Desk::with("two-tools", STARTER);
    let mut watch = desk.command(&["watch"]).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut verdicts = lines.filter(|line| line.starts_with(['✓', '✗']));
    let mut seen = vec![verdicts.next()];
    for source in [SOLUTION, STARTER] {
        let (file, new) = (desk.file("two-tools"), desk.file("two-tools").with_extension("new"));
        fs::write(&new, source).unwrap();
        fs::rename(&file, file.with_extension("old")).unwrap();
        fs::rename(&new, &file).unwrap();
        seen.push(verdicts.next());
    }
    watch.kill().unwrap();
    watch.wait().unwrap();
    let marks: String = seen.iter().flatten().filter_map(|line| line.chars().next()).collect();
    assert_eq!(marks, "✗✓✗");
}

#[test]
fn the_workbook_is_a_package_with_the_libraries_that_checks_have() {
    let desk = Desk::new();
    let ask_cargo = |folder: &std::path::Path, package: &str| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["metadata", "--no-deps", "--format-version=1"]).current_dir(folder);
        let output = cargo.env_remove("CARGO_TARGET_DIR").output().unwrap();
        let all: Value = serde_json::from_slice(&output.stdout).unwrap();
        let packages = all["packages"].as_array().unwrap();
        let package = packages.iter().find(|it| it["name"] == package).unwrap().clone();
        (package, all["target_directory"].as_str().unwrap().to_owned())
    };
    desk.passes(&["exercise", "two-tools"]);
    let (workbook, target) = ask_cargo(&desk.workbook(), "workbook");
    assert_eq!(workbook["targets"][0]["name"], "two-tools");
    assert_eq!(workbook["features"]["default"], serde_json::json!([]));
    assert!(!target.starts_with(desk.workbook().to_str().unwrap()), "{target}");

    desk.passes(&["exercise", "every-call"]);
    desk.passes(&["exercise", "origin-check"]);
    let (mut workbook, _) = ask_cargo(&desk.workbook(), "workbook");
    let default = workbook["features"].as_object_mut().unwrap().remove("default");
    assert_eq!(default, Some(serde_json::json!(["http"])));

    let (ours, _) = ask_cargo(env!("CARGO_MANIFEST_DIR").as_ref(), "mcp-lessons-exercises");
    assert_eq!(workbook["features"], ours["features"]);
    let libraries = |package: &Value| -> Vec<Value> {
        let all = package["dependencies"].as_array().unwrap().iter();
        all.filter(|it| it["path"].is_null()).map(|it| it["name"].clone()).collect()
    };
    assert_eq!(libraries(&workbook), libraries(&ours));
}
