//! Keys and tokens that must never be shown, even when a peer echoes them back.

use std::sync::{PoisonError, RwLock};

/// Anything shorter is a stand-in such as `ollama` or `EMPTY`, and hiding it would garble
/// ordinary words.
const SHORTEST_SECRET: usize = 8;

static SECRETS: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// From now on, `secret` is hidden in output, errors, logs, the wire view and diagrams.
pub fn hide(secret: &str) {
    if secret.len() >= SHORTEST_SECRET {
        let mut secrets = SECRETS.write().unwrap_or_else(PoisonError::into_inner);
        secrets.push(secret.to_owned());
        // Longest first, in case one secret contains another.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    }
}

/// `text` without any secret. Redact before you shorten a text, or half a key survives.
pub fn redact(text: &str) -> String {
    let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[hidden]"))
}
