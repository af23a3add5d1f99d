//! The optional arguments with which a learner replaces a demo's values.

use anyhow::{Result, bail};

/// A word, two numbers, or both, in any order.
pub struct OwnValues<'a> {
    pub word: Option<&'a str>,
    pub numbers: Option<[&'a str; 2]>,
}

impl<'a> OwnValues<'a> {
    pub fn sort(values: &'a [String]) -> Result<Self> {
        let (numbers, words): (Vec<_>, Vec<_>) =
            values.iter().map(String::as_str).partition(|value| {
                // Rust also reads "Nan" and "Infinity" as numbers.
                value.parse::<f64>().is_ok() && value.contains(|c: char| c.is_ascii_digit())
            });
        if let [first, second, ..] = words[..] {
            bail!(
                "`{first}` and `{second}` are not numbers, and only one value may be text: quote text that has spaces"
            );
        }
        let numbers = match numbers[..] {
            [] => None,
            [a, b] => Some([a, b]),
            _ => bail!("expected two numbers, and got {}: {}", numbers.len(), numbers.join(" ")),
        };
        Ok(Self { word: words.first().copied(), numbers })
    }
}
