//! The server, spoken to as the specification of 2024-11-05 says.

use futures::future::join_all;
use reqwest::{RequestBuilder, StatusCode, Url};
use serde_json::{Value, json};
use sse_demo::transport::MAX_SESSIONS;

use crate::harness::*;

pub struct Session {
    http: reqwest::Client,
    endpoint: Url,
    events: Events,
}

impl Session {
    async fn open(server: &Server) -> Self {
        let mut events = Events::of(server.http.get(server.url.clone()).send().await.unwrap());
        let endpoint = server.url.join(&events.data().await).unwrap();
        let mut session = Self { http: server.http.clone(), endpoint, events };
        assert_eq!(session.post(&initialize("2024-11-05")).await, 202);
        assert_eq!(session.events.message().await["result"]["protocolVersion"], "2024-11-05");
        assert_eq!(session.post(&initialized()).await, 202);
        session
    }

    async fn post(&self, message: &Value) -> StatusCode {
        self.http.post(self.endpoint.clone()).json(message).send().await.unwrap().status()
    }
}

/// A way to POST into a session, and the session's open stream.
pub async fn open_post(server: &Server) -> (impl Fn() -> RequestBuilder + use<>, Events) {
    let Session { http, endpoint, events } = Session::open(server).await;
    (move || http.post(endpoint.clone()), events)
}

async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let waiting = async {
        while !holds().await {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(TIMEOUT, waiting).await.unwrap();
}

#[tokio::test]
async fn a_classroom_at_once_gets_each_its_own_replies() {
    let server = &Server::start();
    join_all((0..30).map(async |student| {
        let mut session = Session::open(server).await;
        for id in 1..=5 {
            let name = format!("学生 {student}\n{id}");
            assert_eq!(session.post(&call(id, "hello", json!({"text": name}))).await, 202);
            let reply = session.events.message().await;
            assert_eq!((&reply["id"], text_of(&reply)), (&json!(id), &*format!("Hello, {name}!")));
        }
    }))
    .await;
}

#[tokio::test]
async fn a_session_ends_with_its_stream_and_unknown_ones_are_refused() {
    let server = Server::start();
    let (post, events) = open_post(&server).await;
    drop(events);
    eventually(async || post().json(&initialized()).send().await.unwrap().status() == 404).await;

    for (path, status) in [("/messages/?session_id=nope", 404), ("/messages/", 400), ("/sse", 405)]
    {
        let request = server.http.post(server.url.join(path).unwrap()).json(&initialized());
        assert_eq!(request.send().await.unwrap().status(), status, "{path}");
    }
}

#[tokio::test]
async fn past_the_cap_a_client_is_refused_until_another_leaves() {
    rlimit::increase_nofile_limit(2 * MAX_SESSIONS as u64).unwrap();
    let server = Server::start();
    let open = async || server.http.get(server.url.clone()).send().await.unwrap();
    let mut streams = Vec::new();
    for _ in 0..MAX_SESSIONS {
        streams.push(Events::of(open().await));
    }
    assert_eq!(open().await.status(), 503);
    streams.pop();
    eventually(async || open().await.status() == 200).await;
}

#[tokio::test]
async fn a_client_that_never_reads_is_refused_and_then_dropped() {
    let server = Server::start();
    let session = Session::open(&server).await;
    let text = "x".repeat(256 * 1024);
    let post = async |id| session.post(&call(id, "hello", json!({"text": text}))).await;
    let mut accepted = 0;
    while post(accepted + 1).await == 202 {
        accepted += 1;
        assert!(accepted < 400, "the server queues without limit");
    }
    server.assert_still_serves();
    eventually(async || match session.post(&initialized()).await.as_u16() {
        429 => false,
        404 => true,
        other => panic!("unexpected status {other}"),
    })
    .await;
}
