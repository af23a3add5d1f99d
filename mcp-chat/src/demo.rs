//! The whole lesson. Both servers are compiled into this program, so it also runs when it is
//! installed alone.

use anyhow::Result;
use ask_back::sampling::LazyModel;
use bmi_time::Conversation;
use common::{ClientOptions, ServerCommand, show};
use http_demo::HttpDemo;
use net::Hosts;
use tokio_util::sync::CancellationToken;

use crate::catalogue::Catalogue;
use crate::chat::Chat;
use crate::client::Servers;
use crate::connect::target::{Address, Approved, Target};

pub async fn run(conversation: Conversation, options: &ClientOptions) -> Result<()> {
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
    let mut chat =
        Chat { servers: &mut servers, model: model.get().await?, conversation, json: false };
    for (question, why) in [
        ("What is 12 times 34?", "The call goes to the server that has the tool."),
        (
            "Say hello to Ferris.",
            "These servers are ours. For anyone else's, you approve each call.",
        ),
    ] {
        show::step(format_args!("Ask: {question}"), why);
        chat.ask(question).await?;
    }
    servers.close().await;

    show::next(&[
        ("cargo course chat calculator bmi-time", "chat with the course's servers"),
        ("cargo run -p mcp-chat -- chat --server server.py", "or with your own"),
        ("cargo course new my-server", "start a project"),
    ]);
    Ok(())
}

async fn our_servers() -> Result<Vec<Target>> {
    let listener = net::listen("127.0.0.1", 0).await?;
    let url = format!("http://{}/mcp", listener.local_addr()?);
    let app = http_demo::server::app(HttpDemo { log: |_| () }, "/mcp", Hosts::loopback(), None);
    tokio::spawn(net::serve(listener, app, CancellationToken::new()));

    let calculator = Address::Stdio(ServerCommand::this_program(["calculator-server"])?);
    Ok(vec![
        Target { name: "calculator".into(), address: Ok(calculator), approved: Approved::All },
        Target { name: "http-demo".into(), ..Target::parse(&url, Approved::All)? },
    ])
}
