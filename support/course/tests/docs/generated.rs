//! `cargo course docs`: the pages are fresh, and it notices when one is not.

use std::fs;

use crate::{course, fails, programs, succeeds};

#[test]
fn every_snippet_transcript_diagram_and_limit_is_fresh() {
    succeeds(course("docs").args(["--check", "--programs"]).arg(programs()));
}

#[test]
fn a_stale_page_fails_the_check_and_a_refresh_mends_it() {
    let page = tempfile::NamedTempFile::new().unwrap();
    let stale =
        "Before <!-- docs: code hello-world/src/server.rs | fn plus_tool -->old<!-- /docs -->";
    fs::write(&page, stale).unwrap();
    assert!(fails(course("docs").arg("--check").arg(page.path())).contains("is stale"));
    assert_eq!(fs::read_to_string(&page).unwrap(), stale);

    succeeds(course("docs").arg(page.path()));
    let fresh = fs::read_to_string(&page).unwrap();
    assert!(fresh.contains("```rust\n/// ") && fresh.contains("\n}\n```"), "{fresh}");
    assert!(fresh.starts_with("Before") && !fresh.contains("fn hello"), "{fresh}");
    succeeds(course("docs").arg("--check").arg(page.path()));
}

#[test]
fn a_directive_that_cannot_be_met_is_named_and_its_text_kept() {
    for (directive, why) in [
        ("code hello-world/src/server.rs | fn minus_tool", "no line holds `fn minus_tool`"),
        ("code hello-world/src/server.rs | use rmcp", "several lines hold"),
        ("limit hello-world/src/server.rs MOST", "no constant MOST"),
        ("run bmi-time ask Hello", "use model-run"),
    ] {
        let page = tempfile::NamedTempFile::new().unwrap();
        let text = format!("<!-- docs: {directive} -->old<!-- /docs -->");
        fs::write(&page, &text).unwrap();
        let error = fails(course("docs").arg("--programs").arg(programs()).arg(page.path()));
        assert!(error.contains(directive) && error.contains(why), "{error}");
        assert_eq!(fs::read_to_string(&page).unwrap(), text);
    }
}
