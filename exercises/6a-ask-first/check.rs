//! Plays a user who declines, cancels and accepts, and counts the tickets.

use crate::check::*;

pub const ABOUT: About = About {
    kind: Kind::StdioServer,
    feature: None,
    starter_lacks: "the user declined",
    wrong_answers: &[
        WrongAnswer { replace: "user cancelled", with: "user declined", lacks: "user cancelled" },
        WrongAnswer {
            replace: "return question();",
            with: "self.booked.fetch_add(1, Ordering::Relaxed); return question();",
            lacks: "Ticket 1 for",
        },
        WrongAnswer { replace: "Ticket {number}", with: "Ticket 1", lacks: "Ticket 2 for" },
        WrongAnswer {
            replace: r#"(Some("accept"), Some(name))"#,
            with: "(_, Some(name))",
            lacks: "user declined",
        },
        WrongAnswer {
            replace: "fetch_add(1, Ordering::Relaxed) + 1",
            with: "fetch_add(1, Ordering::Relaxed)",
            lacks: "Ticket 1 for",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let capabilities = json!({ "elicitation": { "form": {} } });
    let server = program.connect_with(program.command(&[]), capabilities).await?;
    let accept = |name: &str| json!({ "action": "accept", "content": { "name": name } });
    let [first, second] = [program.random_word(), program.random_word()];
    for (answer, text) in [
        (json!({ "action": "decline" }), "No ticket: the user declined.".to_owned()),
        (json!({ "action": "cancel" }), "No ticket: the user cancelled.".to_owned()),
        (accept(&first), format!("Ticket 1 for {first}.")),
        // A form that was filled in and then refused.
        (
            json!({ "action": "decline", "content": { "name": first } }),
            "No ticket: the user declined.".to_owned(),
        ),
        (accept(&second), format!("Ticket 2 for {second}.")),
        (accept("张 三"), "Ticket 3 for 张 三.".to_owned()),
    ] {
        let asked = server.call("book_ticket", json!({})).await?;
        asked.expect(
            asked.json["inputRequests"]["who"]["method"] == "elicitation/create",
            tr!("the question `who`, before anything else"),
        )?;
        let again = json!({ "name": "book_ticket", "inputResponses": { "who": answer } });
        server.request("tools/call", again).await?.expect_text(&text)?;
    }
    Ok(())
}
