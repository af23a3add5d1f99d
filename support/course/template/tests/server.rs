//! Starts the real server, and calls it as a client would.

use rmcp::model::CallToolRequestParams;
use rmcp::transport::TokioChildProcess;
use rmcp::{ServiceExt, object};

#[tokio::test]
async fn counts_the_words_in_a_text() -> anyhow::Result<()> {
    let mut server = tokio::process::Command::new(env!("CARGO_BIN_EXE_my-server"));
    server.arg("server");
    let client = ().serve(TokioChildProcess::new(server)?).await?;

    let arguments = object!({ "text": "to be or  not to be" });
    let request = CallToolRequestParams::new("count_words").with_arguments(arguments);
    let result = client.call_tool(request).await?;
    assert_eq!(result.content[0].as_text().map(|block| block.text.as_str()), Some("6"));

    client.cancel().await?;
    Ok(())
}
