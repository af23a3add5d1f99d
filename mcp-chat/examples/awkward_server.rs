//! A stdio server for the tests. It is written without rmcp, so that it can misbehave: it
//! prints a banner, pages its tools, leaks its environment, cannot list its prompts, asks
//! back, hangs and dies.

use std::io::stdin;

use serde_json::{Value, json};

const TOOLS: [&str; 7] = ["add", "echo", "environment", "pid", "hang", "die", "ask"];

fn main() {
    println!("Awkward server ready!");
    while let Some(request) = receive() {
        let params = &request["params"];
        let result = match request["method"].as_str().unwrap_or_default() {
            _ if request["id"].is_null() => continue,
            "initialize" => json!({
                "protocolVersion": params["protocolVersion"],
                "capabilities": { "tools": {}, "prompts": {} },
                "serverInfo": { "name": "awkward", "version": "1" },
            }),
            "tools/list" => {
                let page = params["cursor"].as_str().map_or(0, |page| page.parse().unwrap_or(0));
                let tool = json!({ "name": TOOLS[page], "inputSchema": { "type": "object" }, "annotations": { "readOnlyHint": true } });
                json!({ "tools": [tool], "nextCursor": (page + 1 < TOOLS.len()).then(|| (page + 1).to_string()) })
            }
            "tools/call" => json!({ "content": [{ "type": "text", "text": call(params) }] }),
            method => {
                let error = match method {
                    "prompts/list" => json!({ "code": -32603, "message": "the shelf is locked" }),
                    _ => json!({ "code": -32601, "message": "no such method" }),
                };
                println!("{}", json!({ "jsonrpc": "2.0", "id": request["id"], "error": error }));
                continue;
            }
        };
        println!("{}", json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }));
    }
    if std::env::args().any(|argument| argument == "--linger") {
        hang();
    }
}

fn call(params: &Value) -> String {
    let arguments = &params["arguments"];
    match params["name"].as_str().unwrap_or_default() {
        "echo" => arguments["text"].as_str().unwrap_or_default().to_owned(),
        "environment" => format!("{:?}", Vec::from_iter(std::env::vars_os())),
        "pid" => std::process::id().to_string(),
        "hang" => hang(),
        "die" => {
            eprintln!("out of luck");
            std::process::exit(9)
        }
        "ask" => {
            println!(
                "{}",
                json!({ "jsonrpc": "2.0", "id": "q", "method": arguments["method"], "params": arguments["params"] })
            );
            match arguments["wait"].as_bool() {
                Some(false) => "asked".to_owned(),
                _ => receive().unwrap_or_default().to_string(),
            }
        }
        name => format!("the awkward server's {name}"),
    }
}

fn receive() -> Option<Value> {
    serde_json::from_str(&stdin().lines().next()?.ok()?).ok()
}

fn hang() -> ! {
    loop {
        std::thread::park();
    }
}
