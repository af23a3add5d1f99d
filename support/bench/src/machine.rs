//! What Linux says about this machine and its processes.

use std::time::Duration;

use anyhow::{Context, Result};
use tokio::process::{Child, Command};

use crate::programs::output;

/// The value of a `name: value` line in one of /proc's files.
fn field(file: &str, name: &str) -> Result<String> {
    let text = std::fs::read_to_string(file)?;
    let mut lines = text.lines().filter_map(|line| line.split_once(':'));
    let line = lines.find(|(key, _)| key.trim() == name);
    Ok(line.with_context(|| format!("{file} has no {name}"))?.1.trim().to_owned())
}

fn megabytes(file: &str, name: &str) -> Result<f64> {
    Ok(field(file, name)?.trim_end_matches(" kB").parse::<f64>()? * 1024.0 / 1e6)
}

fn status(process: &Child) -> Result<String> {
    Ok(format!("/proc/{}/status", process.id().context("the process has ended")?))
}

/// Resident memory now, in MB.
pub fn memory(process: &Child) -> Result<f64> {
    megabytes(&status(process)?, "VmRSS")
}

/// The most resident memory so far, in MB.
pub fn peak_memory(process: &Child) -> Result<f64> {
    megabytes(&status(process)?, "VmHWM")
}

/// Seconds of CPU that the main thread, which is the load generator, has used.
pub fn own_cpu() -> Result<f64> {
    let text = std::fs::read_to_string("/proc/self/schedstat")?;
    Ok(text.split(' ').next().unwrap_or_default().parse::<f64>()? / 1e9)
}

/// How much of the CPU others use while we sleep. Figures from a busy machine say so.
pub async fn busy_percent() -> Result<u32> {
    let idle = || -> Result<f64> {
        let uptime = std::fs::read_to_string("/proc/uptime")?;
        Ok(uptime.split_whitespace().nth(1).context("no idle time in /proc/uptime")?.parse()?)
    };
    let before = idle()?;
    tokio::time::sleep(Duration::from_secs(1)).await;
    let cores = std::thread::available_parallelism()?.get() as f64;
    Ok((100.0 - 100.0 * (idle()? - before) / cores) as u32)
}

pub async fn describe() -> Result<String> {
    let cores = std::thread::available_parallelism()?;
    // ARM kernels name no model.
    let cpu = field("/proc/cpuinfo", "model name").unwrap_or(std::env::consts::ARCH.to_owned());
    // With these instructions, the embedded model is over twice as fast.
    let vnni = match field("/proc/cpuinfo", "flags") {
        Ok(flags) if !flags.contains("vnni") => " (no VNNI)",
        _ => "",
    };
    let memory = megabytes("/proc/meminfo", "MemTotal")? / 1000.0;
    let rustc = output(Command::new("rustc").arg("--version")).await?;
    let rustc = rustc.split(" (").next().unwrap_or_default();
    Ok(format!("{cores} × {cpu}{vnni}, {memory:.0} GB, Linux, {rustc}"))
}
