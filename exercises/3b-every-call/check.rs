//! Scripts a model that asks for several calls at once, round after round. Some of them fail.

use crate::check::*;

pub const ABOUT: About = About {
    kind: Kind::Client,
    feature: Some("http"),
    starter_lacks: "3 `tool` messages",
    wrong_answers: &[
        WrongAnswer {
            replace: "call[\"id\"]",
            with: "calls[0][\"id\"]",
            lacks: "a `tool` message for",
        },
        WrongAnswer {
            replace: "outcome.unwrap_or_else(|error| format!(\"Error: {error}\"))",
            with: "outcome.unwrap_or_default()",
            lacks: "no note called",
        },
        WrongAnswer {
            replace: "outcome.unwrap_or_else(|error| format!(\"Error: {error}\"))",
            with: "outcome?",
            lacks: "another request",
        },
        WrongAnswer {
            replace: "for call in calls",
            with: "for call in [&calls[0], &calls[1], &calls[2]]",
            lacks: "another request",
        },
        WrongAnswer {
            replace: "for call in calls",
            with: "for call in calls.iter().take(3)",
            lacks: "12 `tool` messages",
        },
        WrongAnswer {
            replace: "for call in calls",
            with: "for call in calls.iter().rev()",
            lacks: "a `tool` message for",
        },
        WrongAnswer {
            replace: "let outcome =",
            with: r#"let _ = run(&client, &call["function"]).await; let outcome ="#,
            lacks: "each call once",
        },
    ],
};

/// Three calls of which the middle one fails; one alone; many, with the first and the last failing
/// and two the same. `lost` is a note that does not exist.
const ROUNDS: [&[&str]; 3] = [
    &["plans", "lost", "diary"],
    &["recipes"],
    &["lost", "a", "a", "b", "c", "d", "e", "f", "g", "h", "i", "lost"],
];

pub async fn check(program: &Program) -> Result<()> {
    let (pages, answer) = (program.random_number(), program.random_word());
    let read = move |title: &str| match title {
        "lost" => Err(format!("there is no note called {title}")),
        _ => Ok(format!("{title} has {pages} pages")),
    };
    let read_note = move |_: &str, given: &Value| read(given["title"].as_str().unwrap_or(""));
    let server = program.stand_in([tool("read_note", "title")], read_note).await?;

    let call = |title: &&str| {
        let function =
            json!({ "name": "read_note", "arguments": json!({ "title": title }).to_string() });
        json!({ "id": format!("call_{}", program.random_word()), "type": "function", "function": function })
    };
    let calls = ROUNDS.map(|titles| Vec::from_iter(titles.iter().map(call)));
    let replies = calls.iter().map(|calls| {
        Reply::whole(
            json!({ "role": "assistant", "content": null, "tool_calls": calls }),
            "tool_calls",
        )
    });
    let model = Endpoint::start(replies.chain([Reply::text(&answer)]));
    let situation = tr!("a model that calls read_note in three rounds");
    let run = program.ask(situation, &model, &server).await?;

    let mut requests = model.requests().into_iter().skip(1);
    for (titles, calls) in ROUNDS.iter().zip(&calls) {
        let round = program
            .sending(tr!("one reply that calls read_note on each of {titles:?} (\"lost\" fails)"));
        let Some(request) = requests.next() else {
            return Err(round.failure(tr!("another request, with the results")));
        };
        let mut since_reply = request.messages().rsplit(|message| message["role"] == "assistant");
        let (sent, count) = (since_reply.next().unwrap_or_default(), calls.len());
        round
            .showing(json!(sent))
            .expect(sent.len() == count, tr!("{count} `tool` messages, one for each call"))?;
        for ((title, call), message) in titles.iter().zip(calls).zip(sent) {
            let (id, result) = (&call["id"], read(title).unwrap_or_else(|error| error));
            round.showing(message).expect(
                message["tool_call_id"] == *id && message["content"].to_string().contains(&result),
                tr!("a `tool` message for {id}, with \"{result}\""),
            )?;
        }
    }
    let (made, asked) = (items(&server.calls()).len(), ROUNDS.concat().len());
    run.showing(tr!("{made} calls"))
        .expect(made == asked, tr!("each call once: {asked} in all"))?;
    run.expect_accepted_by(&model)?;
    run.expect_printed(&answer)
}
