//! Our servers beside the same tools on four other setups.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures::future::try_join_all;
use tokio::process::Command;

use super::{Figures, median, median_ms};
use crate::http::{self, Client, PROTOCOLS, Protocol};
use crate::programs::{self, Sdk, in_time};
use crate::{machine, messages, stdio};

const BURST: usize = 2000;
const CONNECTIONS: usize = 32;
/// A rate is the median of this many rounds, after one more that lets a JIT compiler warm up.
const ROUNDS: usize = 3;
const ROUND: Duration = Duration::from_secs(1);

pub async fn run(figures: &mut Figures) -> Result<()> {
    programs::install_peers().await?;
    for sdk in Sdk::ALL {
        over_stdio(sdk, figures).await.with_context(|| format!("{} over stdio", sdk.key()))?;
    }
    for (name, protocol) in PROTOCOLS {
        for sdk in Sdk::ALL {
            let Some(server) = sdk.http(protocol) else { continue };
            let key = format!("{name}.{}", sdk.key());
            let (rate, own_cpu) = over_http(server, protocol).await.context(key.clone())?;
            figures.set(key, rate);
            if (sdk, protocol) == (Sdk::Ours, Protocol::Stateless) {
                figures.set("generator", own_cpu);
            }
        }
    }
    Ok(())
}

async fn over_stdio(sdk: Sdk, figures: &mut Figures) -> Result<()> {
    let first_result = async || {
        let mut server = stdio::Server::connect(&mut sdk.stdio()).await?;
        server.hellos(1..2, "").await.map(|()| server)
    };
    let start = median_ms(9, async || first_result().await.map(drop)).await?;
    figures.set(format!("start.{}", sdk.key()), start);

    let mut server = first_result().await?;
    figures.set(format!("memory.{}", sdk.key()), machine::memory(&server.process)?);

    let rate = bursts(async |ids| server.hellos(ids, "").await).await?;
    figures.set(format!("burst.{}", sdk.key()), rate);

    if let Some(mut calculator) = sdk.calculator() {
        let mut server = stdio::Server::connect(&mut calculator).await?;
        let add = |id| messages::call(id, "add", format_args!(r#"{{"a":{id},"b":1}}"#), "");
        let rate = bursts(async |ids| server.burst(ids, add, |id| (id + 1).to_string()).await);
        figures.set(format!("burst-add.{}", sdk.key()), rate.await?);
    }
    Ok(())
}

/// Calls per second, when `send` sends one burst after another.
async fn bursts(mut send: impl AsyncFnMut(Range<usize>) -> Result<()>) -> Result<f64> {
    let mut next_id = 2;
    calls_per_second(async |end| {
        let first_id = next_id;
        while Instant::now() < end {
            send(next_id..next_id + BURST).await?;
            next_id += BURST;
        }
        Ok(next_id - first_id)
    })
    .await
}

/// Calls per second, and the percentage of one core that the load generator took.
async fn over_http(server: Command, protocol: Protocol) -> Result<(f64, f64)> {
    let (_server, address) = http::serve(server).await?;
    let connect = (0..CONNECTIONS).map(|_| Client::connect(address, protocol));
    let mut clients = in_time(try_join_all(connect)).await?;
    let (started, cpu) = (Instant::now(), machine::own_cpu()?);
    let rate = calls_per_second(async |end| {
        let callers = clients.iter_mut().map(async |client| {
            let mut calls = 0;
            while Instant::now() < end {
                client.hello("").await?;
                calls += 1;
            }
            anyhow::Ok(calls)
        });
        Ok(in_time(try_join_all(callers)).await?.iter().sum())
    });
    Ok((rate.await?, 100.0 * (machine::own_cpu()? - cpu) / started.elapsed().as_secs_f64()))
}

/// `round` makes calls until the given time, and says how many.
async fn calls_per_second(mut round: impl AsyncFnMut(Instant) -> Result<usize>) -> Result<f64> {
    round(Instant::now() + ROUND).await?;
    let mut rates = Vec::new();
    for _ in 0..ROUNDS {
        let started = Instant::now();
        rates.push(round(started + ROUND).await? as f64 / started.elapsed().as_secs_f64());
    }
    Ok(median(rates))
}
