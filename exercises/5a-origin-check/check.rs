//! Sends the headers that a program, the web app and a stranger's page would each send.

use crate::check::*;

const ALLOW: &str = "with_allowed_origins([\"http://localhost:3000\"])";

pub const ABOUT: About = About {
    kind: Kind::HttpServer,
    feature: Some("http"),
    starter_lacks: "403 for that Origin",
    wrong_answers: &[
        WrongAnswer { replace: ALLOW, with: "enforce_origin_validation()", lacks: "200" },
        WrongAnswer { replace: ":3000", with: ":*", lacks: "403 for that Origin" },
        WrongAnswer {
            replace: "Config::default()",
            with: "Config::default().disable_allowed_hosts()",
            lacks: "403 for that Host",
        },
        WrongAnswer {
            replace: r#"3000"]"#,
            with: r#"3000", "https://localhost:3000"]"#,
            lacks: "403 for that Origin",
        },
        WrongAnswer {
            replace: "Config::default()",
            with: r#"Config::default().with_allowed_hosts(["127.0.0.1"])"#,
            lacks: "200",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let server = program.listen(program.command(&["0"])).await?;
    for headers in [&[][..], &["Origin: http://localhost:3000"], &["Host: localhost"]] {
        let reply = server.call("knock", json!({}), headers).await?;
        reply.expect(
            reply.json["status"] == 200 && reply.got.contains("Come in!"),
            tr!("HTTP 200 and the tool's result"),
        )?;
    }

    let stranger = format!("{}.example", program.random_word());
    for (name, value) in [
        ("Origin", format!("https://{stranger}")),
        ("Origin", format!("http://localhost.{stranger}:3000")),
        ("Origin", "http://localhost:3001".to_owned()),
        ("Origin", "http://localhost:30000".to_owned()),
        ("Origin", "http://localhost".to_owned()),
        ("Origin", "https://localhost:3000".to_owned()),
        ("Origin", "http://127.0.0.1:3000".to_owned()),
        ("Origin", "null".to_owned()),
        ("Host", format!("localhost.{stranger}")),
        ("Host", stranger),
    ] {
        let reply = server.call("knock", json!({}), &[&format!("{name}: {value}")]).await?;
        let expected = tr!("HTTP 403 for that {name}");
        reply.expect(reply.json["status"] == 403, expected)?;
    }
    Ok(())
}
