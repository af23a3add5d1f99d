//! A tool that wraps a web API. WEATHER_URL says where the API is, and WEATHER_KEY is its key.

use std::env;

use anyhow::{Context, Result};
use reqwest::Url;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServiceExt, schemars, tool, tool_router};
use serde::Deserialize;

#[derive(Deserialize, schemars::JsonSchema)]
struct Place {
    /// The city's name.
    city: String,
}

/// What the API answers.
#[derive(Deserialize)]
struct Reading {
    celsius: f64,
}

struct Weather {
    http: reqwest::Client,
}

impl Weather {
    async fn fetch(&self, city: &str) -> Result<Reading> {
        let base = env::var("WEATHER_URL").context("set WEATHER_URL")?;
        let url = Url::parse_with_params(&format!("{base}/temperature"), [("city", city)])?;
        // TODO: this sends no key, waits for ever, and takes any status for success.
        let response = self.http.get(url).send().await?;
        Ok(response.json().await?)
    }
}

#[tool_router(server_handler)]
impl Weather {
    /// The temperature in a city now, in degrees Celsius.
    #[tool(annotations(read_only_hint = true, open_world_hint = true))]
    async fn temperature(
        &self,
        Parameters(Place { city }): Parameters<Place>,
    ) -> Result<String, String> {
        // `{:#}` gives the causes too, such as "operation timed out".
        let reading = self.fetch(&city).await.map_err(|error| format!("{error:#}"))?;
        Ok(reading.celsius.to_string())
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let weather = Weather { http: reqwest::Client::new() };
    weather.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
