//! `login` and `logout`, and the offer to sign in when a server asks for that.

use std::error::Error;

use anyhow::{Context, Result, ensure};
use common::{ClientOptions, describe, show};
use rmcp::ServiceError;
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use terminal::Dialog;
use transports::http::{Cause, Client, HttpError};

use super::target::{Address, Remote, Target};

/// Signs in to each server that wants it. One that fails holds no other back.
pub async fn login(targets: &[Target], options: &ClientOptions) -> Result<()> {
    let mut failures = Vec::new();
    for target in targets {
        if let Err(error) = login_to(target, options).await {
            failures.push(format!("{}: {}", target.name, describe(&error)));
        }
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

async fn login_to(target: &Target, options: &ClientOptions) -> Result<()> {
    let name = &target.name;
    let Address::Http(remote) = target.address()? else {
        output::note(format_args!("{name} runs on this machine and needs no sign-in."));
        return Ok(());
    };
    let client = remote.client(name)?;
    let Some(sign_in) = &client.sign_in else {
        output::note(format_args!("{name} is given a fixed token, so there is no sign-in."));
        return Ok(());
    };
    match try_signed_out(name, remote, &client, options).await {
        Err(error) => match HttpError::inside(error.as_ref()).map(|error| &error.cause) {
            Some(Cause::SignInNeeded { challenge, .. }) => {
                sign_in.login(challenge.as_deref()).await?
            }
            _ => return Err(error),
        },
        // Some servers let anyone in, and want a sign-in only for some of their tools.
        Ok(()) if sign_in.is_offered().await? => sign_in.login(None).await?,
        Ok(()) => {
            output::note(format_args!("{name} asks for no sign-in."));
            return Ok(());
        }
    }
    output::note(format_args!("Signed in to {name}."));
    Ok(())
}

/// A sign-in starts with a request that has no token: the 401 says where to go.
async fn try_signed_out(
    name: &str,
    remote: &Remote,
    client: &Client,
    options: &ClientOptions,
) -> Result<()> {
    let me = Implementation::new("mcp-chat", env!("CARGO_PKG_VERSION"));
    let me = ClientConfig::new(ClientCapabilities::default(), me)
        .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
    let (me, _) = options.pin_protocol(me, rmcp::ClientLifecycleMode::Initialize);
    let client = Client { signed_out: true, ..client.clone() };
    let (connection, _) = super::over_http(name, remote, &client, me, options).await?;
    let listed = connection.list_tools(None).await;
    connection.cancel().await?;
    match listed {
        Err(error) if HttpError::inside(&error).is_some() => Err(error.into()),
        _ => Ok(()),
    }
}

pub async fn logout(targets: &[Target]) -> Result<()> {
    for target in targets {
        let name = &target.name;
        let Address::Http(remote) = target.address().with_context(|| name.clone())? else {
            continue;
        };
        match remote.sign_in(name).logout().await? {
            true => output::note(format_args!("Signed out of {name}.")),
            false => output::note(format_args!("You were not signed in to {name}.")),
        }
    }
    Ok(())
}

/// If a request failed for want of a sign-in, offers one. `true` means: send it again.
pub async fn offer_login(target: &Target, error: &ServiceError) -> Result<bool> {
    offer(target, error).await
}

pub(super) async fn offer(target: &Target, error: &(dyn Error + 'static)) -> Result<bool> {
    let Ok(Address::Http(remote)) = &target.address else { return Ok(false) };
    let error = HttpError::inside(error).filter(|_| terminal::is_terminal());
    let Some(HttpError { origin, cause: Cause::SignInNeeded { challenge, .. } }) = error else {
        return Ok(false);
    };
    // It stays open during the sign-in, so that other servers' questions wait their turn.
    let (name, mut dialog) = (&target.name, Dialog::open().await);
    dialog.tell(show::BOLD, &format!("The server {name} at {origin} wants you to sign in."));
    let agreed = dialog.choose("Sign in now? [Y]es, [n]o:", &["yes", "no"]).await == Some("yes");
    if agreed {
        remote.sign_in(name).login(challenge.as_deref()).await?;
        output::note(format_args!("Signed in to {name}."));
    }
    Ok(agreed)
}
