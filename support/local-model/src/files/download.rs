//! Downloads the pinned files. A broken download goes on where it stopped.
//!
//! `hf-hub` would do this too, but it brings a second TLS library and a minute of compiling.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use indicatif::ProgressBar;
use reqwest::header::RANGE;
use reqwest::{Client, StatusCode, Url, redirect};

use super::release::{Published, Release};

const STALL_TIMEOUT: Duration = Duration::from_secs(60);

pub fn endpoint(setting: Option<&str>) -> Result<Url> {
    net::client::parse_url(setting.unwrap_or("https://huggingface.co"))
        .context("HF_ENDPOINT should be the address of a mirror, such as https://mirror.example")
}

pub async fn all(release: &Release, endpoint: &Url, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    // Large files live on another host. No key is sent, and the checksum vouches for the bytes.
    let client = net::client::builder(endpoint).redirect(redirect::Policy::limited(10));
    let client = client.read_timeout(STALL_TIMEOUT).build()?;
    let origin = endpoint.origin().ascii_serialization();
    for file in release.files().iter().filter(|file| !folder.join(file.name).exists()) {
        let Release { repository, revision, .. } = release;
        let base = endpoint.path().trim_end_matches('/');
        let mut url = endpoint.clone();
        url.set_path(&format!("{base}/{repository}/resolve/{revision}/{}", file.name));
        one(&client, &url, file, folder).await.with_context(|| origin.clone())?;
    }
    Ok(())
}

async fn one(client: &Client, url: &Url, file: &Published, folder: &Path) -> Result<()> {
    let partial = folder.join(file.name).with_added_extension("part");
    let stored = || fs::metadata(&partial).map_or(0, |metadata| metadata.len());
    let progress = super::progress(&format!("Downloading {}", file.name), file.size);
    while stored() < file.size {
        let before = stored();
        let outcome = resume(client, url, &partial, before, file.size, &progress).await;
        // A bad line breaks many times in 5 GB. Go on for as long as each try gains something.
        if stored() <= before {
            return outcome.and(Err(anyhow!("the server sent only a part of the file")));
        }
    }
    if !file.matches(&partial).await? {
        fs::remove_file(&partial)?;
        bail!("what arrived has the wrong checksum, and was deleted");
    }
    Ok(fs::rename(&partial, folder.join(file.name))?)
}

async fn resume(
    client: &Client,
    url: &Url,
    partial: &Path,
    stored: u64,
    size: u64,
    progress: &ProgressBar,
) -> Result<()> {
    let request = client.get(url.clone()).header(RANGE, format!("bytes={stored}-"));
    let mut response = request.send().await.map_err(root_cause)?;
    let start = match response.status() {
        StatusCode::PARTIAL_CONTENT => stored,
        StatusCode::OK => 0,
        status => bail!("the server answered {status}"),
    };
    // A hotel's login page must not replace gigabytes that are good.
    ensure!(
        response.content_length().is_none_or(|length| start + length == size),
        "the server offers something else under this name: its size is wrong"
    );
    let mut out = match start {
        0 => File::create(partial)?,
        _ => File::options().append(true).open(partial)?,
    };
    progress.set_position(start);
    progress.reset_eta();
    while progress.position() <= size
        && let Some(bytes) = response.chunk().await.map_err(root_cause)?
    {
        out.write_all(&bytes)?;
        progress.inc(bytes.len() as u64);
    }
    Ok(out.sync_all()?)
}

/// The innermost cause is the one in plain words, and the outer ones can quote a password.
fn root_cause(error: reqwest::Error) -> anyhow::Error {
    anyhow!("{}", anyhow::Error::new(error.without_url()).root_cause())
}
