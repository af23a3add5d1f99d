//! A server with a slow tool, which says how far it has come.

use std::time::Duration;

use anyhow::Result;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServiceExt, schemars, tool, tool_router};
use serde::Deserialize;

#[derive(Deserialize, schemars::JsonSchema)]
struct Book {
    /// How many pages to read.
    pages: u16,
}

struct Reader;

#[tool_router(server_handler)]
impl Reader {
    /// Read a book, page by page.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn read_book(
        Parameters(Book { pages }): Parameters<Book>,
        context: RequestContext<RoleServer>,
    ) -> Result<String, String> {
        for page in 1..=pages {
            let reading = tokio::time::sleep(Duration::from_millis(10));
            let read = context.ct.run_until_cancelled(reading).await;
            read.ok_or(format!("cancelled on page {page}"))?;
            // TODO: report progress, if the client has asked for it.
        }
        Ok(format!("Read {pages} pages."))
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    Reader.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
