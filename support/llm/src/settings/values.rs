//! Looks a setting up, in the environment first and then in `.env`, and remembers which it was.

use std::collections::HashMap;
use std::ffi::OsString;
use std::{env, fmt};

use anyhow::{Result, bail, ensure};
use reqwest::Url;

use super::env_file;

pub(super) struct Values {
    environment: HashMap<String, String>,
    file: HashMap<String, String>,
}

/// Displays as its name and origin, never as its value.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub name: &'static str,
    pub value: &'a str,
    pub from_file: bool,
}

impl Values {
    pub fn load() -> Result<Self> {
        Ok(Self::new(environment(), env_file::read()?.into_iter().collect::<Result<_>>()?))
    }

    /// As [`load`](Self::load), but leaves out what is broken.
    pub fn load_readable() -> Self {
        Self::new(environment(), env_file::read().into_iter().flatten().flatten().collect())
    }

    pub fn new(environment: Vec<(String, String)>, file: Vec<(String, String)>) -> Self {
        let tidy = |settings: Vec<(String, String)>| {
            let settings =
                settings.into_iter().map(|(name, value)| (name, trim(&value).to_owned()));
            settings.filter(|(name, value)| is_set(name, value)).collect()
        };
        Self { environment: tidy(environment), file: tidy(file) }
    }

    pub fn get(&self, name: &'static str) -> Option<Setting<'_>> {
        self.all(name).next()
    }

    /// Also the value in the file that the environment overrides.
    pub fn all(&self, name: &'static str) -> impl Iterator<Item = Setting<'_>> {
        let sources = [(&self.environment, false), (&self.file, true)];
        sources.into_iter().filter_map(move |(source, from_file)| {
            Some(Setting { name, value: source.get(name)?, from_file })
        })
    }

    /// One of several names for the same thing.
    pub fn any(&self, names: &[&'static str]) -> Option<Setting<'_>> {
        let found = names.iter().filter_map(|name| self.get(name));
        found.min_by_key(|setting| setting.from_file)
    }
}

impl Setting<'_> {
    pub fn text(&self) -> Result<String> {
        ensure!(
            !self.value.contains(char::REPLACEMENT_CHARACTER),
            "{self} has characters that are not UTF-8. Save it as UTF-8."
        );
        ensure!(
            !self.value.contains("${"),
            "{self} refers to another variable, but values are taken literally. Write the value itself."
        );
        Ok(self.value.into())
    }

    pub fn key(&self) -> Result<String> {
        let key = self.text()?;
        ensure!(
            key.chars().all(|c| c.is_ascii_graphic()),
            "{self} has a space, a line break or an unusual character inside. Paste the key again, alone."
        );
        Ok(key)
    }

    pub fn url(&self) -> Result<Url> {
        let mut url = match Url::parse(&self.text()?) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => url,
            _ => bail!(
                "{self} is not a URL. It should look like https://host/v1 or http://127.0.0.1:8080/v1."
            ),
        };
        // People often paste the full address from a provider's example.
        let path =
            url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
        url.set_path(&path);
        Ok(url)
    }
}

impl fmt::Display for Setting<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&match self.from_file {
            true => output::tr!("{} in .env", self.name),
            false => output::tr!("{} in the environment", self.name),
        })
    }
}

fn environment() -> Vec<(String, String)> {
    let lossy = |text: OsString| text.display().to_string();
    env::vars_os().map(|(name, value)| (lossy(name), lossy(value))).collect()
}

/// Drops what pasting adds around a value, and the quotes that Windows' `set NAME="value"` keeps.
fn trim(value: &str) -> &str {
    let value =
        value.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'));
    let unquoted = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”')]
        .iter()
        .find_map(|(open, close)| value.strip_circumfix(*open, *close));
    unquoted.map_or(value, str::trim)
}

fn is_set(name: &str, value: &str) -> bool {
    !(value.is_empty() || name.ends_with("_KEY") && is_placeholder(value))
}

/// What tutorials put where the key goes: `your-api-key-here`, `<key>`, `sk-xxx`, `你的密钥`.
fn is_placeholder(key: &str) -> bool {
    let key = key.to_lowercase();
    let key = key.trim_start_matches("sk-");
    let words: Vec<&str> = key.split(['-', '_', ' ']).collect();
    let is_phrase = words.iter().all(|word| word.chars().all(char::is_alphabetic));
    key.starts_with('<')
        || key.chars().all(|c| matches!(c, 'x' | '.' | '*' | '…' | '-'))
        || is_phrase && (words.contains(&"your") || words.ends_with(&["key", "here"]))
        || matches!(key, "changeme" | "change-me" | "replace-me" | "replace_me")
        || ["你的", "您的"].iter().any(|your| key.contains(your))
}
