//! Names the endpoint in each way that servers do, and then names a second site's.

use crate::check::*;

const SAME_ORIGIN: &str = "url.origin() == stream_url.origin()";

pub const ABOUT: About = About {
    kind: Kind::Client,
    feature: Some("http"),
    starter_lacks: "one POST to /messages/",
    wrong_answers: &[
        WrongAnswer {
            replace: SAME_ORIGIN,
            with: "url.host() == stream_url.host()",
            lacks: "no POST",
        },
        WrongAnswer { replace: SAME_ORIGIN, with: "!endpoint.contains(\"//\")", lacks: "one POST" },
        WrongAnswer {
            replace: SAME_ORIGIN,
            with: "url.port() == stream_url.port()",
            lacks: "no POST",
        },
        WrongAnswer {
            replace: SAME_ORIGIN,
            with: "url.as_str().starts_with(&stream_url.origin().ascii_serialization())",
            lacks: "no POST",
        },
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let id = program.random_word();
    for (endpoint, path) in [
        ("/messages/", "/messages/"),
        ("messages", "/app/messages"),
        ("../messages", "/messages"),
        ("http-messages", "/app/http-messages"),
        ("http://127.0.0.1:PORT/elsewhere", "/elsewhere"),
        ("//127.0.0.1:PORT/elsewhere", "/elsewhere"),
    ] {
        let (run, site) = visit(program, format!("{endpoint}?session_id={id}")).await?;
        let (posts, path) = (posts(&site), format!("{path}?session_id={id}"));
        let expected = tr!("one POST to {path}");
        run.showing(format!("POST {posts:?}")).expect(posts == [path], expected)?;
    }

    let other = MockSite::start(|_, _| MockSite::response("202 Accepted", "")).await?;
    let address = other.origin.trim_start_matches("http://");
    for origin in [
        format!("http://{address}"),
        format!("//{address}"),
        // This starts like the stream's own origin, but all before the @ is a user's name.
        format!("http://127.0.0.1:PORT@{address}"),
        "http://localhost:PORT".to_owned(),
    ] {
        let (run, site) = visit(program, format!("{origin}/messages")).await?;
        let (posts, exit) = ([posts(&site), posts(&other)].concat(), &run.json);
        run.showing(format!("POST {posts:?}, {exit}")).expect(
            posts.is_empty() && exit["success"] == false,
            tr!("an error, and no POST to another origin"),
        )?;
    }
    Ok(())
}

/// Runs the program on a site that names this endpoint, with its own port for PORT.
async fn visit(program: &Program, endpoint: String) -> Result<(Exchange, MockSite)> {
    let data =
        move |origin: &str| endpoint.replace("PORT", origin.rsplit(':').next().unwrap_or(""));
    let event_data = data.clone();
    let site = MockSite::start(move |origin, request| match request.method.as_str() {
        "POST" => MockSite::response("202 Accepted", ""),
        _ => format!(
            "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n\
             event: endpoint\r\ndata: {}\r\n\r\n",
            event_data(origin)
        ),
    });
    let site = site.await?;
    let (url, data) = (format!("{}/app/sse", site.origin), data(&site.origin));
    let situation = tr!("a stream at {url} whose endpoint is {data}");
    Ok((program.run(situation, &[&url]).await?, site))
}

fn posts(site: &MockSite) -> Vec<String> {
    site.requests("POST").into_iter().map(|request| request.target).collect()
}
