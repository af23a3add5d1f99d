//! Sorts a class's files by student.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::files::{self, Content, Entry};
use super::recognise;
use crate::exercise::{ALL, Exercise};

pub struct Student {
    pub name: String,
    /// What the teacher should know about files that are no exercise.
    pub notes: Vec<String>,
    /// Something of theirs could not be opened, so no exercise can be called missing.
    pub has_unopened: bool,
    work: Vec<Work>,
}

/// A file that is, or looks like, one exercise.
pub struct Work {
    exercise: &'static str,
    pub path: String,
    /// Its text, or the reason why there is none.
    pub source: Result<String, String>,
    /// It has the exercise's name in its own.
    pub is_named: bool,
    /// A backup, a screenshot or the like, which counts only if there is nothing better.
    is_leftover: bool,
}

impl Student {
    pub fn copies_of(&self, exercise: &Exercise) -> Vec<&Work> {
        let all = || self.work.iter().filter(|work| work.exercise == exercise.name);
        // False comes first: a proper file before a leftover, and a readable leftover before others.
        let rank = |work: &Work| (work.is_leftover, work.is_leftover && work.source.is_err());
        let best = all().map(rank).min();
        all().filter(|work| Some(rank(work)) == best).collect()
    }
}

/// A file or folder, and whose it could be.
struct Found {
    path: String,
    /// The names in its path that could be a student's, from the top down.
    owners: Vec<String>,
    /// How many of those are names of folders.
    folders: usize,
    what: What,
}

enum What {
    Work(Work),
    Unopened(String),
    /// Rust source that is like no exercise.
    Unknown,
    Folder,
    Other,
}

pub fn read_class(dir: &Path) -> Result<Vec<Student>> {
    let advice = tr!(
        "Give a folder or a zip that holds one folder for each student, or a zip or named files for each"
    );
    let place = dir.display();
    let entries = files::list(dir).with_context(|| format!("{advice}. Cannot read {place}"))?;
    let mut found: Vec<_> = entries.into_iter().map(Found::new).collect();
    let work = || found.iter().filter(|it| matches!(it.what, What::Work(_)));
    let is_workbook = dir.join("src").join("bin").is_dir()
        || work().count() > 0 && work().all(|it| it.owners.is_empty());
    ensure!(!is_workbook, "{place} is a single workbook. {advice}");
    for nameless in found.iter_mut().filter(|it| it.owners.is_empty() && it.is_handed_in()) {
        nameless.owners.extend(nameless.path.split('/').take(1).map(str::to_owned));
    }

    let class = students(found, 0, true, "", None);
    ensure!(!class.is_empty(), "there are no students in {place}. {advice}");
    Ok(class)
}

/// The students in a folder that holds several. `depth` owners lead to it, and `is_whole_class`
/// says that there is nobody outside it.
fn students(
    found: Vec<Found>,
    depth: usize,
    is_whole_class: bool,
    prefix: &str,
    note: Option<&str>,
) -> Vec<Student> {
    let mut by_owner = BTreeMap::<String, Vec<Found>>::new();
    for it in found {
        let path = &it.path;
        match it.owners.get(depth) {
            Some(owner) => by_owner.entry(owner.clone()).or_default().push(it),
            None if matches!(it.what, What::Folder) || path.ends_with(".csv") => {}
            None => output::warning(tr!(
                "{path} does not look like a student's work, so it is not graded"
            )),
        }
    }
    let is_alone = is_whole_class && by_owner.len() == 1;
    let mut class = Vec::new();
    for (owner, found) in by_owner {
        let name = format!("{prefix}{owner}");
        if !holds_students(&Vec::from_iter(&found), depth + 1, is_alone) {
            class.push(student(name, found, note));
        } else if is_alone {
            class.extend(students(found, depth + 1, true, prefix, note));
        } else {
            let note = tr!("{name} holds several sets of work, and each has a row of its own");
            class.extend(students(found, depth + 1, false, &format!("{name}/"), Some(&note)));
        }
    }
    class
}

