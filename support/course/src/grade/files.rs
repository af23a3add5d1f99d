//! Lists all that a class has handed in. A zip counts as a folder, and is never unpacked to disk.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail};

use super::{recognise, zip};
use crate::source;

pub struct Entry {
    /// The names from the class's folder down to it.
    pub path: Vec<String>,
    pub content: Content,
}

pub enum Content {
    /// A folder, or a zip that was opened.
    Folder,
    /// A file that could be an exercise, or the reason why it was not read.
    Text(Result<String, String>),
    /// An archive, a link or a folder that could hold work, and the reason why it was not opened.
    Unopened(String),
    Other,
}

/// What a file is, by its name.
#[derive(PartialEq)]
pub enum FileType {
    Text,
    Zip,
    OtherArchive,
    Other,
}

impl FileType {
    pub fn of(name: &str) -> Self {
        match name.rsplit_once('.').unwrap_or_default().1.to_ascii_lowercase().as_str() {
            "zip" => Self::Zip,
            "7z" | "bz2" | "gz" | "rar" | "tar" | "tgz" | "xz" | "zst" => Self::OtherArchive,
            "rs" | "txt" => Self::Text,
            _ if recognise::named_in(name).is_some() => Self::Text,
            _ => Self::Other,
        }
    }
}

impl Content {
    pub fn text(read: Result<String>) -> Self {
        Self::Text(read.map(|text| source::normalise(&text)).map_err(|it| common::describe(&it)))
    }

    pub fn unopened(error: anyhow::Error) -> Self {
        Self::Unopened(common::describe(&error))
    }

    pub fn other_archive() -> Self {
        Self::Unopened(tr!("only zips are opened, so unpack it"))
    }
}

/// Everything in a folder or a zip.
pub fn list(class: &Path) -> Result<Vec<Entry>> {
    if class.is_dir() { list_folder(class, &[]) } else { zip::list_file(class, &[]) }
}

fn list_folder(folder: &Path, path: &[String]) -> Result<Vec<Entry>> {
    let mut children = Vec::new();
    for child in fs::read_dir(folder)? {
        children.push(child?.file_name());
    }
    children.sort();
    let has_gbk = children.iter().any(|name| name.to_str().is_none());
    let mut entries = Vec::new();
    for child in children {
        let (name, file) = (decode_name(child.as_encoded_bytes(), has_gbk), folder.join(child));
        if is_skipped(&name) {
            continue;
        }
        let (file_type, path) = (FileType::of(&name), [path, &[name]].concat());
        let content = match file_type {
            _ if file.is_dir() || file_type == FileType::Zip => match open(&file, &path) {
                Ok(inside) => {
                    entries.extend(inside);
                    Content::Folder
                }
                Err(error) => Content::unopened(error),
            },
            FileType::Text => Content::text(source::read(&file)),
            FileType::OtherArchive => Content::other_archive(),
            FileType::Zip | FileType::Other => Content::Other,
        };
        entries.push(Entry { path, content });
    }
    Ok(entries)
}

fn open(file: &Path, path: &[String]) -> Result<Vec<Entry>> {
    // A link at the top is the teacher's. A student's could lead to another student's work.
    if path.len() > 1 && file.is_symlink() {
        bail!(tr!("it is a link, and is not followed"));
    }
    if file.is_dir() { list_folder(file, path) } else { zip::list_file(file, path) }
}

/// Hidden files, what macOS adds to an archive, and what cargo has built or downloaded.
pub fn is_skipped(name: &str) -> bool {
    name.starts_with('.') || ["__MACOSX", "target", "vendor"].contains(&name)
}

/// A name in UTF-8, or in GBK as Chinese Windows writes it into a zip. `beside_gbk` says that
/// another name in the same folder or zip is no UTF-8.
pub fn decode_name(bytes: &[u8], beside_gbk: bool) -> String {
    let utf8 = str::from_utf8(bytes).ok();
    // By chance, a few names in GBK are valid UTF-8 too, of letters that take two bytes there.
    let certain = utf8.filter(|name| !beside_gbk || name.chars().any(|c| c.len_utf8() > 2));
    let gbk = || encoding_rs::GBK.decode_without_bom_handling_and_without_replacement(bytes);
    // Escapes keep two names apart, where U+FFFD would make them the same.
    let escaped = || bytes.escape_ascii().to_string().replace("\\x", "%");
    (certain.map(Into::into).or_else(gbk).or(utf8.map(Into::into)))
        .map_or_else(escaped, String::from)
}
