//! `page-list [COUNT]` is a mailbox with COUNT messages, which it lists a page at a time.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Mutex;

use anyhow::Result;
use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::{ServiceExt, schemars, tool, tool_router};
use serde::{Deserialize, Serialize};

const PAGE_SIZE: usize = 20;

#[derive(Deserialize, schemars::JsonSchema)]
struct Listing {
    /// The `next_cursor` of the page before. Leave it out for the first page.
    cursor: Option<u64>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Id {
    /// The message's id, from `list_messages`.
    id: u64,
}

#[derive(Serialize, schemars::JsonSchema)]
struct Message {
    id: u64,
    subject: String,
}

#[derive(Serialize, schemars::JsonSchema)]
struct Page {
    messages: Vec<Message>,
    /// Pass it as `cursor` to get the next page. It is null on the last page.
    next_cursor: Option<u64>,
}

struct Mailbox {
    subjects: Mutex<BTreeMap<u64, String>>,
}

#[tool_router(server_handler)]
impl Mailbox {
    /// List the messages, oldest first, a page at a time.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn list_messages(&self, Parameters(Listing { cursor }): Parameters<Listing>) -> Json<Page> {
        let subjects = self.subjects.lock().expect("no tool panics");
        let message = |(&id, subject): (&u64, &String)| Message { id, subject: subject.clone() };
        // The cursor is the last id seen. A position would shift when a message is deleted.
        let mut rest = subjects.range((cursor.map_or(Unbounded, Excluded), Unbounded));
        let messages: Vec<_> = rest.by_ref().take(PAGE_SIZE).map(message).collect();
        let has_more = rest.next().is_some();
        let next_cursor = messages.last().filter(|_| has_more).map(|last| last.id);
        Json(Page { messages, next_cursor })
    }

    /// Delete a message, and give its subject.
    #[tool(annotations(open_world_hint = false))]
    fn delete_message(&self, Parameters(Id { id }): Parameters<Id>) -> Result<String, String> {
        let subject = self.subjects.lock().expect("no tool panics").remove(&id);
        subject.ok_or(format!("there is no message {id}"))
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let count = std::env::args().nth(1).map_or(Ok(500), |count| count.parse())?;
    let subjects = Mutex::new((1..=count).map(|id| (id, format!("Letter {id}"))).collect());
    Mailbox { subjects }.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
