//! Limits on a request's body: how long it takes, and how much JSON it unfolds to.

use axum::body::{Body, Bytes, HttpBody, to_bytes};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures::{future, stream};
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::{STALL_TIMEOUT, log};

/// The same as rmcp's own limit.
pub const MAX_BODY_BYTES: usize = 4 * 1024 * 1024;
pub const MAX_DEPTH: usize = 64;
/// Size alone is no limit on memory: parsed, 4 MB of `[0,0,0,…]` takes hundreds of megabytes.
pub const MAX_VALUES: usize = 100_000;

type Refusal = (StatusCode, String);

/// The body is read only when the router asks for it, which is after it has checked the caller.
pub(crate) async fn limit(request: Request, next: Next) -> Response {
    let (refuse, refused) = oneshot::channel();
    let checked = async move |body| match read(body).await {
        Ok(bytes) => Ok::<_, !>(bytes),
        Err(refusal) => {
            let _ = refuse.send(refusal);
            future::pending().await
        }
    };
    let request = request.map(|body| Body::from_stream(stream::once(checked(body))));
    tokio::select! {
        biased;
        response = next.run(request) => response,
        Ok((status, reason)) = refused => {
            log::line(&format!("-> {status} {reason}"));
            (status, reason).into_response()
        }
    }
}

async fn read(body: Body) -> Result<Bytes, Refusal> {
    let too_large = || {
        let reason = format!("A message must be whole, and {} MiB at most.", MAX_BODY_BYTES >> 20);
        (StatusCode::PAYLOAD_TOO_LARGE, reason)
    };
    let too_slow = |_| {
        (StatusCode::REQUEST_TIMEOUT, format!("The body did not arrive within {STALL_TIMEOUT:?}."))
    };
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let bytes = timeout(STALL_TIMEOUT, to_bytes(body, MAX_BODY_BYTES)).await.map_err(too_slow)?;
    let bytes = bytes.map_err(|_| too_large())?;
    check_shape(&bytes)?;
    Ok(bytes)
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
