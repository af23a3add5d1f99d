//! Subscribers of both generations hear of changes, whoever makes them.

#![expect(deprecated, reason = "`subscribe` is how the older protocol does it")]

use rmcp::model::{SubscribeRequestParams, SubscriptionFilter, UnsubscribeRequestParams};
use rmcp::object;
use tempfile::tempdir;
use todo::server::OPEN_ITEMS;

use crate::harness::*;

fn open_items() -> SubscriptionFilter {
    SubscriptionFilter::builder().resource_subscription(OPEN_ITEMS).build()
}

async fn subscribe(client: &Client) {
    client.subscribe(SubscribeRequestParams::new(OPEN_ITEMS)).await.unwrap();
}

async fn told(client: &Client) {
    client.service().0.acquire().await.unwrap().forget();
}

#[tokio::test]
async fn every_subscriber_hears_of_its_own_and_other_processes_changes() {
    let folder = tempdir().unwrap();
    let db = folder.path().join("todos.db");
    let (_first, old_stdio) = over_stdio(&mut server(&db), OLDER).await;
    let (_second, new_stdio) = over_stdio(&mut server(&db), current()).await;
    let (_third, url) = listen(&mut server(&db)).await;
    let (old_http, new_http) = (over_http(&url, OLDER).await, over_http(&url, current()).await);

    subscribe(&old_stdio).await;
    subscribe(&old_http).await;
    let mut on_stdio = new_stdio.listen(open_items()).await.unwrap();
    let mut on_http = new_http.listen(open_items()).await.unwrap();
    for writer in [&old_stdio, &new_stdio, &old_http, &new_http] {
        add(writer, "Buy milk").await;
        told(&old_stdio).await;
        told(&old_http).await;
        assert!(on_stdio.next().await.unwrap().is_some());
        assert!(on_http.next().await.unwrap().is_some());
    }
}

#[tokio::test]
async fn an_older_client_is_told_once_for_a_change_and_not_after_it_unsubscribes() {
    let folder = tempdir().unwrap();
    let (_child, client) = over_stdio(&mut server(&folder.path().join("db")), OLDER).await;
    assert!(client.subscribe(SubscribeRequestParams::new("todo://other")).await.is_err());
    add(&client, "Buy milk").await;
    subscribe(&client).await;
    subscribe(&client).await;
    for _ in 0..2 {
        call(&client, "complete_todo", object!({ "id": 1 })).await.unwrap();
    }
    told(&client).await;

    client.unsubscribe(UnsubscribeRequestParams::new(OPEN_ITEMS)).await.unwrap();
    add(&client, "Pay the rent").await;
    // A pipe keeps its order: a notification would have come before this answer.
    assert_eq!(items(&client).await.len(), 1);
    assert_eq!(client.service().0.available_permits(), 0);
}

#[tokio::test]
async fn one_session_cannot_end_the_subscription_of_another() {
    let folder = tempdir().unwrap();
    let (_child, url) = listen(&mut server(&folder.path().join("db"))).await;
    let (stays, leaves) = (over_http(&url, OLDER).await, over_http(&url, OLDER).await);
    subscribe(&stays).await;
    subscribe(&leaves).await;
    leaves.unsubscribe(UnsubscribeRequestParams::new(OPEN_ITEMS)).await.unwrap();
    add(&leaves, "Buy milk").await;
    told(&stays).await;
    assert_eq!(leaves.service().0.available_permits(), 0);
}

#[tokio::test]
async fn an_open_subscription_does_not_keep_the_server_alive() {
    let folder = tempdir().unwrap();
    let (mut child, client) = over_stdio(&mut server(&folder.path().join("db")), current()).await;
    let _subscription = client.listen(open_items()).await.unwrap();
    client.cancel().await.unwrap();
    assert!(child.wait().await.unwrap().success());
}
