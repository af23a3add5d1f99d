//! The real program, and clients of it over stdio and HTTP.

use std::path::Path;
use std::process::Stdio;

use rmcp::model::*;
use rmcp::service::{NotificationContext, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};
use rmcp::{
    ClientHandler, ClientLifecycleMode, ClientServiceExt, RoleClient, ServiceError, object,
};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::Semaphore;

pub type Client = RunningService<RoleClient, Updates>;

/// Has one permit for each notification of the older protocol that has arrived.
pub struct Updates(pub Semaphore);

impl ClientHandler for Updates {
    async fn on_resource_updated(
        &self,
        _: ResourceUpdatedNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        self.0.add_permits(1);
    }
}

pub const OLDER: ClientLifecycleMode = ClientLifecycleMode::Initialize;

pub fn current() -> ClientLifecycleMode {
    ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] }
}

pub fn program() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_todo"));
    for setting in ["TODO_DB", "MCP_TOKEN", "RUST_LOG", "XDG_DATA_HOME"] {
        command.env_remove(setting);
    }
    command.env("COURSE_LANG", "en").kill_on_drop(true);
    command
}

pub fn server(db: &Path) -> Command {
    let mut command = program();
    command.arg("server").arg("--db").arg(db);
    command
}

pub async fn over_stdio(command: &mut Command, mode: ClientLifecycleMode) -> (Child, Client) {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let pipes = (child.stdout.take().unwrap(), child.stdin.take().unwrap());
    (child, connect(pipes, mode).await)
}

/// Starts the server on a free port, and gives its URL.
pub async fn listen(command: &mut Command) -> (Child, String) {
    let command = command.args(["--http", "--port", "0"]).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).await.unwrap();
    let url = line.trim().strip_prefix("Listening on ").expect(&line).to_owned();
    (child, url)
}

pub async fn over_http(url: &str, mode: ClientLifecycleMode) -> Client {
    let http = net::client::builder(&url.parse().unwrap()).build().unwrap();
    let config = StreamableHttpClientTransportConfig::with_uri(url);
    connect(StreamableHttpClientTransport::with_client(http, config), mode).await
}

async fn connect<E: std::error::Error + Send + Sync + 'static, A>(
    transport: impl IntoTransport<RoleClient, E, A>,
    mode: ClientLifecycleMode,
) -> Client {
    Updates(Semaphore::new(0)).serve_with_lifecycle(transport, mode).await.unwrap()
}

/// The structured result of a call that must not be a tool error.
pub async fn call(
    client: &Client,
    tool: &'static str,
    arguments: JsonObject,
) -> Result<Value, ServiceError> {
    let result =
        client.call_tool(CallToolRequestParams::new(tool).with_arguments(arguments)).await?;
    Ok(result.structured_content.unwrap_or_else(|| panic!("{:?}", result.content)))
}

pub async fn add(client: &Client, title: &str) -> Value {
    call(client, "add_todo", object!({ "title": title })).await.unwrap()
}

/// Every open item, from every page.
pub async fn items(client: &Client) -> Vec<Value> {
    let (mut items, mut cursor) = (Vec::new(), Value::Null);
    loop {
        let page = call(client, "list_todos", object!({ "cursor": cursor })).await.unwrap();
        items.extend_from_slice(page["todos"].as_array().unwrap());
        cursor = page["next_cursor"].clone();
        if cursor.is_null() {
            return items;
        }
    }
}
