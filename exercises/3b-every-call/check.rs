//! Scripts a model that asks for three calls at once, of which the second fails.

use crate::check::*;

pub const ABOUT: About = About {
    kind: Kind::Client,
    feature: Some("http"),
    starter_lacks: "message for call_2",
    wrong_answers: &[
        WrongAnswer { replace: "call[\"id\"]", with: "calls[0][\"id\"]", lacks: "for call_2" },
        WrongAnswer {
            replace: "outcome.unwrap_or_else(|error| format!(\"Error: {error}\"))",
            with: "outcome.unwrap_or_default()",
            lacks: "no note called",
        },
        WrongAnswer {
            replace: "outcome.unwrap_or_else(|error| format!(\"Error: {error}\"))",
            with: "outcome?",
            lacks: "a second request",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let [first, lost, last, answer] = [(); 4].map(|()| fresh::word());
    let (pages, missing) = (fresh::number(), lost.clone());
    let read = move |title: &str| match title == missing {
        true => Err(format!("there is no note called {title}")),
        false => Ok(format!("{title} has {pages} pages")),
    };
    let titles = [&first, &lost, &last];
    let results = titles.map(|title| read(title).unwrap_or_else(|error| error));
    let tool = move |_: &str, arguments: &Value| read(arguments["title"].as_str().unwrap_or(""));
    let server = StandIn::start(&[("read_note", "title")], tool).await?;

    let arguments = titles.map(|title| json!({ "title": title }).to_string());
    let calls = arguments.each_ref().map(|arguments| ("read_note", arguments.as_str()));
    let model = Endpoint::start([Reply::calls(&calls), Reply::text(&answer)]);
    let situation = tr!(
        "one reply with three calls of read_note: {first}, {lost} (which fails) and {last}",
        "模型在一条回复里三次调用 read_note：{first}、{lost}（会失败）、{last}"
    );
    let run = program.ask(situation, &model, &server).await?;

    let Some(request) = model.requests().into_iter().nth(1) else {
        return Err(run.failure(tr!("a second request, with the results", "带着结果再次请求模型")));
    };
    let sent: Vec<_> = request.messages().iter().filter(|it| it["role"] == "tool").collect();
    for (position, result) in results.iter().enumerate() {
        let (id, message) = (format!("call_{}", position + 1), json!(sent.get(position)));
        run.showing(json!(sent)).expect(
            message["tool_call_id"] == id && message["content"].to_string().contains(result),
            tr!(
                "a `tool` message for {id}, with \"{result}\"",
                "{id} 有对应的 `tool` 消息，内容包含“{result}”"
            ),
        )?;
    }
    run.expect_accepted_by(&model)?;
    run.expect_printed(&answer)
}
