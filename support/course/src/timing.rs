//! A benchmark: how long a learner waits for a verdict, and a teacher for a class's grades.
//! It fails if any of those grades is wrong.

use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use common::show::{self, BOLD};
use tokio::process::Command;

use crate::compile::{Compiler, cores};
use crate::exercise::{self, ALL, Exercise};
use crate::grade::{self, Grade, Row};
use crate::made_up_class;
use crate::process::{Output, Process};

pub async fn run(students: usize) -> Result<()> {
    Compiler::for_exercises(&exercise::chosen(&[])).await?;
    show::out(BOLD, format!("From save to verdict under `watch`, on {} cores", cores()));
    for exercise in ALL {
        let seconds = save_to_verdict(exercise).await?.as_secs_f64();
        show::line(format!("{:16} {seconds:.2} s", exercise.name));
    }

    let dir = tempfile::tempdir()?;
    let expected = made_up_class::hand_in(dir.path(), students)?;
    let started = Instant::now();
    // All the code is the course's own.
    let grade = Grade { dir: dir.path().into(), names: vec![], csv: None, allow_unconfined: true };
    let rows = grade::run(grade).await?;
    let (count, seconds) = (ALL.len(), started.elapsed().as_secs());
    ensure!(rows.len() == students, "{} students were found", rows.len());
    for (Row { student, grades, .. }, (name, marks)) in rows.iter().zip(expected) {
        ensure!(
            *student == name && grades.iter().map(|grade| grade.mark).eq(marks.iter().copied()),
            "the row of {student} should be that of {name}, with {marks:?}"
        );
    }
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