/// Whether a folder is an assignment or a section, such as `homework-1`, and not one student.
/// In doubt it is taken apart: two rows for one student lose nothing, and one row for two does.
fn holds_students(found: &[&Found], depth: usize, is_whole_class: bool) -> bool {
    let mut by_owner = BTreeMap::<&str, Vec<&Found>>::new();
    for &it in found {
        match it.owners.get(depth) {
            Some(owner) => by_owner.entry(owner).or_default().push(it),
            None if it.is_handed_in() => return false,
            None => {}
        }
    }
    let owners_with = |has: &dyn Fn(&Found) -> bool| {
        by_owner.values().filter(|theirs| theirs.iter().any(|it| has(it))).count()
    };
    let folders = owners_with(&|it| it.folders > depth);
    let with_same_exercise = ALL.iter().map(|exercise| owners_with(&|it| it.is_copy_of(exercise)));
    let is_several = match with_same_exercise.max().unwrap_or(0) {
        0 | 1 => is_whole_class && folders >= 2,
        // Two files side by side are more often one student's first and second try.
        2 => is_whole_class || folders >= 2,
        _ => true,
    };
    let is_alone = is_whole_class && by_owner.len() == 1;
    is_several || by_owner.values().any(|theirs| holds_students(theirs, depth + 1, is_alone))
}

fn student(name: String, found: Vec<Found>, note: Option<&str>) -> Student {
    let notes = note.into_iter().map(str::to_owned).collect();
    let mut student = Student { name, notes, has_unopened: false, work: Vec::new() };
    let mut unknown = Vec::new();
    for Found { path, what, .. } in found {
        match what {
            What::Work(work) => student.work.push(work),
            What::Unopened(why) => {
                student.notes.push(tr!("{path} was not opened: {why}"));
                student.has_unopened = true;
            }
            What::Unknown => unknown.push(path),
            What::Folder | What::Other => {}
        }
    }
    if !unknown.is_empty() {
        let files = unknown.join(", ");
        student.notes.push(tr!("like no exercise: {files}"));
    }
    student
}

impl Found {
    fn new(Entry { path, content }: Entry) -> Self {
        let (name, above) = path.split_last().expect("an entry has a name");
        let is_folder = matches!(content, Content::Folder);
        let what = match content {
            Content::Folder => What::Folder,
            Content::Text(source) => What::text(&path, source),
            Content::Unopened(why) => What::Unopened(why),
            Content::Other => What::Other,
        };
        let mut owners = recognise::folder_owners(if is_folder { &path } else { above });
        let folders = owners.len();
        // The names that `reset` gives to backups, and cargo's `main.rs`, are nobody's.
        let is_nobodys = name == "main.rs" || above.last().is_some_and(|it| it == "backups");
        if !matches!(what, What::Folder | What::Other) && !is_nobodys {
            owners.extend(recognise::file_owner(name));
        }
        Self { path: path.join("/"), owners, folders, what }
    }

    fn is_handed_in(&self) -> bool {
        matches!(self.what, What::Work(Work { is_leftover: false, .. }) | What::Unopened(_))
    }

    fn is_copy_of(&self, exercise: &Exercise) -> bool {
        matches!(&self.what, What::Work(work) if work.exercise == exercise.name && !work.is_leftover)
    }
}

impl What {
    fn text(path: &[String], mut source: Result<String, String>) -> Self {
        let name = path.last().expect("an entry has a name").to_ascii_lowercase();
        let is_rust = name.ends_with(".rs") || name.ends_with(".rs.txt");
        let text = source.as_deref().unwrap_or_default();
        if recognise::is_published(path, text) {
            return Self::Other;
        }
        let Some(exercise) = recognise::exercise(path, text) else {
            return if is_rust { Self::Unknown } else { Self::Other };
        };
        let is_program = recognise::is_program(text);
        let is_proper = is_rust && (is_program || name == exercise.file_name());
        if !is_rust && !is_program && source.is_ok() {
            source = Err(tr!("it is not Rust source"));
        }
        Self::Work(Work {
            exercise: exercise.name,
            path: path.join("/"),
            source,
            is_named: recognise::named_in(&name).is_some(),
            is_leftover: !is_proper || path.iter().any(|folder| folder == "backups"),
        })
    }
}
