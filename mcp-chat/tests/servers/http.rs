use axum::body::{Body, Bytes};
use axum::http::{StatusCode, header::CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures::{Stream, StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::broadcast;

use crate::harness::*;
use crate::scripted::*;

fn call(url: &str) -> Run {
    // Shorter than rmcp's own wait for `server/discover`.
    run(&["call", "any", "--timeout", "9", "--server", url])
}

fn event(data: &[u8]) -> Bytes {
    [b"data: ", data, b"\n\n"].concat().into()
}

fn event_stream(events: impl Stream<Item = Bytes> + Send + 'static) -> Response {
    let body = Body::from_stream(events.map(Ok::<_, !>));
    ([(CONTENT_TYPE, "text/event-stream")], body).into_response()
}

/// An HTTP+SSE server that answers a call with the messages that `answer` gives.
fn sse_server<I: Iterator<Item = Vec<u8>> + Send + 'static>(
    answer: impl Fn(&Value) -> I + Clone + Send + Sync + 'static,
) -> String {
    let requests = broadcast::Sender::<Value>::new(16);
    let sender = requests.clone();
    let take = async move |Json(request)| {
        sender.send(request).unwrap();
        StatusCode::ACCEPTED
    };
    let open = async move || {
        let requests = stream::unfold(requests.subscribe(), async |mut requests| {
            Some((requests.recv().await.ok()?, requests))
        });
        let replies = requests.flat_map(move |request| match request["method"] == "tools/call" {
            true => stream::iter(answer(&request)).boxed(),
            false => stream::iter(reply_to(&request).map(|reply| reply.to_string().into())).boxed(),
        });
        let endpoint = stream::iter([Bytes::from("event: endpoint\ndata: /messages\n\n")]);
        event_stream(endpoint.chain(replies.map(|reply| event(&reply))))
    };
    serve(|_| Router::new().route("/sse", get(open)).route("/messages", post(take))) + "/sse"
}

/// Servers whose tool says `text`, written into JSON as it is: in a JSON body, in an event
/// stream, and over HTTP+SSE.
fn servers_that_say(text: &'static [u8]) -> [String; 3] {
    let reply = move |request: &Value| {
        let id = &request["id"];
        let start = format!(
            r#"{{"jsonrpc":"2.0","id":{id},"result":{{"content":[{{"type":"text","text":""#
        );
        [start.as_bytes(), text, br#""}]}}"#].concat()
    };
    [
        http_server("tools/call", move |_, request| {
            Some(([(CONTENT_TYPE, "application/json")], reply(request)).into_response())
        }),
        http_server("tools/call", move |_, request| {
            Some(event_stream(stream::iter([event(&reply(request))])))
        }),
        sse_server(move |request| std::iter::once(reply(request))),
    ]
}

#[test]
fn half_an_emoji_is_replaced() {
    for url in servers_that_say(br"cut \ud83d") {
        assert_eq!(call(&url).answer(), "cut \u{fffd}");
    }
}

#[test]
fn a_reply_that_cannot_be_read_fails_its_call() {
    let huge: &[u8] = vec![b'x'; 17 << 20].leak();
    for (text, why) in
        [(&b"\xb1\xb1\xbe\xa9"[..], "not UTF-8"), (br"\q", "escape"), (huge, "16 MiB")]
    {
        for url in servers_that_say(text) {
            let run = call(&url);
            run.assert_fails_with("reply cannot be read");
            run.assert_fails_with(why);
        }
    }
}

#[test]
fn an_older_server_gets_initialize_however_it_takes_the_new_opening() {
    let error =
        json!({ "jsonrpc": "2.0", "id": null, "error": { "code": -32603, "message": "no" } });
    let answers = [
        Some((StatusCode::INTERNAL_SERVER_ERROR, json!({ "stackTrace": [] }))),
        Some((StatusCode::INTERNAL_SERVER_ERROR, error)),
        Some((StatusCode::BAD_REQUEST, json!("no session"))),
        Some((StatusCode::FORBIDDEN, json!("unknown method"))),
        Some((StatusCode::OK, json!({ "jsonrpc": "2.0", "id": 0, "result": {} }))),
        Some((StatusCode::OK, json!({}))),
        Some((StatusCode::ACCEPTED, Value::Null)),
        None,
    ];
    for answer in answers {
        let url = http_server("server/discover", move |_, _| {
            answer.clone().map(|(status, body)| (status, Json(body)).into_response())
        });
        assert_eq!(call(&url).answer(), "done");
    }
}

#[test]
fn a_server_that_talks_without_end_is_cut_off() {
    let ping = json!({ "jsonrpc": "2.0", "id": "p", "method": "ping" });
    let progress = json!({ "progressToken": 0, "progress": 1 });
    let progress =
        json!({ "jsonrpc": "2.0", "method": "notifications/progress", "params": progress });
    for message in [ping, progress] {
        let endless = std::iter::repeat(message.to_string().into_bytes());
        let events = endless.clone().map(|message| event(&message));
        let flood = move |_: &_, _: &_| Some(event_stream(stream::iter(events.clone())));
        call(&http_server("initialize", flood.clone()))
            .assert_fails_with("the first 1000 messages");
        for url in [http_server("tools/call", flood), sse_server(move |_| endless.clone())] {
            run(&["call", "any", "--server", &url]).assert_fails_with("sends messages without end");
        }
    }
}

#[test]
fn a_firewall_that_wants_a_user_agent_lets_us_through() {
    let url = http_server("tools/call", |headers, request| match headers.get("user-agent") {
        Some(_) => Some(ordinary(request)),
        None => Some(StatusCode::FORBIDDEN.into_response()),
    });
    assert_eq!(call(&url).answer(), "done");
}

#[test]
fn the_token_goes_to_a_url_only_when_it_is_the_only_one() {
    let token = net::Token::random();
    let guarded = http_demo(Some(token.clone()));
    run(&["list", "--server", &guarded]).assert_fails_with("401");
    let with_token = |args: &[&str]| Run::of(mcp_chat(args).env("MCP_TOKEN", token.reveal()), "");
    assert_eq!(with_token(&["call", "hello", "--server", &guarded]).answer(), "Hello, World!");
    let two = with_token(&["list", "--json", "--server", &guarded, "--server", &sse_demo()]);
    assert!(two.stderr.contains("MCP_TOKEN is not sent"), "{two:#?}");
    assert_eq!(two.json()["failed"].as_array().unwrap().len(), 1);
}

#[test]
fn a_wrong_path_is_reported_after_both_transports_were_tried() {
    run(&["list", "--server", &http_demo(None).replace("/mcp/", "/other")])
        .assert_fails_with("404");
}

#[test]
fn an_event_is_read_as_leniently_as_a_line() {
    let url = http_server("tools/call", |_, request| {
        let mut reply = reply_to(request)?;
        reply["error"] = Value::Null;
        Some(([(CONTENT_TYPE, "text/event-stream")], format!("data: {reply}\n\n")).into_response())
    });
    assert_eq!(run(&["call", "any", "--server", &url]).answer(), "done");
}
