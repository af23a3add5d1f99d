//! A class for the benchmark, which hands in its work in all the ways that real ones do.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use rawzip::ZipArchiveWriter;
use rawzip::path::EntryPath;

use crate::exercise::{ALL, Exercise};
use crate::grade::Mark;

/// A path and its bytes.
type File = (String, Vec<u8>);

/// Writes the class into `dir`, and gives each student's name and the marks that they should get.
pub fn hand_in(dir: &Path, students: usize) -> Result<Vec<(String, Vec<Mark>)>> {
    let mut expected = Vec::new();
    for student in 0..students {
        let name = format!("2027{student:04}_学生");
        let (sources, marks): (Vec<_>, _) =
            ALL.iter().enumerate().map(|(index, it)| answer(it, student, student + index)).unzip();
        for (path, bytes) in files(student, &name, &sources)? {
            // A learning platform puts them all in a folder for the assignment.
            let file = dir.join("作业1").join(path);
            fs::create_dir_all(file.parent().unwrap_or(dir))?;
            fs::write(file, bytes)?;
        }
        expected.push((name, marks));
    }
    Ok(expected)
}

/// No two are alike, and one in three is wrong.
fn answer(exercise: &Exercise, student: usize, turn: usize) -> (String, Mark) {
    let wrong = exercise.about.wrong_answers;
    let wrong = &wrong[student % wrong.len()];
    let (source, mark) = match turn % 6 {
        2 => (exercise.solution.replace(wrong.replace, wrong.with), Mark::Fail),
        5 => (exercise.starter.to_owned(), Mark::Fail),
        _ => (exercise.solution.to_owned(), Mark::Pass),
    };
    let own_code = format!("fn main() -> Result<()> {{\n    eprintln!(\"student {student}\");");
    ("// A note.\n".repeat(student) + &source.replace("fn main() -> Result<()> {", &own_code), mark)
}

fn files(student: usize, name: &str, sources: &[String]) -> Result<Vec<File>> {
    // EXERCISE stands for its name, SNAKE for the same with underscores, and INDEX for its place.
    let each = |pattern: &str, line_end: &str| -> Vec<File> {
        let file = |(index, (exercise, source)): (usize, (&Exercise, &String))| {
            let path = pattern.replace("EXERCISE", exercise.name);
            let path = path.replace("SNAKE", &exercise.name.replace('-', "_"));
            (path.replace("INDEX", &index.to_string()), source.replace('\n', line_end).into())
        };
        ALL.iter().zip(sources).enumerate().map(file).collect()
    };
    let inside = |pattern: &str| each(&format!("{name}/{pattern}"), "\n");
    let workbook = zip(each("我的作业/workbook/src/bin/EXERCISE.rs", "\r\n"))?;
    Ok(match student % 11 {
        0 => inside("src/bin/EXERCISE.rs"),
        1 => vec![(format!("{name}/workbook.zip"), workbook)],
        2 => vec![(format!("{name}.zip"), workbook)],
        3 => vec![(format!("{name}.zip"), zip(vec![("提交.zip".to_owned(), workbook)])?)],
        4 => each(&format!("{name}_EXERCISE.rs"), "\n"),
        5 => inside("SNAKE.rs"),
        6 => inside("EXERCISE (1).rs"),
        7 => inside("EXERCISE.rs.txt"),
        8 => inside("a/b/c/d/e/f/g/workbook/src/bin/EXERCISE.rs"),
        9 => inside("第INDEX题.rs"),
        _ => [inside("src/bin/EXERCISE.rs"), each(&format!("{name}/usb/EXERCISE.rs"), "\r\n")]
            .concat(),
    })
}

/// With its names in GBK, as Chinese Windows writes them.
fn zip(files: Vec<File>) -> Result<Vec<u8>> {
    let mut archive = ZipArchiveWriter::new(Vec::new());
    for (path, bytes) in files {
        let path = EntryPath::verbatim(encoding_rs::GBK.encode(&path).0);
        let (mut entry, config) = archive.new_file(path).start()?;
        let mut writer = config.wrap(&mut entry);
        writer.write_all(&bytes)?;
        let (_, descriptor) = writer.finish()?;
        entry.finish(descriptor)?;
    }
    Ok(archive.finish()?)
}
