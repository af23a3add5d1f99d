//! The lesson and its client, and telling the two HTTP transports apart.

use axum::Router;
use axum::http::StatusCode;
use axum::response::Html;
use common::ClientOptions;
use http_demo::{HttpClient, may_be_sse};
use reqwest::header::HeaderMap;
use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::{ClientServiceExt, object};
use sse_demo::SseClient;

use crate::harness::*;

#[test]
fn the_lesson_shows_both_generations_then_progress_then_cancelling() {
    let text = output(&mut lesson(&[]), true);
    let current = ["POST /mcp tools/call", "200 OK", "2026-07-28", "mcp-name: plus_tool", "← 5"];
    let older = ["initialize", "mcp-session-id", "202", "GET /mcp", "tools/call", "← 5", "DELETE"];
    let slow = ["1/5", "5/5", "Counted to 5.", "2/50", "→ cancel", "was cancelled", "-p ask-back"];
    assert_in_order(&text, &[&current[..], &older, &slow].concat());
}

#[test]
fn the_lesson_runs_under_each_pinned_version() {
    for version in ["2024-11-05", "2025-11-25", "2026-07-28"] {
        let text = output(&mut lesson(&["--protocol", version]), true);
        assert_in_order(&text, &[&format!("speaking MCP {version}"), "← 5", "was cancelled"]);
        assert_eq!(text.contains("mcp-session-id"), version != "2026-07-28");
    }
}

#[test]
fn an_sse_url_is_sent_to_lesson_4() {
    let url = mock(sse_demo::server::app(None)) + "/sse";
    for flags in [&[][..], &["--protocol", "2025-11-25"], &["--protocol", "2026-07-28"]] {
        let text = output(lesson(&["client", &url]).args(flags), false);
        assert_in_order(&text, &["HTTP+SSE", &format!("cargo run -p sse-demo -- client {url}")]);
    }
}

#[tokio::test]
async fn lesson_4s_client_is_sent_here() {
    let server = Server::start();
    let failure = SseClient::connect(&server.url, HeaderMap::new()).await.err().unwrap();
    assert!(failure.suggests_other_transport());
    let error =
        sse_demo::client::run(&server.url, HeaderMap::new(), &ClientOptions::default()).await;
    let cure = format!("cargo run -p http-demo -- client {}", server.url);
    assert_in_order(&error.unwrap_err().to_string(), &[&cure]);
}

#[tokio::test]
async fn only_a_refused_post_suggests_sse() {
    for (status, expected) in [
        (400, true),
        (404, true),
        (405, true),
        (501, true),
        (401, false),
        (403, false),
        (502, false),
    ] {
        let url = mock(Router::new().fallback(StatusCode::from_u16(status).unwrap()));
        let transport = HttpClient::new(&url.parse().unwrap(), HeaderMap::new()).unwrap();
        let lifecycle = ClientOptions::default().lifecycle();
        let error = ().serve_with_lifecycle(transport, lifecycle).await.unwrap_err();
        assert_eq!(may_be_sse(&error), expected, "{status}");
        assert_in_order(
            &http_demo::failure(&error).unwrap().to_string(),
            &[&format!("answered {status}")],
        );
    }
}

#[test]
fn a_web_page_is_not_a_server() {
    let url = mock(Router::new().fallback(Html("<h1>Welcome</h1>")));
    assert_in_order(&output(&mut lesson(&["client", &url]), false), &["text/html", "not MCP"]);
}

// On two threads, so that the call goes on while the test waits for the log.
#[tokio::test(flavor = "multi_thread")]
async fn a_server_that_dies_in_a_call_fails_the_call() {
    for version in [ProtocolVersion::V_2025_11_25, ProtocolVersion::V_2026_07_28] {
        let server = Server::of(Server::command().env("RUST_LOG", "net=info"));
        let options = ClientOptions { protocol: Some(version), ..Default::default() };
        let transport = HttpClient::new(&server.url, HeaderMap::new()).unwrap();
        let client = options.identity("test").serve_with_lifecycle(transport, options.lifecycle());
        let client = client.await.unwrap();
        let count =
            CallToolRequestParams::new("slow_count").with_arguments(object!({"steps": 300}));
        let call = tokio::spawn(async move { client.call_tool(count).await });
        server.log_until("tools/call");
        drop(server);
        let error = tokio::time::timeout(PATIENCE, call).await.unwrap().unwrap().unwrap_err();
        assert!(common::refusal(&error).is_none(), "{error}");
        assert_in_order(&common::describe(&error.into()), &["server", "running"]);
    }
}
