//! Puts any MCP server on one HTTP endpoint, and checks who is calling.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use rmcp::ServerHandler;
use rmcp::transport::streamable_http_server::session::{
    SessionManager, local::LocalSessionManager,
};
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use subtle::ConstantTimeEq;

pub const MAX_SESSIONS: usize = 500;

/// By default a server answers only to loopback names, needs no token, and keeps no sessions.
#[derive(Default)]
pub struct Options {
    /// The bearer token that clients must send.
    pub token: Option<String>,
    /// More names that clients may use, such as `mcp.example.com`, `192.168.1.20` or `[fd00::1]`.
    pub hosts: Vec<String>,
    /// Give a session to each client older than 2026-07-28. They need one only to subscribe to
    /// resources, or to answer the server's questions.
    pub sessions: bool,
}

/// Serves `path`. `new_server` runs for every request outside a session, so it must be cheap.
pub fn router<S: ServerHandler>(
    path: &str,
    new_server: impl Fn() -> S + Send + Sync + 'static,
    options: Options,
) -> Router {
    let mut hosts = options.hosts;
    hosts.extend(["localhost", "127.0.0.1", "[::1]"].map(String::from));
    let origins = |host| [format!("http://{host}:*"), format!("https://{host}:*")];
    let config = StreamableHttpServerConfig::default()
        // rmcp checks Origin only if it is asked to. It always checks Host and the body's size.
        .with_allowed_origins(hosts.iter().flat_map(origins))
        .with_allowed_hosts(&hosts)
        .with_legacy_session_mode(options.sessions)
        // Plain JSON for a reply that is one message. Progress still turns it into a stream.
        .with_json_response(true);
    let mut sessions = LocalSessionManager::default();
    // A session keeps its recent replies, and searches them all for each new message.
    sessions.session_config.completed_cache_ttl = Duration::from_secs(1);
    let sessions = Arc::new(sessions);
    let mcp = StreamableHttpService::new(move || Ok(new_server()), sessions.clone(), config);

    // axum clones a route for each request. The `Arc` saves copying the lists of names.
    let mcp = Arc::new(mcp);
    let mut endpoint = any(async move |request: Request| mcp.handle(request).await);
    if options.sessions {
        endpoint = endpoint.layer(from_fn_with_state(sessions, limit_sessions));
    }
    if let Some(token) = options.token {
        endpoint = endpoint.layer(from_fn_with_state(token, require_token));
    }

    // People type both `/mcp` and `/mcp/`.
    let path = path.trim_end_matches('/');
    let router = Router::new().route(&format!("{path}/"), endpoint.clone());
    if path.is_empty() { router } else { router.route(path, endpoint) }
}

/// Runs before MCP sees a request. `next.run(request)` lets it in.
async fn require_token(State(token): State<String>, request: Request, next: Next) -> Response {
    let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    let (scheme, given) = header.and_then(|value| value.split_once(' ')).unwrap_or_default();
    // `==` stops at the first difference, so its timing would tell how much of a guess is right.
    let same = bool::from(given.trim().as_bytes().ct_eq(token.as_bytes()));
    if scheme.eq_ignore_ascii_case("Bearer") && same {
        return next.run(request).await;
    }
    (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")]).into_response()
}

/// rmcp closes a session after five idle minutes, but has no limit on how many are open.
async fn limit_sessions(
    State(manager): State<Arc<LocalSessionManager>>,
    request: Request,
    next: Next,
) -> Response {
    let response = next.run(request).await;
    // Only the response that opens a session has this header.
    let opened = response.headers().get("mcp-session-id").and_then(|id| id.to_str().ok());
    if let Some(id) = opened
        && manager.sessions.read().await.len() > MAX_SESSIONS
    {
        let _ = manager.close_session(&id.into()).await;
        return (StatusCode::SERVICE_UNAVAILABLE, "Too many sessions are open.").into_response();
    }
    response
}
