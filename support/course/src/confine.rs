//! Keeps a student's code away from the teacher's files and other students' work, with Landlock.
//!
//! A process can confine only itself. So the runner starts a copy of itself, as the hidden
//! command `confined`, which gives up its access and then becomes the program.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tokio::process::Command;

/// What a confined program may use, beside the system's programs and libraries.
#[derive(Default, clap::Args)]
pub struct Access {
    /// Folders in which it may see the names of files
    #[arg(long)]
    pub list: Vec<PathBuf>,
    /// Files and folders that it may read and run
    #[arg(long)]
    pub read: Vec<PathBuf>,
    /// Folders in which it may do anything
    #[arg(long)]
    pub write: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct Confined {
    #[command(flatten)]
    access: Access,
    /// The program and its arguments
    #[arg(last = true, required = true)]
    words: Vec<OsString>,
}

impl Access {
    /// A command for `program` that has this access, and none of the teacher's variables.
    pub fn command(&self, program: &Path, temporary_folder: &Path) -> Command {
        // Unlike the runner's path, this one holds even if cargo builds the runner again.
        let mut command = Command::new("/proc/self/exe");
        command
            .env_clear()
            .env("TMPDIR", temporary_folder)
            .arg("confined")
            .arg("--read")
            .arg(program);
        for (flag, paths) in
            [("--list", &self.list), ("--read", &self.read), ("--write", &self.write)]
        {
            command.args(paths.iter().flat_map(|path| [Path::new(flag), path]));
        }
        command.arg("--").arg(program);
        command
    }
}

/// It returns only if it has failed.
#[cfg(target_os = "linux")]
pub fn run(Confined { access, words }: Confined) -> Result<()> {
    use std::os::unix::process::CommandExt;

    use anyhow::Context;
    use landlock::{
        ABI, Access as _, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr,
        RulesetCreatedAttr, Scope, path_beneath_rules,
    };

    // Not all of /usr and /etc: people keep projects in /usr/src, and passwords in /etc.
    #[rustfmt::skip]
    const SYSTEM: [&str; 15] = [
        "/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec",
        "/usr/local/bin", "/usr/local/lib", "/nix/store",
        "/etc/hosts", "/etc/ld.so.cache", "/etc/localtime", "/etc/nsswitch.conf", "/etc/resolv.conf",
    ];
    let (read, all) = (AccessFs::from_read(ABI::V9), AccessFs::from_all(ABI::V9));
    let ruleset = Ruleset::default()
        // Before version 3, Landlock cannot keep a program from emptying a file.
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(ABI::V3))
        .context("that needs Linux 6.2 or later, with Landlock switched on")?
        // Newer kernels also keep it from other programs' signals and Unix sockets.
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(all)?
        .scope(Scope::from_all(ABI::V9))?;
    ruleset
        .create()?
        .add_rules(path_beneath_rules(SYSTEM, read))?
        .add_rules(path_beneath_rules(["/dev/null"], all))?
        .add_rules(path_beneath_rules(access.list, AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(access.read, read))?
        // The administrator could make a device for the disk, and read all of it.
        .add_rules(path_beneath_rules(
            access.write,
            all & !(AccessFs::MakeBlock | AccessFs::MakeChar),
        ))?
        .restrict_self()
        .context("Landlock refused")?;
    let error = std::process::Command::new(&words[0]).args(&words[1..]).exec();
    Err(error).with_context(|| format!("cannot start {}", words[0].display()))
}

#[cfg(not(target_os = "linux"))]
pub fn run(_: Confined) -> Result<()> {
    anyhow::bail!("Landlock is part of Linux")
}
