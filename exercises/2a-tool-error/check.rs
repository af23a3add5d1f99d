//! Tells a tool error from a protocol error, and from a success that only says "error".

use crate::check::*;

pub const ABOUT: About = About {
    kind: Kind::StdioServer,
    feature: None,
    starter_lacks: "a tool error",
    wrong_answers: &[
        WrongAnswer { replace: "return Err(", with: "return Ok(", lacks: "a tool error" },
        WrongAnswer { replace: "people must be at least 1", with: "failed", lacks: "names" },
        WrongAnswer { replace: "people == 0", with: "items * people == 0", lacks: "the number 0" },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let server = program.connect(&[]).await?;
    let items = fresh::number();

    let nobody = server.call("share", json!({ "items": items, "people": 0 })).await?;
    nobody.expect(
        nobody.is_tool_error(),
        tr!("a tool error: a result marked isError", "工具错误，即带 isError 标记的结果"),
    )?;
    nobody.expect(
        nobody.got.to_lowercase().contains("people"),
        tr!(
            "a message that names the argument to change: people",
            "错误信息里写明该改的参数：people"
        ),
    )?;

    for (items, people) in [(items, 2 + fresh::number() % 8), (items, 1), (0, 3)] {
        let shared = server.call("share", json!({ "items": items, "people": people })).await?;
        shared.expect_number((items / people) as f64)?;
    }
    Ok(())
}
