//! Exactly which files are the model: a revision, and the size and checksum of each.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ring::digest;

pub struct Release {
    pub repository: &'static str,
    pub revision: &'static str,
    pub config: Published,
    pub tokenizer: Published,
    pub weights: Published,
}

#[derive(Clone, Copy)]
pub struct Published {
    pub name: &'static str,
    pub size: u64,
    pub sha256: &'static str,
}

pub const SMOL_LM2: Release = Release {
    repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    revision: "31b70e2e869a7173562077fd711b654946d38674",
    config: Published {
        name: "config.json",
        size: 908,
        sha256: "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea",
    },
    tokenizer: Published {
        name: super::TOKENIZER,
        size: 2_104_556,
        sha256: "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
    },
    weights: Published {
        name: "model.safetensors",
        size: 3_422_777_952,
        sha256: "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
    },
};

impl Release {
    /// The small ones first, so that a wrong mirror shows at once.
    pub fn files(&self) -> [Published; 3] {
        [self.config, self.tokenizer, self.weights]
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
