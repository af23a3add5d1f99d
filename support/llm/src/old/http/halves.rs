//! A server that cuts its text in UTF-16 can end one delta with half an emoji (`"\ud83d"`), and
//! start the next with the other half. Neither is a string that Rust can hold.

use std::mem;
use std::ops::Range;

const FIRST_HALVES: Range<u32> = 0xd800..0xdc00;
const SECOND_HALVES: Range<u32> = 0xdc00..0xe000;
const ESCAPE_LENGTH: usize = r"\ud83d".len();

#[derive(Default)]
pub(super) struct Halves {
    held: String,
}

impl Halves {
    /// Moves a first half from the end of a string to the event that starts with its second.
    pub fn rejoin(&mut self, event: &str) -> String {
        let mut event = event.to_owned();
        let second = escapes(&event, SECOND_HALVES).find(|&at| event[..at].ends_with('"'));
        if let Some(at) = second {
            event.insert_str(at, &mem::take(&mut self.held));
        }
        let ends_string = |&at: &usize| event[at + ESCAPE_LENGTH..].starts_with('"');
        let first = escapes(&event, FIRST_HALVES).find(ends_string);
        if let Some(at) = first {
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
