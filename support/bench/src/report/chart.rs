//! The comparison of servers as an SVG: a panel of bars for each contest, all from zero.

use super::rows::{CONTESTS, SDKS};
use super::tables::shown;
use super::{Language, Results};
use crate::programs::Sdk;

const PANEL_WIDTH: usize = 420;
const PANEL_HEIGHT: usize = 138;
const LONGEST_BAR: f64 = 230.0;

pub fn draw(results: &Results, language: Language) -> String {
    let (width, height) = (2 * PANEL_WIDTH, CONTESTS.len().div_ceil(2) * PANEL_HEIGHT + 10);
    let mut svg = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13" fill="#1f2328">"##
        ),
        // A background of its own keeps it legible on a dark page.
        r#"<rect width="100%" height="100%" rx="6" fill="white"/>"#.to_owned(),
    ];
    for (index, contest) in CONTESTS.iter().enumerate() {
        let (x, top) = (index % 2 * PANEL_WIDTH + 16, index / 2 * PANEL_HEIGHT + 28);
        let better = match contest.less_is_better {
            true => ["less is better", "越低越好"][language],
            false => ["more is better", "越高越好"][language],
        };
        svg.push(format!(
            r##"<text x="{x}" y="{top}"><tspan font-weight="bold">{}</tspan><tspan dx="8" fill="#59636e">{better}</tspan></text>"##,
            contest.name[language]
        ));
        let scores = SDKS.map(|(sdk, _)| results.score(contest, sdk));
        let largest = scores.into_iter().flatten().fold(0.0, f64::max);
        for (row, score) in scores.into_iter().enumerate() {
            let (left, y) = (x + 105, top + 24 + 22 * row);
            let length = score.map_or(0.0, |score| (score / largest * LONGEST_BAR).max(1.0));
            let colour = if SDKS[row].0 == Sdk::Ours { "#ce422b" } else { "#8c959f" };
            svg.push(format!(
                r#"<text x="{x}" y="{y}">{}</text><rect x="{left}" y="{}" width="{length:.1}" height="16" fill="{colour}"/><text x="{:.1}" y="{y}">{}</text>"#,
                SDKS[row].1[language],
                y - 13,
                left as f64 + length + 6.0,
                shown(score, "")
            ));
        }
    }
    svg.join("\n") + "\n</svg>\n"
}
