//! Why the client of lesson 4 or 5 could not connect, and what to do about it.
//!
//! rmcp reports most HTTP statuses only as text. So this asks the server once more, with reqwest.

use std::io::{self, ErrorKind};
use std::time::Duration;

use anyhow::{Error, anyhow};
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Client, RequestBuilder, Response, StatusCode};
use serde_json::json;
use tokio::time::timeout;
use url::Url;

use crate::client::{is_echoed, origin};

const TIMEOUT: Duration = Duration::from_secs(3);
const MAX_REASON_CHARS: usize = 300;

#[derive(Clone, Copy, PartialEq)]
pub enum Lesson {
    SseDemo,
    HttpDemo,
}

/// A better message than `error`, if there is one, for a failed connection to `url`.
pub async fn explain(error: impl Into<Error>, http: &Client, url: &Url, lesson: Lesson) -> Error {
    let advice = timeout(TIMEOUT, advice(http, url, lesson)).await;
    advice.ok().flatten().unwrap_or_else(|| error.into())
}

async fn advice(http: &Client, url: &Url, lesson: Lesson) -> Option<Error> {
    let origin = origin(url);
    let request = match lesson {
        Lesson::SseDemo => open_stream(http, url),
        Lesson::HttpDemo => (http.post(url.clone()))
            .header(ACCEPT, "application/json, text/event-stream")
            .json(&json!({ "jsonrpc": "2.0", "id": 0, "method": "ping" })),
    };
    let response = match request.send().await {
        Ok(response) => response,
        Err(error) => return Some(no_reply(&origin, &error.without_url().into(), lesson)),
    };

    let status = response.status();
    if status.is_success() {
        let kind = response.headers().get(CONTENT_TYPE)?.to_str().ok()?;
        let is_mcp = kind.starts_with("application/json") || kind.starts_with("text/event-stream");
        return (!is_mcp)
            .then(|| anyhow!("{origin} answered with {kind}, which is not MCP. Check the URL"));
    }
    let answer = format!("{status}{}", reason(url, response).await.unwrap_or_default());
    Some(match (status.as_u16(), lesson) {
        (400 | 404 | 405 | 501, Lesson::HttpDemo) if speaks_sse(http, url).await => anyhow!(
            "{origin} speaks the older HTTP+SSE transport, not streamable HTTP.\n\
             Give the same URL to lesson 4's client: cargo run -p sse-demo -- client URL"
        ),
        // A server with sessions refuses our `ping`, so this says nothing about the real failure.
        (400, Lesson::HttpDemo) => return None,
        (400 | 404 | 405 | 406 | 501, Lesson::SseDemo) => anyhow!(
            "{origin} answered {answer}. Check the path: it usually ends in /sse.\n\
             This client speaks HTTP+SSE. For a streamable HTTP server: \
             cargo run -p http-demo -- client URL"
        ),
        (401, _) => anyhow!(
            "{origin} answered {answer}. It wants a valid token: set MCP_TOKEN to the server's token"
        ),
        (403, Lesson::HttpDemo) => anyhow!(
            "{origin} answered {answer}.\n\
             To be reached by a name, http-demo's server needs --allow-host NAME."
        ),
        (404, _) => anyhow!("{origin} answered {answer}. Check the path: it usually ends in /mcp"),
        (429 | 500.., _) => {
            anyhow!(
                "{origin} answered {answer}. Try again in a moment, or look at the server's log"
            )
        }
        _ => anyhow!(output::tr!("{origin} answered {answer}")),
    })
}

fn no_reply(origin: &str, error: &Error, lesson: Lesson) -> Error {
    let why = error.root_cause();
    if why.downcast_ref().map(io::Error::kind) == Some(ErrorKind::ConnectionRefused) {
        let lesson = if lesson == Lesson::SseDemo { "sse-demo" } else { "http-demo" };
        return anyhow!(
            "nothing is listening at {origin}. Check the port, or start the server.\n\
             In another terminal: cargo run -p {lesson} -- server"
        );
    }
    anyhow!(
        "no reply from {origin}: {why}. Check the URL (http or https?), that the server is \
         running, and your proxy settings"
    )
}

/// The start of an error's body, in brackets. Not if it is a web page, or repeats `url`.
async fn reason(url: &Url, mut response: Response) -> Option<String> {
    let start = response.chunk().await.ok()??;
    let text = String::from_utf8_lossy(start.trim_ascii());
    let says_more = !text.is_empty() && Some(&*text) != response.status().canonical_reason();
    let is_shown = says_more && !text.starts_with('<') && !is_echoed(url, &text);
    is_shown.then(|| format!(" ({})", output::one_line(&text, MAX_REASON_CHARS)))
}

fn open_stream(http: &Client, url: &Url) -> RequestBuilder {
    http.get(url.clone()).header(ACCEPT, "text/event-stream")
}

/// The specification's sign of HTTP+SSE is a stream that starts with an `endpoint` event.
async fn speaks_sse(http: &Client, url: &Url) -> bool {
    let Ok(mut response) = open_stream(http, url).send().await else { return false };
    let is_open = response.status() == StatusCode::OK;
    let start = response.chunk().await.ok().flatten().unwrap_or_default();
    let is_endpoint = |line: &str| line.strip_prefix("event:").map(str::trim) == Some("endpoint");
    is_open && String::from_utf8_lossy(&start).lines().any(is_endpoint)
}
