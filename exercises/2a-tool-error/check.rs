//! Tells a tool error from a protocol error, and from a success that only says "error".

use crate::check::*;

pub const ABOUT: About = About {
    kind: Kind::StdioServer,
    feature: None,
    starter_lacks: "a tool error",
    wrong_answers: &[
        WrongAnswer { replace: "return Err(", with: "return Ok(", lacks: "a tool error" },
        WrongAnswer {
            replace: "people must be at least 1",
            with: "failed",
            lacks: "an error message",
        },
        WrongAnswer { replace: "people == 0", with: "items * people == 0", lacks: "\"0\"" },
        WrongAnswer { replace: "people == 0", with: "people <= 1", lacks: r#""9""# },
        WrongAnswer {
            replace: "people == 0",
            with: "people == 0 || people > items",
            lacks: r#""0""#,
        },
        WrongAnswer {
            replace: "people == 0",
            with: "people == 0 && items > 0",
            lacks: "a tool error",
        },
        WrongAnswer {
            replace: "(items / people)",
            with: "(items as f64 / people as f64).round()",
            lacks: r#""3""#,
        },
        WrongAnswer {
            replace: "(items / people)",
            with: "(items as f64 / people as f64).floor()",
            lacks: r#""18446744073709551613""#,
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let server = program.connect(&[]).await?;
    for items in [7, 0] {
        let nobody = server.call("share", json!({ "items": items, "people": 0 })).await?;
        nobody.expect_tool_error("people")?;
    }

    // Remainders of a half, more and less; the smallest values; one too large for an f64.
    let fixed = [(7, 2), (5, 3), (7, 3), (6, 3), (9, 1), (1, 2), (0, 3), (u64::MAX - 2, 1)];
    let random = (program.random_number(), 2 + program.random_number() % 8);
    for (items, people) in fixed.into_iter().chain([random]) {
        let shared = server.call("share", json!({ "items": items, "people": people })).await?;
        shared.expect_text(&(items / people).to_string())?;
    }
    Ok(())
}
