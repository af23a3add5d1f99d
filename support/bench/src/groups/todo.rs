//! Lesson 8 with a long list, and with many writers at once.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use super::{Figures, median_ms};
use crate::http::{self, Protocol};
use crate::programs::{built, in_time, target};
use crate::{messages, stdio};

const ITEMS: usize = 100_000;
const RUNS: usize = 51;
const WRITERS: usize = 30;
const ADDS_EACH: usize = 100;

pub async fn run(figures: &mut Figures) -> Result<()> {
    for transport in ["stdio", "http"] {
        // Not in /tmp, which may be in memory and so too fast.
        let folder = TempDir::with_prefix_in("bench-", target())?;
        let db = &folder.path().join("todos.db");
        let mut command = server(db);
        command.args(["--http", "--port"]);
        // This server makes the file, which is all that stdio needs of it.
        let (_server, address) = http::serve(command).await?;
        fill(db)?;
        let address = (transport == "http").then_some(address);

        let mut client = Client::connect(db, address).await?;
        let list =
            |arguments| ("tools/call", format!(r#""name":"list_todos","arguments":{arguments}"#));
        for (name, (method, params), items) in [
            ("page", list(json!({ "cursor": ITEMS - 50 })), 20),
            // Only the last item matches, so every title is read.
            ("search", list(json!({ "search": format!("周报 {ITEMS}") })), 1),
            ("resource", ("resources/read", r#""uri":"todo://open""#.to_owned()), 100),
        ] {
            let time = median_ms(RUNS, async || {
                let page = client.ask(|id| messages::request(id, method, &params)).await?;
                ensure!(page["todos"].as_array().map(Vec::len) == Some(items), "{name}: {page}");
                Ok(())
            });
            figures.set(format!("{name}.{transport}"), time.await?);
        }
        let add = median_ms(RUNS, async || client.add("Buy milk").await).await?;
        figures.set(format!("add.{transport}"), add);
        figures.set(format!("lost.{transport}"), lost_writes(db, address).await? as f64);
    }
    Ok(())
}

fn server(db: &Path) -> Command {
    let mut command = built("todo", &["server", "--db"]);
    command.arg(db);
    command
}

/// In one transaction: through the tool, each item would wait for the disk.
fn fill(db: &Path) -> Result<()> {
    let sql = "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT ?),
            titles(title) AS (SELECT 'Write the weekly report, 写周报 ' || n FROM numbers)
        INSERT INTO todos (title, lowercase, priority)
        SELECT title, lower(title), 'normal' FROM titles";
    Connection::open(db)?.execute(sql, [ITEMS as i64])?;
    Ok(())
}

/// How many items are not in the file after all the writers have added theirs at once.
async fn lost_writes(db: &Path, address: Option<SocketAddr>) -> Result<usize> {
    let clients = try_join_all((0..WRITERS).map(|_| Client::connect(db, address))).await?;
    let writers = clients.into_iter().enumerate().map(async |(writer, mut client)| {
        for item in 0..ADDS_EACH {
            client.add(&format!("writer {writer} item {item}")).await?;
        }
        anyhow::Ok(())
    });
    try_join_all(writers).await?;

    let file = Connection::open(db)?;
    let mut titles = file.prepare("SELECT title FROM todos WHERE title LIKE 'writer %'")?;
    let kept: HashSet<String> =
        titles.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    Ok(WRITERS * ADDS_EACH - kept.len())
}

enum Client {
    Stdio(stdio::Server),
    Http(http::Client),
}

impl Client {
    /// A client of the HTTP server at `address`, or else of a stdio server of its own.
    async fn connect(db: &Path, address: Option<SocketAddr>) -> Result<Self> {
        Ok(match address {
            Some(address) => Self::Http(http::Client::connect(address, Protocol::Session).await?),
            None => Self::Stdio(stdio::Server::connect(&mut server(db)).await?),
        })
    }

    /// The JSON in the reply's text.
    async fn ask(&mut self, request: impl Fn(usize) -> String) -> Result<Value> {
        static NEXT_ID: AtomicUsize = AtomicUsize::new(1);
        let request = &request(NEXT_ID.fetch_add(1, Ordering::Relaxed));
        let reply = match self {
            Self::Stdio(server) => in_time(server.request(request)).await?,
            Self::Http(client) => in_time(client.request(request)).await?,
        };
        Ok(serde_json::from_str(&messages::read(&reply)?.1)?)
    }

    async fn add(&mut self, title: &str) -> Result<()> {
        let added =
            self.ask(|id| messages::call(id, "add_todo", json!({ "title": title }), "")).await?;
        ensure!(added["title"] == title, "a wrong item: {added}");
        Ok(())
    }
}
