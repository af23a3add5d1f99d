//! Save to verdict, and grading a class. The course's runner times both; this reads its report.

use anyhow::{Context, Result, ensure};

use super::{Figures, largest, median};
use crate::programs::{cargo, output};

pub async fn run(figures: &mut Figures) -> Result<()> {
    let report = output(&mut cargo("course timing --students 30")).await?;
    let (mut verdicts, mut grading) = (Vec::new(), None);
    for line in report.lines() {
        match Vec::from_iter(line.split_whitespace())[..] {
            [_exercise, seconds, "s"] => verdicts.push(seconds.parse()?),
            ["30", "students", .., seconds, "s"] => grading = Some(seconds.parse()?),
            _ => {}
        }
    }
    ensure!(!verdicts.is_empty(), "`cargo course timing` timed no exercise:\n{report}");
    figures.set("verdict.slowest", largest(&verdicts));
    figures.set("verdict", median(verdicts));
    figures.set("grade", grading.context("`cargo course timing` did not time the grading")?);
    Ok(())
}
