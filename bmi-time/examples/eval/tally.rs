//! The scores of one set of questions in one mode, as a row of a table.

use std::time::Duration;

use crate::judge::Verdict;

pub const HEADING: &str = "\
| Mode, set | Right tool | Right arguments | Right answer | Right language | All four | Invented a value | Guard acted | Median turn |
|---|---|---|---|---|---|---|---|---|";

#[derive(Default)]
pub struct Tally {
    /// One for each conversation.
    pub verdicts: Vec<Verdict>,
    /// Conversations that leave out a value, and those in which the guard acted.
    pub lacking_a_value: usize,
    pub guarded: usize,
    /// One for each turn.
    pub times: Vec<Duration>,
}

impl Tally {
    pub fn row(mut self, label: &str) -> String {
        let count = |test: fn(&&Verdict) -> bool| self.verdicts.iter().filter(test).count();
        let all = self.verdicts.len();
        let rights = [
            count(|v| v.tool),
            count(|v| v.arguments),
            count(|v| v.answer),
            count(|v| v.language),
            count(|v| **v == Verdict::RIGHT),
        ];
        let shares = rights.map(|n| format!("{n}/{all} ({:.0}%)", 100.0 * n as f64 / all as f64));
        let invented = format!("{}/{}", count(|v| v.invented), self.lacking_a_value);
        self.times.sort();
        let median = self.times[self.times.len() / 2].as_secs_f64();
        let (shares, guarded) = (shares.join(" | "), self.guarded);
        format!("| {label} | {shares} | {invented} | {guarded}/{all} | {median:.1} s |")
    }
}
