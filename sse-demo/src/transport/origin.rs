//! The `Origin` and `Host` checks, which keep web pages away from a server on your machine.
//!
//! A page can send requests to 127.0.0.1, and then its `Origin` gives it away. It can also point
//! its own name at 127.0.0.1 (DNS rebinding), and then the `Host` does.

use axum::extract::Request;
use axum::http::header::{HOST, ORIGIN};
use axum::http::{HeaderValue, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

pub async fn refuse_web_pages(request: Request, next: Next) -> Response {
    let (host, origin) = (request.headers().get(HOST), request.headers().get(ORIGIN));
    // Only browsers send an Origin, so a request without one passes.
    if host.is_some_and(is_loopback) && origin.is_none_or(is_loopback) {
        return next.run(request).await;
    }
    (StatusCode::FORBIDDEN, "The Host and Origin headers must name this machine.").into_response()
}

fn is_loopback(header: &HeaderValue) -> bool {
    let uri = Uri::try_from(header.as_bytes().to_ascii_lowercase());
    uri.is_ok_and(|uri| matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]")))
}
