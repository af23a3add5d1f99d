//! The first run: says what each model costs, and lets the user choose one.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result};
use output::{PLAIN, aside};

use crate::memory;
use crate::models::Model;

/// With nobody to ask, it is the first of `models`.
pub async fn ask(models: &'static [Model], hf_home: &Path) -> Result<&'static Model> {
    aside(PLAIN, "The embedded model runs on your CPU. It is a small model, and can be wrong.");
    for (model, number) in models.iter().zip(1..) {
        let Model { name, summary, disk_gb, memory_gb, .. } = model;
        let download_gb = model.release.size() as f64 / 1e9;
        aside(PLAIN, format_args!("  {number}. {name}: {}", output::translate(summary)));
        let sizes = format!(
            "     download {download_gb:.1} GB, once; disk {disk_gb:.1} GB; memory {memory_gb:.1} GB"
        );
        aside(PLAIN, sizes);
    }
    aside(PLAIN, format_args!("It is kept in {}.", hf_home.display()));
    aside(PLAIN, "For a hosted model instead, set a provider's key (see .env.example).");

    // Piped input is somebody's questions, not an answer to this one.
    let model = if cfg!(test) || !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        &models[0]
    } else {
        aside(PLAIN, "Type a number to download that model, Enter for the first, or n for none.");
        let answer = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await?;
        answer.transpose()?.and_then(|answer| chosen(models, &answer)).context(
            "nothing was downloaded. Run this again when you want it, or set a provider's key",
        )?
    };
    // Better to learn this before the download than after it.
    memory::check(model)?;
    aside(PLAIN, format_args!("Fetching {}.", model.name));
    Ok(model)
}

fn chosen<'a>(models: &'a [Model], answer: &str) -> Option<&'a Model> {
    match answer.trim().to_lowercase().as_str() {
        "" | "y" | "yes" | "是" | "好" => models.first(),
        number => models.get(number.parse::<usize>().ok()?.checked_sub(1)?),
    }
}

#[cfg(test)]
mod tests {
    use crate::models::MODELS;

    #[test]
    fn enter_takes_the_default_and_only_a_listed_number_takes_another() {
        let chosen = |answer| super::chosen(&MODELS, answer).map(|model| model.setting);
        assert_eq!(["", "Y", "1"].map(chosen), [Some("granite"); 3]);
        assert_eq!(chosen(" 2\r"), Some("smollm2"));
        assert_eq!(["n", "0", "3", "what?"].map(chosen), [None; 4]);
    }
}
