//! Keys and tokens that must never be shown.

pub use output::secrets::*;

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
