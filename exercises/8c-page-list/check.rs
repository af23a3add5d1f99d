//! Walks through mailboxes whose sizes lie around a page's, and deletes messages on the way.

use crate::check::*;

const PAGE_SIZE: usize = 20;
const REST: &str = "subjects.range((cursor.map_or(Unbounded, Excluded), Unbounded))";

pub const ABOUT: About = About {
    kind: Kind::StdioServer,
    feature: None,
    starter_lacks: "the ids",
    wrong_answers: &[
        WrongAnswer {
            replace: REST,
            with: "subjects.range(cursor.unwrap_or(0)..)",
            lacks: "the ids",
        },
        WrongAnswer {
            replace: REST,
            with: "subjects.iter().skip(cursor.unwrap_or(0) as usize)",
            lacks: "the ids",
        },
        WrongAnswer {
            replace: REST,
            with: "subjects.iter().skip_while(|it| cursor.is_some_and(|id| id != *it.0)).skip(cursor.iter().len())",
            lacks: "the ids",
        },
        WrongAnswer {
            replace: "rest.next().is_some()",
            with: "messages.len() == PAGE_SIZE",
            lacks: "no next_cursor",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    for count in [21, 0, 1, 20, 40, 41, program.random_number() / 4] {
        walk(program, count, &[]).await?;
    }
    // One that was seen, the last of the page, the first of the next, and one further on.
    walk(program, 64, &[3, 20, 21, 30]).await?;
    walk(program, 21, &[21]).await
}

/// Follows the cursors through `count` messages, and deletes `deleted` after the first page.
async fn walk(program: &Program, count: u64, mut deleted: &[u64]) -> Result<()> {
    let server = program.connect(&[&count.to_string()]).await?;
    let (mut unseen, mut arguments) = (Vec::from_iter(1..=count), json!({}));
    let mut situation = tr!("with {count} messages");
    loop {
        let reply = server.call("list_messages", arguments).await?;
        let page = &reply.json["structuredContent"];
        let ids = Value::from_iter(items(&page["messages"]).iter().map(|it| it["id"].clone()));
        let expected = json!(Vec::from_iter(unseen.drain(..PAGE_SIZE.min(unseen.len()))));
        let (cursor, reply) = (
            &page["next_cursor"],
            program.sending(format!("{situation}: {}", reply.sent)).showing(&reply.got),
        );
        reply.expect(page.is_object(), tr!("a page"))?;
        reply.showing(&ids).expect(ids == expected, tr!("the ids {expected}"))?;
        let cursor_shown = reply.showing(format!("next_cursor: {cursor}"));
        if unseen.is_empty() {
            return cursor_shown
                .expect(cursor.is_null(), tr!("no next_cursor: that was the last page"));
        }
        cursor_shown.expect(!cursor.is_null(), tr!("a next_cursor: there is more"))?;
        arguments = json!({ "cursor": cursor });

        if !deleted.is_empty() {
            situation += &tr!(", of which {deleted:?} were deleted after the first page");
        }
        for id in std::mem::take(&mut deleted) {
            server
                .call("delete_message", json!({ "id": id }))
                .await?
                .expect_text(&format!("Letter {id}"))?;
            unseen.retain(|other| other != id);
        }
    }
}
