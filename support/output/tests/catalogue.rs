//! `zh-CN.txt` has every sentence of the source, and no other.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

const CATALOGUE: &str = include_str!("../zh-CN.txt");

/// Files and folders that say nothing to a learner: tests, authors' tools, and exercises' code.
const SKIPPED: &[&str] = &[
    "target",
    "vendor",
    "workbook",
    "tests",
    "tests.rs",
    "testing.rs",
    "examples",
    "build.rs",
    "bench",
    "testkit",
    "template",
    "docs",
    "dist.rs",
    "timing.rs",
    "verify.rs",
    "made_up_class.rs",
    "starter.rs",
    "solution.rs",
];
/// Files whose text goes over the wire, to a model, or into a project. Only `tr!` needs entries there.
const STAY_ENGLISH: &[&str] = &[
    "server.rs",
    "router.rs",
    "resources.rs",
    "number.rs",
    "calculator/src/files.rs",
    "store.rs",
    "prompt_mode.rs",
    "bmi-time/src/tools.rs",
    "openai.rs",
    "input_request.rs",
    "check.rs",
    "check/http.rs",
    "starts.rs",
    "template.rs",
];
/// What is given to these is for a programmer.
const FOR_PROGRAMMERS: &[&str] =
    &["expect", "assert", "panic", "unreachable", "debug", "info", "warn", "execute", "prepare"];

struct Place {
    file: String,
    /// Whether it is given to `tr!`.
    in_macro: bool,
}

/// Each string literal of the source, trimmed, with a place that has it.
fn literals() -> BTreeMap<String, Place> {
    let mut found = BTreeMap::new();
    for path in sources(SKIPPED).iter().filter(|path| !path.ends_with("Cargo.toml")) {
        let source = fs::read_to_string(path).unwrap();
        let source = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let file = path.display().to_string();
        read_tokens(source.parse().unwrap(), file.rsplit("../").next().unwrap(), false, &mut found);
    }
    found
}

/// The Rust files and manifests.
fn all_under(folder: &Path, skipped: &[&str]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, name) = (entry.path(), entry.file_name().display().to_string());
        // A project from `cargo course new` is a workspace of its own.
        let manifest = fs::read_to_string(path.join("Cargo.toml")).unwrap_or_default();
        if name.starts_with('.') || skipped.contains(&&*name) || manifest.contains("[workspace]") {
            continue;
        }
        if path.is_dir() {
            found.extend(all_under(&path, skipped));
        } else if name.ends_with(".rs") || name == "Cargo.toml" {
            found.push(path);
        }
    }
    found
}

fn sources(skipped: &[&str]) -> Vec<PathBuf> {
    all_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), skipped)
}

fn read_tokens(
    tokens: TokenStream,
    file: &str,
    in_macro: bool,
    found: &mut BTreeMap<String, Place>,
) {
    // The name of the function or macro that a group belongs to, or `#` for an attribute.
    let mut owner = String::new();
    for token in tokens {
        match token {
            TokenTree::Group(group) if owner == "#" && group.delimiter() == Delimiter::Bracket => {}
            TokenTree::Group(_) if FOR_PROGRAMMERS.contains(&&*owner) => {}
            TokenTree::Group(group) => read_tokens(group.stream(), file, owner == "tr", found),
            TokenTree::Literal(literal) => {
                if let syn::Lit::Str(text) = syn::Lit::new(literal) {
                    let text = text.value().trim().replace('\n', r"\n");
                    let place = found.entry(text).or_insert(Place { file: file.into(), in_macro });
                    place.in_macro |= in_macro;
                    if !stays_english(file) {
                        place.file = file.into();
                    }
                }
            }
            TokenTree::Punct(mark) if mark.as_char() == '!' => {}
            other => owner = other.to_string(),
        }
    }
}

