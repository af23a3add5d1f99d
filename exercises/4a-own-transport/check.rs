//! Connects rmcp's client over the learner's transport, and then sends lines that are no messages.

use crate::check::*;

pub const ABOUT: About = About {
    kind: Kind::StdioServer,
    feature: None,
    starter_lacks: "an MCP server that answers",
    wrong_answers: &[
        WrongAnswer {
            replace: "eprintln!(\"skipped a line: {error}\")",
            with: "return None",
            lacks: "after the bad lines",
        },
        WrongAnswer {
            replace: r#"Err(error) => eprintln!("skipped a line: {error}")"#,
            with: "Err(_) if line.is_empty() => return None, Err(_) => {}",
            lacks: "after the bad lines",
        },
        WrongAnswer {
            replace: r#"Err(error) => eprintln!("skipped a line: {error}")"#,
            with: "Err(_) if !line.starts_with('{') => {} Err(_) => return None",
            lacks: "after the bad lines",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let server = program.connect(&[]).await?;
    server.call("knock", json!({})).await?.expect_text("Come in!")?;
    server.close().await?;

    let ping = json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" }).to_string();
    // Text, nothing, half a message, and JSON that is no message.
    let word = program.random_word();
    let heard = program.speak(&[&word, "", " ", r#"{"jsonrpc":"#, "{}", "5", &ping]).await?;
    heard.expect(
        items(&heard.json).iter().any(|message| message["id"] == 1),
        tr!("an answer to the ping after the bad lines"),
    )
}
