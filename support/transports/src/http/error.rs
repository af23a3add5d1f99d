//! Why a request over HTTP failed: a type to match on, and a message with the cure. A message
//! names only the URL's origin.

use std::error::Error;
use std::fmt::{self, Display};
use std::io;

use reqwest::{StatusCode, Url};
use rmcp::ServiceError;
use rmcp::service::ClientInitializeError;

#[derive(Debug)]
pub struct HttpError {
    pub origin: String,
    pub cause: Cause,
}

#[derive(Debug)]
pub enum Cause {
    /// The connection was refused.
    NothingListens,
    /// No reply for another reason: DNS, TLS, a proxy, a broken connection.
    Network(String),
    /// An error status, and the start of the body that came with it.
    Status(StatusCode, String),
    /// A successful reply that this transport does not have, such as a web page.
    NotMcp,
    /// A 401, or a 403 for want of a scope. `challenge` is its `WWW-Authenticate` header.
    SignInNeeded { status: StatusCode, challenge: Option<String> },
    /// The saved sign-in could not be read or renewed.
    SignInFailed(String),
}

impl HttpError {
    pub fn new(url: &Url, cause: Cause) -> Self {
        Self { origin: net::client::origin(url), cause }
    }

    pub fn network(url: &Url, error: &(dyn Error + 'static)) -> Self {
        let root = std::iter::successors(Some(error), |&error| error.source()).last();
        let root = root.unwrap_or(error);
        match root.downcast_ref().map(io::Error::kind) {
            Some(io::ErrorKind::ConnectionRefused) => Self::new(url, Cause::NothingListens),
            _ => Self::new(url, Cause::Network(root.to_string())),
        }
    }

    /// Finds it inside the errors that rmcp wraps around it.
    pub fn inside<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a Self> {
        if let Some(ServiceError::TransportSend(sent)) = error.downcast_ref() {
            return sent.error.downcast_ref();
        }
        match error.downcast_ref() {
            Some(ClientInitializeError::TransportError { error, .. }) => error.error.downcast_ref(),
            Some(ClientInitializeError::LegacyFallbackFailed { fallback, .. }) => {
                Self::inside(&**fallback)
            }
            _ => error.downcast_ref(),
        }
    }

    /// Whether something answers at this URL, but perhaps over the other HTTP transport.
    pub fn suggests_other_transport(error: &anyhow::Error) -> bool {
        Self::inside(error.as_ref()).is_some_and(|error| match error.cause {
            Cause::Status(status, _) => matches!(status.as_u16(), 400 | 404 | 405 | 406 | 501),
            ref cause => matches!(cause, Cause::NotMcp),
        })
    }
}

impl Display for HttpError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let origin = &self.origin;
        match &self.cause {
            Cause::NothingListens => {
                write!(f, "nothing is listening at {origin}. Check the port, or start the server")
            }
            Cause::Network(why) => write!(
                f,
                "no reply from {origin}: {why}. Check the URL (http or https?), that the server is running, and your proxy settings"
            ),
            Cause::NotMcp => write!(f, "{origin} answered, but not with MCP. Check the URL"),
            Cause::SignInNeeded { status: StatusCode::FORBIDDEN, .. } => write!(
                f,
                "{origin} answered 403 Forbidden: your sign-in does not allow this. To allow it, run `mcp-chat login` with the same --server or --config"
            ),
            Cause::SignInNeeded { .. } => write!(
                f,
                "{origin} answered 401 Unauthorized. Sign in: run `mcp-chat login` with the same --server or --config. If it wants a fixed token instead, set MCP_TOKEN"
            ),
            Cause::SignInFailed(why) => f.write_str(why),
            Cause::Status(status, body) => {
                let said = match body.is_empty() || Some(&**body) == status.canonical_reason() {
                    true => status.to_string(),
                    false => format!("{status} ({body})"),
                };
                match status.as_u16() {
                    401 => write!(f, "{origin} answered {said}. Check the token that you gave it"),
                    404 => write!(
                        f,
                        "{origin} answered {said}. Check the path: it usually ends in /mcp or /sse"
                    ),
                    413 => write!(f, "{origin} answered {said}. Send less"),
                    429 | 500.. => write!(
                        f,
                        "{origin} answered {said}. Try again in a moment, or look at the server's log"
                    ),
                    _ => f.write_str(&output::tr!("{origin} answered {said}")),
                }
            }
        }
    }
}

impl Error for HttpError {}
