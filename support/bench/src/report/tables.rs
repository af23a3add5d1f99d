//! The figures as Markdown tables, each beside its target.

use std::collections::BTreeMap;

use super::rows::{CONTESTS, Contest, HEADLINE, SDKS, rows};
use super::{Language, Results, Words};
use crate::programs::Sdk;

const WHAT: Words = ["What", "项目"];
const OURS: Words = SDKS[0].1;
const TARGET: Words = ["Target", "目标"];
const LEAD: Words = ["Our lead", "领先倍数"];
/// Below this, other programs' use of the CPU is the system's own housekeeping.
const QUIET_PERCENT: u32 = 15;

impl Results {
    /// What stands between a page's `<!-- name -->` and `<!-- /name -->`.
    pub fn section(&self, name: &str, language: Language) -> String {
        match name {
            "headline" => self.headline(language),
            "machine" => self.machines(language),
            "servers" => self.contests(language),
            "rmcp" => self.beside_rmcp(language),
            _ => self.figures(language),
        }
    }

    pub(super) fn score(&self, contest: &Contest, sdk: Sdk) -> Option<f64> {
        self.figure("servers", &format!("{}.{}", contest.key, sdk.key()))
    }

    /// The best score of the other SDKs, and how many times better ours is.
    fn best_and_lead(&self, contest: &Contest) -> (Option<f64>, Option<f64>) {
        let others = SDKS[1..].iter().filter_map(|&(sdk, _)| self.score(contest, sdk));
        let best = others.reduce(if contest.less_is_better { f64::min } else { f64::max });
        let both = self.score(contest, Sdk::Ours).zip(best);
        (best, both.map(|(us, it)| if contest.less_is_better { it / us } else { us / it }))
    }

    fn headline(&self, language: Language) -> String {
        let rows = CONTESTS.iter().filter(|it| HEADLINE.contains(&it.key)).map(|contest| {
            let ours = shown(self.score(contest, Sdk::Ours), "");
            let (best, lead) = self.best_and_lead(contest);
            format!(
                "{} | {ours} | {} | {}",
                contest.name[language],
                shown(best, ""),
                shown(lead, "×")
            )
        });
        let best = ["Best of Python and TypeScript", "Python 与 TypeScript 中的最佳值"];
        table(&[WHAT, OURS, best, LEAD], rows, language)
    }

    fn contests(&self, language: Language) -> String {
        let rows = CONTESTS.iter().map(|contest| {
            let scores = SDKS.map(|(sdk, _)| shown(self.score(contest, sdk), "")).join(" | ");
            let (_, lead) = self.best_and_lead(contest);
            let miss = miss(lead.is_some_and(|lead| lead < contest.lead), language);
            let (name, lead) = (contest.name[language], shown(lead, "×"));
            format!("{name} | {scores} | {lead} | ≥ {}×{miss}", contest.lead)
        });
        let sdks = SDKS.map(|(_, name)| name);
        table(&[&[WHAT][..], &sdks, &[LEAD, TARGET]].concat(), rows, language)
    }

    fn beside_rmcp(&self, language: Language) -> String {
        let rows = rows("rmcp").map(|row| {
            let cells = row.keys.iter().map(|key| shown(self.figure(row.group, key), row.unit));
            format!("{} | {}", row.name[language], Vec::from_iter(cells).join(" | "))
        });
        table(&[WHAT, OURS, ["rmcp's defaults", "rmcp 默认配置"]], rows, language)
    }

    fn figures(&self, language: Language) -> String {
        let rows = rows("figures").map(|row| {
            let values = Vec::from_iter(row.keys.iter().map(|key| self.figure(row.group, key)));
            let numbers = Vec::from_iter(values.iter().map(|&value| number(value, row.unit)));
            let target = row.at_most.map_or(String::new(), |most| {
                let miss = miss(values.iter().flatten().any(|&value| value > most), language);
                format!("{}{}{miss}", if most > 0.0 { "≤ " } else { "" }, with_unit(most, row.unit))
            });
            let measured = with_unit(numbers.join(" / "), row.unit);
            format!("{} | {measured} | {target} | `{}`", row.name[language], row.group)
        });
        table(&[WHAT, ["Measured", "实测"], TARGET, ["Group", "组"]], rows, language)
    }

    /// A line for each machine, with the groups that ran on it. A busy machine counts as another.
    fn machines(&self, language: Language) -> String {
        let mut groups: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for (group, run) in &self.0 {
            let (mut machine, busy) = (run.machine.clone(), run.busy_percent);
            if busy > QUIET_PERCENT {
                machine += &[
                    format!(", **while other programs used {busy}% of the CPU**"),
                    format!("，**其他程序占用了 {busy}% 的 CPU**"),
                ][language];
            }
            groups.entry(machine).or_default().push(group);
        }
        let lines = groups.into_iter().map(|(machine, groups)| {
            let command = format!("`just bench {}`", groups.join(" "));
            [
                format!("From {command} on {machine}.\n"),
                format!("命令：{command}；机器：{machine}。\n"),
            ][language]
                .clone()
        });
        lines.collect()
    }
}

fn table(heads: &[Words], rows: impl Iterator<Item = String>, language: Language) -> String {
    let names = Vec::from_iter(heads.iter().map(|head| head[language])).join(" | ");
    let rows: String = rows.map(|row| format!("| {row} |\n")).collect();
    format!("| {names} |\n|---|{}\n{rows}", "--:|".repeat(heads.len() - 1))
}

/// What follows a target.
fn miss(is_missed: bool, language: Language) -> &'static str {
    if is_missed { [", **missed**", "，**未达标**"][language] } else { "" }
}

pub fn shown(value: Option<f64>, unit: &str) -> String {
    with_unit(number(value, unit), value.map_or("", |_| unit))
}

/// Three digits or so, since a second run would not agree on more. A count stays whole.
fn number(value: Option<f64>, unit: &str) -> String {
    let Some(value) = value else { return "–".to_owned() };
    match value.round() as u64 {
        whole @ 1000.. => format!("{},{:03}", whole / 1000, whole % 1000),
        whole if whole >= 100 || (unit.is_empty() && value.fract() == 0.0) => whole.to_string(),
        _ if value >= 10.0 => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

fn with_unit(number: impl std::fmt::Display, unit: &str) -> String {
    format!("{number}{}{unit}", if unit.starts_with(char::is_alphabetic) { " " } else { "" })
}
