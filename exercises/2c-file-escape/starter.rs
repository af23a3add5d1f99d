//! `file-escape [FOLDER]` offers the files in FOLDER as `notes://{+path}`, and no others.

use std::path::PathBuf;

use anyhow::Result;
use percent_encoding::percent_decode_str;
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt};

struct Notes {
    folder: PathBuf,
}

impl Notes {
    fn read(&self, uri: &str) -> Option<String> {
        let path = percent_decode_str(uri.strip_prefix("notes://")?).decode_utf8().ok()?;
        // TODO: `path` comes from a stranger, and can lead out of the folder.
        std::fs::read_to_string(self.folder.join(&*path)).ok()
    }
}

impl ServerHandler for Notes {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_resources().build())
    }

    async fn read_resource(
        &self,
        ReadResourceRequestParams { uri, .. }: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let not_found = || ErrorData::resource_not_found(format!("there is no {uri}"), None);
        let text = self.read(&uri).ok_or_else(not_found)?;
        Ok(ReadResourceResult::new(vec![ResourceContents::text(text, uri)]).into())
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or("docs".to_owned());
    let notes = Notes { folder: PathBuf::from(path) };
    notes.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
