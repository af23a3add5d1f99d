//! Starts a stdio server of any age, and connects to it.

mod command;
mod lines;
mod opening;
mod process;
mod stderr;
mod withheld;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use common::ClientOptions;
use rmcp::service::RunningService;
use rmcp::{ClientHandler, ClientLifecycleMode, RoleClient};
use tokio::sync::Mutex;

use crate::diagnosis::Diagnosis;
use crate::{is_nonsense, open};
pub use command::ServerCommand;
use opening::Opening;
use process::Process;

/// Closing or dropping the connection stops the server.
pub async fn connect<H: ClientHandler + Clone>(
    name: &str,
    command: &ServerCommand,
    me: H,
    lifecycle: ClientLifecycleMode,
    options: &ClientOptions,
) -> Result<RunningService<RoleClient, H>> {
    let start = |diagnosis: Diagnosis| -> Result<_> {
        let process = Process::spawn(name, command, diagnosis.clone())?;
        Ok(crate::guard_with(name, process, options, diagnosis))
    };
    let diagnosis = Diagnosis::default();
    let transport = start(diagnosis.clone())?;
    let ClientLifecycleMode::Auto { preferred_versions, .. } = lifecycle.clone() else {
        return open(me, transport, lifecycle).await;
    };

    let (transport, answered_late) =
        (Arc::new(Mutex::new(transport)), Arc::<AtomicBool>::default());
    let opening = Opening::new(transport.clone().lock_owned().await, Some(answered_late.clone()));
    let error = match open(me.clone(), opening, lifecycle).await {
        Ok(connection) => return Ok(connection),
        Err(error) => error,
    };
    let hung_up = diagnosis.findings().hung_up;
    if hung_up || error.downcast_ref().is_some_and(is_nonsense) {
        // `server/discover` kills Python's `mcp` before 1.9.4, and confuses some servers that
        // were written by hand.
        drop(transport);
        let transport = start(Diagnosis::default())?;
        open(me, transport, ClientLifecycleMode::Initialize).await
    } else if answered_late.load(Ordering::Relaxed) {
        // A current server that was slow to start, and has refused `initialize`.
        let opening = Opening::new(transport.lock_owned().await, None);
        let discover = ClientLifecycleMode::Discover { preferred_versions };
        open(me, opening, discover).await
    } else {
        Err(error)
    }
}
