//! Hands items in and takes them back, in an order that shows a ticket that is used twice.

use futures::future::try_join_all;

use crate::check::*;

pub const ABOUT: About = About {
    kind: Kind::StdioServer,
    feature: None,
    starter_lacks: "the number 2",
    wrong_answers: &[
        WrongAnswer {
            replace: "shelves.last_ticket += 1",
            with: "shelves.last_ticket = shelves.items.len() as u64 + 1",
            lacks: "the number 4",
        },
        WrongAnswer {
            replace: "shelves.last_ticket += 1",
            with: "shelves.last_ticket = shelves.items.keys().max().unwrap_or(&0) + 1",
            lacks: "the number 4",
        },
        WrongAnswer {
            replace: "remove(&ticket)",
            with: "get(&ticket).cloned()",
            lacks: "a tool error",
        },
        WrongAnswer { replace: " for ticket {ticket}", with: "", lacks: "an error message" },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let server = program.connect(&[]).await?;
    let hand_in = |item: &str| server.call("hand_in", json!({ "item": item }));
    let take_back = |ticket: u64| server.call("take_back", json!({ "ticket": ticket }));

    let coat = format!("a {} coat", program.random_word());
    for (ticket, item) in [(1.0, &*coat), (2.0, "雨伞"), (3.0, "雨伞")] {
        hand_in(item).await?.expect_number(ticket)?;
    }
    take_back(1).await?.expect_text(&coat)?;
    take_back(3).await?.expect_text("雨伞")?;
    for ticket in [1, 3, 0, 4, program.random_number()] {
        take_back(ticket).await?.expect_tool_error(&ticket.to_string())?;
    }
    hand_in("a hat").await?.expect_number(4.0)?;
    take_back(2).await?.expect_text("雨伞")?;
    take_back(4).await?.expect_text("a hat")?;
    hand_in("a bag").await?.expect_number(5.0)?;

    // A host can send many calls without waiting for their answers.
    let items = [(); 20].map(|()| program.random_word());
    let tickets = try_join_all(items.iter().map(|item| hand_in(item))).await?;
    for (item, ticket) in items.iter().zip(tickets) {
        let number = ticket.text().and_then(|text| text.trim().parse().ok());
        let number = number.ok_or_else(|| ticket.failure(tr!("a ticket's number")))?;
        take_back(number).await?.expect_text(item)?;
    }
    Ok(())
}
