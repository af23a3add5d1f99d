//! Has cargo build the libraries that exercises use, and learns from its messages where they are.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::workspace;

/// What an exercise may name in a `use`, if its feature has built it.
#[rustfmt::skip]
const LIBRARIES: [&str; 11] = [
    "anyhow", "async_openai", "axum", "cap_std", "percent_encoding", "reqwest", "rmcp", "serde",
    "serde_json", "subtle", "tokio",
];

pub struct Libraries {
    /// Each library's files, and the folders of native ones.
    pub files: Vec<PathBuf>,
    /// Where rustc looks for the libraries that those depend on.
    pub folders: BTreeSet<PathBuf>,
    /// The program that client exercises start as their server.
    pub stand_in: PathBuf,
    link_flags: Vec<String>,
}

impl Libraries {
    /// Builds `exercises/Cargo.toml` with this feature.
    pub async fn build(feature: Option<&str>) -> Result<Self> {
        let features = ["--features", feature.unwrap_or_default()];
        let mut messages = workspace::build("mcp-lessons-exercises", &features).await?;
        messages.retain(|message| message["target"]["kind"][0] != "custom-build");
        let all = |field| messages.iter().flat_map(move |message| texts(&message[field]));

        let mut files: Vec<_> = all("filenames").map(PathBuf::from).collect();
        let folders = files.iter().filter_map(|file| file.parent().map(Path::to_owned)).collect();
        let mut link_flags = Vec::new();
        for path in all("linked_paths") {
            link_flags.push(format!("-L{path}"));
            files.push(path.trim_start_matches("native=").into());
        }
        for name in LIBRARIES {
            // Macros get a second, barer build of serde_json.
            let builds = messages.iter().filter(|message| message["target"]["name"] == name);
            let build = builds.max_by_key(|message| texts(&message["features"]).count());
            let file = build.and_then(|it| texts(&it["filenames"]).find(|f| f.ends_with(".rlib")));
            link_flags.extend(file.map(|file| format!("--extern={name}={file}")));
        }
        // Cargo's messages come in any order, and other flags would cost rustc its cache.
        link_flags.sort();
        let stand_in = messages.iter().find_map(|message| message["executable"].as_str());
        let stand_in = stand_in.context("cargo built no program called course-stand-in")?.into();
        Ok(Self { files, folders, stand_in, link_flags })
    }

    /// The flags that cargo would itself give rustc.
    pub fn flags(&self) -> impl Iterator<Item = String> {
        let folders = self.folders.iter().map(|it| format!("-Ldependency={}", it.display()));
        folders.chain(self.link_flags.iter().cloned())
    }
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
