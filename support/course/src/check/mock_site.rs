//! A web site for the learner's program to call, on a bare socket so that it can misbehave.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

const LONGEST_REQUEST: u64 = 1 << 20;

pub struct MockSite {
    pub origin: String,
    requests: Arc<Mutex<Vec<Request>>>,
    _task: JoinSet<()>,
}

#[derive(Clone)]
pub struct Request {
    pub method: String,
    /// The path and the query.
    pub target: String,
    /// Each header's line, as it came.
    pub headers: Vec<String>,
}

impl MockSite {
    /// `reply` makes the raw response from the site's own origin and the request. The connection
    /// then stays open until the client leaves, so an unfinished response is a stall.
    pub async fn start(
        reply: impl Fn(&str, &Request) -> String + Clone + Send + 'static,
    ) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let origin = format!("http://{}", listener.local_addr()?);
        let requests = Arc::<Mutex<Vec<_>>>::default();
        let (own_origin, record) = (origin.clone(), requests.clone());
        let reply = move |request: Request| {
            let response = reply(&own_origin, &request);
            record.lock().expect("no holder panics").push(request);
            response
        };
        let mut task = JoinSet::new();
        task.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                connections.spawn(answer(socket, reply.clone()));
            }
        });
        Ok(Self { origin, requests, _task: task })
    }

    /// A whole response. `status` is a code and its reason, such as `200 OK`.
    pub fn response(status: &str, body: &str) -> String {
        let length = body.len();
        format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}")
    }

    /// Each request so far with this method.
    pub fn requests(&self, method: &str) -> Vec<Request> {
        let all = self.requests.lock().expect("no holder panics");
        all.iter().filter(|request| request.method == method).cloned().collect()
    }
}

async fn answer(mut socket: TcpStream, reply: impl FnOnce(Request) -> String) -> Result<()> {
    let (reader, mut writer) = socket.split();
    let mut lines = BufReader::new(reader.take(LONGEST_REQUEST)).lines();
    let first = lines.next_line().await?.unwrap_or_default();
    let mut words = first.split(' ').map(str::to_owned);
    let [method, target] = [words.next(), words.next()].map(Option::unwrap_or_default);
    let mut headers = Vec::new();
    while let Some(header) = lines.next_line().await?.filter(|line| !line.is_empty()) {
        headers.push(header);
    }
    writer.write_all(reply(Request { method, target, headers }).as_bytes()).await?;
    while lines.next_line().await?.is_some() {}
    Ok(())
}
