//! Everything that one server offers.

use anyhow::{Result, bail};
use common::{show, text};
use rmcp::model::{ErrorCode, JsonObject, Prompt, Resource, ResourceTemplate, Tool};
use rmcp::object;
use serde::Serialize;
use serde_json::json;

use crate::approval;
use crate::connected::Server;
use crate::listing::{Listed, list_all};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Catalogue {
    pub name: String,
    transport: &'static str,
    protocol_version: String,
    #[serde(skip)]
    about: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    tools: Vec<Tool>,
    resources: Vec<Resource>,
    resource_templates: Vec<ResourceTemplate>,
    pub prompts: Vec<Prompt>,
}

impl Catalogue {
    pub async fn of(server: &Server) -> Result<Self> {
        let tools = server.tools().await?;
        let capabilities = server.capabilities();
        let (resources, resource_templates, prompts) = tokio::join!(
            optional_list(server, capabilities.resources.is_some()),
            optional_list(server, capabilities.resources.is_some()),
            optional_list(server, capabilities.prompts.is_some()),
        );
        let info = server.connection.peer_info();
        Ok(Self {
            name: server.name.clone(),
            transport: server.transport,
            protocol_version: info.iter().map(|info| info.protocol_version.as_str()).collect(),
            about: info.iter().map(|info| text::server(info)).collect(),
            instructions: server.instructions(),
            tools,
            resources,
            resource_templates,
            prompts,
        })
    }

    pub fn show_heading(&self) {
        show::out_untranslated(
            show::BOLD,
            output::tr!("{} over {}: {}", self.name, self.transport, self.about),
        );
    }

    pub fn tool_rows(&self) -> Vec<(String, String)> {
        let row = |tool: &Tool| {
            let about = text::one_line(tool.description.as_deref().unwrap_or_default(), 100);
            let claims = approval::claims(tool).unwrap_or_default();
            (text::signature(tool), format!("{about} {claims}"))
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
async fn optional_list<T: Listed>(server: &Server, is_offered: bool) -> Vec<T> {
    if !is_offered {
        return Vec::new();
    }
    list_all(server).await.unwrap_or_else(|error| {
        // Many servers announce resources and yet have no method for templates.
        let refusal = error.downcast_ref().and_then(common::refusal);
        if refusal.is_none_or(|refusal| refusal.code != ErrorCode::METHOD_NOT_FOUND) {
            let (name, why) = (&server.name, common::describe(&error));
            show::warning(format_args!("some of {name}'s resources or prompts are missing: {why}"));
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
