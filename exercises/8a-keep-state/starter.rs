//! A cloakroom: hand in an item for a ticket, and take it back later.

use std::collections::HashMap;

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
struct Cloakroom {
    // TODO: keep here what must outlive a call.
}

#[tool_router(server_handler)]
impl Cloakroom {
    /// Keep an item, and give the number of its ticket.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    fn hand_in(&self, Parameters(Item { item }): Parameters<Item>) -> String {
        // TODO: this map is gone when the call ends.
        let mut items = HashMap::new();
        let ticket = items.len() + 1;
        items.insert(ticket, item);
        ticket.to_string()
    }

    /// Give back the item of a ticket. A ticket works only once.
    #[tool(annotations(open_world_hint = false))]
    fn take_back(
        &self,
        Parameters(Ticket { ticket }): Parameters<Ticket>,
    ) -> Result<String, String> {
        // TODO: look for the item.
        Err(format!("there is no item for ticket {ticket}"))
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    Cloakroom::default().serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
