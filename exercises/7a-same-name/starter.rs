//! `same-name TOOL JSON -- NAME SERVER [ARGS] -- NAME SERVER [ARGS]` prints the tools of several
//! servers as a model would see them, and calls one.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use rmcp::{ServiceExt, model::CallToolRequestParams, transport::TokioChildProcess};
use tokio::process::Command;

#[tokio::main]
async fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let mut groups = words.split(|word| word == "--");
    let Some([wanted, arguments]) = groups.next() else { bail!("give TOOL JSON first") };

    let (mut clients, mut routes) = (Vec::new(), BTreeMap::new());
    for group in groups {
        let [server, program, args @ ..] = group else { bail!("give NAME SERVER [ARGS]") };
        let mut command = Command::new(program);
        command.args(args);
        let client = ().serve(TokioChildProcess::new(command)?).await?;
        eprintln!("connected to {server}");
        for tool in client.list_all_tools().await? {
            // TODO: a later server's tool pushes out an earlier one of the same name.
            routes.insert(tool.name.to_string(), client.peer().clone());
        }
        clients.push(client);
    }
    routes.keys().for_each(|name| println!("{name}"));

    let peer = routes.get(wanted).context("there is no such tool")?;
    let request = CallToolRequestParams::new(wanted.clone());
    let result = peer.call_tool(request.with_arguments(serde_json::from_str(arguments)?)).await?;
    for block in result.content.iter().filter_map(|block| block.as_text()) {
        println!("{}", block.text);
    }
    for client in clients {
        client.cancel().await?;
    }
    Ok(())
}
