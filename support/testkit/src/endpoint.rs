//! The endpoint: listens on loopback, checks each request, records it and plays the script.

use std::io::{self, BufReader};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{env, thread};

use serde_json::Value;

use crate::request::text;
use crate::{Reply, Request, strict};

/// The key that [`Endpoint::configure`] sets. It must never show up in any output.
pub const KEY: &str = "test-7f3a9c1e5b2d8046";

/// How many tokens a model that thinks uses up before it answers.
const THINKING_TOKENS: u64 = 1000;

/// Stops listening when dropped.
pub struct Endpoint {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

struct State {
    script: Box<dyn FnMut(&Request) -> Reply + Send>,
    requests: Vec<Request>,
    refusals: Vec<String>,
    connections: usize,
    stopped: bool,
}

impl Endpoint {
    /// Gives these replies in order, and status 400 after the last.
    pub fn start(replies: impl IntoIterator<Item = Reply>) -> Self {
        let mut replies = Vec::from_iter(replies).into_iter();
        let exhausted = || Reply::error(400, "the script has no more replies");
        Self::answering(move |_| replies.next().unwrap_or_else(exhausted))
    }

    /// Works out each reply from the request.
    pub fn answering(script: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free loopback port");
        let address = listener.local_addr().expect("a bound address");
        let state = Arc::new(Mutex::new(State {
            script: Box::new(script),
            requests: Vec::new(),
            refusals: Vec::new(),
            connections: 0,
            stopped: false,
        }));
        let shared = state.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                if lock(&shared).stopped {
                    break;
                }
                let shared = shared.clone();
                thread::spawn(move || serve(socket, &shared));
            }
        });
        Self { address, state }
    }

    /// The base URL, which ends in `/v1`.
    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// Points a program at this endpoint, whatever the developer's own environment says.
    pub fn configure<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        without_settings(command)
            .env("LLM_BASE_URL", self.url())
            .env("LLM_API_KEY", KEY)
            .env("LLM_MODEL", "scripted")
    }

    /// Every request so far, refused ones included.
    pub fn requests(&self) -> Vec<Request> {
        lock(&self.state).requests.clone()
    }

    /// Why requests were refused as a provider would refuse them. A refusal uses up no reply.
    pub fn refusals(&self) -> Vec<String> {
        lock(&self.state).refusals.clone()
    }

    /// How many connections clients have opened.
    pub fn connections(&self) -> usize {
        lock(&self.state).connections
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        lock(&self.state).stopped = true;
        // Wakes the thread that waits in `accept`.
        let _ = TcpStream::connect(self.address);
    }
}

/// Keeps the developer's own keys, model settings and language away from a program under test.
pub fn without_settings(command: &mut Command) -> &mut Command {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("LLM_") || text.ends_with("_API_KEY") || text.ends_with("_BASE_URL") {
            command.env_remove(&name);
        }
    }
    command.env("COURSE_LANG", "en")
}

fn serve(mut socket: TcpStream, state: &Mutex<State>) -> io::Result<()> {
    lock(state).connections += 1;
    socket.set_nodelay(true)?;
    let mut incoming = BufReader::new(socket.try_clone()?);
    while let Some(request) = Request::read(&mut incoming) {
        let reply = lock(state).reply_to(&request);
        reply.send(&mut socket, request.body["stream"] == true)?;
    }
    Ok(())
}

impl State {
    fn reply_to(&mut self, request: &Request) -> Reply {
        self.requests.push(request.clone());
        let verdict = match request.path.split('?').next() {
            Some("/v1/chat/completions") => strict::check(&request.body),
            // The second is where Ollama tells the context size of a running model.
            Some("/v1/models" | "/api/ps") => Ok(()),
            _ => return Reply::raw(404, "text/plain", "404 page not found"),
        };
        match verdict {
            Ok(()) if thinks_past_the_limit(&request.body) => Reply::only_thinking(),
            Ok(()) => (self.script)(request),
            Err(reason) => {
                self.refusals.push(reason.clone());
                Reply::error(400, &reason)
            }
        }
    }
}

/// These models think unless they are told not to, and thinking counts against `max_tokens`.
fn thinks_past_the_limit(body: &Value) -> bool {
    let thinks = match text(&body["model"]) {
        "deepseek-flash" => body["thinking"]["type"] != "disabled",
        "qwen3.7-plus" => body["enable_thinking"] != false,
        ollama if ollama.starts_with("qwen3:") => body["reasoning_effort"] != "none",
        _ => false,
    };
    thinks && body["max_tokens"].as_u64().is_some_and(|limit| limit < THINKING_TOKENS)
}

/// A script that panics fails its own test; the record stays readable for the report.
fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}
