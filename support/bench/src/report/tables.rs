//! The figures as Markdown tables, each beside its target.

use super::rows::{CONTESTS, Contest, HEADLINE, ROWS, SDKS, SIZED};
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
        let mut parts = match name {
            "servers" => vec![self.contests(language)],
            "paths" => vec![self.sized(language)],
            _ => Vec::new(),
        };
        let rows =
            ROWS.iter().filter(|row| row.0 == name).map(|&(group, key, name, unit, most)| {
                let value = self.figure(group, key);
                cells(
                    [name[language].to_owned(), shown(value, unit)],
                    at_most(value, most, unit, language),
                )
            });
        parts.push(table(&[WHAT, ["Measured", "实测"], TARGET, VERDICT], rows, language));

        let (machine, busy) = (&run.machine, run.busy_percent);
        let mut source = [
            format!("From `just bench {name}` on {machine}."),
            format!("命令：`just bench {name}`；机器：{machine}。"),
        ];
        if busy > QUIET_PERCENT {
            source[0] += &format!(" **Other programs were using {busy}% of the CPU.**");
            source[1] += &format!("**测量时其他程序占用了 {busy}% 的 CPU**。");
        }
        parts.join("\n") + "\n" + &source[language] + "\n"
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
            let mut row = vec![contest.name[language].to_owned()];
            row.extend(Sdk::ALL.map(|sdk| shown(self.score(contest, sdk), "")));
            let met = verdict(lead.map(|lead| lead >= contest.lead), language);
            cells(row, [shown(lead, "×"), format!("≥ {}×", contest.lead), met])
        });
        table(&[&[WHAT][..], &SDKS, &[LEAD, TARGET, VERDICT]].concat(), rows, language)
    }

    fn sized(&self, language: Language) -> String {
        let rows = SIZED.iter().map(|&(key, name, most)| {
            let [small, large] =
                ["small", "large"].map(|size| self.figure("paths", &format!("{key}.{size}")));
            let growth = large.zip(small).map(|(large, small)| large / small);
            let times = [shown(small, " ms"), shown(large, " ms"), shown(growth, "×")];
            cells(cells([name[language].to_owned()], times), at_most(growth, most, "×", language))
        });
        let sizes = [["Small", "小规模"], ["Ten times that", "十倍规模"], ["Growth", "耗时之比"]];
        table(&[&[WHAT][..], &sizes, &[TARGET, VERDICT]].concat(), rows, language)
    }

    fn headline(&self, language: Language) -> String {
        let contests = CONTESTS.iter().filter(|it| HEADLINE.contains(&it.key)).map(|contest| {
            let scripts = self.best_rival(contest, &[Sdk::Python2, Sdk::Python1, Sdk::TypeScript]);
            let scores = [self.score(contest, Sdk::Ours), scripts, self.score(contest, Sdk::Rmcp)];
            cells([contest.name[language].to_owned()], scores.map(|score| shown(score, "")))
        });
        let rows = ROWS.iter().filter(|row| HEADLINE.contains(&row.1));
        let rows = rows.map(|&(group, key, name, unit, _)| {
            let scores = [self.figure(group, key), None, None];
            cells([name[language].to_owned()], scores.map(|score| shown(score, unit)))
        });
        let best = ["Best of Python and TypeScript", "Python 与 TypeScript 中的最佳值"];
        table(&[WHAT, SDKS[0], best, SDKS[4]], contests.chain(rows), language)
    }
}

fn cells(
    first: impl IntoIterator<Item = String>,
    rest: impl IntoIterator<Item = String>,
) -> Vec<String> {
    first.into_iter().chain(rest).collect()
}

fn table(heads: &[Words], rows: impl Iterator<Item = Vec<String>>, language: Language) -> String {
    let names = Vec::from_iter(heads.iter().map(|head| head[language])).join(" | ");
    let rows: String = rows.map(|row| format!("| {} |\n", row.join(" | "))).collect();
    format!("| {names} |\n|---|{}\n{rows}", "--:|".repeat(heads.len() - 1))
}

/// The cells for a target and its verdict.
fn at_most(value: Option<f64>, most: Option<f64>, unit: &str, language: Language) -> [String; 2] {
    let target = match most {
        None => String::new(),
        Some(0.0) => "0".to_owned(),
        Some(most) => format!("≤ {most}{unit}"),
    };
    [target, verdict(value.zip(most).map(|(value, most)| value <= most), language)]
}

fn verdict(is_met: Option<bool>, language: Language) -> String {
    let words = |is_met| if is_met { ["met", "达标"] } else { ["**missed**", "**未达标**"] };
    is_met.map(|is_met| words(is_met)[language]).unwrap_or_default().to_owned()
}

/// Three digits or so, since a second run would not agree on more. A count stays whole.
pub fn shown(value: Option<f64>, unit: &str) -> String {
    let Some(value) = value else { return "–".to_owned() };
    let whole = value.round() as u64;
    match value {
        _ if whole >= 1000 => format!("{},{:03}{unit}", whole / 1000, whole % 1000),
        _ if value >= 100.0 || (unit.is_empty() && value.fract() == 0.0) => {
            format!("{whole}{unit}")
        }
        10.0.. => format!("{value:.1}{unit}"),
        _ => format!("{value:.2}{unit}"),
    }
}
