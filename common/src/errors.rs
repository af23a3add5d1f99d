//! An error as one message for a person.

use std::error::Error;
use std::io;

use output::translate;
use rmcp::service::ClientInitializeError;
use rmcp::{ErrorData, ServiceError};

use crate::NO_ANSWER;

const CLOSED: &str = "the server closed the connection before it answered: is it still running?";

/// The error and its causes, with rmcp's wrappers put into plain words.
pub fn describe(error: &anyhow::Error) -> String {
    with_causes(error.as_ref())
}

/// The server's own error, if it sent one. Any other failure means that no answer came.
pub fn refusal(error: &ServiceError) -> Option<&ErrorData> {
    match error {
        ServiceError::McpError(error) if error.code != NO_ANSWER => Some(error),
        _ => None,
    }
}

fn with_causes(error: &(dyn Error + 'static)) -> String {
    if let Some(plain) = in_plain_words(error) {
        return translate(&plain);
    }
    let message = error.to_string();
    match error.source().map(with_causes) {
        // Some errors already quote their cause.
        Some(cause) if !message.contains(&cause) => format!("{}: {cause}", translate(&message)),
        _ => translate(&message),
    }
}

fn in_plain_words(error: &(dyn Error + 'static)) -> Option<String> {
    match error.downcast_ref() {
        Some(ServiceError::McpError(error)) => return Some(protocol_error(error)),
        Some(ServiceError::TransportSend(error)) => return Some(send_failure(&*error.error)),
        Some(ServiceError::TransportClosed) => {
            return Some(CLOSED.into());
        }
        Some(ServiceError::UnexpectedResponse) => {
            return Some("the server's answer does not fit the request. --wire shows it".into());
        }
        Some(ServiceError::ListPaginationExceeded { max_pages }) => {
            return Some(format!(
                "the server's list did not end within {max_pages} pages: its last page must have no `nextCursor`"
            ));
        }
        _ => {}
    }
    match error.downcast_ref()? {
        ClientInitializeError::JsonRpcError(error) => Some(protocol_error(error)),
        ClientInitializeError::ConnectionClosed(_) => Some(CLOSED.into()),
        ClientInitializeError::TransportError { error, .. } => Some(send_failure(&*error.error)),
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => {
            Some(with_causes(&**fallback))
        }
        ClientInitializeError::ExpectedInitResult(_) => Some(
            "the server's first answer is not the one that MCP asks for. --wire shows it".into(),
        ),
        ClientInitializeError::NoCompatibleProtocolVersion { server_supported, .. } => {
            let versions: Vec<_> = server_supported.iter().map(|known| known.as_str()).collect();
            let versions = versions.join(", ");
            Some(format!("the server speaks only MCP {versions}: try --protocol, or update it"))
        }
        _ => None,
    }
}

fn send_failure(error: &(dyn Error + 'static)) -> String {
    match error.downcast_ref().map(io::Error::kind) {
        Some(io::ErrorKind::BrokenPipe) => CLOSED.into(),
        _ => with_causes(error),
    }
}

fn protocol_error(error: &ErrorData) -> String {
    match error.code {
        NO_ANSWER => error.message.to_string(),
        code => format!("protocol error {}: {}", code.0, error.message),
    }
}
