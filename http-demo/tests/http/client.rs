//! The lesson and its client, and telling the two HTTP transports apart.

use axum::Router;
use axum::http::StatusCode;
use axum::response::Html;
use hello_world::server::HelloWorld;

use crate::harness::*;

#[test]
fn the_lesson_shows_both_generations_then_progress_then_cancelling() {
    let text = output(&mut lesson(&[]), true);
    let current = ["POST /mcp tools/call", "200 OK", "2026-07-28", "mcp-name: plus_tool", "← 5"];
    let older = ["initialize", "202", "tools/call", "2025-11-25", "← 5"];
    let slow = ["1/5", "5/5", "Counted to 5.", "1/50", "→ cancel", "-p ask-back", "was cancelled"];
    assert_in_order(&text, &[&current[..], &older, &slow].concat());
}

#[test]
fn the_lesson_runs_under_each_pinned_version() {
    for version in ["2024-11-05", "2025-11-25", "2026-07-28"] {
        let text = output(&mut lesson(&["--protocol", version]), true);
        assert_in_order(&text, &[&format!("speaking MCP {version}"), "← 5", "was cancelled"]);
        assert!(!text.contains("mcp-session-id"), "{text}");
    }
}

#[test]
fn an_sse_url_is_sent_to_lesson_4() {
    let url = mock(sse_demo::transport::router(|| HelloWorld)) + "/sse";
    for flags in [&[][..], &["--protocol", "2025-11-25"], &["--protocol", "2026-07-28"]] {
        let text = output(lesson(&["client", &url]).args(flags), false);
        assert_in_order(&text, &["HTTP+SSE", "cargo run -p sse-demo -- client"]);
    }
}

#[tokio::test]
async fn lesson_4s_client_is_sent_here() {
    let server = Server::start();
    for url in [server.url.clone(), server.url.join("/sse").unwrap()] {
        let error = sse_demo::client::run(&url, None, &Default::default()).await.unwrap_err();
        assert_in_order(&error.to_string(), &["cargo run -p http-demo -- client"]);
    }
}

#[test]
fn a_status_is_named() {
    for status in [400, 401, 403, 404, 405, 501, 502] {
        let url = mock(Router::new().fallback(StatusCode::from_u16(status).unwrap()));
        let text = output(&mut lesson(&["client", &url]), false);
        assert_in_order(&text, &["error: ", &format!(" {status} ")]);
        assert!(!text.contains("HTTP+SSE"), "{text}");
    }
}

#[test]
fn the_client_works_with_sessions_too() {
    let server = Server::of(Server::command().arg("--sessions").env("RUST_LOG", "net=info"));
    server.assert_still_serves();
    assert_in_order(&server.log_until("DELETE"), &["initialize", "mcp-session-id"]);
}

#[test]
fn a_web_page_is_not_a_server() {
    let url = mock(Router::new().fallback(Html("<h1>Welcome</h1>")));
    assert_in_order(&output(&mut lesson(&["client", &url]), false), &["text/html", "not MCP"]);
}

#[test]
fn a_server_that_dies_in_a_call_fails_the_call() {
    for version in ["2025-11-25", "2026-07-28"] {
        let server = Server::of(Server::command().env("RUST_LOG", "net=info"));
        let mut client = lesson(&["client", server.url.as_str(), "--protocol", version]);
        let client = std::thread::spawn(move || output(&mut client, false));
        server.log_until("text/event-stream");
        drop(server);
        assert_in_order(&client.join().unwrap(), &["slow_count(", "error: ", "the server"]);
    }
}
