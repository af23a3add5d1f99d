//! The client: a tour of the server, on a database that is thrown away afterwards.

use std::env;
use std::path::Path;

use anyhow::{Context, Result};
use common::{ClientOptions, show};
use rmcp::model::*;
use rmcp::service::{NotificationContext, RunningService};
use rmcp::transport::TokioChildProcess;
use rmcp::{ClientHandler, ClientLifecycleMode, ClientServiceExt, RoleClient, object};
use tokio::{process::Command, sync::Notify};

use crate::server::OPEN_ITEMS;

type Client = RunningService<RoleClient, Handler>;

pub async fn run(options: &ClientOptions) -> Result<()> {
    show::title("Lesson 8: todo", "A server that keeps data, and that you can keep using.");
    let folder = tempfile::tempdir()?;
    let db = folder.path().join("todos.db");

    show::step("Connect", "TODO_DB names a temporary file, so your own list is not touched.");
    let client = connect("server", &db, options).await?;
    show::server(client.peer_info());
    show::tools(&client.list_all_tools().await?);

    show::step("Add", "Each result is structured, and is sent only after it is on the disk.");
    call(&client, "add_todo", object!({ "title": "Buy milk" })).await?;
    call(&client, "add_todo", object!({ "title": "订机票", "priority": "high" })).await?;
    call(&client, "add_todo", object!({ "title": "Pay the rent" })).await?;

    show::step("Search, and turn pages", "A model should never have to read the whole list.");
    call(&client, "list_todos", object!({ "search": "机票" })).await?;
    call(&client, "list_todos", object!({ "limit": 1 })).await?;
    call(&client, "list_todos", object!({ "limit": 1, "cursor": 1 })).await?;

    show::step("Delete twice", "The result names what went, and its id is never used again.");
    call(&client, "delete_todo", object!({ "id": 3 })).await?;
    call(&client, "add_todo", object!({ "title": "Call Mum" })).await?;
    call(&client, "delete_todo", object!({ "id": 3 })).await?;

    show::step("Subscribe", "A second server changes the same file, and the first one tells us.");
    let second = connect("second", &db, options).await?;
    subscribe_during(&client, call(&second, "complete_todo", object!({ "id": 1 }))).await?;
    second.cancel().await?;
    client.cancel().await?;

    show::step("Start again", "Both servers have stopped. A new one reads the open items.");
    let client = connect("restarted", &db, options).await?;
    show::sent(OPEN_ITEMS);
    let open = client.read_resource(ReadResourceRequestParams::new(OPEN_ITEMS)).await?;
    show::received(common::text::resource(&open.contents));
    client.cancel().await?;

    show::next(&[
        ("cargo install --locked --path todo", "install it, to use with any host"),
        ("cargo course new my-server --from todo", "start your own server from it"),
    ]);
    Ok(())
}

async fn connect(name: &str, db: &Path, options: &ClientOptions) -> Result<Client> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("server").env_clear().envs(common::minimal_environment()).env("TODO_DB", db);
    let transport = options.watch(name, TokioChildProcess::new(command)?);

    let me = Implementation::new("todo-client", env!("CARGO_PKG_VERSION"));
    let me = ClientConfig::new(ClientCapabilities::default(), me);
    let lifecycle = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::LATEST],
        legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
    };
    let (me, lifecycle) = options.pin_protocol(me, lifecycle);
    Ok(Handler { me, updated: Notify::new() }.serve_with_lifecycle(transport, lifecycle).await?)
}

async fn call(client: &Client, tool: &'static str, arguments: JsonObject) -> Result<()> {
    show::call(tool, &arguments);
    let request = CallToolRequestParams::new(tool).with_arguments(arguments);
    show::result(&client.call_tool(request).await?);
    Ok(())
}

/// Subscribes to the open items, makes the `change`, and waits to be told of it.
async fn subscribe_during(client: &Client, change: impl Future<Output = Result<()>>) -> Result<()> {
    let server = client.peer_info().context("the server did not introduce itself")?;
    #[expect(deprecated, reason = "`subscribe` is how the older protocol does it")]
    if server.protocol_version.has_initialize() {
        client.subscribe(SubscribeRequestParams::new(OPEN_ITEMS)).await?;
        change.await?;
        client.service().updated.notified().await;
    } else {
        let filter = SubscriptionFilter::builder().resource_subscription(OPEN_ITEMS).build();
        let mut subscription = client.listen(filter).await?;
        change.await?;
        subscription.next().await?.context("the server ended the subscription")?;
        subscription.cancel().await?;
    }
    show::received(format_args!("notifications/resources/updated {OPEN_ITEMS}"));
    Ok(())
}

/// In the older protocol, a notification arrives at the client's handler.
struct Handler {
    me: ClientConfig,
    updated: Notify,
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        self.me.clone()
    }

    async fn on_resource_updated(
        &self,
        _: ResourceUpdatedNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        self.updated.notify_one();
    }
}
