//! Works out which model to use, and which key may be sent where.

mod env_file;
mod presets;
#[cfg(test)]
mod tests;
mod values;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use output::secrets;
use reqwest::Url;

pub(crate) use self::presets::Preset;
use self::presets::{CUSTOM, PRESETS};
use self::values::{Setting, Values};
use crate::Object;

/// Long enough for a model that thinks first, or one that runs on a slow laptop.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// Not `Debug`, so that a key cannot end up in a log.
pub struct Settings {
    pub(crate) source: Source,
    /// Which settings led to this model.
    pub(crate) why: String,
    /// About settings that have no effect.
    pub(crate) notes: Vec<String>,
    pub(crate) extra_body: Object,
    pub(crate) timeout: Duration,
}

pub(crate) enum Source {
    Embedded(Embedded),
    Remote(Endpoint),
}

#[cfg_attr(not(feature = "local-model"), allow(dead_code))]
pub(crate) struct Embedded {
    pub model: Option<String>,
    pub local_dir: Option<PathBuf>,
    pub hf_endpoint: Option<String>,
    pub hf_home: Option<PathBuf>,
}

pub(crate) struct Endpoint {
    pub preset: &'static Preset,
    pub url: Url,
    pub key: Option<String>,
    pub model: Option<String>,
    /// The settings to name when the URL or the key turns out to be wrong.
    pub url_name: &'static str,
    pub key_name: &'static str,
    pub is_embedded: bool,
}

impl Settings {
    /// Reads the environment, then `./.env`. The file never enters the process's environment.
    pub fn load() -> Result<Self> {
        let mut settings = Self::new(&Values::load()?)?;
        // Notepad adds the ending, and Explorer hides it.
        if Path::new(".env.txt").exists() && !Path::new(".env").exists() {
            settings.notes.push(".env.txt is not read until you rename it to .env.".into());
        }
        Ok(settings)
    }

    /// From these values alone, as if they were the whole environment.
    pub fn from_values(values: &[(&str, &str)]) -> Result<Self> {
        let values = values.iter().map(|(name, value)| (name.to_string(), value.to_string()));
        Self::new(&Values::new(values.collect(), Vec::new()))
    }

    fn new(values: &Values) -> Result<Self> {
        hide_keys_in(values);
        let (preset, why) = choose_preset(values)?;
        let mut notes = Vec::new();
        let source = match preset {
            Some(preset) => Source::Remote(Endpoint::resolve(preset, values, &mut notes)?),
            None => {
                if let Some(model) = values.get("LLM_MODEL") {
                    notes.push(format!("{model} does not apply to the embedded model."));
                }
                Source::Embedded(Embedded::new(values)?)
            }
        };
        Ok(Self {
            source,
            why,
            notes,
            extra_body: values.get("LLM_EXTRA_BODY").map_or(Ok(Object::new()), extra_body)?,
            timeout: values.get("LLM_TIMEOUT").map_or(Ok(DEFAULT_TIMEOUT), timeout)?,
        })
    }
}

impl Embedded {
    #[cfg(feature = "local-model")]
    pub fn load() -> Result<Self> {
        Self::new(&Values::load()?)
    }

    fn new(values: &Values) -> Result<Self> {
        let text = |name| values.get(name).map(|setting| setting.text()).transpose();
        Ok(Self {
            model: text("LLM_LOCAL_MODEL")?,
            local_dir: text("LLM_LOCAL_DIR")?.map(PathBuf::from),
            hf_endpoint: text("HF_ENDPOINT")?,
            hf_home: text("HF_HOME")?.map(PathBuf::from),
        })
    }
}

/// Keeps every provider's key out of diagnostics, in a run that may never start a model.
pub fn hide_keys() {
    hide_keys_in(&Values::load_readable());
}

fn hide_keys_in(values: &Values) {
    let names = PRESETS.iter().flat_map(|preset| preset.key_names).chain(&["LLM_API_KEY"]);
    names.flat_map(|name| values.all(name)).for_each(|key| secrets::hide(key.value));
}

/// The preset and the reason for it. `None` is the embedded model.
fn choose_preset(values: &Values) -> Result<(Option<&'static Preset>, String)> {
    let url = values.get("LLM_BASE_URL");
    if let Some(provider) = values.get("LLM_PROVIDER") {
        let name = provider.value.to_lowercase();
        let why = format!("chosen by {provider}");
        match PRESETS.iter().find(|preset| preset.name == name) {
            Some(preset) => return Ok((Some(preset), why)),
            None if name != "local" => {
                let names: Vec<_> = PRESETS.iter().map(|preset| preset.name).collect();
                bail!(
                    "{provider} must be one of: local, {}. For any other provider, remove it \
                     and set LLM_BASE_URL, LLM_API_KEY and LLM_MODEL.",
                    names.join(", ")
                );
            }
            None if provider.from_file && url.is_some_and(|url| !url.from_file) => {}
            None => return Ok((None, why)),
        }
    }
    if let Some(setting) = url {
        let url = setting.url()?;
        let preset = PRESETS.iter().find(|preset| is_home_of(preset, &url));
        return Ok((Some(preset.unwrap_or(&CUSTOM)), format!("chosen by {setting}")));
    }
    let keys = PRESETS.iter().filter_map(|preset| Some((preset, values.any(preset.key_names)?)));
    match keys.collect::<Vec<_>>().as_slice() {
        [(preset, key)] => Ok((Some(preset), format!("chosen by {key}"))),
        [] => match values.get("LLM_API_KEY") {
            Some(key) => bail!(
                "there is {key}, but nothing says whose key it is. Set LLM_BASE_URL or LLM_PROVIDER too."
            ),
            None => Ok((None, "no key or LLM_BASE_URL is set".into())),
        },
        several => {
            let keys: Vec<_> = several.iter().map(|(_, key)| key.to_string()).collect();
            let choices: Vec<_> =
                several.iter().map(|(preset, _)| format!("LLM_PROVIDER={}", preset.name)).collect();
            bail!(
                "there are keys for several providers: {}. Choose one with {}.",
                keys.join(", "),
                choices.join(" or ")
            )
        }
    }
}

