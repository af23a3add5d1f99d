//! The grades as a table on the screen, and as a CSV that Excel opens.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use output::{BOLD, DIM, GREEN, PLAIN, YELLOW, one_line};

use crate::exercise::Exercise;
use crate::workbook::back_up;
use crate::workspace::shown;

const LONGEST_NOTE: usize = 800;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    Pass,
    Fail,
    DoesNotCompile,
    /// It hung or flooded.
    Stopped,
    /// Something was handed in, but the teacher has to look at it.
    NotChecked,
    /// Nothing like the exercise was found.
    Missing,
}

#[derive(Clone)]
pub struct Cell {
    pub mark: Mark,
    /// Why it did not pass.
    pub reason: Option<String>,
    /// What the teacher should know about the files.
    pub notes: Vec<String>,
}

pub struct Row {
    pub student: String,
    /// One for each exercise.
    pub grades: Vec<Cell>,
    /// Those that are about no one exercise.
    pub notes: Vec<String>,
}

impl Mark {
    pub fn word(self) -> &'static str {
        self.symbol_and_word().1
    }

    fn symbol_and_word(self) -> (char, &'static str) {
        match self {
            Self::Pass => ('✓', "pass"),
            Self::Fail => ('✗', "fail"),
            Self::DoesNotCompile => ('B', "does not compile"),
            Self::Stopped => ('S', "stopped"),
            Self::NotChecked => ('?', "not checked"),
            Self::Missing => ('·', "missing"),
        }
    }
}

impl Row {
    fn passed(&self) -> usize {
        self.grades.iter().filter(|grade| grade.mark == Mark::Pass).count()
    }

    /// Each reason and note, after the name of its exercise.
    fn remarks(&self, exercises: &[&Exercise]) -> Vec<String> {
        let mut remarks = Vec::new();
        for (Exercise { name, .. }, grade) in exercises.iter().zip(&self.grades) {
            let texts = grade.reason.iter().chain(&grade.notes);
            remarks.extend(texts.map(|text| format!("{name}: {text}")));
        }
        remarks.iter().chain(&self.notes).map(|text| one_line(text, LONGEST_NOTE)).collect()
    }
}

/// Names come last, so that the columns line up whatever their script.
pub fn print_table(exercises: &[&Exercise], rows: &[Row]) {
    let numbers: String = exercises.iter().map(|it| format!("{:3}", it.number)).collect();
    output::out(BOLD, tr!("{numbers} passed  student"));
    for row in rows {
        let symbols =
            row.grades.iter().map(|grade| format!("{:3}", grade.mark.symbol_and_word().0));
        let (symbols, name) = (String::from_iter(symbols), one_line(&row.student, 80));
        let score = format!("{}/{}", row.passed(), exercises.len());
        if row.notes.is_empty() && row.grades.iter().all(|grade| grade.notes.is_empty()) {
            output::out(PLAIN, format!("{symbols}{score:>7}  {name}"));
        } else {
            output::out(YELLOW, format!("{symbols}{score:>7}  {name} *"));
        }
    }
    let key = tr!(
        "✓ pass  ✗ fail  B does not compile  S stopped (hung or flooded)  ? not checked  · missing\n* read the note on their files in the CSV"
    );
    output::out(DIM, key);
}

pub struct Spreadsheet(PathBuf);

impl Spreadsheet {
    /// It is better to learn now that it cannot be written than after the whole class has run.
    pub fn open(file: PathBuf) -> Result<Self> {
        let opened = File::options().append(true).create(true).open(&file);
        opened.with_context(|| cannot_write(&file))?;
        Ok(Self(file))
    }

    pub fn write(self, exercises: &[&Exercise], rows: &[Row]) -> Result<()> {
        let names: Vec<_> = exercises.iter().map(|exercise| exercise.name).collect();
        // Without the byte order mark, Excel reads UTF-8 as the system's old code page.
        let mut text = format!("\u{feff}student,passed,{},notes\r\n", names.join(","));
        for row in rows {
            let words: Vec<_> = row.grades.iter().map(|grade| grade.mark.word()).collect();
            let (name, notes) =
                (as_text(&row.student), as_text(&row.remarks(exercises).join(" | ")));
            text += &format!("{name},{},{},{notes}\r\n", row.passed(), words.join(","));
        }

        let Self(file) = self;
        // A teacher may have typed into the last one.
        if fs::read(&file).is_ok_and(|old| !old.is_empty() && old != text.as_bytes()) {
            let backup = shown(&back_up(&file, file.parent().unwrap_or(Path::new("")))?);
            output::out(DIM, tr!("The earlier grades are kept in {backup}"));
        }
        fs::write(&file, text).with_context(|| cannot_write(&file))?;
        let file = shown(&file);
        output::out(GREEN, tr!("Grades and reasons are in {file}"));
        Ok(())
    }
}

fn cannot_write(file: &Path) -> String {
    format!("cannot write {}. Close it in Excel, or give another --csv", shown(file))
}

/// A quoted field. An apostrophe goes before what Excel would work out as a formula, or turn
/// into a number or a date: it drops the zeros of `007`, and rounds a long student number.
fn as_text(text: &str) -> String {
    let formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let number = text.contains(|c: char| c.is_ascii_digit())
        && !text.contains(|c: char| c.is_alphabetic() && !matches!(c, 'e' | 'E'));
    let guard = if formula || number { "'" } else { "" };
    format!("\"{guard}{}\"", output::clean(text).replace('"', "\"\""))
}
