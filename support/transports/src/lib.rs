//! Client transports that survive anyone's MCP server. rmcp's own expect a server that follows
//! the specification; these also meet ones that crash, flood, or write broken JSON, and say so.

mod decode;
mod diagnosis;
mod flood;
pub mod http;
pub mod stdio;
mod tool_result;

use std::time::Duration;

use common::ClientOptions;
use rmcp::service::{ClientInitializeError, RunningService};
use rmcp::transport::Transport;
use rmcp::{ClientHandler, ClientLifecycleMode, ClientServiceExt, RoleClient};

pub use decode::{decode, unreadable_event};
use diagnosis::{Diagnosed, Diagnosis};
use flood::FloodLimit;

/// After this much silence on `server/discover`, the older `initialize` is tried.
const DISCOVER_TIMEOUT: Duration = Duration::from_secs(2);

/// `options.watch`, with a limit on floods and a reason for every request that gets no answer.
pub fn guard<T: Transport<RoleClient> + 'static>(
    name: &str,
    transport: T,
    options: &ClientOptions,
) -> impl Transport<RoleClient, Error = T::Error> + use<T> {
    guard_with(name, transport, options, Diagnosis::default())
}

fn guard_with<T: Transport<RoleClient> + 'static>(
    name: &str,
    transport: T,
    options: &ClientOptions,
    diagnosis: Diagnosis,
) -> impl Transport<RoleClient, Error = T::Error> + use<T> {
    let limited = FloodLimit::new(name, options.watch(name, transport), diagnosis.clone());
    Diagnosed::new(name, limited, diagnosis)
}

/// rmcp's `serve_with_lifecycle`, with its large future kept off the stack. Windows has 1 MiB.
pub async fn open<H: ClientHandler>(
    me: H,
    transport: impl Transport<RoleClient> + 'static,
    lifecycle: ClientLifecycleMode,
) -> anyhow::Result<RunningService<RoleClient, H>> {
    Ok(Box::pin(me.serve_with_lifecycle(transport, lifecycle)).await?)
}

/// Whether the server's first answer made no sense, as when it does not know the question.
fn is_nonsense(error: &ClientInitializeError) -> bool {
    use ClientInitializeError::*;
    match error {
        LegacyFallbackFailed { fallback, .. } => {
            matches!(**fallback, UncorrelatedErrorResponse { .. } | ConflictInitResponseId(..))
        }
        ExpectedInitResult(_)
        | ResponseDecode { .. }
        | NoCompatibleProtocolVersion { .. }
        | UncorrelatedErrorResponse { .. }
        | ConflictInitResponseId(..) => true,
        _ => false,
    }
}
