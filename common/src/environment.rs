//! A child inherits every variable unless told otherwise, keys included.

use std::ffi::OsString;

/// What programs need in order to run at all, and nothing that could be a key.
#[rustfmt::skip]
const PASSED_ON: &[&str] = &[
    "HOME", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "USER",
    "COURSE_LANG", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH", "XDG_DATA_HOME",
    "SSL_CERT_DIR", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS",
    // Toolchains
    "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "RUST_BACKTRACE", "RUST_LOG",
    "CONDA_PREFIX", "PYENV_ROOT", "PYENV_VERSION", "PYTHONPATH", "VIRTUAL_ENV",
    // Windows
    "APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT",
    "PROCESSOR_ARCHITECTURE", "PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)",
    "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE", "WINDIR",
];

/// Use as `command.env_clear().envs(minimal_environment())`.
pub fn minimal_environment() -> impl Iterator<Item = (&'static str, OsString)> {
    PASSED_ON.iter().filter_map(|&name| Some((name, std::env::var_os(name)?)))
}
