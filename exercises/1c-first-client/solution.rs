//! A client: `first-client NAME SERVER [ARGS]` lists a server's tools, and has it greet NAME.

use anyhow::{Result, bail};
use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::transport::TokioChildProcess;
use rmcp::{ClientLifecycleMode, ClientServiceExt, object};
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

    for tool in client.list_all_tools().await? {
        println!("{}", tool.name);
    }

    let request = CallToolRequestParams::new("hello").with_arguments(object!({ "text": name }));
    let result = client.call_tool(request).await?;
    for block in result.content.iter().filter_map(|block| block.as_text()) {
        println!("{}", block.text);
    }

    client.cancel().await?;
    Ok(())
}
