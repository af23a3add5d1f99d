//! Turns a run into what a page shows: a transcript, a picture, a diagram or some messages.

use anyhow::{Context, Result};
use serde_json::Value;

use super::runs::Run;
use super::{picture, position, select};

/// The part of a run from the line that holds `ends[0]` to the one that holds `ends[1]`.
pub struct Excerpt<'a> {
    pub run: &'a Run,
    pub ends: &'a [&'a str],
    /// The same command in English, if `run` is not. The words of `ends` are looked for there.
    pub english: Option<&'a Run>,
}

impl Excerpt<'_> {
    pub fn transcript(&self) -> Result<String> {
        Ok(format!("```console\n{}\n```", picture::without_colour(&self.terminal()?)))
    }

    pub fn picture(&self) -> Result<String> {
        Ok(picture::draw(&self.terminal()?))
    }

    /// Some of the arrows, and those who take part in them.
    pub fn diagram(&self) -> Result<String> {
        let [_, arrows, _] = self.split(|run| {
            run.diagram.split_inclusive('\n').filter(|line| line.contains("->>")).collect()
        })?;
        let takes_part = |line: &&str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["participant", name, ..] => arrows.contains(name),
            _ => false,
        };
        let participants: String =
            self.run.diagram.split_inclusive('\n').filter(takes_part).collect();
        Ok(format!("```mermaid\nsequenceDiagram\n{participants}{}\n```", arrows.trim_end()))
    }

    /// The command and its output, in colour, with `…` for the lines that are left out.
    fn terminal(&self) -> Result<String> {
        let [before, part, after] = self.split(|run| run.output.clone())?;
        let is_blank = |text: &str| picture::without_colour(text).trim().is_empty();
        let before = if is_blank(&before) { "" } else { "…\n" };
        let after = if is_blank(&after) { "" } else { "\n…" };
        Ok(format!("$ {}\n{before}{}{after}", self.run.typed, part.trim_end()))
    }

    /// The lines of some `text` of the run: those before the excerpt, in it, and after it.
    fn split(&self, text: impl Fn(&Run) -> String) -> Result<[String; 3]> {
        let (shown, searched) = (text(self.run), text(self.english.unwrap_or(self.run)));
        let mut part = select::range(&picture::without_colour(&searched), self.ends)?;
        if self.english.is_some() {
            part = position::same_lines(&searched, part, &shown)?;
        }
        let lines: Vec<_> = shown.lines().collect();
        Ok([0..part.start, part.clone(), part.end..lines.len()].map(|it| lines[it].join("\n")))
    }
}

/// For each of `wanted` in turn, the next message of `--wire` that holds it. The protocol's own
/// words are the same in every language.
pub fn messages(run: &Run, wanted: &[&str]) -> Result<String> {
    let output = picture::without_colour(&run.output);
    let mut messages = output.lines().filter_map(|line| {
        let (arrow, json) =
            line.split_once("  ").filter(|(arrow, _)| arrow.contains(['→', '←']))?;
        Some((line, arrow, serde_json::from_str::<Value>(json).ok()?))
    });
    let mut block = String::from("```jsonc\n");
    for words in wanted {
        let found = messages.find(|(line, ..)| line.contains(words));
        let (_, arrow, json) = found.with_context(|| format!("no message holds `{words}`"))?;
        block += &format!("// {arrow}\n{}\n", laid_out(&json, 0));
    }
    Ok(block + "```")
}

/// JSON with a line for each field, except where a value is short enough to stay whole.
fn laid_out(value: &Value, depth: usize) -> String {
    let (whole, margin) = (value.to_string(), "  ".repeat(depth));
    let (open, parts, close): (_, Vec<_>, _) = match value {
        _ if whole.len() + margin.len() <= 80 => return whole,
        Value::Array(items) => ('[', items.iter().map(|it| laid_out(it, depth + 1)).collect(), ']'),
        Value::Object(fields) => {
            let field = |(name, it)| format!("{name:?}: {}", laid_out(it, depth + 1));
            ('{', fields.iter().map(field).collect(), '}')
        }
        _ => return whole,
    };
    format!("{open}\n{margin}  {}\n{margin}{close}", parts.join(&format!(",\n{margin}  ")))
}
