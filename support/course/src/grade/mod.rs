//! `cargo course grade`: finds each student's work, checks it, and reports.

mod files;
mod recognise;
mod report;
mod students;
mod zip;

use std::collections::{BTreeSet, HashMap};
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use futures::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};

use crate::check::{self, Verdict, judge};
use crate::compile::{Compiler, cores};
use crate::exercise::{self, Exercise, find};
use report::Spreadsheet;
pub use report::{Cell, Mark, Row};
use students::{Student, Work};

/// Each different copy of an exercise costs a build.
const MOST_COPIES: usize = 5;

#[derive(clap::Args)]
pub struct Grade {
    /// A folder or zip, with a folder, a zip or named files for each student
    pub dir: PathBuf,
    /// The exercises that you set [default: all]
    #[arg(value_parser = find)]
    pub names: Vec<&'static Exercise>,
    /// Where to write the grades [default: grades.csv, in DIR or beside the zip]
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Do not ask first if this system cannot keep the students' code away from your files
    #[arg(long)]
    pub allow_unconfined: bool,
}

/// By an exercise's name and a source. Equal files are checked once.
type Checked<'a> = HashMap<(&'static str, &'a str), Cell>;

pub async fn run(Grade { dir, names, csv, allow_unconfined }: Grade) -> Result<Vec<Row>> {
    check::timeout_seconds()?;
    let (exercises, class) = (exercise::chosen(&names), students::read_class(&dir)?);
    let beside =
        if dir.is_dir() { dir.join("grades.csv") } else { dir.with_file_name("grades.csv") };
    let spreadsheet = Spreadsheet::open(csv.unwrap_or(beside))?;

    // One exercise after another, so that the compiler's cache stays useful.
    let mut jobs = Vec::new();
    for &exercise in &exercises {
        let each_students = class.iter().map(|student| sources(&student.copies_of(exercise)));
        let all: BTreeSet<_> =
            each_students.filter(|it| it.len() <= MOST_COPIES).flatten().collect();
        jobs.extend(all.into_iter().map(|source| (exercise, source)));
    }
    let mut checked = Checked::new();
    if let Some(&(first, _)) = jobs.first() {
        let mut compiler = compiler(first, allow_unconfined).await?;
        compiler.prepare(&Vec::from_iter(jobs.iter().map(|(exercise, _)| *exercise))).await?;
        checked = check_all(&compiler, &jobs).await?;
    }

    let row = |student: &Student| Row {
        student: student.name.clone(),
        grades: exercises.iter().map(|exercise| grade(student, exercise, &checked)).collect(),
        notes: student.notes.clone(),
    };
    let rows: Vec<_> = class.iter().map(row).collect();
    report::print_table(&exercises, &rows);
    spreadsheet.write(&exercises, &rows)?;
    Ok(rows)
}

/// A confined one, or else the teacher's consent to do without.
async fn compiler(trial: &Exercise, allow_unconfined: bool) -> Result<Compiler> {
    let reason = match Compiler::confined(trial).await? {
        Ok(compiler) => {
            output::note(tr!(
                "Grading runs the students' code, confined by Landlock: it cannot read or write your files."
            ));
            return Ok(compiler);
        }
        Err(reason) => reason,
    };
    output::warning(tr!(
        "grading runs the students' code, and cannot confine it here ({reason}). It gets none of the keys in your environment, but it can read and change your files, .env included. For code that you do not trust, use a container or a spare account."
    ));
    if !allow_unconfined {
        ensure!(
            io::stdin().is_terminal(),
            tr!(
                "nothing was run, and there is no terminal to ask on. To run it anyway, add --allow-unconfined"
            )
        );
        output::aside(output::BOLD, tr!("Run it anyway? [y/N]"));
        let answer = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await?;
        let answer = answer.transpose()?.unwrap_or_default().trim().to_lowercase();
        if !["y", "yes", "是"].contains(&answer.as_str()) {
            bail!(tr!("nothing was run"));
        }
    }
    Ok(Compiler::default())
}

async fn check_all<'a>(compiler: &Compiler, jobs: &[(&Exercise, &'a str)]) -> Result<Checked<'a>> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {eta}")?;
    let bar = ProgressBar::new(jobs.len() as u64).with_style(style);
    let checks = jobs.iter().map(async |&(exercise, source)| {
        let (mark, reason) = match judge(compiler, exercise, source).await {
            Ok(Verdict::Passed) => (Mark::Pass, None),
            Ok(Verdict::Broken(messages)) => {
                let first_error = messages.lines().find(|line| line.starts_with("error"));
                (Mark::DoesNotCompile, first_error.map(str::to_owned))
            }
            Ok(Verdict::Failed(failure)) => {
                let mark = if failure.stopped { Mark::Stopped } else { Mark::Fail };
                (mark, Some(failure.to_string().replace('\n', "; ")))
            }
            Err(error) => (Mark::NotChecked, Some(common::describe(&error))),
        };
        bar.inc(1);
        if bar.is_hidden() && bar.position().is_multiple_of(30) {
            output::note(format!("{}/{}", bar.position(), jobs.len()));
        }
        ((exercise.name, source), Cell { mark, reason, notes: Vec::new() })
    });
    let checked = stream::iter(checks).buffer_unordered(cores()).collect().await;
    bar.finish_and_clear();
    Ok(checked)
}

/// The different texts among these copies.
fn sources<'a>(copies: &[&'a Work]) -> BTreeSet<&'a str> {
    copies.iter().filter_map(|copy| copy.source.as_deref().ok()).collect()
}

/// One student's grade for one exercise, from the grades of all their copies of it.
fn grade(student: &Student, exercise: &Exercise, checked: &Checked) -> Cell {
    let copies = student.copies_of(exercise);
    let not_checked = |note| Cell { mark: Mark::NotChecked, reason: None, notes: vec![note] };
    if copies.is_empty() {
        let mark = if student.has_unopened { Mark::NotChecked } else { Mark::Missing };
        return Cell { mark, reason: None, notes: Vec::new() };
    }
    if sources(&copies).len() > MOST_COPIES {
        let files = Vec::from_iter(copies.iter().map(|copy| copy.path.as_str())).join(", ");
        return not_checked(tr!(
            "there are over {MOST_COPIES} different copies; keep one of {files}"
        ));
    }

    let grade_copy = |Work { path, source, .. }: &Work| match source {
        Ok(source) => checked[&(exercise.name, source.as_str())].clone(),
        Err(why) => not_checked(format!("{path}: {why}")),
    };
    let grades: Vec<_> = copies.iter().map(|copy| grade_copy(copy)).collect();
    let files =
        copies.iter().zip(&grades).map(|(copy, it)| format!("{} ({})", copy.path, it.mark.word()));
    let files = Vec::from_iter(files).join(", ");
    let mut grade = grades[0].clone();
    if grades.iter().any(|other| other.mark != grade.mark) {
        return not_checked(tr!("there are different copies; keep one of {files}"));
    }
    if sources(&copies).len() > 1 {
        grade.notes.push(tr!("different copies get the same grade: {files}"));
    } else if let [Work { path, is_named: false, source: Ok(_), .. }] = copies[..] {
        grade.notes.push(tr!("taken to be {path}"));
    }
    let is_solution =
        |source: &&str| source.split_whitespace().eq(exercise.solution.split_whitespace());
    if sources(&copies).iter().any(is_solution) {
        grade.notes.push(tr!("it equals the published solution"));
    }
    grade
}
