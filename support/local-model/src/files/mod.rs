//! Finds the model's files, or fetches and converts them, once.
//!
//! A file gets its final name only when it is complete, so whatever has that name can be trusted.

mod convert;
mod download;
mod release;
#[cfg(test)]
mod tests;

use std::fs::{self, File, TryLockError};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokio::task::spawn_blocking;

pub use self::release::{Release, SMOL_LM2};
#[cfg(test)]
pub use self::{convert::convert, release::Published, release::sha256};
use crate::{NAME, Options};

pub const WEIGHTS: &str = "model-q4k.gguf";
pub const TOKENIZER: &str = "tokenizer.json";

const KEYS: &str = "DEEPSEEK_API_KEY, QWEN_API_KEY or OPENAI_API_KEY";

/// A folder that holds [`WEIGHTS`] and [`TOKENIZER`].
pub async fn prepare(release: &Release, options: &Options) -> Result<PathBuf> {
    let local_dir = options.local_dir.as_deref().map(expand_home);
    if let Some(folder) = &local_dir {
        if is_ready(folder) {
            return Ok(folder.clone());
        }
        ensure!(
            release.is_in(folder),
            "LLM_LOCAL_DIR is {}, but the model is not there. It should hold {WEIGHTS} and \
             {TOKENIZER}, as `just model DIR` writes them, or config.json, {TOKENIZER} and \
             model.safetensors from {}",
            folder.display(),
            release.repository
        );
    }

    let hf_home = hf_home(options)?;
    let cache = hf_home.join("mcp-lessons").join(format!("{NAME}-{:.12}", release.revision));
    if is_ready(&cache) {
        return Ok(cache);
    }
    let _lock = lock(&cache).await.with_context(|| cannot_write(&cache))?;
    // Another lesson may have done the work while this one waited.
    if is_ready(&cache) {
        return Ok(cache);
    }

    let from_python = Some(release.snapshot(&hf_home)).filter(|folder| release.is_in(folder));
    if let Some(snapshot) = local_dir.or(from_python) {
        release.verify(&snapshot).await?;
        install(release, &snapshot, &cache).await?;
    } else {
        let downloads = cache.join("download");
        let endpoint = download::endpoint(options.hf_endpoint.as_deref())?;
        ask_before_download(release, &cache).await?;
        download::all(release, &endpoint, &downloads).await.map_err(no_download)?;
        install(release, &downloads, &cache).await?;
        fs::remove_dir_all(&downloads)?;
    }
    Ok(cache)
}

pub async fn export(release: &Release, options: &Options, folder: &Path) -> Result<()> {
    let cannot_write = || format!("cannot write to {}. Choose another folder", folder.display());
    fs::create_dir_all(folder).with_context(cannot_write)?;
    let (from, to) = (prepare(release, options).await?, folder.to_owned());
    let notice = format!(
        "{NAME} by Hugging Face, under the Apache License 2.0:\n\
         https://www.apache.org/licenses/LICENSE-2.0\n\
         Quantised from https://huggingface.co/{} at revision {}.\n",
        release.repository, release.revision
    );
    let copy = move || {
        fs::write(to.join("MODEL-NOTICE.txt"), notice)?;
        [TOKENIZER, WEIGHTS].iter().try_for_each(|name| copy_whole(name, &from, &to))
    };
    spawn_blocking(copy).await?.with_context(cannot_write)
}

fn is_ready(folder: &Path) -> bool {
    folder.join(WEIGHTS).is_file() && folder.join(TOKENIZER).is_file()
}

/// Hugging Face's own rule, so that its users find the model where they expect it.
fn hf_home(options: &Options) -> Result<PathBuf> {
    if let Some(folder) = &options.hf_home {
        return Ok(expand_home(folder));
    }
    let xdg = std::env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty());
    let cache = xdg.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cache")));
    Ok(cache.context("there is no home folder for the model. Set HF_HOME")?.join("huggingface"))
}

/// No shell reads `.env`, so a `~` in it arrives as it is.
fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// The system releases the lock when its process ends, however it ends.
async fn lock(cache: &Path) -> Result<File> {
    fs::create_dir_all(cache)?;
    let file =
        File::options().create(true).write(true).truncate(false).open(cache.join(".lock"))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(error)) => Err(error.into()),
        Err(TryLockError::WouldBlock) => {
            eprintln!("Another lesson is preparing the model. Waiting for it.");
            Ok(spawn_blocking(move || file.lock().map(|()| file)).await??)
        }
    }
}

async fn ask_before_download(release: &Release, cache: &Path) -> Result<()> {
    eprintln!(
        "The embedded model, {NAME}, runs on your CPU. It is a small model, and can be wrong.\n  \
         download  {:.1} GB, once; 1 GB of disk stays in use\n  \
         memory    about 3 GB, and more in a long chat\n  \
         folder    {}\n\
         For a hosted model instead, set {KEYS} (see .env.example).",
        release.size() as f64 / 1e9,
        cache.display()
    );
    // Piped input is somebody's questions, not an answer to this one.
    if cfg!(test) || !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Ok(());
    }
    eprint!("Download it now? [Y/n] ");
    let answer = spawn_blocking(|| io::stdin().lines().next()).await?.transpose()?;
    match answer.map(|answer| answer.trim().to_lowercase()).as_deref() {
        Some("" | "y" | "yes" | "是" | "好") => Ok(()),
        _ => bail!("nothing was downloaded. Run this again when you want it, or set {KEYS}"),
    }
}

fn no_download(error: anyhow::Error) -> anyhow::Error {
    anyhow::anyhow!(
        "could not download {NAME}: {error:#}\n\
         Run this again to go on where it stopped, or set one of these (see .env.example):\n  \
         HF_ENDPOINT, to a mirror of Hugging Face\n  \
         LLM_LOCAL_DIR, to a folder that `just model DIR` wrote on another machine\n  \
         {KEYS}, for a hosted model"
    )
}

async fn install(release: &Release, snapshot: &Path, cache: &Path) -> Result<()> {
    let (config, weights) =
        (snapshot.join(release.config.name), snapshot.join(release.weights.name));
    let (from, to) = (snapshot.to_owned(), cache.to_owned());
    let install = move || {
        let progress = progress("Converting the model, once", 0);
        copy_whole(TOKENIZER, &from, &to)?;
        write_whole(&to.join(WEIGHTS), |out| convert::convert(&config, &weights, out, &progress))
    };
    spawn_blocking(install).await?.with_context(|| cannot_write(cache))
}

fn cannot_write(cache: &Path) -> String {
    format!("cannot write the model to {}. Make room, or set HF_HOME elsewhere", cache.display())
}

fn copy_whole(name: &str, from: &Path, to: &Path) -> Result<()> {
    let mut source = File::open(from.join(name))?;
    write_whole(&to.join(name), |mut out| Ok(io::copy(&mut source, &mut out).map(drop)?))
}

fn write_whole(path: &Path, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let partial = path.with_added_extension("part");
    let file = File::create(&partial)?;
    write(&file)?;
    file.sync_all()?;
    drop(file);
    Ok(fs::rename(partial, path)?)
}

/// A line that says what is happening and, on a terminal, a bar beneath it.
fn progress(what: &str, bytes: u64) -> ProgressBar {
    eprintln!("{what}");
    let template = "{bar:30} {decimal_bytes} of {decimal_total_bytes}, {eta} left";
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::new(bytes).with_style(style).with_finish(ProgressFinish::AndClear)
}
