//! `sign-ins.json`, in the user's data folder. Only the user can read it, it is replaced whole,
//! and whoever changes it holds a lock, so that two runs at once lose nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{DirBuilder, File};
use std::io::{ErrorKind, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use oauth2::TokenResponse;
use reqwest::Url;
use rmcp::transport::auth::StoredCredentials;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct TokenFile {
    version: u64,
    /// By the server's whole URL, so that a token goes to no other server on the same host.
    servers: BTreeMap<String, Saved>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Saved {
    pub credentials: StoredCredentials,
    /// The secret that registration gave us. One from a config file stays in that file.
    pub client_secret: Option<String>,
    /// The 401's `WWW-Authenticate`, which says where the authorization server is found.
    pub challenge: Option<String>,
    /// What the server has asked for since, with a 403.
    pub missing_scopes: BTreeSet<String>,
}

impl Saved {
    pub fn access_token(&self) -> Option<String> {
        Some(self.credentials.token_response.as_ref()?.access_token().secret().clone())
    }
}

impl TokenFile {
    pub fn read() -> Result<Self> {
        let path = path()?;
        let shown = path.display();
        let bytes = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Self { version: VERSION, servers: BTreeMap::new() });
            }
            bytes => bytes.with_context(|| format!("cannot read {shown}"))?,
        };
        // serde's errors are left out, since they quote values.
        let json: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        ensure!(
            json["version"].as_u64().is_none_or(|version| version <= VERSION),
            "{shown} was written by a newer mcp-chat: update this one"
        );
        Self::deserialize(json)
            .ok()
            .with_context(|| format!("{shown} is damaged: delete it, and sign in again"))
    }

    /// Waits until no other run is changing the file, and then reads it.
    pub async fn lock() -> Result<Locked> {
        let path = path()?;
        let lock_path = path.with_extension("lock");
        let lock = tokio::task::spawn_blocking(move || take_lock(&lock_path)).await?;
        let lock = lock.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Locked { file: Self::read()?, path, _lock: lock })
    }

    pub fn get(&self, server: &Url) -> Option<Saved> {
        let saved = self.servers.get(server.as_str())?.clone();
        let refresh = saved.credentials.token_response.as_ref().and_then(|t| t.refresh_token());
        let refresh = refresh.map(|token| token.secret().clone());
        for secret in [saved.access_token(), refresh, saved.client_secret.clone()] {
            secret.iter().for_each(|secret| output::secrets::hide(secret));
        }
        Some(saved)
    }
}

pub struct Locked {
    file: TokenFile,
    path: PathBuf,
    _lock: File,
}

impl Locked {
    /// Saves the sign-in to `server`, or with `None` forgets it.
    pub fn set(&mut self, server: &Url, saved: Option<Saved>) -> Result<()> {
        match saved {
            Some(saved) => self.file.servers.insert(server.to_string(), saved),
            None => self.file.servers.remove(server.as_str()),
        };
        self.write().with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn write(&self) -> std::io::Result<()> {
        // A temporary file is readable only by its owner, and stays so when it is renamed.
        let mut new = tempfile::NamedTempFile::new_in(self.path.with_file_name(""))?;
        new.write_all(&serde_json::to_vec_pretty(&self.file)?)?;
        new.as_file().sync_all()?;
        new.persist(&self.path)?;
        Ok(())
    }
}

impl Deref for Locked {
    type Target = TokenFile;

    fn deref(&self) -> &TokenFile {
        &self.file
    }
}

fn path() -> Result<PathBuf> {
    let chosen = std::env::var_os("MCP_CHAT_HOME").filter(|folder| !folder.is_empty());
    let folder =
        chosen.map(PathBuf::from).or_else(|| Some(dirs::data_local_dir()?.join("mcp-chat")));
    Ok(folder.context("you have no data folder: set MCP_CHAT_HOME to one")?.join("sign-ins.json"))
}

/// The lock is on a file of its own, because the real one is replaced.
fn take_lock(path: &Path) -> std::io::Result<File> {
    let mut folder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(path.with_file_name(""))?;
    let lock = File::create(path)?;
    lock.lock()?;
    Ok(lock)
}
