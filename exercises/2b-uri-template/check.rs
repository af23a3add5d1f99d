//! Reads fresh names, plain and escaped, and URIs that do not fit the template.

use crate::check::*;

pub const ABOUT: About = About {
    kind: Kind::StdioServer,
    feature: None,
    starter_lacks: "Welcome, Mc",
    wrong_answers: &[
        WrongAnswer { replace: "Welcome, {name}!", with: "Welcome, {blank}!", lacks: "张三" },
        WrongAnswer { replace: " || blank.contains('/')", with: "", lacks: "a protocol error" },
        WrongAnswer {
            replace: "strip_prefix(\"welcome://\")?",
            with: "split_once(\"://\")?.1",
            lacks: "a protocol error",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let server = program.connect(&[]).await?;
    let word = fresh::word();
    for (written, meant) in [
        ("Mc", "Mc"),
        ("张三", "张三"),
        ("%E5%BC%A0%E4%B8%89%20", "张三 "),
        ("AC%2FDC-", "AC/DC-"),
        ("%2541", "%41"),
    ] {
        let read = server.read(&format!("welcome://{written}{word}")).await?;
        read.expect_text(&format!("Welcome, {meant}{word}!"))?;
    }
    for uri in [&format!("farewell://{word}"), &format!("welcome://{word}/x"), "welcome://"] {
        let read = server.read(uri).await?;
        read.expect(
            read.is_protocol_error(),
            tr!(
                "a protocol error: this URI does not fit the template",
                "协议错误：这个 URI 与模板不匹配"
            ),
        )?;
    }
    Ok(())
}
