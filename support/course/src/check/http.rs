//! Calls the learner's HTTP server on a bare socket, so that no exercise waits for an HTTP client.

use anyhow::Result;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::process::Command;

use super::{Exchange, Program};
use crate::process::Process;

const LONGEST_MESSAGE: u64 = 1 << 20;

/// The learner's streamable HTTP server.
pub struct HttpServer<'a> {
    program: &'a Program,
    port: u16,
    _process: Process,
}

impl Program {
    /// Starts it, and waits until it says where it listens.
    pub async fn listen(&self, command: Command) -> Result<HttpServer<'_>> {
        let sent = self.sending(tr!("port 0, as its argument"));
        let mut process = self.start(command)?;
        let url = process.url().await.unwrap_or_default();
        let port = url.strip_circumfix("http://127.0.0.1:", "/mcp");
        let port = port.and_then(|port| port.parse().ok()).ok_or_else(|| {
            sent.showing(&url).failure(tr!("http://127.0.0.1:PORT/mcp on stderr"))
        })?;
        Ok(HttpServer { program: self, port, _process: process })
    }
}

impl HttpServer<'_> {
    /// One stateless `tools/call` with these headers. Its JSON is `{"status", "head", "body"}`.
    pub async fn call(&self, tool: &str, arguments: Value, headers: &[&str]) -> Result<Exchange> {
        let sent = self.program.sending(format!("POST /mcp {headers:?} tools/call {tool}"));
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": { "name": "course", "version": "1" },
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let params = json!({ "name": tool, "arguments": arguments, "_meta": meta });
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let mut headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        if !headers.contains("Host:") {
            headers += &format!("Host: 127.0.0.1:{}\r\n", self.port);
        }
        // Under HTTP/1.0 the reply is not cut into chunks: it just ends with the connection.
        let request = format!(
            "POST /mcp HTTP/1.0\r\n{headers}Content-Type: application/json\r\n\
             Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: 2026-07-28\r\n\
             Mcp-Method: tools/call\r\nMcp-Name: {tool}\r\nContent-Length: {}\r\n\r\n{body}",
            body.to_string().len()
        );
        let mut reply = String::new();
        let asked = async {
            let mut socket = TcpStream::connect(("127.0.0.1", self.port)).await?;
            socket.write_all(request.as_bytes()).await?;
            socket.take(LONGEST_MESSAGE).read_to_string(&mut reply).await
        };
        let broken = asked.await.err().map(|error| error.to_string());
        let Some((head, body)) = reply.split_once("\r\n\r\n") else {
            let got = broken.unwrap_or_default();
            return Err(sent.showing(got).failure(tr!("an HTTP reply")));
        };
        let status = head.split(' ').nth(1).and_then(|code| code.parse().ok()).unwrap_or(0);
        let json = json!({ "status": status, "head": head.to_lowercase(), "body": body });
        Ok(Exchange { got: format!("HTTP {status} {body}"), json, ..sent })
    }
}
