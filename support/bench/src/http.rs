//! The load generator for HTTP servers. It speaks just enough HTTP/1.1, because a full client
//! would take as much CPU as the server that it measures.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::process::{Child, Command};

use crate::messages::{self, INITIALIZE, INITIALIZED, META};
use crate::programs::in_time;

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    /// Streamable HTTP, 2026-07-28.
    Stateless,
    /// Streamable HTTP, 2025-11-25.
    Session,
    Sse,
}

pub const PROTOCOLS: [(&str, Protocol); 3] =
    [("stateless", Protocol::Stateless), ("session", Protocol::Session), ("sse", Protocol::Sse)];

/// Adds a free port to `command`, runs it, and waits until it listens there.
pub async fn serve(mut command: Command) -> Result<(Child, SocketAddr)> {
    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
    // Off a terminal, the lessons log no requests.
    command.arg(address.port().to_string()).stderr(Stdio::null()).kill_on_drop(true);
    let mut process = command.spawn()?;
    in_time(async {
        while TcpStream::connect(address).await.is_err() {
            ensure!(
                process.try_wait()?.is_none(),
                "{:?} ended; run it to see why",
                command.as_std()
            );
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    })
    .await?;
    Ok((process, address))
}

pub struct Client {
    posts: Connection,
    /// The stream that an HTTP+SSE server replies on.
    events: Option<Connection>,
    /// Each POST's head, but for its length.
    head: String,
    meta: &'static str,
    last_id: usize,
}

impl Client {
    pub async fn connect(address: SocketAddr, protocol: Protocol) -> Result<Self> {
        let (mut path, mut events) = ("/mcp".to_owned(), None);
        let common = format!("Host: {address}\r\nAccept: application/json, text/event-stream\r\n");
        if protocol == Protocol::Sse {
            let stream = events.insert(Connection::open(address).await?);
            stream.send(&format!("GET /sse HTTP/1.1\r\n{common}\r\n")).await?;
            path = stream.next_event().await?;
        }
        let head = format!("POST {path} HTTP/1.1\r\n{common}Content-Type: application/json\r\n");
        let posts = Connection::open(address).await?;
        let mut client = Self { posts, events, head, meta: "", last_id: 0 };
        if protocol == Protocol::Stateless {
            client.meta = META;
            client.head += "MCP-Protocol-Version: 2026-07-28\r\n";
            client.head += "Mcp-Method: tools/call\r\nMcp-Name: hello\r\n";
            return Ok(client);
        }
        messages::check_initialized(&client.request(INITIALIZE).await?)?;
        client.head += "MCP-Protocol-Version: 2025-11-25\r\n";
        if let Some(session) = client.posts.session.take() {
            client.head += &format!("Mcp-Session-Id: {session}\r\n");
        }
        client.post(INITIALIZED).await?;
        Ok(client)
    }

    /// Calls `hello`, and checks the reply.
    pub async fn hello(&mut self, padding: &str) -> Result<()> {
        self.last_id += 1;
        let reply = self.request(&messages::hello(self.last_id, padding, self.meta)).await?;
        let id = messages::check(&reply, |id| messages::greeting(id, padding))?;
        ensure!(id == self.last_id, "the reply to another call");
        Ok(())
    }

    pub async fn request(&mut self, message: &str) -> Result<String> {
        let body = self.post(message).await?;
        match &mut self.events {
            Some(events) => events.next_event().await,
            None if body.starts_with('{') => Ok(body),
            None => Ok(event_data(&body).context("a response with no message")?.to_owned()),
        }
    }

    async fn post(&mut self, message: &str) -> Result<String> {
        let request = format!("{}Content-Length: {}\r\n\r\n{message}", self.head, message.len());
        match self.posts.send(&request).await? {
            Some(length) => self.posts.read(length).await?,
            None => while self.posts.read_chunk().await? > 0 {},
        }
        Ok(String::from_utf8(std::mem::take(&mut self.posts.body))?)
    }
}

/// The first `data:` that is not empty.
fn event_data(events: &str) -> Option<&str> {
    let data = events.lines().filter_map(|line| line.strip_prefix("data:"));
    data.map(str::trim).find(|data| !data.is_empty())
}

struct Connection {
    socket: BufReader<TcpStream>,
    line: String,
    body: Vec<u8>,
    session: Option<String>,
}

impl Connection {
    async fn open(address: SocketAddr) -> Result<Self> {
        let socket = TcpStream::connect(address).await?;
        socket.set_nodelay(true)?;
        // Dropped with a reset, so that thousands of them do not use up the machine's ports.
        socket.set_zero_linger()?;
        let socket = BufReader::new(socket);
        Ok(Self { socket, line: String::new(), body: Vec::new(), session: None })
    }

    /// Reads the response's head. Gives the body's length, or `None` if it comes in chunks.
    async fn send(&mut self, request: &str) -> Result<Option<usize>> {
        self.socket.write_all(request.as_bytes()).await?;
        let status = self.read_line().await?;
        ensure!(status.starts_with("HTTP/1.1 20"), "the server said {status}");
        let mut length = None;
        while let Some((name, value)) = self.read_line().await?.split_once(": ") {
            if name.eq_ignore_ascii_case("content-length") {
                length = Some(value.parse()?);
            } else if name.eq_ignore_ascii_case("mcp-session-id") {
                self.session = Some(value.to_owned());
            }
        }
        Ok(length)
    }

    async fn read_line(&mut self) -> Result<&str> {
        self.line.clear();
        ensure!(self.socket.read_line(&mut self.line).await? > 0, "the server hung up");
        Ok(self.line.trim_end())
    }

    async fn read(&mut self, length: usize) -> Result<()> {
        let start = self.body.len();
        self.body.resize(start + length, 0);
        self.socket.read_exact(&mut self.body[start..]).await?;
        Ok(())
    }

    async fn read_chunk(&mut self) -> Result<usize> {
        let length = usize::from_str_radix(self.read_line().await?, 16)?;
        self.read(length).await?;
        self.read_line().await?;
        Ok(length)
    }

    /// One call is under way at a time, so no second message can be in the same chunk.
    async fn next_event(&mut self) -> Result<String> {
        self.body.clear();
        while self.read_chunk().await? > 0 {
            if self.body.ends_with(b"\n")
                && let Some(data) = event_data(str::from_utf8(&self.body)?)
            {
                return Ok(data.to_owned());
            }
        }
        bail!("the stream ended")
    }
}
