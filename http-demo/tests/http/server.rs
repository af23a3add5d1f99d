//! The server, spoken to under both generations of the protocol.

use futures::future::join_all;
use http_demo::router::{MAX_SESSIONS, Options, router};
use http_demo::server::HttpDemo;
use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::harness::*;

fn request(server: &Server, method: Method) -> RequestBuilder {
    let request = server.http.request(method, server.url.clone());
    request.header("accept", "application/json, text/event-stream")
}

fn stateless(server: &Server, mut call: Value) -> RequestBuilder {
    let meta = &mut call["params"]["_meta"];
    meta["io.modelcontextprotocol/protocolVersion"] = json!("2026-07-28");
    meta["io.modelcontextprotocol/clientCapabilities"] = json!({});
    request(server, Method::POST)
        .header("mcp-protocol-version", "2026-07-28")
        .header("mcp-method", "tools/call")
        .header("mcp-name", call["params"]["name"].as_str().unwrap())
        .json(&call)
}

async fn open_session(server: &Server) -> String {
    let opening = request(server, Method::POST).json(&initialize("2025-11-25"));
    let response = opening.send().await.unwrap();
    let id = response.headers()["mcp-session-id"].to_str().unwrap().to_owned();
    assert_in_order(&response.text().await.unwrap(), &["2025-11-25", "http-demo"]);
    assert_eq!(post(server, &id, &initialized()).await.status(), 202);
    id
}

fn in_session(server: &Server, method: Method, id: &str) -> RequestBuilder {
    request(server, method).header("mcp-session-id", id)
}

async fn post(server: &Server, id: &str, message: &Value) -> Response {
    in_session(server, Method::POST, id).json(message).send().await.unwrap()
}

fn with_sessions() -> Server {
    Server::of(Server::command().arg("--sessions"))
}

/// A way to POST as an older client, and a response that stays open for a minute.
pub async fn open_post(server: &Server) -> (impl Fn() -> RequestBuilder + use<>, Events) {
    let events = Events::of(stateless(server, counting(300)).send().await.unwrap());
    let post = request(server, Method::POST);
    (move || post.try_clone().unwrap(), events)
}

fn counting(steps: u32) -> Value {
    let mut call = call(1, "slow_count", json!({"steps": steps}));
    call["params"]["_meta"]["progressToken"] = json!("mine");
    call
}

fn sum() -> Value {
    call(1, "plus_tool", json!({"a": 3, "b": 2}))
}

#[tokio::test]
async fn a_current_call_is_one_post_with_or_without_the_slash() {
    for (flag, path) in [("/mcp", "/mcp"), ("/mcp", "/mcp/"), ("api/v1/", "/api/v1"), ("/", "/")] {
        let mut server = Server::of(Server::command().args(["--path", flag]));
        server.url.set_path(path);
        let response = stateless(&server, sum()).send().await.unwrap();
        assert_eq!(response.url().path(), path, "redirected");
        assert!(!response.headers().contains_key("mcp-session-id"));
        assert_eq!(text_of(&response.json().await.unwrap()), "5");
    }
}

#[test]
fn bad_flags_are_named() {
    for (flag, value, message) in
        [("--path", "/{x}", "--path"), ("--allow-host", "*", "not a host name")]
    {
        assert_in_order(&output(Server::command().args([flag, value]), false), &[message]);
    }
}

#[tokio::test]
async fn an_older_client_needs_no_session_so_another_replica_can_answer_it() {
    let (first, second) = (Server::start(), Server::start());
    let opening = request(&first, Method::POST).json(&initialize("2025-11-25"));
    let response = opening.send().await.unwrap();
    assert!(!response.headers().contains_key("mcp-session-id"));
    assert_in_order(&response.text().await.unwrap(), &["2025-11-25", "http-demo"]);
    let response = request(&second, Method::POST).json(&sum()).send().await.unwrap();
    assert_eq!(text_of(&response.json().await.unwrap()), "5");
    assert_eq!(request(&first, Method::GET).send().await.unwrap().status(), 405);
}

