//! The pages, read as a git host reads them.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::{LESSONS, root};

#[derive(Default)]
pub struct Page {
    pub path: PathBuf,
    pub text: String,
    pub links: Vec<String>,
    pub anchors: Vec<String>,
    pub spans: Vec<String>,
    /// Each fenced block's language and text.
    pub blocks: Vec<(String, String)>,
}

pub fn all() -> Vec<Page> {
    let folders = ["", "docs/en", "docs/zh-CN", "exercises"].into_iter().chain(LESSONS.clone());
    folders.flat_map(|folder| in_folder(&root().join(folder))).collect()
}

pub fn in_folder(folder: &Path) -> Vec<Page> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.sort();
    paths.iter().map(|path| Page::read(path)).collect()
}

impl Page {
    pub fn read(path: &Path) -> Self {
        Self::parse(path, fs::read_to_string(path).unwrap())
    }

    pub fn parse(path: &Path, text: String) -> Self {
        let mut page = Self { path: path.into(), text: text.clone(), ..Self::default() };
        let (mut words, mut language) = (String::new(), String::new());
        for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                    (words, language) = (String::new(), name.into_string());
                }
                Event::Start(Tag::Heading { .. }) => words.clear(),
                Event::Text(text) => words += &text,
                Event::Code(code) => {
                    words += &code;
                    page.spans.push(code.into_string());
                }
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.push((language.clone(), words.clone()));
                }
                Event::End(TagEnd::Heading(_)) => {
                    let anchor = words.to_lowercase().replace(' ', "-");
                    let is_dropped = |c: char| !c.is_alphanumeric() && !"-_".contains(c);
                    page.anchors.push(anchor.replace(is_dropped, ""));
                }
                _ => {}
            }
        }
        page
    }

    pub fn broken_links(&self) -> Vec<String> {
        let is_broken = |link: &&String| {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { &self.path } else { &self.path.with_file_name(file) };
            !path.exists()
                || !anchor.is_empty() && !Page::read(path).anchors.contains(&anchor.into())
        };
        let broken = self.links.iter().filter(|link| !link.contains("://")).filter(is_broken);
        broken.map(|link| format!("{}: {link}", self.path.display())).collect()
    }
}
