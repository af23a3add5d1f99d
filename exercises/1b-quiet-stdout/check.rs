//! Reads the raw stream, because rmcp's client skips a line that is not JSON.

use crate::check::*;

pub const ABOUT: About = About {
    kind: Kind::StdioServer,
    feature: None,
    starter_lacks: "only JSON-RPC",
    wrong_answers: &[
        WrongAnswer {
            replace: "eprintln!(\"the counter has",
            with: "println!(\"the counter has",
            lacks: "only JSON-RPC",
        },
        WrongAnswer {
            replace: "eprintln!(\"counted {count} words\");",
            with: "",
            lacks: "on stderr",
        },
        WrongAnswer {
            replace: r#"eprintln!("counted"#,
            with: r#"print!("counted"#,
            lacks: "only JSON-RPC",
        },
        WrongAnswer {
            replace: r#"eprintln!("the counter has"#,
            with: r#"print!("the counter has"#,
            lacks: "only JSON-RPC",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let server = program.connect(&[]).await?;
    let count = 3 + program.random_number() % 20;
    let text = (0..count).map(|_| program.random_word()).collect::<Vec<_>>().join(" ");
    server.call("count_words", json!({ "text": text })).await?.expect_number(count as f64)?;
    server.call("count_words", json!({ "text": "" })).await?.expect_number(0.0)?;
    let output = server.close().await?;

    let whole = program.sending(tr!("two calls of count_words, then the end of input"));
    for line in output.stdout().lines() {
        let message: Value = serde_json::from_str(line).unwrap_or_default();
        whole
            .showing(tr!("the line {line:?}"))
            .expect(message["jsonrpc"] == "2.0", only_messages())?;
    }
    let logs = whole.showing(output.stderr());
    let counted = format!("counted {count} words");
    for log in ["the counter is starting", &counted, "counted 0 words", "the counter has stopped"] {
        let expected = tr!("the log line \"{log}\" on stderr");
        logs.expect(logs.got.contains(log), expected)?;
    }
    Ok(())
}
