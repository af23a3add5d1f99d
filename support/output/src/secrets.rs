//! The credentials that we hold. Diagnostics never show them, even when a peer echoes one.
//! Nothing is guessed to be a secret: what could hold one is not printed in the first place.

use std::sync::{PoisonError, RwLock};

const HIDDEN: &str = "[hidden]";
/// Anything shorter is a stand-in such as `ollama` or `EMPTY`, and hiding it would garble
/// ordinary words.
const SHORTEST_SECRET: usize = 8;
/// Keys of one kind start alike (`sk-ant-api03`), so a shorter start gives nothing away.
const SHORTEST_START: usize = 16;

/// Each secret, and what is shown in its place.
static SECRETS: RwLock<Vec<(String, String)>> = RwLock::new(Vec::new());

/// From now on, `secret` is hidden in errors, logs, the wire view and diagrams.
pub fn hide(secret: &str) {
    hide_as(secret, HIDDEN);
}

/// Like [`hide`], with `shown` in its place, such as a URL's origin for the whole URL.
pub fn hide_as(secret: &str, shown: &str) {
    if secret.len() >= SHORTEST_SECRET {
        // The wire view shows JSON, where a `"` or `\` is spelled differently.
        let in_json = serde_json::Value::from(secret).to_string();
        let spellings = [secret, &in_json[1..in_json.len() - 1]];
        let mut secrets = SECRETS.write().unwrap_or_else(PoisonError::into_inner);
        secrets.extend(spellings.map(|secret| (secret.to_owned(), shown.to_owned())));
        // Longest first, in case one secret contains another.
        secrets.sort_by(|a, b| b.0.len().cmp(&a.0.len()).then(a.cmp(b)));
        secrets.dedup();
    }
}

pub fn redact(text: &str) -> String {
    let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    let text =
        (secrets.iter()).fold(text.to_owned(), |text, (secret, shown)| text.replace(secret, shown));
    let keys = secrets.iter().filter(|(_, shown)| shown == HIDDEN);
    keys.fold(text, |text, (key, _)| without_most_of(key, text))
}

/// A peer may shorten what it echoes, and most of a key is nearly as good as all of it.
fn without_most_of(key: &str, mut text: String) -> String {
    let Some(start) = key.get(..SHORTEST_START.max(key.len() / 2)) else { return text };
    let mut from = 0;
    while let Some(found) = text[from..].find(start) {
        let at = from + found;
        let same = text[at..].chars().zip(key.chars()).take_while(|(a, b)| a == b);
        text.replace_range(at..at + same.map(|(c, _)| c.len_utf8()).sum::<usize>(), HIDDEN);
        from = at + HIDDEN.len();
    }
    text
}
