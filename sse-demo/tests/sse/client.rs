//! The lesson and its client, against servers that behave and servers that do not.

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode, header::CONTENT_TYPE};
use axum::routing::{get, post};
use axum::{Router, body::Body};
use futures::{StreamExt, stream};
use rmcp::transport::Transport;
use sse_demo::transport::SseClient;

use crate::connections::tripwire;
use crate::harness::*;

/// A server whose stream is these chunks, and then ends.
fn streaming(chunks: Vec<String>) -> Router {
    let chunks = Arc::new(chunks);
    let open = async move || {
        let body = Body::from_stream(stream::iter(chunks.to_vec()).map(std::io::Result::Ok));
        ([(CONTENT_TYPE, "text/event-stream")], body)
    };
    Router::new().route("/sse", get(open))
}

const ENDPOINT: &str = "event: endpoint\ndata: /in\n\n";

#[test]
fn the_lesson_runs_in_one_terminal() {
    let text = output(&mut lesson(&["--wire"]), true);
    let story =
        ["deprecated", "GET ", "/sse", "event: endpoint", "MCP 2024-11-05", "Hello, Ferris!"];
    assert_in_order(&text, &story);
    assert_in_order(&text, &["← 5", "-p http-demo", "\"initialize\"", "\"tools/call\""]);
    assert!(!text.contains("server/discover"), "{text}");
}

#[tokio::test]
async fn a_stream_is_read_however_it_is_written_and_posts_carry_our_headers() {
    let text = "\u{feff}: hi\r\n\r\nevent: other\r\ndata: 1\r\n\r\nevent: endpoint\r\ndata: in?s=1\r\n\r\n\
        data: {\"jsonrpc\":\"2.0\",\r\ndata: \"id\":\"七\",\"result\":{}}\r\n\r\n";
    let check = async |headers: HeaderMap| match headers.contains_key("x-key") {
        true => StatusCode::ACCEPTED,
        false => StatusCode::UNAUTHORIZED,
    };
    let origin =
        mock(streaming(text.chars().map(String::from).collect()).route("/in", post(check)));
    let headers = HeaderMap::from_iter([("x-key".parse().unwrap(), "1".parse().unwrap())]);
    let url = format!("{origin}/sse").parse().unwrap();
    let http = net::client::builder(&url).default_headers(headers).build().unwrap();
    let mut client = SseClient::connect(http, &url).await.unwrap();

    assert_eq!(client.endpoint().as_str(), format!("{origin}/in?s=1"));
    client.send(serde_json::from_value(initialized()).unwrap()).await.unwrap();
    assert_eq!(serde_json::to_value(client.receive().await).unwrap()["id"], "七");
    assert!(client.receive().await.is_none());
}

#[test]
fn an_endpoint_at_another_origin_is_refused() {
    let (elsewhere, was_reached) = tripwire();
    for endpoint in [&elsewhere, &elsewhere["http:".len()..]] {
        let origin = mock(streaming(vec![format!("event: endpoint\ndata: {endpoint}/in\n\n")]));
        let text = output(&mut lesson(&["client", &format!("{origin}/sse")]), false);
        assert_in_order(&text, &["another origin", &elsewhere]);
    }
    assert!(!was_reached());
}

#[test]
fn a_key_that_the_server_copies_into_its_endpoint_is_not_shown() {
    let origin = mock(streaming(vec!["event: endpoint\ndata: /in?s=1&k=hush\n\n".to_owned()]));
    let text = output(&mut lesson(&["client", &format!("{origin}/sse?k=hush")]), false);
    assert_in_order(&text, &["event: endpoint", "404"]);
    assert!(!text.contains("hush"), "{text}");
}

#[test]
fn a_stream_that_fails_says_how() {
    let endless_event = [vec![ENDPOINT.into(), "data: ".into()], vec!["x".repeat(1 << 20); 18]];
    let not_json = r#"{"jsonrpc": "2.0", "id": 0, "result": {"x": NaN}}"#;
    for (chunks, message) in [
        (vec!["<html>Welcome</html>".to_owned()], "no `endpoint` event"),
        (vec![ENDPOINT.to_owned()], "closed the connection"),
        (endless_event.concat(), "over 16 MiB"),
        (vec![ENDPOINT.to_owned(), format!("data: {not_json}\n\n")], "message is not MCP"),
    ] {
        let origin = mock(streaming(chunks).route("/in", post(StatusCode::ACCEPTED)));
        let text = output(&mut lesson(&["client", &format!("{origin}/sse")]), false);
        assert_in_order(&text, &[message]);
    }
}
