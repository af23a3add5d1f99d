//! The groups of measurements. Each names its figures; rows.txt gives them words and targets.

pub mod builds;
pub mod exercises;
pub mod load;
pub mod model;
pub mod paths;
pub mod servers;
pub mod todo;

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize)]
pub struct Figures(pub BTreeMap<String, f64>);

impl Figures {
    fn set(&mut self, key: impl Into<String>, value: f64) {
        let (key, value) = (key.into(), (value * 1000.0).round() / 1000.0);
        eprintln!("{key:>32} {value}");
        self.0.insert(key, value);
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn largest(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::max)
}

/// The median of `runs` runs in milliseconds, after one that fills the caches.
async fn median_ms(runs: usize, mut work: impl AsyncFnMut() -> Result<()>) -> Result<f64> {
    work().await?;
    let mut times = Vec::new();
    for _ in 0..runs {
        let started = Instant::now();
        work().await?;
        times.push(started.elapsed().as_secs_f64() * 1000.0);
    }
    Ok(median(times))
}
