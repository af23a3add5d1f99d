//! Runs a lesson's real binary and talks to it. The tests of lessons 4 and 5 both include this.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use axum::Router;
use futures::{StreamExt, stream::BoxStream};
use reqwest::{Client, Response, Url};
use serde_json::{Value, json};
use sse_stream::{Sse, SseStream};

/// Only there to end a test that would hang.
pub const TIMEOUT: Duration = Duration::from_secs(90);

pub fn lesson(args: &[&str]) -> Command {
    let mut command = Command::new(crate::BINARY);
    command.args(args).env_remove("MCP_TOKEN").env_remove("RUST_LOG").stdin(Stdio::null());
    command.env("COURSE_LANG", "en");
    command
}

/// Runs `command`, checks whether it succeeded, and gives all that it printed.
pub fn output(command: &mut Command, succeeds: bool) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.success(), succeeds, "{text}");
    text
}

#[track_caller]
pub fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in:\n{text}")).1;
    }
}

pub struct Server {
    pub child: Child,
    pub url: Url,
    pub http: Client,
    lines: Receiver<String>,
}

impl Server {
    pub fn start() -> Self {
        Self::of(&mut Self::command())
    }

    pub fn command() -> Command {
        lesson(&["server", "--port", "0"])
    }

    pub fn of(command: &mut Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let stderr = BufReader::new(child.stderr.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            stderr.lines().map_while(Result::ok).try_for_each(|l| sender.send(l))
        });
        let first = lines.recv_timeout(TIMEOUT).unwrap();
        let url: Url = first.strip_prefix("Listening on ").expect(&first).parse().unwrap();
        assert_eq!(url.host_str(), Some("127.0.0.1"));
        let http = net::client::builder(&url).timeout(TIMEOUT).build().unwrap();
        Self { child, url, http, lines }
    }

    /// Reads stderr up to and including the first line that has `text`.
    pub fn log_until(&self, text: &str) -> String {
        let mut log = String::new();
        while !log.contains(text) {
            let line = self.lines.recv_timeout(TIMEOUT);
            log += &(line.unwrap_or_else(|_| panic!("no {text:?} in:\n{log}")) + "\n");
        }
        log
    }

    /// Opens a connection and writes `text` to it as it is.
    pub fn raw(&self, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(("127.0.0.1", self.url.port().unwrap())).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    pub fn assert_still_serves(&self) {
        let client = &mut lesson(&["client", self.url.as_str(), "--timeout", "90"]);
        assert_in_order(&output(client, true), &["← 5"]);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn read_until_closed(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    text
}

/// Serves `router` until the test ends, and gives its origin.
pub fn mock(router: Router) -> String {
    let (sender, origin) = mpsc::channel();
    std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
            sender.send(format!("http://{}", listener.local_addr().unwrap())).unwrap();
            axum::serve(listener, router).await.unwrap();
        });
    });
    origin.recv().unwrap()
}

pub struct Events(BoxStream<'static, Result<Sse, sse_stream::Error>>);

impl Events {
    pub fn of(response: Response) -> Self {
        assert_eq!(response.status(), 200);
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self(SseStream::from_bytes_stream(response.bytes_stream()).boxed())
    }

    /// The data of the next event that has any.
    pub async fn data(&mut self) -> String {
        loop {
            let event = self.0.next().await.expect("the stream ended").unwrap();
            if let Some(data) = event.data.filter(|data| !data.is_empty()) {
                return data;
            }
        }
    }

    pub async fn message(&mut self) -> Value {
        serde_json::from_str(&self.data().await).unwrap()
    }
}

pub fn initialize(version: &str) -> Value {
    let me = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": me});
    json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params})
}

pub fn initialized() -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/initialized"})
}

pub fn call(id: usize, tool: &str, arguments: Value) -> Value {
    let params = json!({"name": tool, "arguments": arguments});
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})
}

pub fn text_of(reply: &Value) -> &str {
    reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}"))
}
