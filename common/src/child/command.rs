//! The command line of a stdio server.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use rmcp::service::{ClientInitializeError, RunningService};
use rmcp::transport::Transport;
use rmcp::{ClientHandler, ClientLifecycleMode, ClientServiceExt, RoleClient};

use super::nudge::Nudge;
use super::process::Process;
use crate::deadline::Deadline;
use crate::minimal_environment;
use crate::{ClientOptions, secrets, wire};

/// Windows has a `python3` that only opens its app store.
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const LAUNCHERS: &[&str] = &["cargo", "node", "npx", "py", "python", "python3", "uv", "uvx"];

#[derive(Clone, Debug)]
pub struct ServerCommand {
    /// What the wire view and the diagram call it.
    pub name: String,
    pub program: PathBuf,
    pub args: Vec<String>,
    /// Added to the [`minimal_environment`].
    pub env: Vec<(String, String)>,
    pub folder: Option<PathBuf>,
    /// Otherwise its stderr is shown only when it fails.
    pub show_stderr: bool,
}

impl ServerCommand {
    pub fn new(
        program: impl Into<PathBuf>,
        args: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let program = program.into();
        Self {
            name: stem(&program),
            program,
            args: args.into_iter().map(Into::into).collect(),
            env: Vec::new(),
            folder: None,
            show_stderr: std::env::var_os("RUST_LOG").is_some(),
        }
    }

    /// The running program once more, with these arguments.
    pub fn this_program(args: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let program = std::env::current_exe().context("cannot find this program's own file")?;
        Ok(Self { name: "server".to_owned(), show_stderr: true, ..Self::new(program, args) })
    }

    /// Reads a `--server` target: a command line, or a `.py` or `.js` script. No shell runs it.
    pub fn parse(target: &str) -> Result<Self> {
        let words = if Path::new(target).is_file() {
            vec![target.to_owned()]
        } else {
            // On Windows a backslash separates folders; it escapes nothing.
            let escaped = if cfg!(windows) { &target.replace('\\', r"\\") } else { target };
            shlex::split(escaped).with_context(|| format!("a quote is not closed in `{target}`"))?
        };
        let words: Vec<_> = words.into_iter().map(with_home).collect();
        let Some((first, rest)) = words.split_first() else {
            bail!("the server's command is empty: give a command line, or a .py or .js script");
        };
        if first.contains("://") {
            bail!("a URL is no command. `mcp-chat --server URL` talks to a server over HTTP");
        }
        let extension = Path::new(first).extension().unwrap_or_default();
        let command = match extension.to_ascii_lowercase().to_str() {
            Some("py") => Self::new(PYTHON, &words),
            Some("js" | "mjs" | "cjs") => Self::new("node", &words),
            _ => Self::new(first, rest),
        };
        // In `python server.py` or `cargo run -p calculator`, the launcher makes a poor name.
        let launcher = LAUNCHERS.contains(&&*command.name);
        let launched =
            command.args.iter().find(|arg| launcher && !arg.starts_with('-') && *arg != "run");
        let name = launched.map_or(command.name.clone(), |arg| stem(Path::new(arg)));
        Ok(Self { name, ..command })
    }

    /// Starts the server. Its stdin and stdout are the transport, with the wire view and a
    /// deadline added. Closing or dropping the transport stops the server.
    pub fn start(
        &self,
        options: &ClientOptions,
    ) -> Result<impl Transport<RoleClient, Error = io::Error> + use<>> {
        Ok(self.spawn(options)?.1)
    }

    /// [`start`](Self::start) and connect, to a server of any age.
    pub async fn connect<H: ClientHandler + Clone>(
        &self,
        handler: H,
        options: &ClientOptions,
    ) -> Result<RunningService<RoleClient, H>> {
        let (process, transport) = self.spawn(options)?;
        let first_try = handler.clone().serve_with_lifecycle(transport, options.lifecycle()).await;
        // The question that opens the current protocol kills Python's `mcp` before 1.9.4, and
        // some servers that were written by hand answer it with nonsense.
        let upset = |error: &ClientInitializeError| process.hung_up() || is_nonsense(error);
        if options.protocol.is_none() && first_try.as_ref().is_err_and(upset) {
            let handshake = ClientLifecycleMode::Initialize;
            return Ok(handler.serve_with_lifecycle(self.start(options)?, handshake).await?);
        }
        Ok(first_try?)
    }

    fn spawn(
        &self,
        options: &ClientOptions,
    ) -> Result<(Process, impl Transport<RoleClient, Error = io::Error> + use<>)> {
        self.hide_secrets();
        if let Some(folder) = self.folder.as_ref().filter(|folder| !folder.is_dir()) {
            bail!("cannot start `{self}`: there is no folder {}", folder.display());
        }
        // `npx` is really `npx.cmd` there, which only a search of PATHEXT finds.
        #[cfg(windows)]
        let program = &which::which(&self.program).unwrap_or_else(|_| self.program.clone());
        #[cfg(not(windows))]
        let program = &self.program;

        let mut command = tokio::process::Command::new(program);
        command.args(&self.args).env_clear();
        command.envs(minimal_environment()).envs(self.env.iter().cloned());
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        let (process, pipes) = Process::spawn(command, self.show_stderr).map_err(|error| {
            let program = self.program.display();
            match error.kind() {
                io::ErrorKind::NotFound => anyhow!(
                    "cannot start `{self}`: {program} was not found. Install it, or give its full path"
                ),
                _ => anyhow!("cannot start `{self}`: {error}"),
            }
        })?;
        let (command_line, watched) = (self.to_string(), process.clone());
        let explain = move |what: &str| watched.explain(&command_line, what);
        let transport = Nudge::new(wire::tap(&self.name, pipes));
        Ok((process, Deadline::new(transport, options.patience(), explain)))
    }

    /// Messages quote the command line, and a server may echo it or its environment.
    fn hide_secrets(&self) {
        let flags = self.args.windows(2).filter(|pair| pair[0].starts_with('-'));
        let flags = flags.filter(|pair| !pair[0].contains('=') && !pair[1].starts_with('-'));
        let flags = flags.map(|pair| (&*pair[0], &*pair[1]));
        // `--token=…`, Docker's `-e TOKEN=…`, and `--header "Authorization: …"`
        let joined = self.args.iter().filter_map(|arg| arg.split_once(['=', ':']));
        let variables = self.env.iter().map(|(name, value)| (&**name, &**value));
        for (name, value) in flags.chain(joined).chain(variables) {
            secrets::hide_if_named_secret(name, value);
        }
        let values = self.env.iter().map(|(_, value)| value);
        self.args.iter().chain(values).for_each(|text| secrets::hide_in_url(text));
    }
}

fn is_nonsense(error: &ClientInitializeError) -> bool {
    use ClientInitializeError::*;
    match error {
        LegacyFallbackFailed { fallback, .. } => {
            matches!(**fallback, UncorrelatedErrorResponse { .. } | ConflictInitResponseId(..))
        }
        ExpectedInitResult(_) | ResponseDecode { .. } | NoCompatibleProtocolVersion { .. } => true,
        _ => false,
    }
}

impl fmt::Display for ServerCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.program.display())?;
        self.args.iter().try_for_each(|arg| match arg.contains(' ') {
            true => write!(f, " \"{arg}\""),
            false => write!(f, " {arg}"),
        })
    }
}

/// A shell leaves the `~` of a quoted command line alone.
fn with_home(word: String) -> String {
    match word.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest).display().to_string(),
        None => word,
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
