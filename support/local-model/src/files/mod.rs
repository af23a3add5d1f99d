//! Finds the model's files, or fetches and converts them, once.
//!
//! A file gets its final name only when it is complete, so whatever has that name can be trusted.

mod choice;
mod convert;
mod download;
mod release;
#[cfg(test)]
mod tests;

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokio::task::spawn_blocking;

pub use self::convert::Quantisation;
pub use self::release::{Published, Release};
#[cfg(test)]
pub use self::{convert::convert, release::sha256};
use crate::Options;
use crate::models::Model;

pub const TOKENIZER: &str = "tokenizer.json";

/// A model, and a folder that holds its converted weights and its [`TOKENIZER`].
#[derive(Clone)]
pub struct Installed {
    pub model: &'static Model,
    pub folder: PathBuf,
}

/// The first of `models` that is on this machine, or else the one that the user has fetched.
pub async fn prepare(models: &'static [Model], options: &Options) -> Result<Installed> {
    if let Some(folder) = options.local_dir.as_deref().map(expand_home) {
        if let Some(model) = models.iter().find(|model| is_ready(model, &folder)) {
            return Ok(Installed { model, folder });
        }
        let model = models.iter().find(|model| model.release.is_in(&folder));
        let model = model.with_context(|| not_there(models, &folder))?;
        return install(model, Some(folder), options).await;
    }

    let hf_home = hf_home(options)?;
    let from_python = |model: &Model| {
        Some(model.release.snapshot(&hf_home)).filter(|folder| model.release.is_in(folder))
    };
    let is_here =
        |model: &&Model| is_ready(model, &cache(model, &hf_home)) || from_python(model).is_some();
    let model = match models.iter().find(is_here) {
        Some(model) if model.name == models[0].name => model,
        Some(model) => {
            let (name, default) = (model.name, models[0].setting);
            output::note(format_args!(
                "   {name} is on this machine. LLM_LOCAL_MODEL={default} fetches a better model."
            ));
            model
        }
        None => choice::ask(models, &hf_home).await?,
    };
    install(model, from_python(model), options).await
}

pub async fn export(
    models: &'static [Model],
    options: &Options,
    folder: &Path,
) -> Result<&'static Model> {
    let cannot_write = || format!("cannot write to {}. Choose another folder", folder.display());
    fs::create_dir_all(folder).with_context(cannot_write)?;
    let Installed { model, folder: from } = prepare(models, options).await?;
    let Model { name, maker, release: Release { repository, revision, .. }, .. } = model;
    let notice = format!(
        "{name} by {maker}, under the Apache License 2.0:\n\
         https://www.apache.org/licenses/LICENSE-2.0\n\
         Quantised from https://huggingface.co/{repository} at revision {revision}.\n"
    );
    // Each model has its own tokenizer, under the same name.
    let other = crate::models::MODELS.iter().find(|it| it.name != *name && is_ready(it, folder));
    if let Some(Model { name: other, .. }) = other {
        bail!("{} holds {other} already. Choose another folder for {name}", folder.display());
    }
    let to = folder.to_owned();
    let copy = move || {
        fs::write(to.join("MODEL-NOTICE.txt"), notice)?;
        [TOKENIZER, model.weights].iter().try_for_each(|name| copy_whole(name, &from, &to))
    };
    spawn_blocking(copy).await?.with_context(cannot_write)?;
    Ok(model)
}

/// Puts `model` into the cache unless it is there: from `snapshot`, or else from the network.
async fn install(
    model: &'static Model,
    snapshot: Option<PathBuf>,
    options: &Options,
) -> Result<Installed> {
    let folder = cache(model, &hf_home(options)?);
    if is_ready(model, &folder) {
        return Ok(Installed { model, folder });
    }
    let _lock = lock(&folder).await.with_context(|| cannot_write(&folder))?;
    // Another lesson may have done the work while this one waited.
    if is_ready(model, &folder) {
        return Ok(Installed { model, folder });
    }

    if let Some(snapshot) = snapshot {
        model.release.verify(&snapshot).await?;
        convert_into(model, &snapshot, &folder).await?;
    } else {
        let downloads = folder.join("download");
        let endpoint = download::endpoint(options.hf_endpoint.as_deref())?;
        let downloaded = download::all(&model.release, &endpoint, &downloads).await;
        downloaded.map_err(|error| no_download(model, &folder, error))?;
        convert_into(model, &downloads, &folder).await?;
        fs::remove_dir_all(&downloads)?;
    }
    Ok(Installed { model, folder })
}

