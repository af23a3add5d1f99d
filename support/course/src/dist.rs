//! `cargo course dist`: the lessons, their pages and the licences, in one archive.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use common::show;
use serde_json::Value;
use tokio::process::Command;

use crate::workspace::{self, LESSONS};

/// A Windows program needs this library, unless the C runtime is linked into it.
const C_RUNTIME: &str = "VCRUNTIME140.dll";
const LINK_C_RUNTIME: &str =
    r#"target.'cfg(target_env = "msvc")'.rustflags = ["-C", "target-feature=+crt-static"]"#;

#[derive(clap::Args)]
pub struct Dist {
    /// Pack the programs in this folder, instead of making a release build
    #[arg(long, value_name = "DIR")]
    programs: Option<PathBuf>,
    /// Where to put the archive [default: target/dist]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub async fn run(Dist { programs, out }: Dist) -> Result<()> {
    let programs = match programs {
        Some(folder) => folder,
        None => release_build().await?,
    };
    let out = out.unwrap_or(workspace::target()?.join("dist"));
    fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;
    // Beside its final place, so that the archive appears there whole or not at all.
    let staging = tempfile::tempdir_in(&out)?;
    let name = format!("mcp-lessons-{}-{OS}-{ARCH}", env!("CARGO_PKG_VERSION"));
    let top = staging.path().join(&name);

    for lesson in LESSONS.iter() {
        let file = format!("{lesson}{EXE_SUFFIX}");
        copy(&programs.join(&file), &top.join("bin").join(&file))?;
        ensure!(
            !String::from_utf8_lossy(&fs::read(programs.join(&file))?).contains(C_RUNTIME),
            "{file} needs {C_RUNTIME}, which Windows does not come with. \
             Add `-C target-feature=+crt-static` to RUSTFLAGS, and build it again"
        );
    }
    for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT", ".env.example"] {
        copy_with_linked_files(Path::new(file), &top)?;
    }
    fs::write(top.join("THIRD-PARTY-LICENSES.txt"), third_party_licences().await?)?;

    // Windows 10 and later have `tar` too. Names are relative, since GNU's takes `C:` for a host.
    let archive = format!("{name}.tar.gz");
    let mut tar = Command::new("tar");
    tar.args(["-czf", &archive, &name]).current_dir(&staging).kill_on_drop(true);
    let status = tar.status().await.context("cannot run tar. Is it on the PATH?")?;
    ensure!(status.success(), "tar could not write the archive; its reason is above");
    fs::rename(staging.path().join(&archive), out.join(&archive))?;
    show::out(show::PLAIN, workspace::shown(&out.join(archive)));
    Ok(())
}

/// One build for all the lessons, so that each library is compiled once.
async fn release_build() -> Result<PathBuf> {
    let mut flags = vec!["--release", "--locked", "--config", LINK_C_RUNTIME];
    flags.extend(LESSONS[1..].iter().flat_map(|lesson| ["-p", lesson]));
    let mut program = workspace::build_lesson(LESSONS[0], &flags).await?;
    program.pop();
    Ok(program)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    fs::copy(from, to).with_context(|| format!("cannot pack {}", from.display()))?;
    Ok(())
}

/// Following the links packs every page and the source that they discuss, and nothing private.
fn copy_with_linked_files(file: &Path, top: &Path) -> Result<()> {
    let root = workspace::root().canonicalize()?;
    let from = root.join(file).canonicalize().context(format!("cannot pack {}", file.display()))?;
    let file = from.strip_prefix(&root).context("a page links to a file outside the course")?;
    if top.join(file).is_file() {
        return Ok(());
    }
    if from.is_dir() {
        for entry in fs::read_dir(&from)?.flatten() {
            if entry.path().is_file() && !entry.file_name().to_string_lossy().starts_with('.') {
                copy_with_linked_files(&entry.path(), top)?;
            }
        }
        return Ok(());
    }
    copy(&from, &top.join(file))?;
    if file.extension().is_some_and(|extension| extension == "md") {
        for link in fs::read_to_string(&from)?.split("](").skip(1) {
            let link = link.split([')', '#']).next().unwrap_or_default();
            if !link.is_empty() && !link.contains("://") {
                copy_with_linked_files(&file.with_file_name(link), top)?;
            }
        }
    }
    Ok(())
}

/// The programs hold these libraries' code, so the libraries' notices must go with them.
async fn third_party_licences() -> Result<String> {
    let mut cargo = workspace::cargo("metadata");
    let output =
        cargo.args(["--format-version=1", "--filter-platform=host-tuple"]).output().await?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout)?;

    let mut page = String::from("The programs in bin/ are built with these libraries.\n\n");
    let mut notices = BTreeMap::<String, Vec<&str>>::new();
    let packages = metadata["packages"].as_array().into_iter().flatten();
    for package in packages.filter(|package| !package["source"].is_null()) {
        let [name, version, licence, manifest] = ["name", "version", "license", "manifest_path"]
            .map(|field| package[field].as_str().unwrap_or("see its notice"));
        page += &format!("{name} {version}: {licence}\n");
        for entry in fs::read_dir(Path::new(manifest).with_file_name(""))?.flatten() {
            let file = entry.file_name().to_string_lossy().to_uppercase();
            let is_notice = ["LICEN", "COPY", "NOTICE"].iter().any(|start| file.starts_with(start));
            if is_notice && entry.path().is_file() {
                let text = String::from_utf8_lossy_owned(fs::read(entry.path())?);
                notices.entry(text).or_default().push(name);
            }
        }
    }
    for (text, names) in notices {
        page += &format!("\n======== {}\n\n{text}", names.join(", "));
    }
    Ok(page)
}
