//! The proof that the exercises can be trusted: each starter compiles and fails for the intended
//! reason, each solution passes, and each plausible wrong answer fails.

use anyhow::{Result, bail, ensure};
use common::show::{self, GREEN, RED};
use futures::{StreamExt, stream};

use crate::check::{Verdict, judge};
use crate::compile::{Compiler, cores};
use crate::exercise::{self, Exercise};
use crate::process::{self, Process};
use crate::workspace;

pub async fn run(names: &[&Exercise]) -> Result<bool> {
    output::use_english();
    let exercises = exercise::chosen(names);
    let compiler = Compiler::for_exercises(&exercises).await?;
    let proofs = exercises.iter().map(async |it| (it, prove(&compiler, it).await));
    let (mut proofs, mut all_hold) = (stream::iter(proofs).buffer_unordered(cores()), true);
    while let Some((Exercise { name, about, .. }, proof)) = proofs.next().await {
        let count = about.wrong_answers.len();
        match &proof {
            Ok(()) => show::out(
                GREEN,
                format!(
                    "✓ {name:16} the solution passes, the starter fails, wrong answers caught: {count}"
                ),
            ),
            Err(error) => show::out(RED, format!("✗ {name}: {error:#}")),
        }
        all_hold &= proof.is_ok();
    }
    Ok(all_hold)
}

async fn prove(compiler: &Compiler, exercise: &Exercise) -> Result<()> {
    let Exercise { about, starter, solution, .. } = exercise;
    let [english, chinese] = exercise.pages.map(|page| page.matches("\n## ").count());
    ensure!(english >= 2 && english == chinese, "give two hints or more, in both languages");
    ensure!(!about.wrong_answers.is_empty(), "give at least one wrong answer");
    let in_path = |c: char| c.is_ascii_alphanumeric() || "/_-.".contains(c);
    let words = exercise.pages.iter().flat_map(|page| page.split(|c| !in_path(c)));
    for file in words.map(|word| word.trim_end_matches('.')).filter(|word| word.ends_with(".rs")) {
        ensure!(
            workspace::root().join(file).is_file(),
            "its page names {file}, which is not there"
        );
    }

    let mut cases = vec![
        ("the solution".to_owned(), solution.to_string(), None),
        ("the starter".to_owned(), starter.to_string(), Some(about.starter_lacks)),
    ];
    for wrong in about.wrong_answers {
        let (old, new) = (wrong.replace, wrong.with);
        ensure!(solution.matches(old).count() == 1, "`{old}` must occur once in the solution");
        let case = format!("the solution with `{new}` for `{old}`");
        cases.push((case, solution.replace(old, new), Some(wrong.lacks)));
    }
    for (case, source, lacks) in cases {
        match (judge(compiler, exercise, &source).await?, lacks) {
            (Verdict::Passed, None) => {}
            (Verdict::Passed, Some(_)) => bail!("{case} passes"),
            (Verdict::Broken(messages), _) => bail!("{case} does not compile:\n{messages}"),
            (Verdict::Failed(failure), Some(lacks)) if failure.expected.contains(lacks) => {
                let warnings = failure.warnings;
                ensure!(source != *starter || warnings.is_empty(), "{case} warns:\n{warnings}");
            }
            (Verdict::Failed(failure), _) => {
                bail!("{case} fails for an unintended reason:\n{failure}\n{}", failure.stderr)
            }
        }
    }
    lint(compiler, exercise).await
}

/// `cargo fmt` and `cargo clippy` do not see these files.
async fn lint(compiler: &Compiler, exercise: &Exercise) -> Result<()> {
    let folder = format!("exercises/{}-{}", exercise.number, exercise.name);
    let (folder, scratch) = (workspace::root().join(folder), tempfile::tempdir()?);
    let mut rustfmt = process::command("rustfmt");
    rustfmt.args(["--check", "--edition=2024", "starter.rs", "solution.rs", "check.rs"]);
    let mut clippy = process::command("clippy-driver");
    compiler.configure(&mut clippy, exercise);
    clippy.args(["solution.rs", "-Dwarnings", "--emit=metadata", "--out-dir"]).arg(scratch.path());
    for mut tool in [rustfmt, clippy] {
        tool.current_dir(&folder);
        let (status, output) = Process::spawn(tool)?.finish().await?;
        ensure!(status.success(), "it is not tidy:\n{}{}", output.stdout(), output.stderr());
    }
    Ok(())
}
