//! Tells which exercise a file is, and what of its name could be a student's.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use super::files::FileType;
use crate::exercise::{ALL, Exercise};

/// For each exercise, the lines of its starter that no other exercise has.
static OWN_LINES: LazyLock<Vec<HashSet<&str>>> = LazyLock::new(|| {
    let own_lines = |exercise: &Exercise| {
        let others = ALL.iter().filter(|other| other.name != exercise.name);
        let common = others.flat_map(|other| lines(other.starter)).collect();
        lines(exercise.starter).difference(&common).copied().collect()
    };
    ALL.iter().map(own_lines).collect()
});

/// Which exercise the file at `path` is: by its name, its text, its folder or its number.
pub fn exercise(path: &[String], text: &str) -> Option<&'static Exercise> {
    let (name, folders) = path.split_last()?;
    let by_folder = || {
        let folder = folders.iter().rfind(|folder| *folder != "src")?;
        named_in(folder).filter(|_| is_program(text) && name != "build.rs")
    };
    let by_number = || {
        let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).collect();
        let is_it = |it: &&Exercise| words.iter().any(|word| word.eq_ignore_ascii_case(it.number));
        ALL.iter().find(is_it).filter(|_| is_program(text))
    };
    named_in(name).or_else(|| by_text(text)).or_else(by_folder).or_else(by_number)
}

pub fn is_program(text: &str) -> bool {
    text.contains("fn main")
}

/// The exercise whose name is in this one, such as `20230004_李四_Two_Tools (1).rs`.
pub fn named_in(name: &str) -> Option<&'static Exercise> {
    find_name(name).map(|(exercise, _)| exercise)
}

/// The last one, because a platform puts the name of the assignment before that of the file.
fn find_name(name: &str) -> Option<(&'static Exercise, Range<usize>)> {
    let name = name.to_ascii_lowercase();
    let found = ALL.iter().filter_map(|exercise| {
        let spellings = ["-", "_", " ", ""].map(|between| exercise.name.replace('-', between));
        spellings.iter().find_map(|it| Some((exercise, find(&name, it)?)))
    });
    found.max_by_key(|(_, range)| range.start)
}

fn find(text: &str, part: &str) -> Option<Range<usize>> {
    text.rfind(part).map(|start| start..start + part.len())
}

/// The exercise of which `text` still has the opening comment, or half of the starter's own lines.
fn by_text(text: &str) -> Option<&'static Exercise> {
    let lines = lines(text);
    let is_like = |(exercise, own): &(&Exercise, &HashSet<&str>)| {
        exercise.starter.lines().next().is_some_and(|opening| lines.contains(opening))
            || 2 * own.intersection(&lines).count() >= own.len()
    };
    ALL.iter().zip(&*OWN_LINES).find(is_like).map(|(exercise, _)| exercise)
}

fn lines(text: &str) -> HashSet<&str> {
    text.lines().map(str::trim).collect()
}

/// Whether this came with the course. Some students hand in all of it, solutions included.
pub fn is_published(path: &[String], text: &str) -> bool {
    let [.., exercises, folder, name] = path else { return false };
    let is_its_folder = |it: &&Exercise| *folder == format!("{}-{}", it.number, it.name);
    let exercise = ALL.iter().find(is_its_folder).filter(|_| exercises == "exercises");
    exercise.is_some_and(|exercise| match name.as_str() {
        "starter.rs" => text == exercise.starter,
        other => ["check.rs", "solution.rs"].contains(&other),
    })
}

/// The names among these folders, one inside the other, that could be a student's.
pub fn folder_owners(folders: &[String]) -> Vec<String> {
    let (mut owners, mut parent) = (Vec::new(), "");
    for folder in folders {
        let name = if FileType::of(folder) == FileType::Zip { stem(folder) } else { folder };
        // Anywhere else, Bin is somebody's name.
        if (parent, name) != ("src", "bin") {
            owners.extend(owner(name));
        }
        parent = name;
    }
    owners
}

pub fn file_owner(name: &str) -> Option<String> {
    owner(stem(name))
}

/// A name without its extensions, such as `.rs.txt`. Of `j.doe.zip` it keeps `j.doe`.
fn stem(name: &str) -> &str {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    [".rs", ".tar"].iter().find_map(|inner| stem.strip_suffix(inner)).unwrap_or(stem)
}

/// What is left of a file's stem or a folder's name without the course's own words:
/// `20230004_李四` of `20230004_李四_two-tools (1)`, and nothing of `workbook`.
fn owner(name: &str) -> Option<String> {
    let lower_case = name.to_ascii_lowercase();
    let (number, ours) = match (find_name(name), find(&lower_case, "workbook")) {
        (Some((exercise, range)), _) => (exercise.number, range),
        (None, Some(range)) => ("", range),
        (None, None) if ["src", "backups"].contains(&name) => return None,
        (None, None) => return Some(name.to_owned()),
    };
    let trim = |text| str::trim_matches(text, [' ', '-', '_', '.']);
    let before = trim(&name[..ours.start]);
    let before = trim(before.trim_suffix(number));
    let after = trim(&name[ours.end..]);
    // Browsers, file managers and learning platforms mark a second copy in these ways.
    let is_copy_mark = after.starts_with(['(', '（'])
        && after.trim_matches(['(', '（', ')', '）']).parse::<u8>().is_ok()
        || after.to_lowercase().starts_with("copy")
        || after.starts_with("副本")
        || !before.is_empty() && after.len() == 1;
    let parts = [before, if is_copy_mark { "" } else { after }];
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    (!parts.is_empty()).then(|| parts.join("_"))
}
