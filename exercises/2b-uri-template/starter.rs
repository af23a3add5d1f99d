//! A server with one resource template, `welcome://{name}`.

use anyhow::Result;
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt};

/// The text at `uri`, or `None` if there is no such resource.
fn text_at(uri: &str) -> Option<String> {
    // TODO: fill the template's blank from the URI.
    (uri == "welcome://Ada").then(|| "Welcome, Ada!".to_owned())
}

struct Doorman;

impl ServerHandler for Doorman {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_resources().build())
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let template = ResourceTemplate::new("welcome://{name}", "welcome");
        Ok(ListResourceTemplatesResult::with_all_items(vec![template]))
    }

    async fn read_resource(
        &self,
        ReadResourceRequestParams { uri, .. }: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let not_found = || ErrorData::resource_not_found(format!("there is no {uri}"), None);
        let text = text_at(&uri).ok_or_else(not_found)?;
        Ok(ReadResourceResult::new(vec![ResourceContents::text(text, uri)]).into())
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    Doorman.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
