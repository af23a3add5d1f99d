//! Calls the tool with a fresh progress token, and with none, which rmcp's client never does.

use crate::check::*;

pub const ABOUT: About = About {
    kind: Kind::StdioServer,
    feature: None,
    starter_lacks: "progress 1 of",
    wrong_answers: &[
        WrongAnswer { replace: "page.into()", with: "(page - 1).into()", lacks: "progress 1 of" },
        WrongAnswer {
            replace: "get_progress_token()",
            with: "get_progress_token().or(serde_json::from_str(\"0\").ok())",
            lacks: "no progress",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let (pages, token) = (3 + fresh::number() % 4, fresh::word());
    let (server, arguments) = (program.connect(&[]).await?, json!({ "pages": pages }));
    let done = format!("Read {pages} pages.");
    server.call("read_book", arguments.clone()).await?.expect_text(&done)?;

    let call = |meta: Value| {
        let params = json!({ "name": "read_book", "arguments": arguments, "_meta": meta });
        json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }).to_string()
    };
    let heard = program.speak(&[&call(json!({ "progressToken": token }))]).await?;
    for page in 1..=pages {
        let message = &heard.json[page as usize - 1];
        let report = &message["params"];
        let numbers = [&report["progress"], &report["total"]].map(Value::as_f64);
        heard.showing(message).expect(
            report["progressToken"] == token && numbers == [page, pages].map(|n| Some(n as f64)),
            tr!(
                "progress {page} of {pages}, with the token {token}",
                "进度 {page}/{pages}，并带上 token {token}"
            ),
        )?;
    }

    let heard = program.speak(&[&call(json!({}))]).await?;
    heard.expect(
        items(&heard.json).len() == 1 && heard.got.contains(&done),
        tr!("the result, and no progress: none was asked for", "只返回结果：客户端没有要进度"),
    )
}
