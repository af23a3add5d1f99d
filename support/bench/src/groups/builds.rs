//! A learner's way through the course, from an empty target folder. It works on a copy.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;
use testkit::{Endpoint, Reply};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use super::Figures;
use crate::programs::{self, cargo, command, output, root};
use crate::stdio;

/// What `cargo add` writes, with the course's own setting for debug information.
const BARE_MANIFEST: &str = r#"
package = { name = "bare", edition = "2024" }
bin = [{ name = "bare", path = "stdio.rs" }]
profile.dev.debug = false
[workspace]
[dependencies]
rmcp = { version = "3", features = ["transport-io"] }
serde = { version = "1", features = ["derive"] }
tokio = { version = "1", features = ["macros", "rt-multi-thread"] }
"#;

pub async fn run(figures: &mut Figures) -> Result<()> {
    let lessons = &programs::lessons();
    let course = copy_course().await?;
    let bare = bare_program(course.path()).await?;
    figures.set("bare", bare);

    let course = course.path();
    for lesson in lessons {
        figures.set(format!("next.{lesson}"), run_lesson(course, lesson).await?.seconds);
    }
    figures.set("over-bare", figures.0["next.hello-world"] / bare);

    let mut compiled = 0;
    for lesson in lessons {
        compiled += run_lesson(course, lesson).await?.compiled;
    }
    figures.set("back.compiled", compiled as f64);

    // Backwards, because an edit to one lesson also rebuilds the later ones that use it.
    for (index, lesson) in lessons.iter().enumerate().rev() {
        let title = format!("Lesson {}: ", index + 1);
        edit(&course.join(lesson).join("src"), &format!("\"{title}"), &format!("\"New {title}"))?;
        let edited = run_lesson(course, lesson).await?;
        ensure!(edited.stdout.contains(&format!("New {title}")), "{lesson} ran without its edit");
        figures.set(format!("edit.{lesson}"), edited.seconds);
    }

    for (key, flags) in [("cold.no-model", "--no-default-features"), ("cold.model", "")] {
        fs::remove_dir_all(course.join("target"))?;
        figures.set(key, run_lesson(course, &format!("bmi-time {flags}")).await?.seconds);
    }
    Ok(())
}

async fn copy_course() -> Result<TempDir> {
    // Not in /tmp, which may be too small, or in memory and so too fast.
    let copy = TempDir::with_prefix_in("bench-", programs::target())?;
    let mut list =
        command("git", &["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    let files = output(list.current_dir(root())).await?;
    for file in files.split('\0').filter(|file| root().join(file).is_file()) {
        let to = copy.path().join(file);
        fs::create_dir_all(to.parent().context("a file is in a folder")?)?;
        fs::copy(root().join(file), to)?;
    }
    // Downloads are the network's time, so they come before the clock starts.
    output(&mut cargo_in(copy.path(), "fetch")).await?;
    Ok(copy)
}

fn cargo_in(folder: &Path, words: &str) -> Command {
    let mut cargo = cargo(words);
    cargo.current_dir(folder).env("CARGO_TARGET_DIR", folder.join("target"));
    // A `build-dir` in the user's cargo settings would make a cold build warm.
    cargo.env("CARGO_BUILD_BUILD_DIR", folder.join("target"));
    // An empty wrapper turns off a compiler cache such as sccache.
    cargo.env("RUSTC_WRAPPER", "").env("CARGO_TERM_COLOR", "never");
    cargo
}

async fn bare_program(course: &Path) -> Result<f64> {
    let folder = course.join("support/bench/peers/rmcp");
    fs::write(folder.join("Cargo.toml"), BARE_MANIFEST)?;
    fs::copy(course.join("Cargo.lock"), folder.join("Cargo.lock"))?;
    output(&mut cargo_in(&folder, "fetch")).await?;
    let started = Instant::now();
    output(&mut cargo_in(&folder, "build")).await?;
    let mut program = command(folder.join("target/debug/bare"), &[]);
    stdio::Server::connect(&mut program).await?.hellos(1..2, "").await?;
    Ok(started.elapsed().as_secs_f64())
}

struct Ran {
    seconds: f64,
    /// How many packages cargo compiled.
    compiled: usize,
    stdout: String,
}

/// `cargo run -p PACKAGE`, with a scripted endpoint so that no model's time is counted.
async fn run_lesson(course: &Path, package: &str) -> Result<Ran> {
    let endpoint = Endpoint::answering(|_| Reply::text("Done."));
    let mut cargo = cargo_in(course, &format!("run -p {package}"));
    endpoint.configure(cargo.as_std_mut());
    let log = course.join("stderr.txt");
    cargo.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(fs::File::create(&log)?);

    let started = Instant::now();
    let mut process = cargo.spawn()?;
    let mut lines = BufReader::new(process.stdout.take().context("piped above")?).lines();
    let (mut stdout, mut stopped) = (String::new(), None);
    while let Some(line) = lines.next_line().await? {
        // The clock stops where lesson 5 begins to be slow on purpose.
        if line.contains("→ slow_count") {
            stopped.get_or_insert(started.elapsed());
        }
        stdout += &line;
    }
    let (status, stderr) = (process.wait().await?, fs::read_to_string(log)?);
    ensure!(status.success(), "`cargo run -p {package}` failed:\n{stderr}");
    let seconds = stopped.unwrap_or(started.elapsed()).as_secs_f64();
    Ok(Ran { seconds, compiled: stderr.matches(" Compiling ").count(), stdout })
}

fn edit(folder: &Path, from: &str, to: &str) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let file = entry?.path();
        if let Some(source) = fs::read_to_string(&file).ok().filter(|text| text.contains(from)) {
            return Ok(fs::write(file, source.replace(from, to))?);
        }
    }
    bail!("no file in {} holds {from}", folder.display())
}
