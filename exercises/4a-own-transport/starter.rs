//! A server on a transport of your own: one JSON-RPC message on each line of stdin and stdout.

use std::io::{self, Write};

use anyhow::Result;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::{RoleServer, ServiceExt, tool, tool_router, transport::Transport};
use tokio::io::{AsyncBufReadExt, BufReader, Lines, Stdin};

struct JsonLines {
    input: Lines<BufReader<Stdin>>,
    output: io::Stdout,
}

impl Transport<RoleServer> for JsonLines {
    type Error = io::Error;

    // rmcp may drop this future half way. Writing before it starts never leaves half a message.
    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        // TODO: write the message.
        let _ = message;
        std::future::ready(self.output.flush())
    }

    /// The next message, or `None` when the connection is over.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        // TODO: turn lines into messages.
        let _line = self.input.next_line().await.ok()??;
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Door;

#[tool_router(server_handler)]
impl Door {
    /// Show that the server can be reached.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn knock() -> String {
        "Come in!".to_owned()
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let input = BufReader::new(tokio::io::stdin()).lines();
    Door.serve(JsonLines { input, output: io::stdout() }).await?.waiting().await?;
    Ok(())
}
