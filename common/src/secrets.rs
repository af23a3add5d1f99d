//! Keys and tokens that must never be shown, even when a peer echoes them back.

use std::sync::{PoisonError, RwLock};

/// Anything shorter is a stand-in such as `ollama` or `EMPTY`, and hiding it would garble
/// ordinary words.
const SHORTEST_SECRET: usize = 8;
/// Keys of one kind start alike (`sk-ant-api03`), so a shorter start gives nothing away.
const SHORTEST_START: usize = 16;

static SECRETS: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// From now on, `secret` is hidden in output, errors, logs, the wire view and diagrams.
pub fn hide(secret: &str) {
    if secret.len() >= SHORTEST_SECRET {
        // The wire view shows JSON, where a `"` or `\` is spelled differently.
        let in_json = serde_json::Value::from(secret).to_string();
        let mut secrets = SECRETS.write().unwrap_or_else(PoisonError::into_inner);
        secrets.extend([secret, &in_json[1..in_json.len() - 1]].map(String::from));
        // Longest first, in case one secret contains another.
        secrets.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        secrets.dedup();
    }
}

/// Hides the value of a variable, header, flag or query field whose name says that it is a
/// secret. Hiding every value would also hide paths and ordinary words, even from the model.
pub fn hide_if_named_secret(name: &str, value: &str) {
    const SECRET: &[&str] =
        &["key", "token", "secret", "password", "passwd", "cookie", "authorization"];
    const ALSO_SECRET: &[&str] = &["pass", "pwd", "pat", "auth", "keys", "sig", "ak"];
    // `TOKEN_FILE` and `AUTH_MODE` are about a secret, and hold none.
    const ABOUT: &[&str] = &["file", "path", "dir", "url", "mode", "type", "method", "name"];

    let name = name.to_lowercase();
    let words: Vec<_> = name.split(|c: char| !c.is_alphabetic()).collect();
    let is_secret =
        |word: &&str| SECRET.iter().any(|end| word.ends_with(end)) || ALSO_SECRET.contains(word);
    let named = words.iter().any(is_secret) && !words.last().is_some_and(|w| ABOUT.contains(w));
    // A server that echoes a token leaves out the `Bearer`.
    match value.trim().split_once(' ') {
        Some(("Bearer", token)) => hide(token),
        Some(("Basic" | "Token", token)) if named => hide(token),
        _ if named => hide(value.trim()),
        _ => {}
    }
}

/// Hides the password of a URL, and whatever its query names as a secret.
pub fn hide_in_url(url: &str) {
    let Some((_, rest)) = url.split_once("://") else { return };
    let login = rest.split(['/', '?']).next().and_then(|authority| authority.rsplit_once('@'));
    if let Some((_, password)) = login.and_then(|(login, _)| login.split_once(':')) {
        hide(password);
    }
    for (name, value) in rest.split(['?', '&']).skip(1).filter_map(|field| field.split_once('=')) {
        hide_if_named_secret(name, value);
    }
}

/// `text` without any secret. Redact before you shorten a text, or half a key survives.
pub fn redact(text: &str) -> String {
    let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    let text =
        secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[hidden]"));
    secrets.iter().fold(text, |text, secret| without_most_of(secret, text))
}

/// A peer may shorten what it echoes, and most of a key is nearly as good as all of it.
fn without_most_of(secret: &str, mut text: String) -> String {
    let Some(start) = secret.get(..SHORTEST_START.max(secret.len() / 2)) else { return text };
    let mut from = 0;
    while let Some(found) = text[from..].find(start) {
        let at = from + found;
        let same = text[at..].chars().zip(secret.chars()).take_while(|(a, b)| a == b);
        text.replace_range(at..at + same.map(|(c, _)| c.len_utf8()).sum::<usize>(), "[hidden]");
        from = at + "[hidden]".len();
    }
    text
}
