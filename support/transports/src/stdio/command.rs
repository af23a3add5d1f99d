//! What to run for a stdio server. It has no `Debug` or `Display`: arguments may hold keys.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tokio::process::Command;

const LAUNCHERS: &[&str] = &["cargo", "node", "npx", "py", "python", "python3", "uv", "uvx"];
/// What may stand between a launcher and the name of what it launches.
const BEFORE_THE_NAME: &[&str] =
    &["run", "-m", "-p", "-q", "-u", "-y", "--bin", "--package", "--quiet", "--release", "--yes"];

/// What a server needs in order to open a window, such as a browser's.
#[rustfmt::skip]
const DESKTOP: &[&str] = &[
    "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS",
    "XDG_CACHE_HOME", "XDG_CONFIG_DIRS", "XDG_CONFIG_HOME", "XDG_CURRENT_DESKTOP",
    "XDG_DATA_DIRS", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE", "XDG_STATE_HOME",
    "WSL_DISTRO_NAME", "WSL_INTEROP",
];

#[derive(Clone, Default)]
pub struct ServerCommand {
    pub program: String,
    pub args: Vec<String>,
    /// Added to the few variables that every server inherits.
    pub env: Vec<(String, String)>,
    pub cwd: Option<PathBuf>,
    /// Whether the arguments came from a file. If the user typed them, the server may repeat them.
    pub withhold_args: bool,
}

impl ServerCommand {
    /// Reads a command line, or the name of a `.py` or `.js` script.
    pub fn parse(text: &str) -> Result<Self> {
        let mut args = common::command_line(text)?;
        Ok(Self { program: args.remove(0), args, ..Self::default() })
    }

    /// A name for a server that has none. In `python server.py`, the launcher makes a poor one.
    pub fn name(&self) -> String {
        let stem = |path| Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
        let program = stem(self.shown_program());
        // After any other flag, the next word could be that flag's value, and so a key.
        let launched = (self.args.iter())
            .find(|arg| !BEFORE_THE_NAME.contains(&arg.as_str()))
            .filter(|arg| !arg.starts_with('-') && !arg.contains("://"));
        match launched {
            Some(launched) if LAUNCHERS.contains(&&*program) => {
                stem(launched.as_str()).into_owned()
            }
            _ => program.into_owned(),
        }
    }

    /// The program for a message. By mistake, it may be a whole command line or `KEY=value`.
    pub(super) fn shown_program(&self) -> &str {
        match Path::new(&self.program).is_file() {
            true => &self.program,
            false => self.program.split([' ', '=']).next().unwrap_or_default(),
        }
    }

    /// The values that stay off the screen.
    pub(super) fn private_values(&self) -> impl Iterator<Item = &str> {
        let args = self.args.iter().filter(|_| self.withhold_args);
        args.chain(self.env.iter().map(|(_, value)| value)).map(String::as_str)
    }

    pub(super) fn to_command(&self) -> Command {
        // `npx` is really `npx.cmd` there, which only a search of PATHEXT finds.
        #[cfg(windows)]
        let program = which::which(&self.program).unwrap_or_else(|_| self.program.clone().into());
        #[cfg(not(windows))]
        let program = &self.program;

        let desktop = DESKTOP.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut command = Command::new(program);
        command.args(&self.args).env_clear().envs(common::minimal_environment()).envs(desktop);
        // MCP is UTF-8, but Python's pipes use the system's encoding, such as GBK.
        command.env("PYTHONUTF8", "1").envs(self.env.iter().cloned());
        if let Some(cwd) = &self.cwd {
            command.current_dir(cwd);
        }
        command
    }
}
