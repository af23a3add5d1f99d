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
    ],
};

pub async fn check(program: &Program) -> Result<()> {
    let id = fresh::word();
    for (endpoint, path) in [
        ("/messages/", "/messages/"),
        ("messages", "/app/messages"),
        ("ORIGIN/elsewhere", "/elsewhere"),
    ] {
        let (run, site) = visit(program, &format!("{endpoint}?session_id={id}")).await?;
        let (posts, path) = (site.posts(), format!("{path}?session_id={id}"));
        let expected = tr!("one POST to {path}", "向 {path} 发一次 POST");
        run.showing(format!("POST {posts:?}")).expect(posts == [path], expected)?;
    }

    let other = ScriptedSite::start(|_| String::new()).await?;
    for origin in [&other.origin, other.origin.trim_start_matches("http:")] {
        let (run, _site) = visit(program, &format!("{origin}/messages")).await?;
        let (posts, exit) = (other.posts(), &run.json);
        run.showing(format!("POST {posts:?}, {exit}")).expect(
            posts.is_empty() && exit["success"] == false,
            tr!("an error, and no POST to another origin", "报错退出，不向其他源发 POST"),
        )?;
    }
    Ok(())
}

async fn visit(program: &Program, endpoint: &str) -> Result<(Exchange, ScriptedSite)> {
    let data = |origin: &str| endpoint.replace("ORIGIN", origin);
    let event = |origin: &str| format!("event: endpoint\r\ndata: {}\r\n\r\n", data(origin));
    let site = ScriptedSite::start(event).await?;
    let (url, data) = (format!("{}/app/sse", site.origin), data(&site.origin));
    let situation =
        tr!("a stream at {url} whose endpoint is {data}", "流地址为 {url}，endpoint 为 {data}");
    Ok((program.run(situation, &[&url]).await?, site))
}
