//! Exactly which files are the model: a revision, and the size and checksum of each.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ring::digest;

use super::Quantisation;

#[derive(Clone, Copy)]
pub struct Release {
    pub repository: &'static str,
    pub revision: &'static str,
    pub config: Published,
    pub tokenizer: Published,
    pub weights: &'static [Published],
    pub quantisation: Quantisation,
}

#[derive(Clone, Copy)]
pub struct Published {
    pub name: &'static str,
    pub size: u64,
    pub sha256: &'static str,
}

impl Release {
    /// The small ones first, so that a wrong mirror shows at once.
    pub fn files(&self) -> Vec<Published> {
        [&[self.config, self.tokenizer], self.weights].concat()
    }

    pub fn size(&self) -> u64 {
        self.files().iter().map(|file| file.size).sum()
    }

    pub fn is_in(&self, folder: &Path) -> bool {
        self.files().iter().all(|file| folder.join(file.name).is_file())
    }

    /// Where Hugging Face's own tools keep this release.
    pub fn snapshot(&self, hf_home: &Path) -> PathBuf {
        let repository = format!("models--{}", self.repository.replace('/', "--"));
        hf_home.join("hub").join(repository).join("snapshots").join(self.revision)
    }

    pub async fn verify(&self, folder: &Path) -> Result<()> {
        for file in self.files() {
            let path = folder.join(file.name);
            let reformatted = file.name.ends_with(".json") && file.matches_with_lf(&path)?;
            ensure!(
                reformatted || file.matches(&path).await?,
                "{} is damaged, incomplete or of another model: its checksum is wrong. \
                 Fetch it again from {}, revision {}",
                path.display(),
                self.repository,
                self.revision
            );
        }
        Ok(())
    }
}

impl Published {
    pub async fn matches(&self, path: &Path) -> Result<bool> {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        let reader = BufReader::with_capacity(1 << 20, file);
        Ok(tokio::task::spawn_blocking(|| sha256(reader)).await?? == self.sha256)
    }

    /// git on Windows checks text out with CRLF.
    fn matches_with_lf(&self, path: &Path) -> Result<bool> {
        let bytes =
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
        Ok(sha256(text.as_bytes())? == self.sha256)
    }
}

pub fn sha256(mut reader: impl BufRead) -> io::Result<String> {
    let mut hash = digest::Context::new(&digest::SHA256);
    loop {
        let bytes = reader.fill_buf()?;
        if bytes.is_empty() {
            return Ok(hash.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect());
        }
        hash.update(bytes);
        let length = bytes.len();
        reader.consume(length);
    }
}
