//! A benchmark: how long a learner waits for a verdict, and a teacher for a class's grades.

use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result};
use common::show::{self, BOLD};
use tokio::process::Command;

use crate::compile::{Compiler, cores};
use crate::exercise::{self, ALL, Exercise};
use crate::grade;
use crate::process::{Output, Process};

pub async fn run(students: usize) -> Result<()> {
    Compiler::for_exercises(&exercise::chosen(&[])).await?;
    show::out(BOLD, format!("From save to verdict under `watch`, on {} cores", cores()));
    for exercise in ALL {
        let seconds = save_to_verdict(exercise).await?.as_secs_f64();
        show::line(format!("{:16} {seconds:.2} s", exercise.name));
    }

    let class = tempfile::tempdir()?;
    for student in 0..students {
        let folder = class.path().join(format!("student-{student:02}/src/bin"));
        fs::create_dir_all(&folder)?;
        for exercise in ALL {
            fs::write(folder.join(exercise.file_name()), submission(exercise, student))?;
        }
    }
    let started = Instant::now();
    grade::run(class.path(), &[], None).await?;
    let (count, seconds) = (ALL.len(), started.elapsed().as_secs());
    show::out(BOLD, format!("{students} students with {count} exercises each: {seconds} s"));
    Ok(())
}

/// Saves the solution over the starter, once `watch` has checked that.
async fn save_to_verdict(exercise: &Exercise) -> Result<Duration> {
    let workbook = tempfile::tempdir()?;
    let file = workbook.path().join("src/bin").join(exercise.file_name());
    fs::create_dir_all(workbook.path().join("src/bin"))?;
    fs::write(&file, exercise.starter)?;
    let mut command = Command::new(env::current_exe()?);
    command.arg("watch").env("COURSE_WORKBOOK", workbook.path());
    let mut watch = Process::spawn(command)?;
    let rounds = |count| move |it: &Output| it.stdout().matches("Ctrl-C").count() == count;
    watch.output.wait_for(rounds(1)).await.context("`watch` stopped")?;
    let saved = Instant::now();
    fs::write(&file, exercise.solution)?;
    watch.output.wait_for(rounds(2)).await.context("`watch` stopped")?;
    Ok(saved.elapsed())
}

/// No two are alike, and one in three is wrong.
fn submission(exercise: &Exercise, student: usize) -> String {
    let source = match (student % 6, exercise.about.wrong_answers.first()) {
        (2, Some(wrong)) => exercise.solution.replace(wrong.replace, wrong.with),
        (5, _) => exercise.starter.to_owned(),
        _ => exercise.solution.to_owned(),
    };
    let own_code = format!("fn main() -> Result<()> {{\n    eprintln!(\"student {student}\");");
    "// A note.\n".repeat(student) + &source.replace("fn main() -> Result<()> {", &own_code)
}
