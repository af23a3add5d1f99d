use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use http_demo::{router, server::HttpDemo};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_mcp-chat");

/// Lesson 2's server, as a `--server` target.
pub fn calculator() -> String {
    format!("'{PROGRAM}' calculator-server")
}

/// `cargo test` builds examples beside the binaries.
pub fn example(name: &str) -> PathBuf {
    let file = format!("examples/{name}{}", std::env::consts::EXE_SUFFIX);
    Path::new(PROGRAM).with_file_name(file)
}

pub fn awkward_program() -> PathBuf {
    example("awkward_server")
}

pub fn awkward() -> String {
    format!("'{}'", awkward_program().display())
}

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

fn listen() -> (TcpListener, u16) {
    let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

/// Starts lesson 4's server, and gives its URL.
pub fn sse_demo() -> String {
    let (listener, port) = listen();
    RUNTIME.spawn(sse_demo::server::serve(listener, None));
    format!("http://127.0.0.1:{port}/sse")
}

/// Starts lesson 5's server, and gives its URL.
pub fn http_demo(token: Option<net::Token>) -> String {
    let (listener, port) = listen();
    let token = token.map(|token| token.reveal().to_owned());
    let app = router::router("/mcp", || HttpDemo, router::Options { token, ..Default::default() });
    RUNTIME.spawn(axum::serve(listener, app).into_future());
    format!("http://localhost:{port}/mcp/")
}

pub fn mcp_chat(args: &[&str]) -> Command {
    let mut command = Command::new(PROGRAM);
    testkit::without_settings(&mut command)
        .args(args)
        .env_remove("MCP_TOKEN")
        .env_remove("RUST_LOG");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[derive(Debug)]
pub struct Run {
    pub ok: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command, input: &str) -> Self {
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            ok: output.status.success(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn answer(&self) -> &str {
        assert!(self.ok, "{self:#?}");
        self.stdout.trim_end()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.answer()).unwrap()
    }

    #[track_caller]
    pub fn assert_fails_with(&self, expected: &str) {
        assert!(!self.ok && self.stderr.contains(expected), "expected {expected:?} in {self:#?}");
    }
}

pub fn run(args: &[&str]) -> Run {
    Run::of(&mut mcp_chat(args), "")
}