fn is_ready(model: &Model, folder: &Path) -> bool {
    folder.join(model.weights).is_file() && folder.join(TOKENIZER).is_file()
}

fn cache(model: &Model, hf_home: &Path) -> PathBuf {
    hf_home.join("mcp-lessons").join(format!("{}-{:.12}", model.name, model.release.revision))
}

fn not_there(models: &[Model], folder: &Path) -> String {
    let weights = Vec::from_iter(models.iter().map(|model| model.weights)).join(" | ");
    let sources = Vec::from_iter(models.iter().map(|model| model.release.repository)).join(" | ");
    format!(
        "LLM_LOCAL_DIR is {}, but the model is not there. It should hold {TOKENIZER} and \
         {weights}, as `just model DIR` writes them, or the files of {sources}",
        folder.display()
    )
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
            output::note("Another lesson is preparing the model. Waiting for it.");
            Ok(spawn_blocking(move || file.lock().map(|()| file)).await??)
        }
    }
}

fn no_download(model: &Model, cache: &Path, error: anyhow::Error) -> anyhow::Error {
    // What fails on the network is reported in words, so an `io::Error` is the disk's.
    if let Some(cause) = error.downcast_ref::<io::Error>() {
        return anyhow!("{cause}").context(cannot_write(cache));
    }
    anyhow!(
        "could not download {}: {error:#}\n\
         Run this again to go on where it stopped, or set one of these (see .env.example):\n  \
         HF_ENDPOINT, to a mirror of Hugging Face\n  \
         LLM_LOCAL_DIR, to a folder that `just model DIR` wrote on another machine\n  \
         DEEPSEEK_API_KEY, QWEN_API_KEY or OPENAI_API_KEY, for a hosted model",
        model.name
    )
}

async fn convert_into(model: &'static Model, snapshot: &Path, cache: &Path) -> Result<()> {
    let (from, to) = (snapshot.to_owned(), cache.to_owned());
    let convert = move || {
        let progress = progress("Converting the model, once", 0);
        copy_whole(TOKENIZER, &from, &to)?;
        let weights = to.join(model.weights);
        write_whole(&weights, |out| convert::convert(&model.release, &from, out, &progress))
    };
    spawn_blocking(convert).await?.with_context(|| cannot_write(cache))
}

fn cannot_write(cache: &Path) -> String {
    format!(
        "cannot write the model to {}. Make room and run this again, which keeps what was \
         downloaded, or set HF_HOME elsewhere",
        cache.display()
    )
}

fn copy_whole(name: &str, from: &Path, to: &Path) -> Result<()> {
    let mut source = File::open(from.join(name))?;
    write_whole(&to.join(name), |mut out| Ok(io::copy(&mut source, &mut out).map(drop)?))
}

fn write_whole(path: &Path, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let partial = path.with_added_extension("part");
    let file = File::create(&partial)?;
    let written = write(&file).and_then(|()| Ok(file.sync_all()?));
    drop(file);
    // Half a file is of no use, and may be what has filled the disk.
    written.inspect_err(|_| drop(fs::remove_file(&partial)))?;
    Ok(fs::rename(partial, path)?)
}

/// A line that says what is happening and, on a terminal, a bar beneath it.
fn progress(what: &str, bytes: u64) -> ProgressBar {
    output::aside(output::PLAIN, what);
    let template = "{bar:30} {decimal_bytes} of {decimal_total_bytes}, {eta} left";
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::new(bytes).with_style(style).with_finish(ProgressFinish::AndClear)
}
