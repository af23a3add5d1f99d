//! The `${…}` that hosts fill in, so that a config file need not hold a key or a home folder.

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use common::{secrets, show};

pub struct Variables {
    workspace: PathBuf,
}

impl Variables {
    pub fn for_config(file: &Path) -> Result<Self> {
        let mut workspace = std::path::absolute(file)?;
        workspace.pop();
        if workspace.ends_with(".vscode") || workspace.ends_with(".cursor") {
            workspace.pop();
        }
        Ok(Self { workspace })
    }

    pub fn expand(&self, mut text: &str) -> Result<String> {
        ensure!(!text.contains('\u{fffd}'), "the file is not in UTF-8: save it as UTF-8");
        let mut expanded = String::new();
        while let Some((before, rest)) = text.split_once("${")
            && let Some((name, after)) = rest.split_once('}')
        {
            expanded += before;
            expanded += &self.value(name)?;
            text = after;
        }
        Ok(expanded + text)
    }

    fn value(&self, name: &str) -> Result<String> {
        Ok(match name {
            "workspaceFolder" => self.workspace.display().to_string(),
            "userHome" => {
                std::env::home_dir().context("there is no home folder")?.display().to_string()
            }
            "pathSeparator" | "/" => MAIN_SEPARATOR_STR.to_owned(),
            _ if name.starts_with("input:") => {
                bail!(
                    "only an editor can ask for ${{{name}}}: use ${{env:NAME}} and set that variable"
                )
            }
            _ => {
                let (written, name) = (name, name.strip_prefix("env:").unwrap_or(name));
                let (name, default) =
                    name.split_once(":-").map_or((name, None), |(n, d)| (n, Some(d.to_owned())));
                let value = std::env::var(name).ok().or(default);
                // Claude Desktop fills in nothing, so in its files this is meant for a shell.
                if value.is_none() && written == name {
                    show::warning(format_args!("{name} is not set, so ${{{name}}} stays as it is"));
                    return Ok(format!("${{{name}}}"));
                }
                let value =
                    value.with_context(|| format!("the environment variable {name} is not set"))?;
                secrets::hide_if_named_secret(name, &value);
                value
            }
        })
    }
}
