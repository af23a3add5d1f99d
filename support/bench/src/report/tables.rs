//! The figures as Markdown tables, each beside its target.

use super::rows::{CONTESTS, Contest, HEADLINE, Row, SCRIPTS, SDKS, rows};
use super::{Language, Results, Words};
use crate::programs::Sdk;

const WHAT: Words = ["What", "项目"];
const TARGET: Words = ["Target", "目标"];
const VERDICT: Words = ["Result", "是否达标"];
const LEAD: Words = ["Our lead", "领先倍数"];
/// Below this, other programs' use of the CPU is the system's own housekeeping.
const QUIET_PERCENT: u32 = 15;

impl Results {
    /// What stands between a page's `<!-- name -->` and `<!-- /name -->`.
    pub fn section(&self, name: &str, language: Language) -> String {
        if name == "headline" {
            return self.headline(language);
        }
        let Some(run) = self.0.get(name) else {
            let lacking = ["Not measured yet:", "尚未测量："][language];
            return format!("{lacking} `just bench {name}`\n");
        };
        let first = match name {
            "servers" => self.contests(language) + "\n",
            "paths" => self.sized(language) + "\n",
            _ => String::new(),
        };
        let rows = rows().filter(|row| row.table == name).map(|row| {
            format!(
                "{} | {}",
                row.name[language],
                judged(self.figure(name, row.key), &row, language)
            )
        });
        let second = table(&[WHAT, ["Measured", "实测"], TARGET, VERDICT], rows, language);

        let (machine, busy) = (&run.machine, run.busy_percent);
        let mut source = [
            format!("From `just bench {name}` on {machine}."),
            format!("命令：`just bench {name}`；机器：{machine}。"),
        ];
        if busy > QUIET_PERCENT {
            source[0] += &format!(" **Other programs were using {busy}% of the CPU.**");
            source[1] += &format!("**测量时其他程序占用了 {busy}% 的 CPU**。");
        }
        format!("{first}{second}\n{}\n", source[language])
    }

    pub(super) fn score(&self, contest: &Contest, sdk: Sdk) -> Option<f64> {
        self.figure("servers", &format!("{}.{}", contest.key, sdk.key()))
    }

    fn best_rival(&self, contest: &Contest, rivals: &[Sdk]) -> Option<f64> {
        let scores = rivals.iter().filter_map(|&sdk| self.score(contest, sdk));
        scores.reduce(if contest.less_is_better { f64::min } else { f64::max })
    }

    fn contests(&self, language: Language) -> String {
        let rows = CONTESTS.iter().map(|contest| {
            let both = self.score(contest, Sdk::Ours).zip(self.best_rival(contest, contest.rivals));
            let lead = both.map(|(us, it)| if contest.less_is_better { it / us } else { us / it });
            let scores = Sdk::ALL.map(|sdk| shown(self.score(contest, sdk), "")).join(" | ");
            let met = verdict(lead.map(|lead| lead >= contest.lead), language);
            let (name, lead) = (contest.name[language], shown(lead, "×"));
            format!("{name} | {scores} | {lead} | ≥ {}× | {met}", contest.lead)
        });
        table(&[&[WHAT][..], &SDKS, &[LEAD, TARGET, VERDICT]].concat(), rows, language)
    }

    fn sized(&self, language: Language) -> String {
        let rows = rows().filter(|row| row.table == "sized").map(|row| {
            let time = |size| self.figure("paths", &format!("{}.{size}", row.key));
            let (small, large) = (time("small"), time("large"));
            let growth =
                judged(large.zip(small).map(|(large, small)| large / small), &row, language);
            let (small, large) = (shown(small, "ms"), shown(large, "ms"));
            format!("{} | {small} | {large} | {growth}", row.name[language])
        });
        let sizes = [["Small", "小规模"], ["Ten times that", "十倍规模"], ["Growth", "耗时之比"]];
        table(&[&[WHAT][..], &sizes, &[TARGET, VERDICT]].concat(), rows, language)
    }

    fn headline(&self, language: Language) -> String {
        let contests = CONTESTS.iter().filter(|it| HEADLINE.contains(&it.key)).map(|contest| {
            let scripts = self.best_rival(contest, SCRIPTS);
            let scores = [self.score(contest, Sdk::Ours), scripts, self.score(contest, Sdk::Rmcp)];
            format!("{} | {}", contest.name[language], scores.map(|it| shown(it, "")).join(" | "))
        });
        let rows = rows().filter(|row| HEADLINE.contains(&row.key)).map(|row| {
            let figure = shown(self.figure(row.table, row.key), row.unit);
            format!("{} | {figure} | – | –", row.name[language])
        });
        let best = ["Best of Python and TypeScript", "Python 与 TypeScript 中的最佳值"];
        table(&[WHAT, SDKS[0], best, SDKS[4]], contests.chain(rows), language)
    }
}

fn table(heads: &[Words], rows: impl Iterator<Item = String>, language: Language) -> String {
    let names = Vec::from_iter(heads.iter().map(|head| head[language])).join(" | ");
    let rows: String = rows.map(|row| format!("| {row} |\n")).collect();
    format!("| {names} |\n|---|{}\n{rows}", "--:|".repeat(heads.len() - 1))
}

/// Three cells: a figure, its target and the verdict.
fn judged(value: Option<f64>, row: &Row, language: Language) -> String {
    let target = match row.at_most {
        None => String::new(),
        Some(0.0) => "0".to_owned(),
        Some(most) => format!("≤ {}", with_unit(most, row.unit)),
    };
    let met = verdict(value.zip(row.at_most).map(|(value, most)| value <= most), language);
    format!("{} | {target} | {met}", shown(value, row.unit))
}

fn verdict(is_met: Option<bool>, language: Language) -> &'static str {
    let words = |is_met| if is_met { ["met", "达标"] } else { ["**missed**", "**未达标**"] };
    is_met.map_or("", |is_met| words(is_met)[language])
}

/// Three digits or so, since a second run would not agree on more. A count stays whole.
pub fn shown(value: Option<f64>, unit: &str) -> String {
    let Some(value) = value else { return "–".to_owned() };
    let number = match value.round() as u64 {
        whole @ 1000.. => format!("{},{:03}", whole / 1000, whole % 1000),
        whole if whole >= 100 || (unit.is_empty() && value.fract() == 0.0) => whole.to_string(),
        _ if value >= 10.0 => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    };
    with_unit(number, unit)
}

fn with_unit(number: impl std::fmt::Display, unit: &str) -> String {
    format!("{number}{}{unit}", if unit.starts_with(char::is_alphabetic) { " " } else { "" })
}
