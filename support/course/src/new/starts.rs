//! What a new project takes from the lesson that it starts from.

use anyhow::{Result, bail};

use crate::workspace::LessonServer;

/// Every project has these: lesson 3's loop and model client, and lesson 5's router.
pub const SHARED_MODULES: &[&str] = &[
    "bmi-time/src/openai.rs",
    "bmi-time/src/prompt_mode.rs",
    "bmi-time/src/tool_loop.rs",
    "bmi-time/src/tools.rs",
    "http-demo/src/router.rs",
];

#[derive(Default)]
pub struct Start {
    /// Files and folders that become modules of the project, unchanged.
    pub modules: &'static [&'static str],
    /// What those need besides the template's libraries.
    pub libraries: &'static [&'static str],
    pub test_libraries: &'static [&'static str],
    /// Files that join the template's, or take the place of one: (in the project, in the course).
    pub files: &'static [(&'static str, &'static str)],
    /// Changes to the template, which is written for lesson 1's server: (old, new).
    pub edits: &'static [(&'static str, &'static str)],
}

pub fn from(lesson: LessonServer) -> Result<Start> {
    Ok(match lesson.name {
        "hello-world" => Start { modules: &["hello-world/src/server.rs"], ..Start::default() },
        "calculator" => Start {
            modules: &[
                "calculator/src/files.rs",
                "calculator/src/number.rs",
                "calculator/src/resources.rs",
                "calculator/src/server.rs",
            ],
            libraries: &["cap-std", "matchit", "percent-encoding", "rust_decimal"],
            edits: &[
                ("|| HelloWorld", "Calculator::default"),
                ("HelloWorld", "Calculator"),
                (r#""hello""#, r#""add""#),
                (r#""text": "Ada""#, r#""a": 0.1, "b": 0.2"#),
                ("Hello, Ada!", "0.3"),
                ("Say hello to Ada", "What is 12 times 34?"),
            ],
            ..Start::default()
        },
        "bmi-time" => Start {
            modules: &["bmi-time/src/server.rs"],
            libraries: &["jiff"],
            edits: &[
                ("HelloWorld", "BmiTime"),
                (r#""hello""#, r#""calculate_bmi""#),
                (r#""text": "Ada""#, r#""weight_kg": 70, "height_m": 1.75"#),
                ("Hello, Ada!", "22.86"),
                ("Say hello to Ada", "What time is it?"),
            ],
            ..Start::default()
        },
        "sse-demo" => Start {
            modules: &["hello-world/src/server.rs", "sse-demo/src/transport"],
            libraries: &["futures", "sse-stream", "thiserror", "uuid"],
            files: &[("examples/sse.rs", "support/course/template/from/sse-demo/sse.rs")],
            ..Start::default()
        },
        "http-demo" => Start {
            modules: &["http-demo/src/server.rs"],
            edits: &[("HelloWorld", "HttpDemo")],
            ..Start::default()
        },
        "ask-back" => Start {
            modules: &["ask-back/src/input_request.rs", "ask-back/src/server.rs"],
            edits: &[
                ("HelloWorld", "AskBack"),
                ("NEEDS_SESSIONS: bool = false", "NEEDS_SESSIONS: bool = true"),
                (r#""hello""#, r#""greet""#),
                (r#""text": "Ada""#, r#""name": "Ada""#),
            ],
            ..Start::default()
        },
        "todo" => Start {
            modules: &[
                "todo/src/database.rs",
                "todo/src/server.rs",
                "todo/src/store.rs",
                "todo/src/types.rs",
            ],
            libraries: &["dirs", "rusqlite", "tracing", "tracing-subscriber"],
            test_libraries: &["tempfile"],
            files: &[
                ("src/setup.rs", "support/course/template/from/todo/setup.rs"),
                ("tests/server.rs", "todo/tests/todo/in_process.rs"),
            ],
            edits: &[
                ("use todo::", "use my_server::"),
                (r#""TZ"]"#, r#""TZ", "TODO_DB", "XDG_DATA_HOME"]"#),
                ("Say hello to Ada", "Add buying milk to my list"),
            ],
        },
        other => bail!("{other} has no entry in {}", file!()),
    })
}
