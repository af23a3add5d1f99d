//! What the HTTP lessons share: listening, checks on every request, and the client.

mod body;
pub mod client;
mod failure;
mod hosts;
mod listener;
pub mod log;
mod token;

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::header::CONNECTION;
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};

pub use body::{MAX_BODY_BYTES, MAX_DEPTH, MAX_VALUES};
pub use failure::{Cause, Failure};
pub use hosts::{Hosts, own_addresses};
pub use listener::{STALL_TIMEOUT, listen, serve};
pub use token::Token;

/// Lets a request reach `router` only if its `Host` and `Origin` are among `hosts` and its
/// body is within the limits.
pub fn guard(router: Router, hosts: Hosts) -> Router {
    let hosts = Arc::new(hosts);
    router.layer(from_fn(move |request: Request, next: Next| {
        let verdict = hosts.check(request.headers());
        async move {
            match verdict {
                Ok(()) => body::limit(request, next).await,
                Err(refusal) => refuse(refusal),
            }
        }
    }))
}

/// A refused request's body may be unread, so the client must not reuse the connection.
fn refuse(refusal: impl IntoResponse) -> Response {
    ([(CONNECTION, "close")], refusal).into_response()
}
