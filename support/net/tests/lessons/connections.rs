//! What must hold for both HTTP lessons. The tests of each include this and run it on their binary.

use std::io::ErrorKind;
use std::net::TcpListener;

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::Redirect;
use axum::routing::any;
use futures::stream;
use reqwest::Body;
use serde_json::json;

use crate::harness::*;
use crate::{NAME, open_post, socks};

const TOKEN: &str = "a-token-for-this-test";

/// A port that no request may reach. The function says whether one did.
pub fn tripwire() -> (String, impl Fn() -> bool) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    (origin, move || !listener.accept().is_err_and(|error| error.kind() == ErrorKind::WouldBlock))
}

#[tokio::test]
async fn a_foreign_host_or_origin_is_refused() {
    let server = Server::start();
    let (post, _session) = open_post(&server).await;
    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
    for (name, value) in [
        ("host", "elsewhere.example"),
        ("host", "localhost.elsewhere.example:8000"),
        ("origin", "https://elsewhere.example"),
        ("host", "127.0.0.1.elsewhere.example"),
        ("origin", "http://localhost.elsewhere.example"),
        ("origin", "null"),
    ] {
        for request in [server.http.get(server.url.clone()), post().json(&ping)] {
            assert_eq!(request.header(name, value).send().await.unwrap().status(), 403, "{value}");
        }
    }
    let own = post().json(&ping).header("origin", "http://localhost:8000").send().await.unwrap();
    assert!(own.status().is_success());
}

#[tokio::test]
async fn bad_bodies_get_their_status_and_the_server_goes_on() {
    let server = Server::start();
    let (post, _session) = open_post(&server).await;
    let megabyte = vec![b' '; 1 << 20];
    let of_unknown_length = stream::iter(vec![megabyte; 5].into_iter().map(std::io::Result::Ok));
    let many_values = call(1, "hello", json!({"text": vec![0; net::MAX_VALUES]}));
    let bodies: [(Body, u16); _] = [
        ("".into(), 400),
        ("{\"jsonrpc\":".into(), 400),
        ("{\"hello\": 1}".into(), 400),
        ("[]".into(), 400),
        (b"\"\xff\xfe\"".to_vec().into(), 400),
        ("[".repeat(500_000).into(), 400),
        ("{\"a\":".repeat(500_000).into(), 400),
        (many_values.to_string().into(), 413),
        (" ".repeat(net::MAX_BODY_BYTES + 1).into(), 413),
        (Body::wrap_stream(of_unknown_length), 413),
    ];
    for (index, (body, status)) in bodies.into_iter().enumerate() {
        let request = post().header("content-type", "application/json").body(body);
        let response = request.send().await.unwrap();
        assert_eq!(response.status(), status, "body {index}");
        assert!(!response.text().await.unwrap().is_empty(), "body {index} got no reason");
    }
    let large = call(2, "hello", json!({"text": "[".repeat(3 << 20)}));
    assert!(post().json(&large).send().await.unwrap().status().is_success());
    server.assert_still_serves();
}

// On two threads, so that the client sees its idle connections close while the test waits.
#[tokio::test(flavor = "multi_thread")]
async fn stalled_and_broken_connections_are_closed_but_a_quiet_stream_is_not() {
    let server = Server::start();
    let (post, _quiet_stream) = open_post(&server).await;
    let url = post().build().unwrap().url().clone();
    let head = format!(
        "POST {}?{} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n\
         Accept: application/json, text/event-stream\r\n",
        url.path(),
        url.query().unwrap_or_default()
    );
    let message = initialized().to_string();
    let idle = server.raw(&format!("{head}Content-Length: {}\r\n\r\n{message}", message.len()));
    let silent = server.raw("");
    let half_a_head = server.raw(&head);
    let half_a_body = server.raw(&format!("{head}Content-Length: 100\r\n\r\n{{"));
    let huge = server.raw(&format!("{head}Content-Length: 9000000000\r\n\r\n"));
    let not_http = server.raw("\u{1}\u{2}\r\n\r\n");
    server.assert_still_serves();

    assert_in_order(&read_until_closed(not_http), &["HTTP/1.1 400"]);
    assert_in_order(&read_until_closed(huge), &["HTTP/1.1 413", "4 MiB"]);
    assert_in_order(&read_until_closed(half_a_body), &["HTTP/1.1 408"]);
    assert_eq!(read_until_closed(half_a_head), "");
    assert_eq!(read_until_closed(silent), "");
    assert_in_order(&read_until_closed(idle), &["HTTP/1.1 202"]);
    assert_eq!(post().json(&initialized()).send().await.unwrap().status(), 202);
}

#[test]
fn a_taken_port_names_the_flag_that_mends_it() {
    let server = Server::start();
    let port = server.url.port().unwrap().to_string();
    let text = output(&mut lesson(&["server", "--port", &port]), false);
    assert_in_order(&text, &[&port, "already in use", "--port"]);
}

#[test]
fn with_no_server_the_client_says_how_to_start_one() {
    // The local end of a connection: a port that is ours, and where nothing listens.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let held = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let url = format!("{}/x?key=hush", held.local_addr().unwrap());
    let text = output(&mut lesson(&["client", &url]), false);
    assert_in_order(&text, &["nothing is listening", &format!("cargo run -p {NAME} -- server")]);
    assert!(!text.contains("hush"), "{text}");
}

