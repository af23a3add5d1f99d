//! `cargo course new`: a standalone project, made of the lessons' own files.

mod files;
mod name;
mod starts;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use common::show;

use crate::workspace::LessonServer;

#[derive(clap::Args)]
pub struct New {
    /// The new folder, such as my-server or ../my-server
    name: PathBuf,
    /// The lesson whose server to start from
    #[arg(long, value_name = "LESSON", default_value = "hello-world")]
    from: String,
}

pub fn run(New { name: folder, from }: New) -> Result<()> {
    let lesson = LessonServer::find(&from)?;
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let files = files::assemble(&name, lesson)?;
    name::check(&name, &files["Cargo.toml"])?;
    write(&folder, files)?;

    let shown = folder.display();
    show::out(show::PLAIN, tr!("Created {shown}. Its tools are in src/server.rs."));
    show::next(&[
        (&format!("cd \"{shown}\""), &tr!("its README.md says how to ask a model")),
        ("cargo test", &tr!("build it, and call a tool")),
    ]);
    Ok(())
}

fn write(folder: &Path, files: files::Files) -> Result<()> {
    let shown = folder.display();
    match fs::create_dir(folder) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!(tr!("{shown} exists already, and was left as it is: choose another name"))
        }
        made => made.with_context(|| tr!("cannot create the folder {shown}"))?,
    }
    for (file, text) in files {
        let path = folder.join(&file);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text).with_context(|| tr!("cannot write {file} in {shown}"))?;
    }
    Ok(())
}
