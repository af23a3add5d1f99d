//! What the generator does not write: links, quoted messages, and the two languages in step.

use std::fs;
use std::path::Path;

use crate::pages::{self, Page};
use crate::{LESSONS, root};

const OPEN: &str = "<!-- docs: ";
const CLOSE: &str = "<!-- /docs -->";

#[test]
fn every_link_and_anchor_leads_somewhere() {
    let broken: Vec<_> = pages::all().iter().flat_map(Page::broken_links).collect();
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn a_missing_file_or_anchor_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.md");
    fs::write(&path, "# 第 1 课：`a.b`\n[1](#第-1-课ab) [2](a.md#no) [3](b.md)").unwrap();
    let broken = Page::read(&path).broken_links();
    assert!(matches!(&broken[..], [a, b] if a.ends_with("#no") && b.ends_with("b.md")));
}

#[test]
fn both_languages_have_the_same_pages_sections_and_snippets() {
    let [english, chinese] =
        [("docs/en", "README.md"), ("docs/zh-CN", "README.zh-CN.md")].map(|(folder, readme)| {
            let mut pages = pages::in_folder(&root().join(folder));
            pages.push(Page { path: "README.md".into(), ..Page::read(&root().join(readme)) });
            pages
        });
    let names = |pages: &[Page]| -> Vec<_> {
        pages.iter().map(|page| page.path.file_name().unwrap().to_owned()).collect()
    };
    assert_eq!(names(&english), names(&chinese));
    for (english, chinese) in english.iter().zip(&chinese) {
        let name = english.path.display();
        assert_eq!(english.anchors.len(), chinese.anchors.len(), "the headings of {name}");
        assert_eq!(directives(english), directives(chinese), "the generated parts of {name}");
        assert_eq!(code(english), code(chinese), "the code blocks of {name}");
    }
}

/// Without the arguments of a run, other than its flags: a Chinese page may ask in Chinese.
fn directives(page: &Page) -> Vec<Vec<String>> {
    let comparable = |rest: &str| {
        let directive = rest.split(" -->").next().unwrap().replace("/zh-CN/", "/en/");
        let mut parts: Vec<_> = directive.split(" | ").map(String::from).collect();
        let kind = directive.split(' ').next().unwrap().trim_start_matches("model-");
        if ["run", "wire", "diagram", "picture"].contains(&kind) {
            let mut words = shlex::split(&parts[0]).unwrap();
            let arguments = words.split_off(2);
            words.extend(arguments.into_iter().filter(|word| word.starts_with("--")));
            parts[0] = words.join(" ");
        }
        parts
    };
    page.text.split(OPEN).skip(1).map(comparable).collect()
}

/// The code that was written by hand, without diagrams and the shell's comments, which are translated.
fn code(page: &Page) -> Vec<String> {
    let by_hand = page.text.split(CLOSE).map(|part| part.split(OPEN).next().unwrap());
    let page = Page::parse(&page.path, by_hand.collect());
    let code = page.blocks.iter().filter(|(language, _)| language != "mermaid");
    let lines = code.flat_map(|(_, text)| text.lines());
    lines.map(|line| line.split("# ").next().unwrap().trim_end().to_owned()).collect()
}

#[test]
fn each_message_in_the_troubleshooting_tables_is_in_the_source() {
    let mut source = String::new();
    for folder in LESSONS.iter().copied().chain(["common", "support"]) {
        read_source(&root().join(folder), &mut source);
    }
    // A backslash at the end of a line joins it to the next.
    let mut source: String = source.split("\\\n").map(str::trim_start).collect();
    let catalogue = fs::read_to_string(root().join("support/output/zh-CN.txt")).unwrap();
    source.extend(catalogue.lines().filter(|line| line.starts_with("zh: ")));
    for language in ["en", "zh-CN"] {
        let page = Page::read(&root().join("docs").join(language).join("troubleshooting.md"));
        let cells =
            page.text.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` |"));
        let quoted: Vec<_> = cells.flat_map(|(cell, _)| cell.split('…')).map(str::trim).collect();
        assert!(!quoted.is_empty());
        let gone: Vec<_> = quoted.iter().filter(|words| !source.contains(**words)).collect();
        assert!(gone.is_empty(), "{} quotes {gone:#?}", page.path.display());
    }
}

pub fn read_source(path: &Path, source: &mut String) {
    if path.extension().is_some_and(|extension| extension == "rs") {
        *source += &fs::read_to_string(path).unwrap();
    } else if path.is_dir() && !path.ends_with("tests") && !path.ends_with("target") {
        fs::read_dir(path).unwrap().for_each(|entry| read_source(&entry.unwrap().path(), source));
    }
}
