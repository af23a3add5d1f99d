//! A URL that a user gave is shown as its origin. Its login, path and query can each hold a key.

use std::collections::HashSet;

use output::secrets::hide_as;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

/// `url` for a message.
pub fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// From now on, diagnostics show only the origin of `url`, also in a library's errors and logs.
pub fn keep_private(url: &Url) {
    let origin = origin(url);
    // reqwest takes the login out of a URL, and a redirect may keep just its path or its query.
    let from_path = |end| format!("{origin}{}", &url[Position::BeforePath..end]);
    for spelling in
        [url.to_string(), from_path(Position::AfterQuery), from_path(Position::AfterPath)]
    {
        if spelling != format!("{origin}/") {
            hide_as(&spelling, &format!("{origin}/…"));
        }
    }
    hide_as(&url[Position::AfterPath..Position::AfterQuery], "?…");
}

/// Whether `text` repeats any word of the login, path or query of `url`, as a 404 page often does.
/// Words are compared, because a server may escape what stands between them in many ways.
pub fn is_echoed(url: &Url, text: &str) -> bool {
    let login = &url[Position::BeforeUsername..Position::BeforeHost];
    !words(&format!("{login} {}", &url[Position::BeforePath..])).is_disjoint(&words(text))
}

fn words(text: &str) -> HashSet<String> {
    let text = percent_decode_str(text).decode_utf8_lossy().to_lowercase();
    text.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_echo_is_found_however_it_is_escaped() {
        let url = "http://ada:Pass1@h.example/s/%E5%AF%86%E9%92%A5/a%2Bb?key=K9".parse().unwrap();
        for echo in [r"\/s\/", "%2fs%2f", "no 密钥 here", "a&#43;b", "bad key", "k9?", "PASS1"] {
            assert!(is_echoed(&url, echo), "{echo}");
        }
        assert!(!is_echoed(&url, "h.example is down for repairs"));
    }
}
