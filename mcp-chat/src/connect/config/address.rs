//! Where an entry's server is: a command to start, or a URL.

use anyhow::{Context, Result, ensure};
use common::expand_home;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use sign_in::OAuthSettings;
use transports::stdio::ServerCommand;

use super::entry::Entry;
use crate::connect::target::{Address, Remote};

/// Gemini CLI's name for it; the usual one; Windsurf's; Cherry Studio's.
const URL_FIELDS: [&str; 4] = ["httpUrl", "url", "serverUrl", "baseUrl"];
const TYPE_FIELDS: [&str; 3] = ["type", "transportType", "transport"];

pub fn read(entry: &Entry) -> Result<Address> {
    let types = TYPE_FIELDS.map(|field| entry.get(field));
    let is = |kind: &str| types.iter().any(|value| *value == kind);
    let mut url = None;
    for field in URL_FIELDS {
        url = url.or(entry.text(field)?);
    }
    // A host's form may keep the URL of a server that was changed to a command.
    let is_command = is("stdio") && entry.text("command")?.is_some();
    let Some(url) = url.filter(|_| !is_command) else { return command(entry).map(Address::Stdio) };
    let remote = Remote::new(&url)?;
    let (headers, oauth) = (headers(entry)?, oauth(entry)?);
    Ok(Address::Http(Remote { headers, oauth, sse: is("sse"), ..remote }.into()))
}

fn command(entry: &Entry) -> Result<ServerCommand> {
    let program = entry.text("command")?.context("it needs a `command` or a `url`")?;
    ensure!(entry.get("envFile").is_null(), "`envFile` is not supported: put the values in `env`");
    let (program, args) = (expand_home(program), entry.list("args")?);
    let command = match args.is_empty() {
        // Cursor allows the whole command line in `command`.
        true => ServerCommand::parse(&program)?,
        false => ServerCommand {
            program,
            args: args.into_iter().map(expand_home).collect(),
            ..ServerCommand::default()
        },
    };
    let env = entry.pairs("env")?.into_iter().map(|(name, value)| (name, expand_home(value)));
    let cwd = entry.variables.folder(entry.text("cwd")?.map(expand_home));
    Ok(ServerCommand { env: env.collect(), cwd, withhold_args: true, ..command })
}

fn headers(entry: &Entry) -> Result<HeaderMap> {
    let header = |(name, value): (String, String)| {
        let value = value.trim();
        // A server that repeats `Bearer TOKEN` often leaves out the first word.
        [value].into_iter().chain(value.split(' ').next_back()).for_each(output::secrets::hide);
        // The name is not quoted: by mistake, it may be the whole line `Authorization: …`.
        let name = HeaderName::try_from(name.trim())
            .context("the name of a header has a character that HTTP does not allow")?;
        let mut value = HeaderValue::try_from(value).ok().with_context(|| {
            format!("the header `{name}` has a character that HTTP does not allow")
        })?;
        value.set_sensitive(true);
        Ok((name, value))
    };
    entry.pairs("headers")?.into_iter().map(header).collect()
}

fn oauth(entry: &Entry) -> Result<OAuthSettings> {
    let Some(fields) = entry.all("oauth").find(|fields| !fields.is_boolean()) else {
        return Ok(OAuthSettings::default());
    };
    ensure!(fields.is_object(), r#"`oauth` must look like {{"clientId": "…"}}"#);
    let oauth = Entry::new(fields, entry.variables)?;
    let scopes = match oauth.get("scopes").is_string() {
        true => Vec::from_iter(oauth.text("scopes")?),
        false => oauth.list("scopes")?,
    };
    let port = oauth.text("callbackPort")?.map(|port| port.parse()).transpose();
    let settings = OAuthSettings {
        client_id: oauth.text("clientId")?,
        client_secret: oauth.text("clientSecret")?,
        client_metadata_url: oauth.text("clientMetadataUrl")?,
        callback_port: port.context("`callbackPort` must be the number of a port")?,
        scopes: scopes.iter().flat_map(|text| text.split_whitespace()).map(String::from).collect(),
    };
    ensure!(
        settings.client_id.is_some() || settings.client_secret.is_none(),
        "`clientSecret` needs its `clientId`"
    );
    Ok(settings)
}
