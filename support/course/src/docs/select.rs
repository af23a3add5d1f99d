//! Picks a part of a text by what its lines say, so that the lessons need no marker comments.

use std::ops::Range;

use anyhow::{Context, Result, ensure};

/// From the first line that holds `ends[0]` to the next that holds `ends[1]`, or to the end.
pub fn range(text: &str, ends: &[&str]) -> Result<Range<usize>> {
    let lines: Vec<_> = text.lines().collect();
    let first = ends.first().map_or(Ok(0), |words| find(&lines, 0, words))?;
    let end = match ends.get(1) {
        Some(words) => find(&lines, first, words)? + 1,
        None => lines.len(),
    };
    Ok(first..end)
}

/// The text of that [`range`].
pub fn lines(text: &str, ends: &[&str]) -> Result<String> {
    let lines: Vec<_> = text.lines().collect();
    Ok(lines[range(text, ends)?].join("\n").trim_end().to_owned())
}

/// Formatted Rust, from the item or statement that holds `ends[0]`, with its comments and
/// attributes, to the end of the one that holds `ends[1]`.
pub fn items(source: &str, ends: &[&str]) -> Result<String> {
    let [words, ..] = ends else { return Ok(source.trim_end().to_owned()) };
    let lines: Vec<_> = source.lines().collect();
    let mut first = find(&lines, 0, words)?;
    ensure!(find(&lines, first + 1, words).is_err(), "several lines hold `{words}`: say more");
    let last = ends.get(1).map_or(Ok(first), |words| find(&lines, first, words))?;

    let margin = indent(lines[first]);
    while let Some(above) = first.checked_sub(1).map(|index| lines[index].trim()) {
        match above {
            // The end of an attribute of several lines.
            ")]" => first = (0..first).rfind(|&index| lines[index].contains("#[")).unwrap_or(0),
            _ if above.starts_with("//") || above.starts_with("#[") => first -= 1,
            _ => break,
        }
    }
    let goes_on = |line: &&&str| {
        let closes = indent(line) == margin && line.trim().starts_with(['}', ')', ']', '{']);
        line.is_empty() || indent(line) > margin || closes
    };
    let end = last + 1 + lines[last + 1..].iter().take_while(goes_on).count();
    let unindented = lines[first..end].iter().map(|line| &line[margin.min(indent(line))..]);
    Ok(unindented.collect::<Vec<_>>().join("\n").trim_end().to_owned())
}

/// The value of the constant `name`, as a person would write it: `60 s`, `4 MiB` or `20,000`.
pub fn limit(source: &str, name: &str) -> Result<String> {
    let value = source.split_once(&format!("const {name}: ")).and_then(|(_, rest)| {
        Some(rest.split_once(';')?.0.split_once('=')?.1.trim().replace('_', ""))
    });
    let value = value.with_context(|| format!("there is no constant {name}"))?;
    if let Some(seconds) = value.strip_prefix("Duration::fromsecs(") {
        return Ok(format!("{} s", seconds.trim_end_matches(')')));
    }
    let (factors, shift) = value.split_once(" << ").unwrap_or((&value, "0"));
    let product = factors.split(" * ").map(str::parse::<u64>).product::<Result<u64, _>>();
    let number =
        product.with_context(|| format!("cannot work out {value}"))? << shift.parse::<u8>()?;
    // Only sizes in bytes are written as a product or a shift.
    let is_bytes = value.contains(' ');
    Ok(match number {
        1_048_576.. if is_bytes => format!("{} MiB", number as f64 / 1_048_576.0),
        _ if is_bytes => format!("{} KiB", number as f64 / 1024.0),
        1000.. => format!("{},{:03}", number / 1000, number % 1000),
        _ => number.to_string(),
    })
}

fn find(lines: &[&str], from: usize, words: &str) -> Result<usize> {
    let found = (from..lines.len()).find(|&index| lines[index].contains(words));
    found.with_context(|| format!("no line holds `{words}` any more: choose other words"))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
