//! The server and a real client in one process, joined by a pipe in memory. Every call goes
//! through JSON and the protocol, but there is no program to start.

use rmcp::model::*;
use rmcp::service::RunningService;
use rmcp::{ClientLifecycleMode, ClientServiceExt, RoleClient, ServiceExt};
use serde_json::{Value, json};
use tempfile::TempDir;

use todo::server::{OPEN_ITEMS, Todos};
use todo::store::Store;
use todo::types::{MAX_PAGE, MAX_TEXT};

type Client = RunningService<RoleClient, ()>;

/// A client of an empty list. The database is deleted when the folder is dropped.
async fn connect() -> (TempDir, Client) {
    let folder = tempfile::tempdir().unwrap();
    let server = Todos::new(Store::open(&folder.path().join("todos.db")).unwrap());
    let (server_end, client_end) = tokio::io::duplex(4096);
    tokio::spawn(async { server.serve(server_end).await.unwrap().waiting().await });
    let current =
        ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
    (folder, ().serve_with_lifecycle(client_end, current).await.unwrap())
}

/// A tool's structured result, or the text of its error.
async fn call(client: &Client, tool: &'static str, arguments: Value) -> Result<Value, String> {
    let arguments = serde_json::from_value(arguments).unwrap();
    let request = CallToolRequestParams::new(tool).with_arguments(arguments);
    let result = client.call_tool(request).await.unwrap();
    match result.is_error {
        Some(true) => Err(result.content[0].as_text().unwrap().text.clone()),
        _ => Ok(result.structured_content.unwrap()),
    }
}

async fn add(client: &Client, title: &str) -> Value {
    call(client, "add_todo", json!({ "title": title })).await.unwrap()
}

async fn list(client: &Client, query: Value) -> Vec<i64> {
    ids(&call(client, "list_todos", query).await.unwrap())
}

fn ids(page: &Value) -> Vec<i64> {
    page["todos"].as_array().unwrap().iter().map(|todo| todo["id"].as_i64().unwrap()).collect()
}

async fn open_items(client: &Client) -> Value {
    let read = client.read_resource(ReadResourceRequestParams::new(OPEN_ITEMS)).await.unwrap();
    serde_json::from_str(json!(read.contents[0])["text"].as_str().unwrap()).unwrap()
}

#[tokio::test]
async fn a_deletion_names_what_went_and_its_id_is_not_reused() {
    let (_folder, client) = connect().await;
    let milk = add(&client, "Buy milk").await;
    let deleted = call(&client, "delete_todo", json!({ "id": 1 })).await;
    assert_eq!(deleted, Ok(json!({ "deleted": milk })));

    assert_eq!(add(&client, "Pay the rent").await["id"], 2);
    let again = call(&client, "delete_todo", json!({ "id": 1 })).await;
    assert!(again.unwrap_err().contains("call list_todos"));
}

#[tokio::test]
async fn a_new_item_is_open_and_of_normal_priority_unless_told() {
    let (_folder, client) = connect().await;
    let milk = json!({ "id": 1, "title": "Buy milk", "priority": "normal", "done": false });
    assert_eq!(add(&client, "Buy milk").await, milk);
    for priority in ["low", "normal", "high"] {
        let added = call(&client, "add_todo", json!({ "title": "x", "priority": priority })).await;
        assert_eq!(added.unwrap()["priority"], priority);
    }
}

#[tokio::test]
async fn completing_moves_an_item_from_open_to_done_and_can_be_repeated() {
    let (_folder, client) = connect().await;
    add(&client, "Buy milk").await;
    add(&client, "Pay the rent").await;
    for _ in 0..2 {
        assert_eq!(call(&client, "complete_todo", json!({ "id": 1 })).await.unwrap()["done"], true);
    }
    assert_eq!(list(&client, json!({})).await, [2]);
    assert_eq!(list(&client, json!({ "status": "done" })).await, [1]);
    assert_eq!(list(&client, json!({ "status": "all" })).await, [1, 2]);
    assert_eq!(ids(&open_items(&client).await), [2]);
}

#[tokio::test]
async fn search_finds_every_word_in_any_order_case_and_script() {
    let (_folder, client) = connect().await;
    for title in ["Buy oat milk", "明天订机票", "Éclairs, 100% cream", "rename a_b", "axb 1000"]
    {
        add(&client, title).await;
    }
    let searches: [(&str, &[i64]); 9] = [
        ("MILK buy", &[1]),
        ("milk rent", &[]),
        ("机票", &[2]),
        ("票\u{3000}明天", &[2]),
        ("éclair", &[3]),
        ("100%", &[3]),
        ("a_b", &[4]),
        ("' OR 1=1 --", &[]),
        (" ", &[1, 2, 3, 4, 5]),
    ];
    for (search, found) in searches {
        assert_eq!(list(&client, json!({ "search": search })).await, found, "{search}");
    }
}

