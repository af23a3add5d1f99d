//! The saved figures, and the parts of the performance pages that are made from them.

mod chart;
mod rows;
mod tables;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::groups::Figures;
use crate::programs::root;

const DATA: &str = "support/bench/results.json";
const SECTIONS: [&str; 5] = ["headline", "machine", "servers", "rmcp", "figures"];

/// A phrase in each language, and an index into it.
type Words = [&'static str; 2];
type Language = usize;
const FOLDERS: Words = ["docs/en", "docs/zh-CN"];
const ENGLISH: Language = 0;

/// The latest run of each group.
#[derive(Deserialize, Serialize)]
pub struct Results(pub BTreeMap<String, Run>);

#[derive(Deserialize, Serialize)]
pub struct Run {
    pub machine: String,
    /// How much of the CPU other programs were using, just before or after.
    pub busy_percent: u32,
    pub figures: Figures,
}

impl Results {
    pub fn load() -> Result<Self> {
        let text = fs::read_to_string(root().join(DATA));
        serde_json::from_str(&text.context(DATA)?).context(DATA)
    }

    pub fn save(&self) -> Result<()> {
        fs::write(root().join(DATA), serde_json::to_string_pretty(self)? + "\n")?;
        self.files()?.into_iter().try_for_each(|(file, text)| Ok(fs::write(file, text)?))
    }

    pub fn print(&self) {
        for name in &SECTIONS[1..] {
            println!("\n{}", self.section(name, ENGLISH));
        }
    }

    fn figure(&self, group: &str, key: &str) -> Option<f64> {
        self.0.get(group)?.figures.0.get(key).copied()
    }

    /// Each page and chart, as it should be.
    fn files(&self) -> Result<Vec<(PathBuf, String)>> {
        let mut files = Vec::new();
        for (language, folder) in FOLDERS.iter().enumerate() {
            let file = root().join(folder).join("performance.md");
            let mut page = fs::read_to_string(&file).with_context(|| file.display().to_string())?;
            for name in SECTIONS {
                let (open, close) = (format!("<!-- {name} -->\n"), format!("<!-- /{name} -->"));
                let lacks = || format!("{} needs the lines {open}and {close}", file.display());
                let start = page.find(&open).with_context(lacks)? + open.len();
                let length = page[start..].find(&close).with_context(lacks)?;
                page.replace_range(start..start + length, &self.section(name, language));
            }
            files.push((file.with_extension("svg"), chart::draw(self, language)));
            files.push((file, page));
        }
        Ok(files)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pages_show_the_saved_figures() {
        for (file, text) in Results::load().unwrap().files().unwrap() {
            let is_current = fs::read_to_string(&file).unwrap() == text;
            assert!(is_current, "{} is stale: run `just bench pages`", file.display());
        }
    }

    fn section(name: &str, group: &str, figures: &str) -> String {
        let run =
            format!(r#"{{"{group}":{{"machine":"m","busy_percent":0,"figures":{figures}}}}}"#);
        serde_json::from_str::<Results>(&run).unwrap().section(name, ENGLISH)
    }

    #[test]
    fn a_lead_is_over_the_best_other_sdk_and_a_miss_is_named() {
        let figures = r#"{"start.ours": 10, "start.typescript": 200, "start.python-2.4": 900,
            "start.rmcp": 5, "burst.ours": 900, "burst.typescript": 100, "burst.rmcp": 300}"#;
        let table = section("servers", "servers", figures);
        assert!(table.contains("| 20.0× | ≥ 80×, **missed** |"), "{table}");
        assert!(table.contains("| 9.00× | ≥ 1.4× |"), "{table}");
    }

    #[test]
    fn a_row_misses_its_target_if_any_of_its_figures_does() {
        let figures = r#"{"add.stdio": 1, "add.http": 11, "page.stdio": 1, "page.http": 10}"#;
        let table = section("figures", "todo", figures);
        assert!(table.contains("| 1.00 / 11.0 ms | ≤ 10 ms, **missed** |"), "{table}");
        assert!(table.contains("| 1.00 / 10.0 ms | ≤ 10 ms |"), "{table}");
    }
}
