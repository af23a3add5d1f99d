//! Reads random names, plain and escaped, and URIs that do not fit the template.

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
        WrongAnswer { replace: "blank.is_empty() || ", with: "", lacks: "a protocol error" },
        WrongAnswer {
            replace: "blank.contains('/')",
            with: "blank.trim_matches('/').contains('/')",
            lacks: "a protocol error",
        },
        WrongAnswer {
            replace: "blank.contains('/')",
            with: "percent_decode_str(blank).any(|byte| byte == b'/')",
            lacks: "AC/DC",
        },
        WrongAnswer {
            replace: r#"strip_prefix("welcome://")?"#,
            with: r#"trim_start_matches("welcome://")"#,
            lacks: "a protocol error",
        },
        WrongAnswer {
            replace: "decode_utf8().ok()?",
            with: r#"decode_utf8().ok()?.replace('+', " ")"#,
            lacks: "C++",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let server = program.connect(&[]).await?;
    let word = program.random_word();
    for (written, meant) in [
        ("Mc", "Mc"),
        ("张三", "张三"),
        ("%E5%BC%A0%E4%B8%89%20", "张三 "),
        ("AC%2FDC-", "AC/DC-"),
        ("%2541", "%41"),
        ("C++", "C++"),
        ("Jos%c3%a9%20", "José "),
        ("a:b.c-", "a:b.c-"),
    ] {
        let read = server.read(&format!("welcome://{written}{word}")).await?;
        read.expect_text(&format!("Welcome, {meant}{word}!"))?;
    }
    server.read("welcome://e").await?.expect_text("Welcome, e!")?;
    for uri in [
        "farewell://Ada",
        "unwelcome://Ada",
        "Ada",
        "welcome://a/b",
        "welcome://a/",
        "welcome:///a",
        "welcome://",
    ] {
        let read = server.read(uri).await?;
        read.expect(
            read.is_protocol_error(),
            tr!("a protocol error: this URI does not fit the template"),
        )?;
    }
    Ok(())
}
