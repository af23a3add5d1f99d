//! `cargo course new`: a copy of `template/`, under the learner's own name for it.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use common::show;

use crate::workspace;

const TEMPLATE_NAME: &str = "my-server";
const FILES: [&str; 9] = [
    ".gitignore",
    "Cargo.toml",
    "README.md",
    "rustfmt.toml",
    "src/client.rs",
    "src/main.rs",
    "src/model.rs",
    "src/server.rs",
    "tests/server.rs",
];

#[derive(clap::Args)]
pub struct New {
    /// The new folder, such as my-server or ../my-server
    name: PathBuf,
}

pub fn run(New { name: folder }: New) -> Result<()> {
    let folder = folder.as_path();
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    check_name(&name)?;
    let read = |path: &str| {
        fs::read_to_string(workspace::root().join(path)).context(format!("cannot read {path}"))
    };
    let mut files = vec![("Cargo.lock", without_our_packages(&read("Cargo.lock")?))];
    for file in FILES {
        let text = read(&format!("support/course/template/{file}"))?;
        files.push((file, text.replace(TEMPLATE_NAME, &name)));
    }

    let shown = folder.display().to_string();
    match fs::create_dir(folder) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{shown} exists already, and was left as it is: choose another name")
        }
        made => made.with_context(|| format!("cannot create the folder {shown}"))?,
    }
    for (file, text) in files {
        let path = folder.join(file);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    show::out(show::PLAIN, format_args!("Created {shown}. Its one tool is in src/server.rs."));
    show::next(&[
        (&format!("cd \"{shown}\""), "its README.md says how to ask a model"),
        ("cargo test", "build it, and call the tool"),
    ]);
    Ok(())
}

fn check_name(name: &str) -> Result<()> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_'));
    ensure!(
        is_plain && name.len() <= 64,
        "{name:?} cannot name a package: use up to 64 of a-z, 0-9, - and _, starting with a \
         letter, as in {TEMPLATE_NAME}"
    );
    let is_port = matches!(name.as_bytes(), [b'c', b'o', b'm', n] | [b'l', b'p', b't', n] if n.is_ascii_digit());
    let reserved = ["build", "deps", "examples", "incremental", "aux", "con", "nul", "prn"];
    ensure!(
        !is_port && !reserved.contains(&name),
        "cargo or Windows keeps the name {name} for itself: try {name}-server"
    );
    Ok(())
}

/// The project starts on the library versions that the course was tested with, which are also
/// downloaded already. Cargo drops the entries that it does not need.
fn without_our_packages(lock: &str) -> String {
    let is_ours = |entry: &&str| entry.starts_with("[[package]]") && !entry.contains("\nsource = ");
    lock.split_inclusive("\n\n").filter(|entry| !is_ours(entry)).collect()
}
