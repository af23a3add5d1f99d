//! What each figure is called on the pages, and its target.

use super::Words;
use crate::programs::Sdk;

/// Ours, and then those that it is compared with.
pub const SDKS: [(Sdk, Words); 4] = [
    (Sdk::Ours, ["This course", "本课程"]),
    (Sdk::Python2, ["Python 2.4"; 2]),
    (Sdk::Python1, ["Python 1.30"; 2]),
    (Sdk::TypeScript, ["TypeScript"; 2]),
];

/// A figure that is taken of every SDK.
pub struct Contest {
    pub key: &'static str,
    pub name: Words,
    pub less_is_better: bool,
    /// Ours should be this many times better than the best of the others.
    pub lead: f64,
}

#[rustfmt::skip]
pub const CONTESTS: [Contest; 7] = [
    Contest { key: "start", name: ["Start to first result, ms", "启动到首个结果（毫秒）"], less_is_better: true, lead: 80.0 },
    Contest { key: "memory", name: ["Memory, MB", "内存（MB）"], less_is_better: true, lead: 6.0 },
    Contest { key: "burst", name: ["stdio, lesson 1, calls/s", "stdio，第 1 课（次/秒）"], less_is_better: false, lead: 1.4 },
    Contest { key: "burst-add", name: ["stdio, calculator, calls/s", "stdio，计算器（次/秒）"], less_is_better: false, lead: 2.0 },
    Contest { key: "stateless", name: ["HTTP 2026-07-28, calls/s", "HTTP 2026-07-28（次/秒）"], less_is_better: false, lead: 12.0 },
    Contest { key: "session", name: ["HTTP 2025-11-25, calls/s", "HTTP 2025-11-25（次/秒）"], less_is_better: false, lead: 12.0 },
    Contest { key: "sse", name: ["HTTP+SSE, calls/s", "HTTP+SSE（次/秒）"], less_is_better: false, lead: 12.0 },
];

/// The contests that the READMEs show.
pub const HEADLINE: [&str; 5] = ["start", "memory", "burst", "burst-add", "stateless"];

/// A line of rows.txt.
pub struct Row {
    pub group: &'static str,
    pub keys: Vec<&'static str>,
    pub unit: &'static str,
    pub at_most: Option<f64>,
    pub name: Words,
}

pub fn rows(table: &str) -> impl Iterator<Item = Row> {
    let lines = include_str!("../../rows.txt").lines();
    let rows = lines.skip_while(move |line| *line != format!("[{table}]")).skip(1);
    rows.take_while(|line| !line.is_empty()).map(|line| {
        let cells = Vec::from_iter(line.split('|').map(str::trim));
        let [group, keys, unit, most, en, zh] = cells[..] else { panic!("not six cells: {line}") };
        let at_most = (!most.is_empty()).then(|| most.parse().expect("a number"));
        Row { group, keys: keys.split(' ').collect(), unit, at_most, name: [en, zh] }
    })
}
