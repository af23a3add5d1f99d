//! The user decides. A model can be wrong, and any text that it reads can talk it into a call.

use anyhow::{Result, bail, ensure};
use ask_back::terminal;
use bmi_time::ServerTool;
use common::{show, text};
use rmcp::model::{JsonObject, Tool};

use crate::connect::target::Approved;

/// Whether a call that the model picked may run. `Err` ends the turn.
pub async fn may_run(
    wanted: &ServerTool,
    arguments: &JsonObject,
    approved: &mut Approved,
) -> Result<bool> {
    let ServerTool { server, tool } = wanted;
    let always = match approved {
        Approved::Only(tools) if !tools.contains(&*tool.name) => tools,
        _ => return Ok(true),
    };
    ensure!(
        terminal::is_there(),
        "the model wants to run {} on {server}. That was refused, as there is no terminal to ask \
         you at: pass --yes to allow every call, or list the tool under `autoApprove` in --config",
        tool.name
    );
    let mut terminal = terminal::take_afresh().await;
    let name = text::one_line(&tool.name, 128);
    terminal.tell(show::BOLD, format!("The model wants to run {name} on {server}{}", claims(tool)));
    // In full: the harm may be in the part that a summary leaves out.
    terminal.tell(show::PLAIN, serde_json::to_string_pretty(arguments)?);
    match terminal
        .choose("Run it? [y]es, [N]o, [a]lways in this chat:", &["no", "yes", "always"])
        .await
    {
        Some("yes") => Ok(true),
        Some("always") => {
            always.insert(tool.name.to_string());
            Ok(true)
        }
        Some(_) => Ok(false),
        None => bail!("stopped before {name} ran"),
    }
}

/// A tool's annotations. They are shown, but any server can write them, so they decide nothing.
pub fn claims(tool: &Tool) -> String {
    let hints = tool.annotations.clone().unwrap_or_default();
    let claims = [
        (hints.read_only_hint, "read-only"),
        (hints.destructive_hint, "destructive"),
        (hints.idempotent_hint, "safe to repeat"),
        (hints.open_world_hint, "reaches the outside world"),
    ];
    let claims: Vec<_> =
        claims.iter().filter(|(hint, _)| *hint == Some(true)).map(|(_, claim)| *claim).collect();
    if claims.is_empty() {
        String::new()
    } else {
        format!(" (the server claims: {})", claims.join(", "))
    }
}

/// Whether a server may spend the user's tokens on `transcript`.
pub async fn may_sample(server: &str, transcript: &str) -> bool {
    if !terminal::is_there() {
        show::warning(format_args!(
            "{server} wants to use your model. That was refused, as there is no terminal to ask you at: --yes allows it"
        ));
        return false;
    }
    let mut terminal = terminal::take_afresh().await;
    terminal.tell(show::BOLD, format_args!("{server} wants to send this to your model:"));
    terminal.tell(show::PLAIN, format_args!("| {}", transcript.replace('\n', "\n| ")));
    terminal.choose("Allow it? [y]es, [N]o:", &["no", "yes"]).await == Some("yes")
}
