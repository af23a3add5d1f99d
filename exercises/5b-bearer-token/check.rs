//! Starts the server with a random token, and knocks with it, without it, and with near misses.

use crate::check::*;

const SAME: &str = "bool::from(given.as_bytes().ct_eq(token.as_bytes()))";

pub const ABOUT: About = About {
    kind: Kind::HttpServer,
    feature: Some("http"),
    starter_lacks: "HTTP 401",
    wrong_answers: &[
        WrongAnswer { replace: SAME, with: "token.starts_with(given)", lacks: "HTTP 401" },
        WrongAnswer { replace: SAME, with: "given == \"secret\"", lacks: "HTTP 200" },
        WrongAnswer {
            replace: ", [(WWW_AUTHENTICATE, \"Bearer\")]",
            with: ", \"no\"",
            lacks: "WWW-Authenticate",
        },
        WrongAnswer { replace: SAME, with: "given.ends_with(&token)", lacks: "HTTP 401" },
        WrongAnswer { replace: SAME, with: "given.to_lowercase() == token", lacks: "HTTP 200" },
        WrongAnswer {
            replace: SAME,
            with: "given.split(' ').next() == Some(&token)",
            lacks: "HTTP 401",
        },
        WrongAnswer {
            replace: r#"scheme.eq_ignore_ascii_case("Bearer")"#,
            with: r#"["Bearer", "bearer"].contains(&scheme)"#,
            lacks: "HTTP 200",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let token = format!("{}-Z{}", program.random_word(), program.random_word());
    let mut command = program.command(&["0"]);
    command.env("MCP_TOKEN", &token);
    let server = program.listen(command).await?;

    for scheme in ["Bearer", "bearer", "BEARER"] {
        let header = format!("Authorization: {scheme} {token}");
        let reply = server.call("knock", json!({}), &[&header]).await?;
        reply.expect(
            reply.json["status"] == 200 && reply.got.contains("Come in!"),
            tr!("HTTP 200: that is the token"),
        )?;
    }
    for header in [
        "User-Agent: one with no token".to_owned(),
        format!("Authorization: Bearer {}", &token[..6]),
        format!("Authorization: Bearer {token}x"),
        format!("Authorization: Bearer {}", token.to_uppercase()),
        format!("Authorization: Bearer x{token}"),
        format!("Authorization: Bearer {}x", &token[..token.len() - 1]),
        format!("Authorization: Bearer {token} more"),
        format!("Authorization: Bearer Bearer {token}"),
        format!("Authorization: Bearer{token}"),
        format!("Authorization: {token}"),
        format!("Authorization: Basic {token}"),
        format!("Authorization: Digest {token}"),
        "Authorization: Bearer".to_owned(),
    ] {
        let reply = server.call("knock", json!({}), &[&header]).await?;
        let expected = tr!("HTTP 401: only `Bearer {token}` may come in");
        reply.expect(reply.json["status"] == 401, expected)?;
        let head = reply.showing(reply.json["head"].as_str().unwrap_or_default());
        head.expect(
            head.got.contains("www-authenticate: bearer"),
            tr!("the header `WWW-Authenticate: Bearer`"),
        )?;
    }
    Ok(())
}
