//! `sse-endpoint URL` opens an SSE server's stream, and posts a ping to where the server says.

use anyhow::{Context, Result};
use reqwest::{Response, Url};
use serde_json::json;

/// Where to post messages, given the stream's URL and the data of its `endpoint` event.
fn message_url(stream_url: &Url, endpoint: &str) -> Result<Url> {
    // TODO: this glues strings together, and posts to wherever it is told.
    match endpoint.starts_with("http") {
        true => Ok(endpoint.parse()?),
        false => Ok(format!("{stream_url}{endpoint}").parse()?),
    }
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
