//! What each figure is called on the pages, and its target.

use super::Words;
use crate::programs::Sdk::{self, Python1, Python2, Rmcp, TypeScript};

/// A figure that is taken of every SDK.
pub struct Contest {
    pub key: &'static str,
    pub name: Words,
    pub less_is_better: bool,
    /// Ours should be `lead` times better than the best of these.
    pub rivals: &'static [Sdk],
    pub lead: f64,
}

pub const SCRIPTS: &[Sdk] = &[Python2, Python1, TypeScript];
const ALL_FOUR: &[Sdk] = &[Python2, Python1, TypeScript, Rmcp];

/// In the order of [`Sdk::ALL`].
pub const SDKS: [Words; 5] = [
    ["This course", "本课程"],
    ["Python 2.4"; 2],
    ["Python 1.30"; 2],
    ["TypeScript"; 2],
    ["rmcp defaults", "rmcp 默认配置"],
];

#[rustfmt::skip]
pub const CONTESTS: [Contest; 6] = [
    Contest { key: "start", name: ["Start to first result, ms", "启动到首个结果（毫秒）"], less_is_better: true, rivals: SCRIPTS, lead: 50.0 },
    Contest { key: "memory", name: ["Memory, MB", "内存（MB）"], less_is_better: true, rivals: SCRIPTS, lead: 6.0 },
    Contest { key: "burst", name: ["stdio burst, calls/s", "stdio 突发（次/秒）"], less_is_better: false, rivals: ALL_FOUR, lead: 2.5 },
    Contest { key: "stateless", name: ["HTTP 2026-07-28, calls/s", "HTTP 2026-07-28（次/秒）"], less_is_better: false, rivals: ALL_FOUR, lead: 10.0 },
    Contest { key: "session", name: ["HTTP 2025-11-25, calls/s", "HTTP 2025-11-25（次/秒）"], less_is_better: false, rivals: ALL_FOUR, lead: 10.0 },
    Contest { key: "sse", name: ["HTTP+SSE, calls/s", "HTTP+SSE（次/秒）"], less_is_better: false, rivals: &[Python1], lead: 10.0 },
];

/// The contests and rows that the READMEs show.
pub const HEADLINE: [&str; 6] =
    ["start", "memory", "burst", "stateless", "next.hello-world", "first"];

/// A line of rows.txt.
pub struct Row {
    pub table: &'static str,
    pub key: &'static str,
    pub unit: &'static str,
    pub at_most: Option<f64>,
    pub name: Words,
}

pub fn rows() -> impl Iterator<Item = Row> {
    let lines = include_str!("../../rows.txt").lines();
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let cells = Vec::from_iter(line.split('|').map(str::trim));
        let [table, key, unit, most, en, zh] = cells[..] else { panic!("not six cells: {line}") };
        let at_most = (!most.is_empty()).then(|| most.parse().expect("a number"));
        Row { table, key, unit, at_most, name: [en, zh] }
    })
}
