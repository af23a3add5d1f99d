//! The `${…}` that hosts fill in, so that a config file need not hold a key or a home folder.

use std::ffi::OsStr;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

/// A file in one of these belongs to the project around it.
const HOST_FOLDERS: [&str; 5] = [".vscode", ".cursor", ".gemini", ".kiro", ".roo"];

pub struct Variables {
    workspace: PathBuf,
    /// VS Code starts a server in the workspace.
    is_vs_code: bool,
    /// Gemini CLI also fills in `$NAME`, anywhere.
    is_gemini: bool,
}

impl Variables {
    pub fn for_config(file: &Path) -> Result<Self> {
        let mut workspace = std::path::absolute(file)?;
        workspace.pop();
        let host = HOST_FOLDERS.into_iter().find(|folder| workspace.ends_with(folder));
        if host.is_some() {
            workspace.pop();
        }
        let is_gemini = host == Some(".gemini") || file.ends_with("gemini-extension.json");
        Ok(Self { workspace, is_vs_code: host == Some(".vscode"), is_gemini })
    }

    /// The folder to start a server in, given its `cwd`. `None` is the current one.
    pub fn folder(&self, cwd: Option<String>) -> Option<PathBuf> {
        match self.is_vs_code {
            true => Some(self.workspace.join(cwd.unwrap_or_default())),
            false => cwd.map(PathBuf::from),
        }
    }

    pub fn expand(&self, whole: &str) -> Result<String> {
        ensure!(!whole.contains('\u{fffd}'), "the file is not in UTF-8: save it as UTF-8");
        let (mut expanded, mut text) = (String::new(), whole);
        while let Some((before, rest)) = text.split_once('$') {
            expanded += before;
            let (value, after) = match rest.strip_prefix('{').and_then(|r| r.split_once('}')) {
                Some((name, after)) => (self.value(name)?, after),
                None => self.without_braces(whole, rest).unwrap_or(("$".to_owned(), rest)),
            };
            expanded += &value;
            text = after;
        }
        Ok(expanded + text)
    }

    /// The value of the `NAME` at the start of `rest`, and what follows it. In other hosts' files
    /// a `$` may be part of a password or a script, so there `$NAME` must be the whole value.
    fn without_braces<'a>(&self, whole: &str, rest: &'a str) -> Option<(String, &'a str)> {
        let (name, after) = rest.split_at(rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()));
        let alone = whole.trim_start_matches("Bearer ").strip_prefix('$') == Some(name);
        let value = std::env::var(name).ok().filter(|_| alone || self.is_gemini)?;
        Some((value, after))
    }

    fn value(&self, name: &str) -> Result<String> {
        let text = |path: &OsStr| path.to_string_lossy().into_owned();
        Ok(match name {
            "workspaceFolder" => text(self.workspace.as_os_str()),
            "workspaceFolderBasename" => text(self.workspace.file_name().unwrap_or_default()),
            "userHome" => {
                text(std::env::home_dir().context("there is no home folder")?.as_os_str())
            }
            "pathSeparator" | "/" => MAIN_SEPARATOR_STR.to_owned(),
            _ if name.starts_with("input:") => {
                bail!(
                    "only an editor can ask for ${{{name}}}: use ${{env:NAME}} and set that variable"
                )
            }
            _ => {
                let (written, name) = (name, name.trim_prefix("env:"));
                let (name, default) =
                    name.split_once(":-").map_or((name, None), |(n, d)| (n, Some(d.to_owned())));
                let value = std::env::var(name).ok().or(default);
                // Claude Desktop fills in nothing, so in its files this is meant for a shell.
                if value.is_none() && written == name {
                    if name.chars().all(is_in_name) {
                        output::warning(format_args!(
                            "{name} is not set, so ${{{name}}} stays as it is"
                        ));
                    }
                    return Ok(format!("${{{name}}}"));
                }
                value.with_context(|| format!("the environment variable {name} is not set"))?
            }
        })
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