#[test]
fn localhost_and_a_trailing_slash_work_and_the_proxy_is_bypassed() {
    let server = Server::start();
    let (proxy, was_used) = tripwire();
    let url = format!("{}/", server.url).replace("127.0.0.1", "localhost");
    let mut client = lesson(&["client", &url]);
    client.envs(["HTTP_PROXY", "http_proxy", "ALL_PROXY"].map(|name| (name, &proxy)));
    assert_in_order(&output(client.env_remove("NO_PROXY").env_remove("no_proxy"), true), &["← 5"]);
    assert!(!was_used());
}

#[test]
fn a_redirect_to_another_origin_is_not_followed() {
    let (elsewhere, was_reached) = tripwire();
    let origin = mock(Router::new().fallback(async move || Redirect::temporary(&elsewhere)));
    let text = output(lesson(&["client", &origin]).env("MCP_TOKEN", TOKEN), false);
    assert_in_order(&text, &["another origin"]);
    assert!(!was_reached());
}

#[test]
fn a_wrong_path_is_told_the_right_one() {
    let server = Server::start();
    let text = output(&mut lesson(&["client", server.url.join("/nope").unwrap().as_str()]), false);
    assert_in_order(&text, &["404", NAME, server.url.path()]);
}

#[test]
fn an_error_body_is_shown_as_text_and_without_the_token() {
    let reason = format!("\u{1b}[2Jno entry for {TOKEN}");
    let origin = mock(Router::new().fallback((StatusCode::FORBIDDEN, reason)));
    let text = output(lesson(&["client", &origin]).env("MCP_TOKEN", TOKEN), false);
    assert_in_order(&text, &["403", "no entry"]);
    assert!(!text.contains('\u{1b}') && !text.contains(TOKEN), "{text:?}");
}

#[test]
fn a_url_is_shown_as_its_origin_whatever_goes_wrong() {
    let echo = async |uri: Uri| {
        let status = uri.path()[1..4].parse::<StatusCode>().unwrap();
        (status, format!("Cannot serve {}", uri.to_string().replace('/', "%2F")))
    };
    let in_circles = async |uri: Uri| Redirect::temporary(&uri.to_string());
    let origin = mock(Router::new().route("/307/{*rest}", any(in_circles)).fallback(echo));
    for status in [200, 307, 400, 401, 403, 404, 500] {
        let url = format!("{origin}/{status}/hush1/mcp?k=hush2").replace("//", "//ada:hush3@");
        let text = output(lesson(&["client", &url, "--wire"]).env("RUST_LOG", "trace"), false);
        assert_in_order(&text, &["error: "]);
        assert!(!text.contains("hush"), "{text}");
    }
}

#[test]
fn a_firewall_is_sent_a_user_agent() {
    let firewall = async |headers: HeaderMap| {
        (StatusCode::FORBIDDEN, headers["user-agent"].to_str().unwrap().to_owned())
    };
    let origin = mock(Router::new().fallback(firewall));
    assert_in_order(&output(&mut lesson(&["client", &origin]), false), &["(mcp-lessons/"]);
}

#[test]
fn a_socks_proxy_is_used() {
    let server = Server::start();
    let port = server.url.port().unwrap();
    let proxy = socks::proxy(port);
    // Only the proxy knows this name, and the server knows itself only as localhost.
    let url = format!("http://course.test:{port}{}", server.url.path());
    for scheme in ["socks5", "socks5h"] {
        let mut client = lesson(&["client", &url]);
        client
            .env_clear()
            .env("COURSE_LANG", "en")
            .env("ALL_PROXY", format!("{scheme}://ada:p%40ss@{proxy}"));
        assert_in_order(&output(&mut client, false), &["403 Forbidden", "Host"]);
    }
}

#[test]
fn a_token_is_required_once_it_is_set_and_is_never_shown() {
    let server = Server::of(Server::command().env("MCP_TOKEN", TOKEN).env("RUST_LOG", "trace"));
    let client = |token: &str, succeeds| {
        let mut client = lesson(&["client", server.url.as_str(), "--wire"]);
        output(client.env("MCP_TOKEN", token).env("RUST_LOG", "debug"), succeeds)
    };
    let pasted = client(&format!("{TOKEN}\r\n"), true);
    assert_in_order(&pasted, &["← 5"]);
    for wrong in ["", "wrong", &TOKEN[1..], &format!("{TOKEN}s")] {
        assert_in_order(&client(wrong, false), &["error: ", "401", "MCP_TOKEN"]);
    }
    assert_in_order(&client("Bearer x", false), &["MCP_TOKEN may hold only"]);
    assert!(!(pasted + &server.log_until("-> 401")).contains(TOKEN));
}

#[test]
fn each_request_is_logged_under_rust_log() {
    let server = Server::of(Server::command().env("RUST_LOG", "net=info"));
    server.assert_still_serves();
    let log = server.log_until("tools/call");
    assert_in_order(&log, &["POST /", "tools/list", "-> 20", "POST /", "tools/call", "-> 20"]);
}

#[cfg(unix)]
#[tokio::test]
async fn ctrl_c_and_sigterm_stop_the_server_with_a_stream_open() {
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let mut server = Server::start();
        let _open = open_post(&server).await;
        let kill = format!("kill -{signal} {}", server.child.id());
        output(std::process::Command::new("sh").args(["-c", &kill]), true);
        assert_eq!(server.child.wait().unwrap().code(), Some(code));
    }
}
