//! A client: `first-client NAME SERVER [ARGS]` lists a server's tools, and has it greet NAME.

use anyhow::{Result, bail};
use rmcp::model::ProtocolVersion;
use rmcp::transport::TokioChildProcess;
use rmcp::{ClientLifecycleMode, ClientServiceExt};
use tokio::process::Command;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let [name, program, args @ ..] = &words[..] else { bail!("give NAME SERVER [ARGS]") };

    // The server is a child process. Its stdin and stdout are the transport.
    let mut command = Command::new(program);
    command.args(args);
    let transport = TokioChildProcess::new(command)?;
    // The current protocol, or the older one if the server knows no other.
    let lifecycle = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::LATEST],
        legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
    };
    // `()` is the simplest client: it only asks.
    let client = ().serve_with_lifecycle(transport, lifecycle).await?;

    // TODO: print the name of each tool.

    // TODO: call `hello` with `name` as its `text`, and print the text that comes back.
    println!("nobody has greeted {name} yet");

    client.cancel().await?;
    Ok(())
}
