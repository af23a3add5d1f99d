//! Starts the real server, and calls it as a client would.

use rmcp::model::CallToolRequestParams;
use rmcp::transport::TokioChildProcess;
use rmcp::{ServiceExt, object};

#[tokio::test]
async fn a_tool_answers_over_stdio() -> anyhow::Result<()> {
    let mut server = tokio::process::Command::new(env!("CARGO_BIN_EXE_my-server"));
    server.arg("server");
    let client = ().serve(TokioChildProcess::new(server)?).await?;

    let arguments = object!({ "text": "Ada" });
    let request = CallToolRequestParams::new("hello").with_arguments(arguments);
    let result = client.call_tool(request).await?;
    let text = result.content[0].as_text().map(|block| block.text.as_str());
    assert_eq!(text, Some("Hello, Ada!"));

    client.cancel().await?;
    Ok(())
}