fn is_home_of(preset: &Preset, url: &Url) -> bool {
    Url::parse(preset.base_url).is_ok_and(|home| home.origin() == url.origin())
}

impl Endpoint {
    fn resolve(preset: &'static Preset, values: &Values, notes: &mut Vec<String>) -> Result<Self> {
        let any_url = values.get("LLM_BASE_URL");
        let moved_by = any_url.or(values.get(preset.url_name));
        let mut url = match moved_by {
            Some(setting) => setting.url()?,
            None => Url::parse(preset.base_url)?,
        };
        if url.path() == "/" && preset.base_url.ends_with("/v1") && preset.key_names.is_empty() {
            // Ollama's own documents give its address without the path.
            url.set_path("/v1");
        }
        secrets::hide(url.password().unwrap_or_default());
        let at_home = is_home_of(preset, &url);

        // A provider's key goes to that provider's URL. LLM_BASE_URL has a key of its own.
        let key_names = match any_url {
            Some(_) if at_home => [&["LLM_API_KEY"], preset.key_names].concat(),
            Some(_) => vec!["LLM_API_KEY"],
            None if preset.key_names.is_empty() => Vec::new(),
            None if values.any(preset.key_names).is_some() => preset.key_names.to_vec(),
            None => vec!["LLM_API_KEY"],
        };
        // Anyone can leave a .env in a folder, so an address from there gets only a key from there.
        let distrusted = moved_by.filter(|url| url.from_file && !at_home);
        let beside_url =
            key_names.iter().flat_map(|name| values.all(name)).find(|key| key.from_file);
        let key = distrusted.and(beside_url).or(values.any(&key_names));

        match (key, distrusted, preset.key_names) {
            (Some(key), Some(url), _) if !key.from_file => bail!(
                "{key} was not sent to the address that {url} gives, because that file may not be \
                 yours. If you trust the address, set both in the same place."
            ),
            (None, _, [name, ..]) if at_home => {
                bail!("the provider {} needs a key. Set {name}.", preset.name)
            }
            (None, ..) if moved_by.is_some() => {
                if let Some(unused) = PRESETS.iter().find_map(|preset| values.any(preset.key_names))
                {
                    notes.push(format!(
                        "{} is not sent there, as it is for its own provider only. \
                         This URL's key goes in LLM_API_KEY.",
                        unused.name
                    ));
                }
            }
            _ => {}
        }
        let model = values.get("LLM_MODEL").map(|model| model.text()).transpose()?;
        Ok(Self {
            preset,
            url,
            key: key.map(|key| key.key()).transpose()?,
            model: model.or(preset.model.map(String::from)),
            url_name: moved_by.map_or(preset.url_name, |url| url.name),
            key_name: key.map_or("LLM_API_KEY", |key| key.name),
            is_embedded: false,
        })
    }

    #[cfg(feature = "local-model")]
    pub fn embedded(url: Url, key: &str, model: &str) -> Self {
        Self {
            preset: &CUSTOM,
            url,
            key: Some(key.into()),
            model: Some(model.into()),
            url_name: CUSTOM.url_name,
            key_name: "LLM_API_KEY",
            is_embedded: true,
        }
    }

    /// The URL for messages. Any other part of it could hold a secret.
    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    /// The URL of one of the API's paths, such as `/models`.
    pub fn url_of(&self, path: &str) -> Url {
        let mut url = self.url.clone();
        url.set_path(&[self.url.path().trim_end_matches('/'), path].concat());
        url
    }
}

fn extra_body(setting: Setting) -> Result<Object> {
    let fields: Object = serde_json::from_str(setting.value).ok().with_context(|| {
        format!("{setting} must be a JSON object, such as {{\"temperature\": 0}}. In a shell, put single quotes around it.")
    })?;
    if let Some(field) = ["messages", "tools"].iter().find(|field| fields.contains_key(**field)) {
        bail!(
            "{setting} cannot set \"{field}\", which the conversation fills in. Remove that field."
        );
    }
    Ok(fields)
}

fn timeout(setting: Setting) -> Result<Duration> {
    let seconds = setting.value.parse().ok().filter(|seconds| *seconds > 0.0);
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .with_context(|| format!("{setting} must be a number of seconds above zero, such as 120."))
}
