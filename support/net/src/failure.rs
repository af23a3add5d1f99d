//! Why a request to an MCP server failed: a type to match on, and a message with the cure.

use std::error::Error;
use std::fmt::{self, Display};
use std::io;

use reqwest::{Response, StatusCode};
use url::Url;

const MAX_REASON_BYTES: usize = 300;

#[derive(Clone, Debug)]
pub struct Failure {
    /// The server's URL without its password and query, where keys hide.
    pub url: String,
    pub cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The connection was refused.
    NothingListens,
    /// No reply for another reason: DNS, TLS, a proxy, a broken connection.
    Network(String),
    /// An error status, and the start of the body that came with it.
    Status(StatusCode, String),
    /// The server answered, but not as this transport does.
    Unexpected(String),
    /// The server asked for something that is not safe to do.
    Unsafe(String),
}

impl Failure {
    pub fn new(url: &Url, cause: Cause) -> Self {
        let url = crate::client::without_secrets(url);
        Self { url, cause }
    }

    pub fn network(url: &Url, error: &(dyn Error + 'static)) -> Self {
        let root = std::iter::successors(Some(error), |&error| error.source()).last();
        let root = root.unwrap_or(error);
        let cause = match root.downcast_ref().map(io::Error::kind) {
            Some(io::ErrorKind::ConnectionRefused) => Cause::NothingListens,
            _ => Cause::Network(root.to_string().replace(url.as_str(), "the server")),
        };
        Self::new(url, cause)
    }

    pub fn status(url: &Url, status: StatusCode, body: &str) -> Self {
        let is_page = body.trim_start().starts_with('<');
        // Whole words only: half of an echoed token would no longer be recognised and hidden.
        let mut length = 0;
        let words = body.split_whitespace().take_while(|word| {
            length += word.len() + 1;
            !is_page && length <= MAX_REASON_BYTES
        });
        Self::new(url, Cause::Status(status, words.collect::<Vec<_>>().join(" ")))
    }

    /// Turns the outcome of `send` into a successful response or a failure.
    pub async fn check(url: &Url, sent: reqwest::Result<Response>) -> Result<Response, Self> {
        let mut response = sent.map_err(|error| Self::network(url, &error))?;
        if response.status().is_success() {
            return Ok(response);
        }
        let start = response.chunk().await.ok().flatten().unwrap_or_default();
        Err(Self::status(url, response.status(), &String::from_utf8_lossy(&start)))
    }

    /// Whether something answers at this URL, but perhaps over the other HTTP transport.
    pub fn suggests_other_transport(&self) -> bool {
        match &self.cause {
            Cause::Status(status, _) => matches!(status.as_u16(), 400 | 404 | 405 | 406 | 501),
            cause => matches!(cause, Cause::Unexpected(_)),
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let url = &self.url;
        match &self.cause {
            Cause::NothingListens => {
                write!(f, "nothing is listening at {url}. Check the port, or start the server")
            }
            Cause::Network(why) => write!(
                f,
                "no reply from {url}: {why}. Check the URL (http or https?), that the server \
                 is running, and your proxy settings"
            ),
            Cause::Unexpected(what) | Cause::Unsafe(what) => write!(f, "{url} {what}"),
            Cause::Status(status, reason) => {
                write!(f, "{url} answered {status}")?;
                if !reason.is_empty() && Some(reason.as_str()) != status.canonical_reason() {
                    write!(f, " ({reason})")?;
                }
                f.write_str(match status.as_u16() {
                    401 => ". It wants a valid token, as `Authorization: Bearer TOKEN`",
                    404 => ". Check the path: it usually ends in /mcp or /sse",
                    413 => ". Send less",
                    429 | 500.. => ". Try again in a moment, or look at the server's log",
                    _ => "",
                })
            }
        }
    }
}

impl Error for Failure {}