#[tokio::test]
async fn a_deletion_between_pages_skips_nothing() {
    let (_folder, client) = connect().await;
    for title in ["a", "b", "c", "d"] {
        add(&client, title).await;
    }
    let first = call(&client, "list_todos", json!({ "limit": 2 })).await.unwrap();
    call(&client, "delete_todo", json!({ "id": 2 })).await.unwrap();
    let next = json!({ "limit": 2, "cursor": first["next_cursor"] });
    let last = call(&client, "list_todos", next).await.unwrap();
    assert_eq!((ids(&first), ids(&last)), (vec![1, 2], vec![3, 4]));
    assert_eq!(last.get("next_cursor"), None);
}

#[tokio::test]
async fn a_long_list_is_never_sent_whole() {
    let (_folder, client) = connect().await;
    for _ in 0..=MAX_PAGE {
        add(&client, "again").await;
    }
    assert_eq!(list(&client, json!({})).await.len(), 20);
    let open = open_items(&client).await;
    assert_eq!(ids(&open).len(), MAX_PAGE);
    assert_eq!(list(&client, json!({ "cursor": open["next_cursor"] })).await.len(), 1);
}

#[tokio::test]
async fn a_title_comes_back_exactly_as_it_was_sent() {
    let (_folder, client) = connect().await;
    let longest = "长".repeat(MAX_TEXT);
    let titles = ["'); DROP TABLE todos; --", " a\r\n2. b\t", "\"}]\0\u{1b}[2J", "007", &longest];
    for (index, title) in titles.into_iter().enumerate() {
        assert_eq!(add(&client, title).await["title"], title);
        assert_eq!(open_items(&client).await["todos"][index]["title"], title);
    }
}

#[tokio::test]
async fn a_wrong_call_says_what_to_do_and_changes_nothing() {
    let (_folder, client) = connect().await;
    let too_long = "长".repeat(MAX_TEXT + 1);
    for (tool, arguments, advice) in [
        ("add_todo", json!({ "title": " \n" }), "say what there is to do"),
        ("add_todo", json!({ "title": too_long }), "shorten it"),
        ("add_todo", json!({ "title": "x", "priority": "urgent" }), "`low`, `normal`, `high`"),
        ("add_todo", json!({ "title": "x", "due_date": "Friday" }), "unknown field `due_date`"),
        ("list_todos", json!({ "query": "milk" }), "`search`"),
        ("list_todos", json!({ "search": too_long }), "shorten it"),
        ("list_todos", json!({ "limit": 0 }), "from 1 to"),
        ("list_todos", json!({ "limit": MAX_PAGE + 1 }), "use cursor"),
        ("complete_todo", json!({ "id": 7 }), "call list_todos"),
    ] {
        let error = call(&client, tool, arguments).await.unwrap_err();
        assert!(error.contains(advice), "{error}");
    }
    assert!(list(&client, json!({ "status": "all" })).await.is_empty());
    assert!(client.read_resource(ReadResourceRequestParams::new("todo://other")).await.is_err());
}

#[tokio::test]
async fn the_server_describes_itself_honestly_and_plainly() {
    let (_folder, client) = connect().await;
    assert!(client.peer_info().unwrap().instructions.as_ref().unwrap().contains("Never guess"));
    assert_eq!(client.list_all_resources().await.unwrap()[0].uri, OPEN_ITEMS);
    let tools = client.list_all_tools().await.unwrap();
    for (name, reads_only, destroys) in [
        ("add_todo", false, Some(false)),
        ("list_todos", true, None),
        ("complete_todo", false, Some(false)),
        ("delete_todo", false, Some(true)),
    ] {
        let tool = tools.iter().find(|tool| tool.name == name).unwrap();
        let hints = tool.annotations.as_ref().unwrap();
        assert_eq!((hints.read_only_hint, hints.destructive_hint), (Some(reads_only), destroys));
        assert!(tool.output_schema.is_some());
        assert!(!json!(tool).to_string().contains("$ref"), "{name}");
    }
}

#[tokio::test]
async fn a_subscriber_is_told_of_each_kind_of_change() {
    let (_folder, client) = connect().await;
    let filter = SubscriptionFilter::builder().resource_subscription(OPEN_ITEMS).build();
    let mut subscription = client.listen(filter).await.unwrap();
    for (tool, arguments) in [
        ("add_todo", json!({ "title": "Buy milk" })),
        ("delete_todo", json!({ "id": 1 })),
        ("add_todo", json!({ "title": "Pay the rent" })),
        ("complete_todo", json!({ "id": 2 })),
    ] {
        call(&client, tool, arguments).await.unwrap();
        let notification = subscription.next().await.unwrap().unwrap();
        assert_eq!(json!(notification)["params"]["uri"], OPEN_ITEMS);
    }
}