#[tokio::test]
async fn the_router_alone_checks_host_origin_and_size() {
    let url = mock(router("/mcp", || HttpDemo, Options::default())) + "/mcp";
    let http = net::client::builder(&url.parse().unwrap()).build().unwrap();
    let post = || http.post(&url).header("accept", "application/json, text/event-stream");
    let too_large = call(1, "hello", json!({"text": "x".repeat(net::MAX_BODY_BYTES)}));
    for (request, status) in [
        (post().json(&sum()), 200),
        (post().json(&too_large), 413),
        (post().json(&sum()).header("host", "elsewhere.example"), 403),
        (post().json(&sum()).header("origin", "https://elsewhere.example"), 403),
    ] {
        assert_eq!(request.send().await.unwrap().status(), status);
    }
}

#[tokio::test]
async fn a_call_may_be_silent_for_longer_than_a_client_may_stall() {
    let steps = 6 * net::STALL_TIMEOUT.as_secs();
    let silent = call(1, "slow_count", json!({"steps": steps}));
    let server = Server::start();
    let reply = stateless(&server, silent).send().await.unwrap().json().await.unwrap();
    assert_eq!(text_of(&reply), format!("Counted to {steps}."));
}

#[tokio::test]
async fn a_deleted_or_unknown_session_is_not_found() {
    let server = with_sessions();
    let id = open_session(&server).await;
    assert_eq!(in_session(&server, Method::DELETE, &id).send().await.unwrap().status(), 202);
    for id in [&id, "nope"] {
        for method in [Method::POST, Method::GET, Method::DELETE] {
            let response = in_session(&server, method, id).json(&sum()).send().await.unwrap();
            assert_eq!(response.status(), 404);
        }
    }
}

#[tokio::test]
async fn deleting_a_session_ends_its_streams() {
    let server = with_sessions();
    let id = open_session(&server).await;
    let standalone = in_session(&server, Method::GET, &id).send().await.unwrap();
    let running = post(&server, &id, &counting(300)).await;
    in_session(&server, Method::DELETE, &id).send().await.unwrap();
    for stream in [standalone, running] {
        assert!(!stream.text().await.unwrap().contains("result"));
    }
}

#[tokio::test]
async fn past_the_cap_a_session_is_refused_until_another_ends() {
    let server = with_sessions();
    let first = open_session(&server).await;
    for _ in 1..MAX_SESSIONS {
        open_session(&server).await;
    }
    let one_more = request(&server, Method::POST).json(&initialize("2025-11-25"));
    assert_eq!(one_more.send().await.unwrap().status(), 503);
    assert_eq!(post(&server, &first, &sum()).await.status(), 200);
    assert_eq!(stateless(&server, sum()).send().await.unwrap().status(), 200);
    in_session(&server, Method::DELETE, &first).send().await.unwrap();
    open_session(&server).await;
}

#[tokio::test]
async fn a_classroom_at_once_gets_each_its_own_replies() {
    let server = &with_sessions();
    join_all((0..30).map(async |student| {
        let session = open_session(server).await;
        for id in 1..=5 {
            let hello = call(id, "hello", json!({"text": format!("学生 {student}.{id}")}));
            let old = Events::of(post(server, &session, &hello).await).message().await;
            let new = stateless(server, hello).send().await.unwrap().json().await.unwrap();
            for reply in [old, new] {
                assert_eq!(text_of(&reply), format!("Hello, 学生 {student}.{id}!"));
            }
        }
    }))
    .await;
}

