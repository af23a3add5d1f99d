//! The whole lesson. Both servers are compiled into this program, so it also runs when it is
//! installed alone.

use anyhow::Result;
use bmi_time::options::ModelOptions;
use common::{ClientOptions, show};
use http_demo::{router, server::HttpDemo};
use tokio::net::TcpListener;

use crate::catalogue::Catalogue;
use crate::chat::Chat;
use crate::client::Servers;
use crate::connect::target::{Approved, Target};
use crate::handler::LazyModel;

pub async fn run(model_options: &ModelOptions, options: &ClientOptions) -> Result<()> {
    show::title("Lesson 7: mcp-chat", "Lesson 3's loop, joined to any servers on any transport.");

    show::step(
        "Connect to two servers at once",
        "Lesson 2's over stdio, and lesson 5's over HTTP.",
    );
    let model = LazyModel::default();
    let mut servers = Servers::connect(our_servers().await?, &model, false, options).await?;
    for catalogue in servers.ask_each(Catalogue::of).await? {
        let tools: Vec<_> =
            catalogue.tool_rows().into_iter().map(|(signature, _)| signature).collect();
        show::received(format_args!("{}: {}", catalogue.name, tools.join(", ")));
    }

    show::step("Start the model", "It sees one list of tools, and does not know whose they are.");
    let provider = model.get_or_try_init(llm::connect).await?;
    let mut chat = Chat::new(&mut servers, provider, model_options, false);
    for (question, why) in [
        ("What is 12 times 34?", "The call goes to the server that has the tool."),
        (
            "Say hello to Ferris.",
            "These servers are ours. For anyone else's, you approve each call.",
        ),
    ] {
        let question = output::translate(question);
        show::step(format_args!("Ask: {question}"), why);
        chat.ask(&question).await?;
    }
    servers.close().await;

    show::next(&[
        ("cargo course chat calculator bmi-time", "chat with the course's servers"),
        ("cargo run -p mcp-chat -- chat --server server.py", "or with your own"),
        ("cargo run -p todo", "lesson 8"),
    ]);
    Ok(())
}

async fn our_servers() -> Result<Vec<Target>> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/mcp", listener.local_addr()?);
    let app = router::router("/mcp", || HttpDemo, router::Options::default());
    tokio::spawn(axum::serve(listener, app).into_future());

    let mut http_demo = Target::parse(&url, Approved::All)?;
    http_demo.name = "http-demo".into();
    Ok(vec![Target::this_program("calculator", ["calculator-server"])?, http_demo])
}
