//! A stdio server for the tests, which says whatever a file tells it to.
//!
//! Its first argument is a JSON file with a list of results for each method. They are given in
//! turn, and the last one is repeated. Each request is appended to a `.log` file beside it.

use std::fs::{self, File};
use std::io::{Write, stdin};
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Value, json};

fn main() -> Result<()> {
    let file = PathBuf::from(std::env::args_os().nth(1).context("name the script")?);
    let mut script: Value = serde_json::from_slice(&fs::read(&file)?)?;
    let mut log = File::options().create(true).append(true).open(file.with_extension("log"))?;
    for line in stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let (Some(id), Some(method)) = (request.get("id"), request["method"].as_str()) else {
            continue;
        };
        writeln!(log, "{request}")?;
        let mut reply = json!({ "jsonrpc": "2.0", "id": id });
        match script[method].as_array_mut() {
            Some(results) if results.len() > 1 => reply["result"] = results.remove(0),
            Some(results) => reply["result"] = results[0].clone(),
            None => reply["error"] = json!({ "code": -32601, "message": "no such method" }),
        }
        println!("{reply}");
    }
    Ok(())
}
