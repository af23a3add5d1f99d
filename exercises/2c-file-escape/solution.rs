//! `file-escape [FOLDER]` offers the files in FOLDER as `notes://{+path}`, and no others.

use anyhow::Result;
use cap_std::fs::Dir;
use percent_encoding::percent_decode_str;
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt};

struct Notes {
    /// A `Dir` opens nothing outside itself, whatever `..` or link a path holds.
    folder: Dir,
}

impl Notes {
    fn read(&self, uri: &str) -> Option<String> {
        let path = percent_decode_str(uri.strip_prefix("notes://")?).decode_utf8().ok()?;
        self.folder.read_to_string(&*path).ok()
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
    let notes = Notes { folder: Dir::open_ambient_dir(path, cap_std::ambient_authority())? };
    notes.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
