//! Lists the folders under `exercises/`, so that adding an exercise is adding a folder.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

const EXERCISES: &str = "../../exercises";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={EXERCISES}");
    let entries = fs::read_dir(std::path::absolute(EXERCISES)?)?;
    let mut folders: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    folders.retain(|folder| folder.join("check.rs").is_file());
    folders.sort();

    let (mut modules, mut list) = (String::new(), String::new());
    for (index, folder) in folders.iter().enumerate() {
        let full_name = folder.file_name().unwrap_or_default().to_string_lossy();
        let (number, name) = (full_name.split_once('-'))
            .ok_or_else(|| format!("name exercises/{full_name} like 1a-two-tools"))?;
        let [check, starter, solution, english, chinese] =
            ["check.rs", "starter.rs", "solution.rs", "en.md", "zh-CN.md"].map(|f| folder.join(f));
        writeln!(modules, "#[path = {check:?}] mod check_{index};")?;
        writeln!(
            list,
            "Exercise {{
                number: {number:?},
                name: {name:?},
                starter: include_str!({starter:?}),
                solution: include_str!({solution:?}),
                pages: [include_str!({english:?}), include_str!({chinese:?})],
                about: check_{index}::ABOUT,
                check: |program| Box::pin(check_{index}::check(program)),
            }},"
        )?;
    }
    let code = format!("{modules}pub static ALL: &[Exercise] = &[{list}];");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("exercises.rs"), code)?)
}
