//! Calls the tool with progress tokens of each kind, and with none, which rmcp's client never does.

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
        WrongAnswer {
            replace: "get_progress_token()",
            with: "get_progress_token().filter(|_| page < pages)",
            lacks: "progress 1 of 1",
        },
        WrongAnswer {
            replace: "with_total(pages.into())",
            with: "with_total(page.into())",
            lacks: "progress 1 of 12",
        },
        WrongAnswer {
            replace: "get_progress_token() {",
            with: r#"get_progress_token().ok_or("no token").map(Some)? {"#,
            lacks: "no progress",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let server = program.connect(&[]).await?;
    server.call("read_book", json!({ "pages": 2 })).await?.expect_text("Read 2 pages.")?;

    // A token can be a text or a number.
    let random = (3 + program.random_number() % 4, json!(program.random_word()));
    for (pages, token) in [(1, json!("first")), (12, json!(7)), (0, json!("none")), random] {
        let heard = read_book(program, pages, json!({ "progressToken": token })).await?;
        for page in 1..=pages {
            let message = &heard.json[page as usize - 1];
            let report = &message["params"];
            let numbers = [&report["progress"], &report["total"]].map(Value::as_f64);
            heard.showing(message).expect(
                report["progressToken"] == token
                    && numbers == [page, pages].map(|n| Some(n as f64)),
                tr!("progress {page} of {pages}, with the token {token}"),
            )?;
        }
        let next = heard.showing(&heard.json[pages as usize]);
        next.expect(
            next.got.contains(&format!("Read {pages} pages.")),
            tr!("the result, after one report for each page"),
        )?;
    }

    let heard = read_book(program, 3, json!({})).await?;
    heard.expect(
        items(&heard.json).len() == 1 && heard.got.contains("Read 3 pages."),
        tr!("the result, and no progress: none was asked for"),
    )
}

async fn read_book(program: &Program, pages: u64, meta: Value) -> Result<Exchange> {
    let params = json!({ "name": "read_book", "arguments": { "pages": pages }, "_meta": meta });
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    program.speak(&[&call.to_string()]).await
}
