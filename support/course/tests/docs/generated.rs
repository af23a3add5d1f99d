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

#[test]
fn a_chinese_page_shows_the_same_lines_of_a_chinese_run() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("zh-CN")).unwrap();
    let directive = "run course config http-demo --for cursor | A host does not | mcpServers";
    let [english, chinese] = ["page.md", "zh-CN/page.md"].map(|page| {
        let page = folder.path().join(page);
        fs::write(&page, format!("<!-- docs: {directive} --><!-- /docs -->")).unwrap();
        succeeds(course("docs").arg(&page).env("COURSE_LANG", "zh-CN"));
        fs::read_to_string(page).unwrap()
    });
    let rest = "cargo run -p http-demo -- server\n{\n  \"mcpServers\": {\n…\n```";
    assert!(english.contains("cursor\nA host does not") && english.contains(rest), "{english}");
    assert!(chinese.contains("cursor\n宿主不会启动") && chinese.contains(rest), "{chinese}");
}

#[test]
fn the_chinese_picture_gives_a_wide_character_two_columns() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("docs")).unwrap();
    fs::write(folder.path().join("Cargo.toml"), "").unwrap();
    let page = folder.path().join("README.zh-CN.md");
    let directive = "picture course config http-demo --for cursor";
    fs::write(&page, format!("<!-- docs: {directive} --><!-- /docs -->")).unwrap();
    succeeds(course("docs").arg(&page));
    let picture = fs::read_to_string(folder.path().join("docs/run.zh-CN.svg")).unwrap();
    let x = |text: &str| -> f64 {
        let span = picture.split("<tspan x=\"").find(|span| span.contains(text)).unwrap();
        span.split('"').next().unwrap().parse().unwrap()
    };
    assert!((x("主") - x("宿") - 2.0 * 8.4).abs() < 0.1, "{picture}");
}