#[tokio::test]
async fn progress_comes_in_order_before_the_result() {
    let server = with_sessions();
    let in_session = post(&server, &open_session(&server).await, &counting(3)).await;
    for response in [in_session, stateless(&server, counting(3)).send().await.unwrap()] {
        let mut events = Events::of(response);
        for step in [1.0, 2.0, 3.0] {
            let expected = json!({"progressToken": "mine", "progress": step, "total": 3.0});
            assert_eq!(events.message().await["params"], expected);
        }
        assert_eq!(text_of(&events.message().await), "Counted to 3.");
    }
}

#[tokio::test]
async fn a_count_out_of_range_is_a_tool_error() {
    let server = Server::start();
    for steps in [0, 301, u32::MAX] {
        let response = stateless(&server, counting(steps)).send().await.unwrap();
        let reply: Value = response.json().await.unwrap();
        assert_eq!(reply["result"]["isError"], true);
        assert_eq!(text_of(&reply), "steps must be from 1 to 300");
    }
}

// On two threads, so that the client can close its connection while the test waits for the log.
#[tokio::test(flavor = "multi_thread")]
async fn the_slow_tool_stops_when_cancelled_in_either_way() {
    let server = with_sessions();
    let mut events = Events::of(stateless(&server, counting(300)).send().await.unwrap());
    assert_eq!(events.message().await["params"]["progress"], 1.0);
    drop(events);
    assert_in_order(&server.log_until("of 300"), &["cancelled in step"]);

    let id = open_session(&server).await;
    let mut events = Events::of(post(&server, &id, &counting(299)).await);
    assert_eq!(events.message().await["params"]["progress"], 1.0);
    let cancel =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    assert_eq!(post(&server, &id, &cancel).await.status(), 202);
    assert_in_order(&server.log_until("of 299"), &["cancelled in step"]);
}

#[tokio::test]
async fn a_client_that_never_reads_is_dropped_and_holds_up_nobody() {
    let server = Server::of(Server::command().env("RUST_LOG", "net=debug"));
    let body = call(1, "hello", json!({"text": "x".repeat(1 << 20)})).to_string();
    let text = format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n\
         Accept: application/json, text/event-stream\r\n\
         Content-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let mut stream = server.raw("");
    stream.set_write_timeout(Some(TIMEOUT)).unwrap();
    let writer = std::thread::spawn(move || {
        (0..200).try_for_each(|_| std::io::Write::write_all(&mut stream, text.as_bytes()))
    });
    server.assert_still_serves();
    server.log_until("closed a stalled connection");
    assert!(writer.join().unwrap().is_err());
}

#[tokio::test]
async fn beyond_loopback_a_token_is_made_and_the_host_is_still_checked() {
    let flags = ["--host", "0.0.0.0", "--allow-host", "teacher.example"];
    let server = Server::of(Server::command().args(flags));
    let invitation = server.log_until("PowerShell");
    assert_in_order(
        &invitation,
        &["unencrypted", "  MCP_TOKEN=", "-p http-demo -- client http://"],
    );
    let token = invitation.split_once("  MCP_TOKEN=").unwrap().1.split(' ').next().unwrap();
    assert_eq!(token.len(), 32);

    for (token, host, status) in [
        ("wrong", "localhost", 401),
        (token, "localhost", 200),
        (token, "teacher.example:8000", 200),
        (token, "elsewhere.example", 403),
    ] {
        let request = stateless(&server, sum()).bearer_auth(token).header("host", host);
        assert_eq!(request.send().await.unwrap().status(), status, "{host}");
    }
    let response = stateless(&server, sum()).send().await.unwrap();
    assert_eq!(response.status(), 401);
    assert_eq!(response.headers()["www-authenticate"], "Bearer");
}

#[tokio::test]
async fn beyond_loopback_the_users_own_token_is_used_but_not_printed() {
    let server =
        Server::of(Server::command().args(["--host", "0.0.0.0"]).env("MCP_TOKEN", "s3same"));
    assert!(!server.log_until("--allow-host").contains("s3same"));
    let response = stateless(&server, sum()).bearer_auth("s3same").send().await.unwrap();
    assert_eq!(response.status(), 200);
}
