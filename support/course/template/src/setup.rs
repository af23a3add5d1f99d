//! How the server is made. Open here what all its clients share, such as a database.

use anyhow::Result;

use crate::server::HelloWorld;

/// Over HTTP, an older client needs a session to subscribe, or to answer the server's questions.
pub const NEEDS_SESSIONS: bool = false;

/// Runs once. The function that it gives runs for each client or request, so keep that cheap.
pub fn server_factory() -> Result<impl Fn() -> HelloWorld + Clone + Send + Sync> {
    Ok(|| HelloWorld)
}
