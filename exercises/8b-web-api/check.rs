//! Plays a weather API that wants a key, and that fails or stalls for some cities.

use std::time::{Duration, Instant};

use percent_encoding::percent_decode_str;
use tokio::time::timeout;

use crate::check::*;

const STATUS: &str = r#"ensure!(status.is_success(), "the weather service answered {status}");"#;
const TIMEOUT: &str =
    ".timeout(Duration::from_secs(2));\n        let response = request.send().await?";

pub const ABOUT: About = About {
    kind: Kind::StdioServer,
    feature: Some("http"),
    starter_lacks: "the number",
    wrong_answers: &[
        WrongAnswer { replace: STATUS, with: "", lacks: "\"404\"" },
        WrongAnswer {
            replace: "status.is_success()",
            with: "!status.is_client_error()",
            lacks: "a tool error",
        },
        WrongAnswer {
            replace: STATUS,
            with: r#"ensure!(status.is_success(), "{status}: {}", response.text().await?);"#,
            lacks: "without the key",
        },
        WrongAnswer {
            replace: r#"context("set WEATHER_KEY")?"#,
            with: "unwrap_or_default()",
            lacks: "WEATHER_KEY",
        },
        WrongAnswer {
            replace: TIMEOUT,
            with: "; let response = tokio::time::timeout(Duration::from_secs(2), request.send()).await??",
            lacks: "within 5 seconds",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let (key, celsius) = (program.random_word(), program.random_number() as f64 / 4.0 - 150.0);
    let authorization = format!("authorization: bearer {key}");
    let api = MockSite::start(move |_, request| {
        let city = request.target.strip_prefix("/temperature?city=").unwrap_or_default();
        let reading = json!({ "celsius": celsius }).to_string();
        // Real APIs do repeat a key in their errors.
        let echo = json!({ "error": "refused", "request": request.headers }).to_string();
        let has_key = request.headers.iter().any(|it| it.to_lowercase() == authorization);
        match &*percent_decode_str(city).decode_utf8_lossy() {
            _ if !has_key => MockSite::response("401 Unauthorized", &echo),
            "Oslo" | "北京" => MockSite::response("200 OK", &reading),
            "Stale" => MockSite::response("503 Service Unavailable", &reading),
            "Garbled" => MockSite::response("200 OK", "<html>"),
            "Silent" => String::new(),
            "Halfway" => "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{".to_owned(),
            _ => MockSite::response("404 Not Found", &echo),
        }
    });
    let api = api.await?;
    let connect = |key: Option<&str>| {
        let mut command = program.command(&[]);
        command.env("WEATHER_URL", &api.origin).envs(key.map(|key| ("WEATHER_KEY", key)));
        program.connect_with(command, json!({}))
    };

    let server = connect(Some(&key)).await?;
    for city in ["Oslo", "北京"] {
        ask(&server, city).await?.expect_number(celsius)?;
    }
    for (city, word) in [("Atlantis", "404"), ("Stale", "503"), ("Garbled", "")] {
        let refused = ask(&server, city).await?;
        refused.expect_tool_error(word)?;
        refused.expect(
            !refused.got.contains(&key),
            tr!("an error without the key in it: a model reads it"),
        )?;
    }
    // Both at once, so that the check waits only once.
    tokio::try_join!(stall(program, &server, "Silent"), stall(program, &server, "Halfway"))?;
    ask(&server, "Oslo").await?.expect_number(celsius)?;

    ask(&connect(Some("a-wrong-key")).await?, "Oslo").await?.expect_tool_error("401")?;
    let without_key = ask(&connect(None).await?, "Oslo").await?;
    let sent = tr!("a call while WEATHER_KEY is not set");
    Exchange { sent, ..without_key }.expect_tool_error("WEATHER_KEY")
}

async fn ask(server: &Server<'_>, city: &str) -> Result<Exchange> {
    server.call("temperature", json!({ "city": city })).await
}

async fn stall(program: &Program, server: &Server<'_>, city: &str) -> Result<()> {
    let started = Instant::now();
    let reply = timeout(Duration::from_secs(5), ask(server, city)).await;
    let sent = program.sending(tr!("the city {city}, for which the API never finishes its reply"));
    let Ok(reply) = reply else {
        return Err(sent.failure(tr!("a tool error within 5 seconds")));
    };
    // A timeout that is far too short would pass or fail by the speed of the machine.
    let waited = started.elapsed();
    sent.showing(format!("{waited:.1?}")).expect(
        waited >= Duration::from_millis(1500),
        tr!("a wait of 2 seconds before it gives up"),
    )?;
    reply?.expect_tool_error("")
}
