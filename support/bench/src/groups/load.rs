//! Whether anything is lost, or piles up, under load.

use std::collections::HashSet;
use std::io::{Seek, Write};
use std::time::Duration;

use anyhow::Result;
use futures::future::{join_all, try_join_all};

use super::Figures;
use crate::http::{self, Client, PROTOCOLS, Protocol};
use crate::messages::{self, INITIALIZE, INITIALIZED};
use crate::programs::{Sdk, in_time, our_server};
use crate::{machine, stdio};

const REQUESTS: usize = 200_000;
const CLIENTS: usize = 300;
const CALLS_EACH: usize = 100;
const DROPS: usize = 10_000;
/// These let the heap reach its working size, and are not counted.
const DROPS_BEFORE: usize = 2000;

pub async fn run(figures: &mut Figures) -> Result<()> {
    for sdk in [Sdk::Ours, Sdk::Rmcp] {
        for (name, pause) in [("file", 0), ("paused", 10)] {
            let (lost, memory) = in_time(flood(sdk, Duration::from_secs(pause))).await?;
            figures.set(format!("{name}.lost.{}", sdk.key()), lost as f64);
            figures.set(format!("{name}.memory.{}", sdk.key()), memory);
        }
    }
    for (name, protocol) in PROTOCOLS {
        figures.set(format!("crowd.{name}"), in_time(crowd(protocol)).await? as f64);
        figures.set(format!("drops.{name}"), in_time(drops(protocol)).await?);
    }
    Ok(())
}

/// Pipes a file of requests in. Gives the number left unanswered, and the peak memory.
async fn flood(sdk: Sdk, pause: Duration) -> Result<(usize, f64)> {
    let mut file = tempfile::tempfile()?;
    let calls = Vec::from_iter((1..=REQUESTS).map(|id| messages::hello(id, "", "")));
    writeln!(file, "{INITIALIZE}\n{INITIALIZED}\n{}", calls.join("\n"))?;
    file.rewind()?;
    let mut server = stdio::Server::spawn(&mut sdk.stdio(), file)?;
    messages::check_initialized(&server.next().await?.unwrap_or_default())?;

    // A process that has ended has no peak to read, so it is read all along.
    let mut peak = machine::peak_memory(&server.process)?;
    for _ in 0..pause.as_millis() / 100 {
        tokio::time::sleep(Duration::from_millis(100)).await;
        peak = machine::peak_memory(&server.process).unwrap_or(peak);
    }
    let mut answered = HashSet::new();
    while let Some(reply) = server.next().await? {
        answered.extend(messages::check(&reply, |id| messages::greeting(id, "")));
        if answered.len() % 500 == 0 {
            peak = machine::peak_memory(&server.process).unwrap_or(peak);
        }
    }
    Ok((REQUESTS - answered.len(), peak))
}

/// How many calls get no right reply when all clients connect and call at once.
async fn crowd(protocol: Protocol) -> Result<usize> {
    let (_server, address) = http::serve(our_server(protocol)).await?;
    let clients = join_all((0..CLIENTS).map(|_| Client::connect(address, protocol))).await;
    let callers = clients.into_iter().flatten().enumerate().map(async |(number, mut client)| {
        let (name, mut answered) = (format!("client {number} call "), 0);
        while answered < CALLS_EACH && client.hello(&name).await.is_ok() {
            answered += 1;
        }
        answered
    });
    Ok(CLIENTS * CALLS_EACH - join_all(callers).await.iter().sum::<usize>())
}

/// The memory that the server gains as clients connect, call, and vanish with no goodbye.
async fn drops(protocol: Protocol) -> Result<f64> {
    let (server, address) = http::serve(our_server(protocol)).await?;
    let memory_after = async |count: usize| {
        for _ in 0..count / 20 {
            let visit = async |_| Client::connect(address, protocol).await?.hello("").await;
            try_join_all((0..20).map(visit)).await?;
        }
        machine::memory(&server)
    };
    let before = memory_after(DROPS_BEFORE).await?;
    Ok(memory_after(DROPS).await? - before)
}
