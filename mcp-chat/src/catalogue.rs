//! Everything that one server offers.

use anyhow::{Result, bail};
use bmi_time::{ToolSource, tool_source::MAX_PAGES};
use common::{show, text};
use rmcp::model::{ErrorCode, JsonObject, Prompt, Resource, ResourceTemplate, Tool};
use rmcp::{ServiceError, object, service::MergedList};
use serde::Serialize;
use serde_json::json;

use crate::approval;
use crate::client::Server;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Catalogue {
    pub name: String,
    transport: &'static str,
    protocol_version: String,
    #[serde(skip)]
    about: String,
    tools: Vec<Tool>,
    resources: Vec<Resource>,
    resource_templates: Vec<ResourceTemplate>,
    pub prompts: Vec<Prompt>,
}

impl Catalogue {
    /// Each `list_all_…` follows the server's pages to the last.
    pub async fn of(server: &mut Server) -> Result<Self> {
        let tools = server.connection.list().await?.into_iter().map(|known| known.tool).collect();
        let (client, offers) = (&server.connection, server.offers());
        let (has_resources, has_prompts) = (offers.resources.is_some(), offers.prompts.is_some());
        let name = &server.name;
        let (resources, resource_templates, prompts) = tokio::join!(
            extras(name, has_resources, client.list_all_resources_with_max_pages(MAX_PAGES)),
            extras(
                name,
                has_resources,
                client.list_all_resource_templates_with_max_pages(MAX_PAGES)
            ),
            extras(name, has_prompts, client.list_all_prompts_with_max_pages(MAX_PAGES)),
        );
        let info = client.peer_info();
        Ok(Self {
            name: server.name.clone(),
            transport: server.transport,
            protocol_version: info.iter().map(|info| info.protocol_version.as_str()).collect(),
            about: info.iter().map(|info| text::server(info)).collect(),
            tools,
            resources,
            resource_templates,
            prompts,
        })
    }

    pub fn show_heading(&self) {
        show::out(
            show::BOLD,
            format_args!("{} over {}: {}", self.name, self.transport, self.about),
        );
    }

    pub fn tool_rows(&self) -> Vec<(String, String)> {
        let row = |tool: &Tool| {
            let about = text::one_line(tool.description.as_deref().unwrap_or_default(), 100);
            (text::signature(tool), about + &approval::claims(tool))
        };
        self.tools.iter().map(row).collect()
    }

    pub fn resource_rows(&self) -> Vec<(String, String)> {
        let fixed = self.resources.iter().map(|r| (&r.uri, &r.description, &r.name));
        let templates =
            self.resource_templates.iter().map(|t| (&t.uri_template, &t.description, &t.name));
        let rows = fixed.chain(templates);
        rows.map(|(uri, about, name)| (uri.clone(), about.as_ref().unwrap_or(name).clone()))
            .collect()
    }

    pub fn prompt_rows(&self) -> Vec<(String, String)> {
        let row = |prompt: &Prompt| {
            let as_tool = Tool::new(prompt.name.clone(), "", prompt_schema(prompt));
            (text::signature(&as_tool), prompt.description.clone().unwrap_or_default())
        };
        self.prompts.iter().map(row).collect()
    }
}

/// A prompt's arguments as a schema, like a tool's. They are always strings.
pub fn prompt_schema(prompt: &Prompt) -> JsonObject {
    let arguments = prompt.arguments.iter().flatten();
    let properties: JsonObject = (arguments.clone())
        .map(|a| (a.name.clone(), json!({ "type": "string", "description": a.description })))
        .collect();
    let required: Vec<_> =
        arguments.filter(|a| a.required == Some(true)).map(|a| &a.name).collect();
    object!({ "properties": properties, "required": required })
}

/// A list of resources or prompts. If it fails, the server's tools are still of use.
async fn extras<T>(
    server: &str,
    offered: bool,
    list: impl Future<Output = Result<MergedList<T>, ServiceError>>,
) -> Vec<T> {
    if !offered {
        return Vec::new();
    }
    list.await.map(|list| list.items).unwrap_or_else(|error| {
        // Many servers announce resources and yet have no method for templates.
        if common::refusal(&error).is_none_or(|why| why.code != ErrorCode::METHOD_NOT_FOUND) {
            let why = common::describe(&error.into());
            show::warning(format_args!(
                "some of {server}'s resources or prompts are missing: {why}"
            ));
        }
        Vec::new()
    })
}

/// The one candidate that `wanted` means: `name`, or `server/name` where servers share a name.
pub fn find<'a, T>(
    kind: &str,
    wanted: &str,
    candidates: &'a [T],
    names: impl Fn(&T) -> (&str, &str),
) -> Result<&'a T> {
    let full_name = |candidate: &T| format!("{}/{}", names(candidate).0, names(candidate).1);
    let found: Vec<_> =
        candidates.iter().filter(|c| names(c).1 == wanted || full_name(c) == wanted).collect();
    match found[..] {
        [one] => Ok(one),
        [] => {
            let known: Vec<_> = candidates.iter().map(|candidate| names(candidate).1).collect();
            bail!(
                "there is no {kind} `{wanted}`. The {kind}s are: [{}]",
                text::one_line(&known.join(", "), 500)
            )
        }
        _ => {
            let choices: Vec<_> = found.into_iter().map(full_name).collect();
            bail!("several servers have the {kind} `{wanted}`: say {}", choices.join(" or "))
        }
    }
}
