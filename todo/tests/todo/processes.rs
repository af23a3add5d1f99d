//! The real program: killed, run many times at once, and reached over both transports.

use std::process::Stdio;

use futures::future::join_all;
use futures::{StreamExt, stream};
use rmcp::object;
use serde_json::Value;
use tempfile::tempdir;

use crate::harness::*;

#[tokio::test]
async fn what_was_confirmed_survives_a_kill() {
    let folder = tempdir().unwrap();
    let db = folder.path().join("todos.db");
    let (mut child, client) = over_stdio(&mut server(&db), current()).await;

    // Twenty calls are always under way, so the kill lands among writes.
    let adds =
        stream::iter(0..).map(|n| call(&client, "add_todo", object!({ "title": format!("{n}") })));
    let mut adds = adds.buffer_unordered(20);
    let mut confirmed = Vec::new();
    while let Some(Ok(item)) = adds.next().await {
        confirmed.push(item);
        if confirmed.len() == 50 {
            child.kill().await.unwrap();
        }
    }

    let (_child, client) = over_stdio(&mut server(&db), current()).await;
    let kept = items(&client).await;
    assert!(confirmed.len() >= 50 && confirmed.iter().all(|item| kept.contains(item)));
}

#[tokio::test]
async fn an_id_is_not_reused_after_a_restart() {
    let folder = tempdir().unwrap();
    for id in [1, 2] {
        let (_child, client) = over_stdio(&mut server(&folder.path().join("db")), current()).await;
        assert_eq!(add(&client, "Buy milk").await["id"], id);
        call(&client, "delete_todo", object!({ "id": id })).await.unwrap();
    }
}

async fn add_five(client: &Client, writer: usize) -> Vec<Value> {
    join_all((0..5).map(async |n| add(client, &format!("{writer} {n}")).await)).await
}

#[tokio::test]
async fn thirty_processes_and_thirty_http_clients_share_a_new_file_and_lose_nothing() {
    let folder = tempdir().unwrap();
    let db = folder.path().join("todos.db");
    let processes = join_all((0..30).map(async |writer| {
        let (_child, client) = over_stdio(&mut server(&db), current()).await;
        add_five(&client, writer).await
    }));
    let clients = async {
        let (_child, url) = listen(&mut server(&db)).await;
        join_all((30..60).map(async |writer| {
            let mode = if writer % 2 == 0 { OLDER } else { current() };
            add_five(&over_http(&url, mode).await, writer).await
        }))
        .await
    };
    let (first, second) = tokio::join!(processes, clients);
    let mut confirmed = [first, second].concat().concat();
    confirmed.sort_by_key(|item| item["id"].as_i64());

    let (_child, client) = over_stdio(&mut server(&db), current()).await;
    assert_eq!((confirmed.len(), items(&client).await), (300, confirmed));
}

#[tokio::test]
async fn the_server_goes_on_answering_while_a_write_waits_for_the_file() {
    let folder = tempdir().unwrap();
    let db = folder.path().join("todos.db");
    let (_child, client) = over_stdio(&mut server(&db), current()).await;
    let other = rusqlite::Connection::open(&db).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();

    let (added, ()) = tokio::join!(add(&client, "Buy milk"), async {
        for _ in 0..20 {
            assert_eq!(client.list_all_tools().await.unwrap().len(), 4);
        }
        other.execute_batch("COMMIT").unwrap();
    });
    assert_eq!(added["id"], 1);
}

#[tokio::test]
async fn logs_go_to_stderr_and_hold_no_title() {
    let folder = tempdir().unwrap();
    let mut command = server(&folder.path().join("todos.db"));
    command.env("RUST_LOG", "todo=info").stderr(Stdio::piped());
    let (child, client) = over_stdio(&mut command, current()).await;
    add(&client, "private").await;
    client.cancel().await.unwrap();

    let output = child.wait_with_output().await.unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && log.contains("added id=1"), "{log}");
    assert!(!log.contains("private"));
}

#[tokio::test]
async fn http_wants_the_token_and_refuses_other_sites() {
    let folder = tempdir().unwrap();
    let (_child, url) = listen(server(&folder.path().join("db")).env("MCP_TOKEN", "sesame")).await;
    let http = net::client::builder(&url.parse().unwrap()).build().unwrap();
    assert_eq!(http.post(&url).send().await.unwrap().status(), 401);
    let foreign = http.post(&url).bearer_auth("sesame").header("Origin", "https://example.com");
    assert_eq!(foreign.send().await.unwrap().status(), 403);
}

#[tokio::test]
async fn the_demo_runs_in_both_generations_and_leaves_the_users_list_alone() {
    for version in ["2026-07-28", "2025-11-25"] {
        let home = tempdir().unwrap();
        let mut demo = program();
        demo.env("HOME", home.path()).env("TODO_DB", home.path().join("mine.db"));
        let output = demo.args(["--protocol", version]).output().await.unwrap();
        let shown = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        for expected in [version, "no item with id 3", "resources/updated todo://open"] {
            assert!(shown.contains(expected), "{shown}");
        }
        assert_eq!(home.path().read_dir().unwrap().count(), 0);
    }
}
