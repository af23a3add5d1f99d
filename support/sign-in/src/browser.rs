//! Sends the user to the sign-in page, and takes the browser's reply on loopback.

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use axum::extract::RawQuery;
use axum::http::StatusCode;
use axum::{Router, routing::get};
use output::wire::{Direction, record};
use reqwest::Url;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::time::timeout;

const TIME_TO_SIGN_IN: Duration = Duration::from_secs(300);

pub struct Callback {
    listener: TcpListener,
    /// Where the authorization server sends the browser afterwards.
    pub uri: String,
}

impl Callback {
    pub async fn listen(port: Option<u16>) -> Result<Self> {
        let listener = TcpListener::bind(("127.0.0.1", port.unwrap_or(0))).await;
        let listener = listener.context("cannot listen for the browser's reply")?;
        // With a fixed port, `localhost` is what other hosts have their users register.
        let host = if port.is_some() { "localhost" } else { "127.0.0.1" };
        let uri = format!("http://{host}:{}/callback", listener.local_addr()?.port());
        Ok(Self { listener, uri })
    }

    /// Opens `address`, and gives the URL at which the browser comes back.
    pub async fn ask_user(self, address: &Url) -> Result<Url> {
        let (sender, mut replies) = mpsc::channel(1);
        let (uri, state) = (Url::parse(&self.uri)?, field(address, "state"));
        let page = async move |RawQuery(query): RawQuery| {
            let mut reply = uri;
            reply.set_query(query.as_deref());
            // Any page can call this port, but only the real reply knows the state.
            if field(&reply, "state") != state {
                return (
                    StatusCode::BAD_REQUEST,
                    output::translate("This is not the reply that mcp-chat waits for."),
                );
            }
            let _ = sender.try_send(reply);
            (StatusCode::OK, output::translate("You can close this page and go back to mcp-chat."))
        };
        let serving = axum::serve(self.listener, Router::new().route("/callback", get(page)));

        output::note("Sign in with your browser. If it does not open, go to this address:");
        // Printed as it is, since it must work. A parsed URL holds no control characters.
        eprintln!("{address}");
        let scope = field(address, "scope");
        let label = output::translate("open the sign-in page");
        record(Direction::Sent, "browser", &label, &json!({ "scope": scope }));
        if let Err(error) = open_browser(address) {
            output::warning(format_args!("cannot open a browser: {error}"));
        }

        let reply = tokio::select! {
            Err(error) = serving => return Err(error.into()),
            reply = timeout(TIME_TO_SIGN_IN, replies.recv()) => reply.ok().flatten(),
        };
        let minutes = TIME_TO_SIGN_IN.as_secs() / 60;
        let reply = reply.with_context(|| format!("nobody signed in within {minutes} minutes"))?;
        if let Some(error) = field(&reply, "error") {
            let why = output::one_line(&field(&reply, "error_description").unwrap_or(error), 300);
            bail!("the sign-in was refused: {why}");
        }
        field(&reply, "code").iter().for_each(|code| output::secrets::hide(code));
        let label = output::translate("a code, once the user agrees");
        record(Direction::Received, "browser", &label, &json!({}));
        Ok(reply)
    }
}

fn field(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

/// Starts the program in BROWSER, or else the system's browser, and does not wait for it.
fn open_browser(address: &Url) -> Result<()> {
    let commands = match std::env::var("BROWSER").ok().filter(|line| !line.trim().is_empty()) {
        Some(line) => {
            let mut words = common::command_line(&line)?;
            if !words.iter().any(|word| word.contains("%s")) {
                words.push("%s".to_owned());
            }
            let mut command = Command::new(&words[0]);
            command.args(words[1..].iter().map(|word| word.replace("%s", address.as_str())));
            vec![command]
        }
        None => open::commands(address.as_str()),
    };
    for mut command in commands {
        // A browser needs the user's whole environment, but not the keys that this course reads.
        for (name, _) in std::env::vars_os() {
            if name == "MCP_TOKEN" || name.to_string_lossy().ends_with("_API_KEY") {
                command.env_remove(name);
            }
        }
        let quiet = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        if quiet.spawn().is_ok() {
            return Ok(());
        }
    }
    bail!("none was found (BROWSER can name one)")
}