/// Words with a space between them, or a word with a capital, in anything but a command line.
fn is_sentence(text: &str) -> bool {
    let is_word = |word: &str| {
        let word = word.trim_end_matches(['.', ',', ':', ';', '?', '!', '…']);
        word.len() > 1 && word.chars().skip(1).all(|c| c.is_ascii_lowercase() || c == '\'')
    };
    let is_command = ["cargo ", "just ", "$ "].iter().any(|program| text.starts_with(program));
    let may_be = text.contains(' ') || text.starts_with(|c: char| c.is_ascii_uppercase());
    may_be && !is_command && text.split(' ').any(is_word)
}

fn stays_english(file: &str) -> bool {
    STAY_ENGLISH.iter().any(|name| Path::new(file).ends_with(name))
}

fn lines(prefix: &str) -> impl Iterator<Item = &'static str> {
    CATALOGUE.lines().filter_map(move |line| line.strip_prefix(prefix))
}

fn translated() -> impl Iterator<Item = &'static str> {
    CATALOGUE.lines().filter_map(|line| line.strip_prefix("en: ").or(line.strip_prefix("tr: ")))
}

fn entries() -> BTreeSet<&'static str> {
    translated().chain(lines("keep: ")).collect()
}

#[test]
fn no_entry_is_missing() {
    let entries = entries();
    let mut missing: Vec<_> = (literals().into_iter())
        .filter(|(text, place)| is_sentence(text) && !stays_english(&place.file))
        .filter(|(text, _)| !entries.contains(&**text))
        .map(|(text, place)| format!("{}  en: {text}", place.file))
        .collect();
    missing.sort();
    assert!(missing.is_empty(), "add these to support/output/zh-CN.txt:\n{}", missing.join("\n"));
}

#[test]
fn no_entry_is_unused_or_there_twice() {
    let (literals, entries) = (literals(), entries());
    let unused: Vec<_> = entries.iter().filter(|text| !literals.contains_key(**text)).collect();
    assert!(unused.is_empty(), "the source no longer has these: {unused:#?}");
    assert_eq!(entries.len(), translated().chain(lines("keep: ")).count());
}

/// The docs' tests run each program's `--help`, and fail on a line that has no entry.
#[test]
fn no_entry_for_help_is_unused() {
    let sources = sources(&["target", "vendor", "tests"]);
    let texts = Vec::from_iter(sources.iter().map(|path| fs::read_to_string(path).unwrap()));
    let unused = lines("help: ").filter(|entry| !texts.iter().any(|text| text.contains(entry)));
    assert_eq!(Vec::from_iter(unused), [""; 0]);
}

#[test]
fn a_phrase_given_to_the_macro_has_an_entry_of_its_kind() {
    let phrases: BTreeSet<_> = lines("tr: ").collect();
    for (text, place) in literals() {
        assert_eq!(place.in_macro, phrases.contains(&*text), "{}: {text}", place.file);
    }
}

#[test]
fn each_translation_has_the_placeholders_of_its_sentence() {
    let placeholders = |template: &str| -> BTreeSet<String> {
        let template = template.replace("{{", "").replace("{\"", "");
        let names = template.split('{').skip(1).map(|rest| rest.split([':', '!', '}']).next());
        let name = |(position, name): (usize, &str)| match name {
            "" => position.to_string(),
            name => name.to_owned(),
        };
        names.flatten().enumerate().map(name).collect()
    };
    let help = || lines("clap: ").chain(lines("help: "));
    assert_eq!(translated().chain(help()).count(), lines("zh: ").count());
    for (english, chinese) in translated().chain(help()).zip(lines("zh: ")) {
        assert!(CATALOGUE.contains(&format!(": {english}\nzh: {chinese}\n")), "{english}");
        assert_eq!(placeholders(english), placeholders(chinese), "{english}");
        // `cargo course docs` picks lines of a Chinese run by their place in the English one.
        assert_eq!(english.matches(r"\n").count(), chinese.matches(r"\n").count(), "{english}");
    }
}
