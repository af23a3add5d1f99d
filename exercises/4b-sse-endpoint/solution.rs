//! `sse-endpoint URL` opens an SSE server's stream, and posts a ping to where the server says.

use anyhow::{Context, Result, ensure};
use reqwest::{Response, Url};
use serde_json::json;

/// Where to post messages, given the stream's URL and the data of its `endpoint` event.
fn message_url(stream_url: &Url, endpoint: &str) -> Result<Url> {
    // Compare after resolving: `//other.example/` looks like a path, and is not one.
    let url = stream_url.join(endpoint)?;
    ensure!(url.origin() == stream_url.origin(), "the endpoint {url} is on another origin");
    Ok(url)
}

#[tokio::main]
async fn main() -> Result<()> {
    let url: Url = std::env::args().nth(1).context("give the stream's URL")?.parse()?;
    let http = reqwest::Client::new();
    let mut stream = http.get(url.clone()).send().await?.error_for_status()?;
    let endpoint = message_url(&url, &first_data(&mut stream).await?)?;

    let ping = json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" });
    println!("{}", http.post(endpoint).json(&ping).send().await?.status());
    Ok(())
}

/// The data of the first event, which is always `endpoint`. A chunk can end anywhere in a line.
async fn first_data(stream: &mut Response) -> Result<String> {
    let mut bytes = Vec::new();
    loop {
        bytes.extend(stream.chunk().await?.context("the stream ended before any event")?);
        let text = String::from_utf8_lossy(&bytes);
        let mut whole_lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        if let Some(data) = whole_lines.find_map(|line| line.strip_prefix("data:")) {
            return Ok(data.trim().to_owned());
        }
    }
}
