//! Every command and flag that a page names exists. The programs' own parsers are the judges.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use crate::{LESSONS, pages, programs, root, succeeds, text};

/// Flags of cargo and rustup that the pages name on their own.
const OTHER_FLAGS: [&str; 3] = ["--locked", "--release", "--workspace"];

#[test]
fn every_documented_command_and_flag_exists() {
    let mut commands = BTreeSet::new();
    for page in pages::all() {
        commands.extend(page.spans);
        for (language, text) in page.blocks {
            let is_typed = |line: &&str| match language.as_str() {
                "sh" | "powershell" => true,
                "console" => line.starts_with("$ ") || line.starts_with("   cargo "),
                _ => false,
            };
            commands.extend(text.lines().filter(is_typed).map(String::from));
        }
    }
    assert!(commands.contains("cargo run -p hello-world"));
    let help = all_help();
    let faults: Vec<_> = commands.iter().filter_map(|it| Some((it, fault(it, &help)?))).collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_command_that_does_not_exist_is_noticed() {
    for command in [
        "cargo run -p hello-word",
        "cargo run -p http-demo -- server --prot 1",
        "cargo course exercise no-such-exercise",
        "cargo course chat calculator --wires",
        "MCP_TOKEN=x mcp-chat lst",
        "just run bmi-time ask QUESTION --tool-mode psychic",
        "just bake",
        "--wir",
    ] {
        assert!(fault(command, "--wire ").is_some(), "{command}");
    }
}

#[test]
fn every_line_of_help_has_its_chinese() {
    for program in LESSONS.iter().chain(&["course"]) {
        let help = |words: &[&str], language| {
            let mut command = Command::new(programs().join(program));
            succeeds(command.args(words).arg("-h").env("COURSE_LANG", language))
        };
        let top = help(&[], "en");
        let listed = top.lines().skip_while(|line| *line != "Commands:").skip(1);
        let subcommands = listed.map_while(|line| line.split_whitespace().next());
        let subcommands = subcommands.filter(|name| *name != "help").map(|name| vec![name]);
        for words in subcommands.chain([vec![]]) {
            let (english, chinese) = (help(&words, "en"), help(&words, "zh-CN"));
            assert_eq!(english.lines().count(), chinese.lines().count(), "{chinese}");
            for (english, chinese) in english.lines().zip(chinese.lines()) {
                // What stands after the flags. A line without it is not a sentence.
                let text = english.rsplit("  ").next().unwrap_or_default();
                let start = Vec::from_iter(text.split(' ').take(3)).join(" ");
                let is_translated = !chinese.contains(&start);
                assert!(!text.starts_with(char::is_alphabetic) || is_translated, "{chinese}");
            }
        }
    }
}

fn all_help() -> String {
    let asked = LESSONS.iter().map(|lesson| vec![*lesson]);
    let asked = asked.chain(["http-demo", "todo"].map(|lesson| vec![lesson, "server"]));
    let subcommands = ["chat", "config", "dist", "docs", "grade", "new"];
    let asked = asked.chain(subcommands.map(|word| vec!["course", word]));
    let help = |words: Vec<&str>| {
        succeeds(Command::new(programs().join(words[0])).args(&words[1..]).arg("--help"))
    };
    // `cargo test` may not have built these tools, so their flags are read off their fields.
    let mut tools = String::new();
    for folder in ["support/bench/src", "bmi-time/examples"] {
        text::read_source(&root().join(folder), &mut tools);
    }
    let fields = tools.split("#[arg(long").skip(1).filter_map(|rest| rest.lines().nth(1));
    let names = fields.filter_map(|line| line.split(':').next()?.split(' ').next_back());
    asked.map(help).chain(names.map(|name| format!(" --{} ", name.replace('_', "-")))).collect()
}

fn fault(command: &str, help: &str) -> Option<String> {
    let words = shlex::split(command)?;
    let is_prelude = |word: &&str| *word == "$" || word.contains('=');
    let words: Vec<_> = words.iter().map(String::as_str).skip_while(is_prelude).collect();
    let words = words.split(|word| ["|", ">", "&&"].contains(word)).next()?;
    match words {
        [flag, ..] if flag.starts_with("--") && flag.len() > 2 => {
            let known = help.split_whitespace().chain(OTHER_FLAGS).any(|word| word == *flag);
            (!known).then(|| "no program has this flag".into())
        }
        ["cargo", "run", rest @ ..] => {
            let (own, arguments) = rest.split_at(rest.iter().take_while(|it| **it != "--").count());
            let package = own.iter().skip_while(|word| **word != "-p").nth(1)?;
            parse(package, arguments.get(1..).unwrap_or_default())
        }
        ["cargo", "course", rest @ ..] => parse("course", rest),
        ["just", "run", lesson, rest @ ..] => parse(lesson, rest),
        ["just", "serve", lesson, rest @ ..] if *lesson != "model" => {
            parse(lesson, &[&["server"], rest].concat())
        }
        ["just", recipe, ..] if !is_placeholder(recipe) => {
            let justfile = justfile();
            if justfile.contains(&format!("@cargo course {recipe} ")) {
                return parse("course", &words[1..]);
            }
            let known = justfile.lines().any(|line| line.split([' ', ':']).next() == Some(recipe));
            (!known).then(|| "the justfile has no such recipe".into())
        }
        [lesson, rest @ ..] if LESSONS.contains(&lesson.trim_start_matches("bin/")) => {
            parse(lesson.trim_start_matches("bin/"), rest)
        }
        _ => None,
    }
}

/// With `--help` at the end, a program reads its arguments and runs nothing.
fn parse(program: &str, arguments: &[&str]) -> Option<String> {
    if let ("course", ["chat", rest @ ..]) = (program, arguments) {
        // It would take `--help` for one more of the flags that it hands on.
        let flags = rest.iter().skip_while(|word| !word.starts_with('-'));
        let flags: Vec<_> = flags.copied().filter(|it| *it != "--no-default-features").collect();
        return parse("mcp-chat", &flags);
    }
    if program != "course" && !LESSONS.contains(&program) {
        let known = is_placeholder(program) || justfile().contains(&format!(" -p {program} "));
        return (!known).then(|| "it is no lesson, and no recipe runs it".into());
    }
    let output = Command::new(programs().join(program)).args(arguments).arg("--help").output();
    let complaint = String::from_utf8(output.unwrap().stderr).unwrap();
    let about_placeholder = complaint.split('\'').nth(1).is_some_and(is_placeholder);
    let is_fine = about_placeholder || complaint.contains("a value is required");
    complaint.lines().next().filter(|_| !is_fine).map(String::from)
}

fn justfile() -> String {
    fs::read_to_string(root().join("justfile")).unwrap()
}

/// Such as `NAME` or `[ARGS]`.
fn is_placeholder(word: &str) -> bool {
    word.trim_start_matches('[').starts_with(char::is_uppercase) && word == word.to_uppercase()
}
