//! How the server is made: one store, which all its clients share.

use std::io;

use anyhow::Result;
use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

use crate::{database, server::Todos, store::Store};

/// Over HTTP, an older client needs a session to subscribe.
pub const NEEDS_SESSIONS: bool = true;

/// Runs once. The function that it gives runs for each client or request, so keep that cheap.
pub fn server_factory() -> Result<impl Fn() -> Todos + Clone + Send + Sync> {
    // Logs go to stderr, since stdout may carry the protocol.
    let own_logs = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
    tracing_subscriber::registry().with(fmt::layer().with_writer(io::stderr)).with(own_logs).init();

    let store = Store::open(&database::default_path()?)?;
    Ok(move || Todos::new(store.clone()))
}
