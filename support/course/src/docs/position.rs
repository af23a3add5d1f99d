//! Finds the same lines in two runs of one command, when the runs are in different languages.

use std::ops::Range;

use anyhow::{Context, Result};

/// How a lesson prints its title, and the heading of each step.
const BOLD: &str = "\x1b[1m";

/// The lines of `translated` that stand where `lines` stand in `english`.
pub fn same_lines(english: &str, lines: Range<usize>, translated: &str) -> Result<Range<usize>> {
    // Lines are counted from the heading of their step, because a model may have said more, or
    // less, in an earlier step.
    let (from, to) = (steps(english), steps(translated));
    let same_line = |line: usize| {
        let (from, to) = from.iter().zip(&to).find(|(from, _)| from.contains(&line))?;
        Some((to.start + line - from.start).min(to.end - 1))
    };
    let first = same_line(lines.start);
    let end = match from.iter().position(|step| step.end == lines.end) {
        Some(whole_step) => to.get(whole_step).map(|step| step.end),
        None => same_line(lines.end - 1).map(|last| last + 1),
    };
    let same = first.zip(end).filter(|_| from.len() == to.len()).map(|(first, end)| first..end);
    same.context("the Chinese run does not have the steps of the English one")
}

fn steps(output: &str) -> Vec<Range<usize>> {
    let mut steps: Vec<Range<usize>> = Vec::new();
    for (index, line) in output.lines().enumerate() {
        match steps.last_mut() {
            Some(step) if !line.starts_with(BOLD) => step.end += 1,
            _ => steps.push(index..index + 1),
        }
    }
    steps
}
