//! Why a request failed, in the provider's own words, and whether to try again.

use std::error::Error;
use std::time::{Duration, SystemTime};
use std::{fmt, iter};

use output::one_line;
use reqwest::StatusCode;
use reqwest::header::RETRY_AFTER;
use serde_json::Value;

const MAX_RETRIES: u32 = 3;
const FIRST_WAIT: Duration = Duration::from_millis(500);
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(30);
const MAX_ERROR_BYTES: usize = 64 * 1024;
const MAX_REASON_CHARS: usize = 300;

#[derive(Debug)]
pub(crate) struct Failure {
    pub kind: Kind,
    /// In the provider's own words, at full length.
    pub reason: String,
    pub retry_after: Option<Duration>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Unreachable,
    Status(StatusCode),
    /// The status said OK, and then the body said otherwise.
    InReply,
}

impl Failure {
    pub fn in_reply(reason: &str) -> Self {
        Self::new(Kind::InReply, reason)
    }

    fn new(kind: Kind, reason: &str) -> Self {
        Self { kind, reason: reason.into(), retry_after: None }
    }

    pub async fn refusal(mut response: reqwest::Response) -> Self {
        let mut body = Vec::new();
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Some(bytes)) = response.chunk().await
        {
            body.extend_from_slice(&bytes);
        }
        let body = String::from_utf8_lossy(&body);
        let json = serde_json::from_str(body.trim_start_matches("data:"));
        let reason = json.map_or_else(|_| body.to_string(), |json| reason(&json));
        let retry_after = response.headers().get(RETRY_AFTER);
        Self {
            retry_after: retry_after.and_then(|value| parse_wait(value.to_str().ok()?)),
            ..Self::new(Kind::Status(response.status()), &reason)
        }
    }

    /// The failure that a chunk of a successful response reports, if any.
    pub fn inside(chunk: &Value) -> Option<Self> {
        let is_set = |error: &Value| match error {
            Value::String(text) => !text.is_empty(),
            Value::Object(fields) => !fields.is_empty(),
            _ => false,
        };
        let bare =
            chunk["choices"].is_null() && chunk["message"].is_string() && !chunk["code"].is_null();
        let failed =
            [chunk, &chunk["choices"][0]].into_iter().find(|part| bare || is_set(&part["error"]));
        failed.map(|part| Self::in_reply(&reason(part)))
    }

    pub fn status(&self) -> Option<u16> {
        let Kind::Status(status) = self.kind else { return None };
        Some(status.as_u16())
    }

    /// How long to wait before trying again, if that can help.
    pub fn wait_before_retry(&self, retries_so_far: u32) -> Option<Duration> {
        // The same statuses as in OpenAI's own client.
        let busy = matches!(self.status(), Some(408 | 409 | 429 | 500..));
        let wait = self.retry_after.unwrap_or(FIRST_WAIT * 2u32.pow(retries_so_far));
        let worthwhile = busy && !self.is_about_money() && wait <= LONGEST_WAIT;
        (worthwhile && retries_so_far < MAX_RETRIES).then_some(wait)
    }

    /// OpenAI reports an empty account as 429, and DashScope as 400. DashScope uses OpenAI's
    /// words for its limit per minute, which passes; only its link tells the two apart.
    pub fn is_about_money(&self) -> bool {
        self.mentions(&["insufficient_quota", "insufficient balance", "arrearage", "余额不足"])
            && !self.mentions(&["#token-limit"])
    }

    pub fn mentions(&self, phrases: &[&str]) -> bool {
        let reason = self.reason.to_lowercase();
        phrases.iter().any(|phrase| reason.contains(phrase))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let reason = in_short(&self.reason);
        let Kind::Status(status) = self.kind else {
            return f.write_str(&reason);
        };
        let status =
            format!("HTTP {} {}", status.as_u16(), status.canonical_reason().unwrap_or_default());
        match reason.as_str() {
            "" => f.write_str(status.trim_end()),
            reason => write!(f, "{}: {reason}", status.trim_end()),
        }
    }
}

impl Error for Failure {}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        // The innermost cause is the one in plain words, such as "Connection refused".
        let error = error.without_url();
        let cause = iter::successors(Some(&error as &dyn Error), |error| (*error).source()).last();
        Self::new(Kind::Unreachable, &cause.unwrap_or(&error).to_string())
    }
}

/// The message in an error body, whichever envelope it comes in, after its codes.
fn reason(body: &Value) -> String {
    let body = body.get(0).unwrap_or(body);
    let error = body.get("error").filter(|error| error.is_object()).unwrap_or(body);
    let text = |name: &&str| error[name].as_str().filter(|text| !text.is_empty());
    let mut codes: Vec<_> = ["type", "code"].iter().filter_map(text).collect();
    codes.dedup();
    match ["message", "msg", "detail", "error"].iter().find_map(text) {
        Some(message) if codes.is_empty() => message.into(),
        Some(message) => format!("[{}] {message}", codes.join(", ")),
        None => error.to_string(),
    }
}

/// `Retry-After` is a number of seconds, or a date.
fn parse_wait(value: &str) -> Option<Duration> {
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok(),
    }
}

/// One short line of someone else's text. Of an HTML page, that is its title, or its words.
pub(crate) fn in_short(text: &str) -> String {
    if !(text.trim_start().starts_with('<') && text.contains("</")) {
        return one_line(text, MAX_REASON_CHARS);
    }
    let elements = text.split('<').filter_map(|element| element.split_once('>'));
    let title = elements.clone().find(|(tag, _)| tag.eq_ignore_ascii_case("title"));
    let prose = elements.filter(|(tag, _)| !tag.starts_with("style") && !tag.starts_with("script"));
    let words: Vec<_> = prose.map(|(_, words)| words).collect();
    one_line(title.map_or(&words.join(" "), |(_, title)| title), MAX_REASON_CHARS)
}
