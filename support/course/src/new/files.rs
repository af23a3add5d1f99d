//! The files of a new project: the lessons' own, and the template that joins them.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};
use common::show;

use super::name::in_code;
use super::starts::{self, SHARED_MODULES, Start};
use crate::workspace::{self, LessonServer};

const TEMPLATE: &str = "support/course/template";
const TEMPLATE_FILES: &[&str] = &[
    ".env.example",
    ".gitignore",
    "src/approval.rs",
    "src/client.rs",
    "src/main.rs",
    "src/serve.rs",
    "src/setup.rs",
    "src/terminal.rs",
    "tests/server.rs",
];

/// The text of each file, by its path in the project.
pub type Files = BTreeMap<String, String>;

pub fn assemble(name: &str, lesson: LessonServer) -> Result<Files> {
    let start = starts::from(lesson)?;
    let mut files = Files::new();
    for &file in TEMPLATE_FILES {
        files.insert(file.into(), read(&format!("{TEMPLATE}/{file}"))?);
    }
    for &(file, source) in start.files {
        files.insert(file.into(), read(source)?);
    }
    let readme = if show::is_chinese() { "README.zh-CN.md" } else { "README.md" };
    files.insert("README.md".into(), read(&format!("{TEMPLATE}/{readme}"))?);
    files.insert("Cargo.toml".into(), manifest(lesson, &start)?);

    let crate_name = in_code(name);
    let names = [("my_server", crate_name.as_str()), ("my-server", name)];
    for text in files.values_mut() {
        for (old, new) in start.edits.iter().chain(&names) {
            // Only the README's example question has a translation.
            *text = text.replace(&show::translate(old), &show::translate(new));
        }
    }

    // These come after the edits, and so stay exactly as the lessons have them.
    for module in SHARED_MODULES.iter().chain(start.modules) {
        add_module(module, &mut files)?;
    }
    files.insert("src/lib.rs".into(), module_list(&files));
    files.insert("rustfmt.toml".into(), read("rustfmt.toml")?);
    files.insert("Cargo.lock".into(), without_our_packages(&read("Cargo.lock")?));
    Ok(files)
}

fn read(path: &str) -> Result<String> {
    fs::read_to_string(workspace::root().join(path)).with_context(|| format!("cannot read {path}"))
}

/// Adds `LESSON/src/NAME.rs`, or all the Rust in the folder `LESSON/src/NAME`.
fn add_module(path: &str, files: &mut Files) -> Result<()> {
    let on_disk = workspace::root().join(path);
    if on_disk.is_dir() {
        for entry in fs::read_dir(on_disk)? {
            add_module(&format!("{path}/{}", entry?.file_name().display()), files)?;
        }
    } else if let Some((_, in_project)) = path.split_once('/').filter(|_| path.ends_with(".rs")) {
        files.insert(in_project.into(), read(path)?);
    }
    Ok(())
}

fn module_list(files: &Files) -> String {
    let in_src = files.keys().filter_map(|path| path.strip_prefix("src/"));
    let modules =
        in_src.filter_map(|path| path.strip_suffix("/mod.rs").or(path.strip_suffix(".rs")));
    let modules = modules.filter(|module| *module != "main" && !module.contains('/'));
    let lines: String = modules.map(|module| format!("pub mod {module};\n")).collect();
    format!("//! The project's modules. Its tools are in `server`.\n\n{lines}")
}

/// The template's manifest, with the lesson's libraries as the course's manifests name them.
fn manifest(lesson: LessonServer, start: &Start) -> Result<String> {
    let own = format!("{}/Cargo.toml", lesson.name);
    let manifests = [read(&own)?, read("Cargo.toml")?, read("common/Cargo.toml")?].concat();
    let line = |library: &&str| {
        let mut lines = manifests.lines().filter(|line| !line.contains("workspace = true"));
        let line = lines.find(|line| line.starts_with(&format!("{library} = ")));
        Ok(format!("{}\n", line.with_context(|| format!("no manifest names {library}"))?))
    };
    let mut manifest = read(&format!("{TEMPLATE}/Cargo.toml"))?;
    for (heading, libraries) in [
        ("\n# For the server.\n", start.libraries),
        ("\n[dev-dependencies]\n", start.test_libraries),
    ] {
        if !libraries.is_empty() {
            manifest += heading;
            manifest += &libraries.iter().map(line).collect::<Result<String>>()?;
        }
    }
    Ok(manifest)
}

/// The project starts on the library versions that the course was tested with, which are also
/// downloaded already. Cargo drops the entries that it does not need.
fn without_our_packages(lock: &str) -> String {
    let is_ours = |entry: &&str| entry.starts_with("[[package]]") && !entry.contains("\nsource = ");
    lock.split_inclusive("\n\n").filter(|entry| !is_ours(entry)).collect()
}
