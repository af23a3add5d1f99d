//! Checks a class's workbooks, and writes a table and a CSV.

use std::fs;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use common::show::{self, BOLD, DIM, GREEN, PLAIN};
use common::text::one_line;
use futures::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};

use crate::check::{self, Verdict, judge};
use crate::compile::{Compiler, cores};
use crate::exercise::{self, Exercise};
use crate::workbook::{back_up, read_source};
use crate::workspace::shown;

/// Enough for `NAME/archive/course/workbook/src/bin`, however it was packed.
const DEEPEST_FOLDER: usize = 6;

/// A cell's mark in the table, and its word in the CSV.
type Mark = (char, &'static str);
const PASS: Mark = ('✓', "pass");
const FAIL: Mark = ('✗', "fail");
const BROKEN: Mark = ('B', "does not compile");
const STOPPED: Mark = ('S', "stopped");
const UNREADABLE: Mark = ('?', "not checked");
const MISSING: Mark = ('·', "missing");

struct Student {
    name: String,
    files: Vec<PathBuf>,
    /// For each exercise, the mark and its reason.
    cells: Vec<(Mark, String)>,
}

pub async fn run(dir: &Path, names: &[&Exercise], csv: Option<PathBuf>) -> Result<()> {
    let (exercises, mut class) = (exercise::chosen(names), read_class(dir)?);
    let csv = csv.unwrap_or_else(|| dir.join("grades.csv"));
    let cannot_write =
        || format!("cannot write {}. Close it in Excel, or give another --csv", shown(&csv));
    // Better to learn these now than after the whole class has run.
    check::patience()?;
    fs::File::options().append(true).create(true).open(&csv).with_context(cannot_write)?;
    show::warning(tr!(
        "grading runs the students' code on this machine. It gets none of the keys in your environment, but this is no sandbox: it can read and change your files, .env included. For code that you do not trust, use a container or a spare account.",
        "批改会在本机运行学生的代码。代码拿不到你环境变量里的密钥，但这不是沙箱：它能读写你的文件，包括 .env。如果不信任这些代码，请在容器或单独的账户里批改。"
    ));

    let handed_in = |it: &&Exercise| class.iter().any(|student| !student.copies_of(it).is_empty());
    let needed: Vec<_> = exercises.iter().copied().filter(handed_in).collect();
    let compiler = Compiler::for_exercises(&needed).await?;
    let total = exercises.len() * class.len();
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {eta}")?;
    let bar = ProgressBar::new(total as u64).with_style(style);
    // One exercise after another, so that the compiler's cache stays useful.
    let jobs = exercises.iter().flat_map(|&it| class.iter().map(move |student| (it, student)));
    let jobs = jobs.enumerate().map(async |(index, (exercise, student))| {
        let cell = grade(&compiler, exercise, student).await;
        bar.inc(1);
        if !std::io::stderr().is_terminal() && bar.position().is_multiple_of(class.len() as u64) {
            show::note(format!("{}/{total}", bar.position()));
        }
        (index, cell.unwrap_or_else(|error| (UNREADABLE, common::describe(&error))))
    });
    let mut cells: Vec<_> = stream::iter(jobs).buffer_unordered(cores()).collect().await;
    bar.finish_and_clear();
    cells.sort_by_key(|(index, _)| *index);
    let size = class.len();
    for (index, cell) in cells {
        class[index % size].cells.push(cell);
    }

    print_table(&exercises, &class);
    let sheet = spreadsheet(&exercises, &class);
    // A teacher may have typed into the last one.
    if fs::read(&csv).is_ok_and(|old| !old.is_empty() && old != sheet.as_bytes()) {
        let backup = shown(&back_up(&csv, csv.parent().unwrap_or(dir))?);
        show::out(
            DIM,
            tr!("The earlier grades are kept in {backup}", "之前的成绩表已备份到 {backup}"),
        );
    }
    fs::write(&csv, sheet).with_context(cannot_write)?;
    let csv = shown(&csv);
    show::out(GREEN, tr!("Grades and reasons are in {csv}", "成绩和失败原因已写入 {csv}"));
    Ok(())
}

async fn grade(compiler: &Compiler, exercise: &Exercise, by: &Student) -> Result<(Mark, String)> {
    let files = by.copies_of(exercise);
    let sources = files.iter().map(|file| read_source(file)).collect::<Result<Vec<_>>>()?;
    let Some(source) = sources.first() else { return Ok((MISSING, String::new())) };
    let places = files.iter().map(|file| shown(file)).collect::<Vec<_>>().join(", ");
    ensure!(
        sources.iter().all(|other| other == source),
        tr!(
            "there are different copies; keep one of {places}",
            "有多份内容不同的文件，请只保留一份：{places}"
        )
    );
    Ok(match judge(compiler, exercise, source).await? {
        Verdict::Passed => (PASS, String::new()),
        Verdict::Broken(messages) => {
            let first_error = messages.lines().find(|line| line.starts_with("error"));
            (BROKEN, first_error.unwrap_or_default().to_owned())
        }
        Verdict::Failed(failure) => {
            let reason = failure.to_string().replace('\n', "; ");
            (if failure.stopped { STOPPED } else { FAIL }, reason)
        }
    })
}

impl Student {
    fn copies_of(&self, exercise: &Exercise) -> Vec<&PathBuf> {
        let wanted = exercise.file_name();
        let is_it =
            |file: &&PathBuf| file.file_name().is_some_and(|n| n.eq_ignore_ascii_case(&wanted));
        self.files.iter().filter(is_it).collect()
    }

    fn passed(&self) -> usize {
        self.cells.iter().filter(|(mark, _)| *mark == PASS).count()
    }
}

fn read_class(dir: &Path) -> Result<Vec<Student>> {
    let advice = tr!(
        "Give a folder that holds one folder for each student",
        "请指定一个文件夹，其中每位学生各占一个子文件夹"
    );
    let place = dir.display();
    let entries = visible(dir).with_context(|| format!("{advice}. Cannot read {place}"))?;
    ensure!(!dir.join("src").join("bin").is_dir(), "{place} is a single workbook. {advice}");
    let mut class = Vec::new();
    for path in entries {
        let name = path.file_name().unwrap_or_default().display().to_string();
        if path.is_dir() {
            class.push(Student { name, files: files_under(&path, DEEPEST_FOLDER), cells: vec![] });
        } else if !name.ends_with(".csv") {
            show::warning(tr!(
                "{name} is not a folder, so it is not graded. If it is an archive, unpack it",
                "{name} 不是文件夹，已跳过。如果是压缩包，请先解压"
            ));
        }
    }
    ensure!(!class.is_empty(), "there are no students in {place}. {advice}");
    Ok(class)
}

/// It follows no link inside a student's folder: that could lead to another student's.
fn files_under(path: &Path, depth: usize) -> Vec<PathBuf> {
    if depth == 0 || !path.is_dir() {
        return vec![path.to_owned()];
    }
    if path.is_symlink() && depth < DEEPEST_FOLDER {
        show::warning(format!("{} is a link, and is not followed", shown(path)));
        return Vec::new();
    }
    let inside = visible(path).unwrap_or_else(|error| {
        show::warning(format!("cannot read {}: {error}", shown(path)));
        Vec::new()
    });
    let inside = inside.iter().filter(|path| !path.ends_with("target"));
    inside.flat_map(|path| files_under(path, depth - 1)).collect()
}

/// A folder's entries in order, without the hidden ones or those that macOS adds to an archive.
fn visible(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        if !name.as_encoded_bytes().starts_with(b".") && name != "__MACOSX" {
            paths.push(folder.join(name));
        }
    }
    paths.sort();
    Ok(paths)
}

