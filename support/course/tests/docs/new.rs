//! `cargo course new`. `.ci/new-project` goes on to build the projects and run them.

use std::fs;
use std::path::Path;

use crate::text::read_source;
use crate::{LESSONS, course, fails, root, succeeds};

fn read(folder: &Path, file: &str) -> String {
    fs::read_to_string(folder.join(file)).unwrap()
}

#[test]
fn a_project_from_any_lesson_has_its_own_name_and_nothing_of_ours() {
    let folder = tempfile::Builder::new().prefix("我的 projects").tempdir().unwrap();
    for (index, lesson) in LESSONS.iter().filter(|lesson| **lesson != "mcp-chat").enumerate() {
        let project = folder.path().join(format!("weather-{index}"));
        succeeds(course("new").arg(&project).args(["--from", lesson]));
        assert!(read(&project, "Cargo.toml").contains(&format!("name = \"weather-{index}\"")));
        assert!(read(&project, "src/main.rs").contains(&format!("use weather_{index}::")));
        assert!(read(&project, "Cargo.lock").contains("name = \"rmcp\""));

        let files = ["Cargo.toml", "Cargo.lock", "README.md", "tests/server.rs"];
        let mut text = files.map(|file| read(&project, file)).concat();
        read_source(&project, &mut text);
        let ours =
            ["mcp-lessons", "my-server", "my_server", "{ path =", "workspace = ", "use common"];
        let lessons = LESSONS.iter().map(|name| format!("use {}::", name.replace('-', "_")));
        let names = LESSONS.iter().map(|name| format!("name = \"{name}\""));
        for ours in ours.map(String::from).into_iter().chain(lessons).chain(names) {
            assert!(!text.contains(&ours), "the project from {lesson} has {ours}");
        }
        assert_eq!(read(&project, "Cargo.toml").contains("rusqlite"), *lesson == "todo");
    }
}

#[test]
fn the_lessons_files_are_copied_unchanged() {
    let shared = [("bmi-time", "openai prompt_mode tool_loop tools"), ("http-demo", "router")];
    for (lesson, modules) in [
        ("hello-world", "server"),
        ("calculator", "server files number resources"),
        ("bmi-time", "server"),
        ("sse-demo", "transport/mod transport/server transport/client"),
        ("http-demo", "server"),
        ("ask-back", "server input_request"),
        ("todo", "server database store types"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let project = folder.path().join("weather");
        succeeds(course("new").arg(&project).args(["--from", lesson]));
        for (lesson, modules) in shared.into_iter().chain([(lesson, modules)]) {
            for file in modules.split(' ').map(|module| format!("src/{module}.rs")) {
                assert_eq!(read(&project, &file), read(&root().join(lesson), &file));
            }
        }
    }
}

#[test]
fn the_readme_and_the_next_steps_are_in_the_learners_language() {
    let folder = tempfile::tempdir().unwrap();
    for (language, said, heading) in
        [("en", "Created", "Ask a model"), ("zh-CN", "已创建", "向模型提问")]
    {
        let project = folder.path().join(language.to_lowercase());
        assert!(succeeds(course("new").arg(&project).env("COURSE_LANG", language)).contains(said));
        assert!(read(&project, "README.md").contains(heading));
    }
}

#[test]
fn nothing_is_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("weather");
    succeeds(course("new").arg(&project));
    fs::write(project.join("src/server.rs"), "my work").unwrap();
    assert!(fails(course("new").arg(&project)).contains("exists already"));
    assert_eq!(read(&project, "src/server.rs"), "my work");
}

#[test]
fn a_project_that_would_not_build_is_refused_first() {
    let folder = tempfile::tempdir().unwrap();
    let not_plain = ["my server", "1st", "天气", "a\"b", "..", &"a".repeat(65)];
    let taken = ["deps", "nul", "com1", "match", "test", "rmcp", "serde-json"];
    for name in not_plain.into_iter().chain(taken) {
        assert!(fails(course("new").arg(name).current_dir(&folder)).contains("name"), "{name}");
    }
    let error = fails(course("new").args(["weather", "--from", "mcp-chat"]).current_dir(&folder));
    assert!(error.contains("not a lesson with a server") && error.contains("todo"), "{error}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
