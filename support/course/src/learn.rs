//! The learner's commands: exercise, check, hint, solution, reset, watch and progress.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};
use common::show::{self, BOLD, DIM, GREEN, PLAIN, YELLOW};
use futures::{StreamExt, stream};

use crate::check::judge;
use crate::compile::{Compiler, cores};
use crate::exercise::{ALL, Exercise, Kind};
use crate::feedback::{report, suggest};
use crate::source::fingerprint;
use crate::workbook::Workbook;
use crate::workspace::{LESSONS, shown};

type Name = Option<&'static Exercise>;

pub fn start(name: Name) -> Result<()> {
    let workbook = Workbook::open()?;
    let Some(exercise) = name.or_else(|| next(&workbook)) else { return progress() };
    let copied = workbook.start(exercise)?;
    let (name, file) = (exercise.name, shown(&workbook.file(exercise)));
    show::out(BOLD, format!("{} {name}: {}\n", exercise.number, exercise.title()));
    show::out_untranslated(PLAIN, format!("{}\n", exercise.task()));
    let yours = match copied {
        true => tr!("Edit {file}"),
        false => tr!("Your {file} is as you left it."),
    };
    show::out(GREEN, yours);
    suggest(&format!("check {name}"), tr!("check it"));
    suggest(&format!("watch {name}"), tr!("check it each time you save"));
    suggest(&format!("hint {name}"), tr!("if you are stuck"));
    Ok(())
}

pub async fn check(name: Name) -> Result<bool> {
    let workbook = Workbook::open()?;
    let first = current(&workbook, name)?;
    let exercises = name.map_or_else(|| workbook.started(), |_| vec![first]);
    check_all(&workbook, &mut Compiler::default(), &exercises).await
}

async fn check_all(
    workbook: &Workbook,
    compiler: &mut Compiler,
    exercises: &[&'static Exercise],
) -> Result<bool> {
    let (mut sources, mut all_passed) = (Vec::new(), true);
    for &exercise in exercises {
        match workbook.source(exercise) {
            Ok(source) => sources.push((exercise, source)),
            Err(error) => {
                show::error(common::describe(&error));
                all_passed = false;
            }
        }
    }
    let readable: Vec<_> = sources.iter().map(|(exercise, _)| *exercise).collect();
    compiler.prepare(&readable).await?;
    let checks = sources.iter().map(async |it| (it, judge(compiler, it.0, &it.1).await));
    let mut verdicts = stream::iter(checks).buffered(cores());
    while let Some(((exercise, source), verdict)) = verdicts.next().await {
        let passed = report(exercise, &shown(&workbook.file(exercise)), verdict?);
        workbook.update(exercise, |record| record.passed = passed.then(|| fingerprint(source)))?;
        all_passed &= passed;
    }
    if all_passed {
        if let [Exercise { name, about, .. }] = exercises
            && about.kind != Kind::Client
        {
            suggest(&format!("chat {name}"), tr!("let a model use your server"));
        }
        suggest_next(workbook);
    }
    Ok(all_passed)
}

pub fn hint(name: Name) -> Result<()> {
    let workbook = Workbook::open()?;
    let exercise = current(&workbook, name)?;
    let (name, hints) = (exercise.name, exercise.hints());
    let (count, total) = ((workbook.record(exercise).hints_seen + 1).min(hints.len()), hints.len());
    workbook.update(exercise, |record| record.hints_seen = count)?;
    for (number, hint) in (1..=count).zip(hints) {
        show::out(BOLD, tr!("Hint {number} of {total}"));
        show::out_untranslated(PLAIN, format!("{hint}\n"));
    }
    match count < total {
        true => suggest(&format!("hint {name}"), tr!("one more")),
        false => suggest(&format!("solution {name}"), tr!("the whole answer")),
    }
    Ok(())
}

pub fn solution(name: Name) -> Result<()> {
    output::data(current(&Workbook::open()?, name)?.solution);
    Ok(())
}

pub fn reset(exercise: &Exercise) -> Result<()> {
    let workbook = Workbook::open()?;
    if let Some(backup) = workbook.reset(exercise)?.as_deref().map(shown) {
        show::out(PLAIN, tr!("Your work is kept in {backup}"));
    }
    workbook.update(exercise, |record| *record = Default::default())?;
    let file = shown(&workbook.file(exercise));
    show::out(GREEN, tr!("{file} is the starter again."));
    Ok(())
}

/// It reads the files again and again by name, so it does not matter how an editor saves them.
pub async fn watch(name: Name) -> Result<()> {
    let workbook = Workbook::open()?;
    let first = current(&workbook, name)?;
    workbook.source(first)?;
    let watched = name.map_or(ALL, std::slice::from_ref);
    let read_all = || -> HashMap<_, _> {
        watched.iter().filter_map(|it| Some((it.name, workbook.source(it).ok()?))).collect()
    };
    let (mut checked, mut due, mut compiler) = (read_all(), vec![first], Compiler::default());
    loop {
        if !due.is_empty() {
            check_all(&workbook, &mut compiler, &due).await?;
            show::out(DIM, tr!("Waiting for a save. Ctrl-C ends this.\n"));
            due.clear();
        }
        let before = read_all();
        tokio::time::sleep(Duration::from_millis(60)).await;
        // A file that is still changing is half saved.
        for (name, source) in read_all().into_iter().filter(|it| before.get(it.0) == Some(&it.1)) {
            if checked.insert(name, source.clone()) != Some(source) {
                due.extend(watched.iter().find(|exercise| exercise.name == name));
            }
        }
    }
}

pub fn progress() -> Result<()> {
    let workbook = Workbook::open()?;
    for exercises in ALL.chunk_by(|a, b| a.lesson() == b.lesson()) {
        let number = exercises[0].lesson();
        let lesson = LESSONS.get(number.wrapping_sub(1)).unwrap_or(&"");
        show::out(BOLD, tr!("Lesson {number}: {lesson}"));
        for exercise @ Exercise { number, name, .. } in exercises {
            let (style, mark) = match workbook.file(exercise).exists() {
                true if workbook.has_passed(exercise) => (GREEN, '✓'),
                true => (YELLOW, '…'),
                false => (PLAIN, ' '),
            };
            show::out(style, format!(" {mark} {number} {name:16} {}", exercise.title()));
        }
    }
    let (passed, total) = (ALL.iter().filter(|it| workbook.has_passed(it)).count(), ALL.len());
    show::out(
        BOLD,
        tr!("\n{passed} of {total} passed (✓ passed, … started or changed since its check)"),
    );
    suggest_next(&workbook);
    Ok(())
}

/// The one named, or else the one saved last.
fn current(workbook: &Workbook, name: Name) -> Result<&'static Exercise> {
    let saved = |it: &&Exercise| workbook.file(it).metadata().and_then(|it| it.modified()).ok();
    name.or_else(|| workbook.started().into_iter().max_by_key(saved)).with_context(|| {
        tr!("you have not started an exercise. Run `cargo course exercise two-tools`")
    })
}

fn next(workbook: &Workbook) -> Name {
    ALL.iter().find(|exercise| !workbook.has_passed(exercise))
}

fn suggest_next(workbook: &Workbook) {
    match next(workbook) {
        Some(next) => suggest(&format!("exercise {}", next.name), tr!("next")),
        None => show::out(GREEN, tr!("Every exercise passes. Well done!")),
    }
}
