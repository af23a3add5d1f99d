//! A cloakroom: hand in an item for a ticket, and take it back later.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Result;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServiceExt, schemars, tool, tool_router};
use serde::Deserialize;

#[derive(Deserialize, schemars::JsonSchema)]
struct Item {
    /// What to keep, such as "a red coat".
    item: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Ticket {
    /// The number that `hand_in` gave.
    ticket: u64,
}

#[derive(Default)]
struct Shelves {
    items: HashMap<u64, String>,
    last_ticket: u64,
}

#[derive(Default)]
struct Cloakroom {
    /// Calls can run at the same time, so a tool gets `&self`, and what changes needs a lock.
    shelves: Mutex<Shelves>,
}

#[tool_router(server_handler)]
impl Cloakroom {
    /// Keep an item, and give the number of its ticket.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    fn hand_in(&self, Parameters(Item { item }): Parameters<Item>) -> String {
        let mut shelves = self.shelves.lock().expect("no tool panics");
        shelves.last_ticket += 1;
        let ticket = shelves.last_ticket;
        shelves.items.insert(ticket, item);
        ticket.to_string()
    }

    /// Give back the item of a ticket. A ticket works only once.
    #[tool(annotations(open_world_hint = false))]
    fn take_back(
        &self,
        Parameters(Ticket { ticket }): Parameters<Ticket>,
    ) -> Result<String, String> {
        let item = self.shelves.lock().expect("no tool panics").items.remove(&ticket);
        item.ok_or(format!("there is no item for ticket {ticket}"))
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    Cloakroom::default().serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
