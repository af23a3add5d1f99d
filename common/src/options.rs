//! The flags that every client takes.

use std::path::PathBuf;
use std::time::Duration;

use rmcp::model::{ClientConfig, ProtocolVersion};
use rmcp::transport::Transport;
use rmcp::{ClientLifecycleMode, RoleClient};

use crate::timeout::{DEFAULT_TIMEOUT, Timeout};
use crate::wire;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Client options", about = None, long_about = None)]
#[command(defer(output::translate_help))]
pub struct ClientOptions {
    /// Print every message as it passes, on stderr
    #[arg(long, global = true)]
    pub wire: bool,

    /// Write the run as a Mermaid sequence diagram
    #[arg(long, global = true, value_name = "FILE.md")]
    pub diagram: Option<PathBuf>,

    /// Speak this version of MCP, such as 2025-11-25 [default: the newest that the server knows]
    #[arg(long, global = true, value_name = "VERSION", value_parser = known_version)]
    pub protocol: Option<ProtocolVersion>,

    /// How long a server may stay silent [default: 60]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: Option<u32>,
}

impl ClientOptions {
    /// `--protocol`: leaves both as they are, unless the flag names a version.
    pub fn pin_protocol(
        &self,
        me: ClientConfig,
        lifecycle: ClientLifecycleMode,
    ) -> (ClientConfig, ClientLifecycleMode) {
        match self.protocol.clone() {
            None => (me, lifecycle),
            Some(version) if version.has_initialize() => {
                (me.with_protocol_version(version), ClientLifecycleMode::Initialize)
            }
            Some(version) => {
                (me, ClientLifecycleMode::Discover { preferred_versions: vec![version] })
            }
        }
    }

    /// `--wire`, `--diagram` and `--timeout`, for the transport of the server called `name`.
    pub fn watch<T: Transport<RoleClient> + 'static>(
        &self,
        name: &str,
        transport: T,
    ) -> impl Transport<RoleClient, Error = T::Error> + use<T> {
        let limit = self.timeout.map(|seconds| Duration::from_secs(seconds.into()));
        Timeout::new(wire::tap(name, transport), name, limit.unwrap_or(DEFAULT_TIMEOUT))
    }
}

fn known_version(text: &str) -> Result<ProtocolVersion, String> {
    let known = ProtocolVersion::KNOWN_VERSIONS;
    let found = known.iter().find(|version| version.as_str() == text);
    found.cloned().ok_or_else(|| {
        let names: Vec<_> = known.iter().map(ProtocolVersion::as_str).collect();
        format!("the versions of MCP are {}", names.join(", "))
    })
}
