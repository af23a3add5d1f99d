//! A server that cuts its text in UTF-16 can end one delta with half an emoji (`"\ud83d"`), and
//! start the next with the other half. Neither is a string that Rust can hold.

use std::mem;
use std::ops::Range;

const HIGH: Range<u32> = 0xd800..0xdc00;
const LOW: Range<u32> = 0xdc00..0xe000;
const ESCAPE_LENGTH: usize = r"\ud83d".len();

#[derive(Default)]
pub(super) struct Surrogates {
    held: String,
}

impl Surrogates {
    /// Moves a high surrogate from the end of a string to the event that starts with the low one.
    pub fn rejoin(&mut self, event: &str) -> String {
        let mut event = event.to_owned();
        let low = escapes(&event, LOW).find(|&at| event[..at].ends_with('"'));
        if let Some(at) = low {
            event.insert_str(at, &mem::take(&mut self.held));
        }
        let ends_string = |&at: &usize| event[at + ESCAPE_LENGTH..].starts_with('"');
        let high = escapes(&event, HIGH).find(ends_string);
        if let Some(at) = high {
            self.held = event.drain(at..at + ESCAPE_LENGTH).collect();
        }
        event
    }
}

/// Where `json` has a `\uXXXX` within `range`.
fn escapes(json: &str, range: Range<u32>) -> impl Iterator<Item = usize> {
    json.match_indices(r"\u").filter_map(move |(at, _)| {
        let unit = u32::from_str_radix(json.get(at + 2..at + ESCAPE_LENGTH)?, 16).ok()?;
        range.contains(&unit).then_some(at)
    })
}
