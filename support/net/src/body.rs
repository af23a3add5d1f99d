//! Limits on a request's body: its size, how long it takes, and how much JSON it unfolds to.

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;
use futures::StreamExt;
use tokio::time::timeout;

use crate::{STALL_TIMEOUT, refuse};

pub const MAX_BODY_BYTES: usize = 4 * 1024 * 1024;
pub const MAX_DEPTH: usize = 64;
/// Size alone is no limit on memory: parsed, 4 MB of `[0,0,0,…]` takes hundreds of megabytes.
pub const MAX_VALUES: usize = 100_000;

type Refusal = (StatusCode, String);

/// The request's body, left on the response so that the log can name the method.
#[derive(Clone)]
pub(crate) struct Received(pub Bytes);

pub(crate) async fn limit(request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    let body = match timeout(STALL_TIMEOUT, read(body)).await {
        Ok(Ok(body)) => body,
        Ok(Err(refusal)) => return refuse(refusal),
        Err(_) => {
            let reason = format!("The body did not arrive within {STALL_TIMEOUT:?}.");
            return refuse((StatusCode::REQUEST_TIMEOUT, reason));
        }
    };
    let mut response = next.run(Request::from_parts(head, body.clone().into())).await;
    response.extensions_mut().insert(Received(body));
    response
}

async fn read(body: Body) -> Result<Bytes, Refusal> {
    let too_large = || {
        let reason = format!("A message may have {} MiB at most.", MAX_BODY_BYTES >> 20);
        (StatusCode::PAYLOAD_TOO_LARGE, reason)
    };
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    let mut chunks = body.into_data_stream();
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?;
        if bytes.len() + chunk.len() > MAX_BODY_BYTES {
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    check_shape(&bytes)?;
    Ok(bytes.into())
}

/// Counts brackets and commas without building anything. Broken JSON is the parser's business.
fn check_shape(json: &[u8]) -> Result<(), Refusal> {
    let (mut depth, mut values, mut in_string) = (0_usize, 0, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match (in_string, byte) {
            (_, b'"') => in_string = !in_string,
            (true, b'\\') => _ = bytes.next(),
            (false, b'[' | b'{') => (depth, values) = (depth + 1, values + 1),
            (false, b']' | b'}') => depth = depth.saturating_sub(1),
            (false, b',') => values += 1,
            _ => continue,
        }
        if depth > MAX_DEPTH {
            let reason = format!("A message may be nested {MAX_DEPTH} levels deep at most.");
            return Err((StatusCode::BAD_REQUEST, reason));
        }
        if values > MAX_VALUES {
            let reason = format!("A message may hold {MAX_VALUES} JSON values at most.");
            return Err((StatusCode::PAYLOAD_TOO_LARGE, reason));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nesting_is_allowed_up_to_the_limit() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(check_shape(nested(MAX_DEPTH).as_bytes()).is_ok());
        assert!(check_shape(nested(MAX_DEPTH + 1).as_bytes()).is_err());
    }

    #[test]
    fn brackets_inside_strings_are_text() {
        let brackets = "[{,".repeat(MAX_VALUES);
        assert!(check_shape(format!(r#"["\"{brackets}"]"#).as_bytes()).is_ok());
        assert!(check_shape(format!(r#"["\\",{brackets}"#).as_bytes()).is_err());
    }
}
