//! `cargo course new`. `.ci/new-project` goes on to build the project and run it.

use std::fs;

use crate::{course, fails, succeeds};

#[test]
fn the_project_has_its_own_name_and_nothing_of_ours() {
    let folder = tempfile::Builder::new().prefix("我的 projects").tempdir().unwrap();
    let project = folder.path().join("weather");
    succeeds(course("new").arg(&project));
    let read = |file: &str| fs::read_to_string(project.join(file)).unwrap();
    assert!(read("Cargo.toml").contains("name = \"weather\""));
    assert!(read("tests/server.rs").contains("CARGO_BIN_EXE_weather"));
    assert!(read("Cargo.lock").contains("name = \"rmcp\""));
    for file in ["Cargo.toml", "Cargo.lock", "README.md", "src/main.rs", "src/server.rs"] {
        for ours in ["mcp-lessons", "my-server", "path ="] {
            assert!(!read(file).contains(ours), "{file} has {ours}");
        }
    }
}

#[test]
fn nothing_is_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("weather");
    succeeds(course("new").arg(&project));
    fs::write(project.join("src/server.rs"), "my work").unwrap();
    assert!(fails(course("new").arg(&project)).contains("exists already"));
    assert_eq!(fs::read_to_string(project.join("src/server.rs")).unwrap(), "my work");
}

#[test]
fn a_name_that_cargo_or_windows_would_refuse_is_refused_first() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["my server", "1st", "天气", "a\"b", "..", "deps", "nul", "com1", &"a".repeat(65)]
    {
        assert!(fails(course("new").arg(name).current_dir(&folder)).contains("name"), "{name}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