/// Names come last, so that the columns line up whatever their script.
fn print_table(exercises: &[&Exercise], class: &[Student]) {
    let numbers: String = exercises.iter().map(|it| format!("{:3}", it.number)).collect();
    show::out(BOLD, tr!("{numbers} passed  student", "{numbers}   通过  学生"));
    for student in class {
        let marks: String =
            student.cells.iter().map(|((mark, _), _)| format!("{mark:3}")).collect();
        let score = format!("{}/{}", student.passed(), exercises.len());
        show::out(PLAIN, format!("{marks}{score:>7}  {}", one_line(&student.name, 80)));
    }
    let key = tr!(
        "✓ pass  ✗ fail  B does not compile  S stopped (hung or flooded)  ? not checked  · missing",
        "✓ 通过  ✗ 未通过  B 编译失败  S 被终止（卡死或输出过多）  ? 无法检查  · 未提交"
    );
    show::out(DIM, key);
}

fn spreadsheet(exercises: &[&Exercise], class: &[Student]) -> String {
    let names: Vec<_> = exercises.iter().map(|exercise| exercise.name).collect();
    // Without the byte order mark, Excel reads UTF-8 as the system's old code page.
    let mut sheet = format!("\u{feff}student,passed,{},notes\r\n", names.join(","));
    for student in class {
        let words: Vec<_> = student.cells.iter().map(|((_, word), _)| *word).collect();
        let notes = names.iter().zip(&student.cells).filter(|(_, (_, why))| !why.is_empty());
        let notes = notes.map(|(name, (_, why))| format!("{name}: {}", one_line(why, 400)));
        let notes = as_text(&notes.collect::<Vec<_>>().join(" | "));
        let (name, passed) = (as_text(&student.name), student.passed());
        sheet += &format!("{name},{passed},{},{notes}\r\n", words.join(","));
    }
    sheet
}

/// A quoted field. An apostrophe goes before what Excel would work out as a formula, or turn
/// into a number or a date: it drops the zeros of `007`, and rounds a long student number.
fn as_text(text: &str) -> String {
    let formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let number = text.contains(|c: char| c.is_ascii_digit())
        && !text.contains(|c: char| c.is_alphabetic() && !matches!(c, 'e' | 'E'));
    let guard = if formula || number { "'" } else { "" };
    format!("\"{guard}{}\"", show::clean(text).replace('"', "\"\""))
}
