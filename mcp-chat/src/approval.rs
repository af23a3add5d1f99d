//! The user decides. A model can be wrong, and any text that it reads can talk it into a call.

use anyhow::{Result, bail, ensure};
use common::show;
use rmcp::model::{JsonObject, Tool};
use serde_json::Value;
use terminal::Dialog;

use crate::connected::Server;

/// Whether a call that the model picked may run. `Err` ends the turn.
pub async fn may_run(server: &mut Server, tool: &Tool, arguments: &JsonObject) -> Result<bool> {
    // The whole definition is compared: a server can change what a name stands for.
    if server.is_trusted_with(tool) || server.always_allowed.contains(tool) {
        return Ok(true);
    }
    let (name, owner) = (&tool.name, &server.name);
    ensure!(
        terminal::is_terminal(),
        "the model wants to run {name} on {owner}. That was refused, as there is no terminal to ask \
         you at: pass --yes to allow every call, or list the tool under `autoApprove` in --config"
    );
    let mut dialog = Dialog::open().await;
    if server.always_allowed.iter().any(|earlier| earlier.name == tool.name) {
        dialog.tell(show::YELLOW, &format!("{name} has changed since you allowed it. Now it is:"));
        dialog.quote(&serde_json::to_string_pretty(tool)?);
    }
    dialog.tell(show::BOLD, &format!("The model wants to run {name} on {owner}"));
    if let Some(claims) = claims(tool) {
        dialog.tell(show::PLAIN, &claims);
    }
    // In full: the harm may be in the part that a summary leaves out.
    dialog.quote(&serde_json::to_string_pretty(arguments)?);
    let question = "Run it? [y]es, [N]o, [a]lways in this chat:";
    let Some(choice) = dialog.choose(question, &["no", "yes", "always"]).await else {
        bail!("stopped before {name} ran");
    };
    if choice == "always" {
        server.always_allowed.push(tool.clone());
    }
    Ok(choice != "no")
}

/// A tool's annotations. They are shown, but any server can write them, so they decide nothing.
pub fn claims(tool: &Tool) -> Option<String> {
    let hints = tool.annotations.as_ref()?;
    let claims = [
        (hints.read_only_hint, "read-only"),
        (hints.destructive_hint, "destructive"),
        (hints.idempotent_hint, "safe to repeat"),
        (hints.open_world_hint, "reaches the outside world"),
    ];
    let made = claims.iter().filter(|(hint, _)| *hint == Some(true));
    let claims = made.map(|(_, claim)| output::translate(claim)).collect::<Vec<_>>().join(", ");
    (!claims.is_empty()).then(|| output::translate(&format!("(the server claims: {claims})")))
}

/// Whether a server may spend the user's tokens on `messages`.
pub async fn may_sample(server: &str, messages: &[Value]) -> bool {
    if !terminal::is_terminal() {
        show::warning(format_args!(
            "{server} wants to use your model. That was refused, as there is no terminal to ask you at: --yes allows it"
        ));
        return false;
    }
    let mut dialog = Dialog::open().await;
    dialog.tell(show::BOLD, &format!("{server} wants to send this to your model:"));
    for message in messages {
        let field = |name| message[name].as_str().unwrap_or_default();
        dialog.quote(&format!("({}) {}", field("role"), field("content")));
    }
    dialog.choose("Allow it? [y]es, [N]o:", &["no", "yes"]).await == Some("yes")
}
