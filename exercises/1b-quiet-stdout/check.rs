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
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let server = program.connect(&[]).await?;
    let count = 3 + fresh::number() % 20;
    let text = (0..count).map(|_| fresh::word()).collect::<Vec<_>>().join(" ");
    server.call("count_words", json!({ "text": text })).await?.expect_number(count as f64)?;
    let output = server.close().await?;

    let whole = program.sending(tr!(
        "a call of count_words, then the end of input",
        "调用一次 count_words，然后关闭输入"
    ));
    for line in output.stdout().lines() {
        let message: Value = serde_json::from_str(line).unwrap_or_default();
        whole.showing(tr!("the line {line:?}", "这样一行：{line:?}")).expect(
            message["jsonrpc"] == "2.0",
            tr!("only JSON-RPC messages on stdout", "stdout 上只有 JSON-RPC 消息"),
        )?;
    }
    let logs = whole.showing(output.stderr());
    for log in ["is starting", &format!("counted {count} words"), "has stopped"] {
        let expected = tr!("the log line \"{log}\" on stderr", "日志“{log}”出现在 stderr 上");
        logs.expect(logs.got.contains(log), expected)?;
    }
    Ok(())
}
