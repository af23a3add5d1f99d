//! Which names a new project can have. Its name is also that of its program and its library.

use anyhow::{Result, ensure};

/// Cargo's folders, Windows' devices, Rust's own crates, and Rust's keywords.
const RESERVED: &str = "build deps examples incremental aux con nul prn \
    alloc clippy core proc_macro rustfmt std test \
    abstract as async await become box break const continue crate do dyn else enum extern false \
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return \
    self static struct super trait true try type typeof unsafe unsized use virtual where while yield";

pub fn check(name: &str, manifest: &str) -> Result<()> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_'));
    ensure!(
        is_plain && name.len() <= 64,
        tr!("{name:?} cannot name a package: use up to 64 of a-z, 0-9, - and _, starting with a \
             letter, as in my-server")
    );
    let is_port = matches!(name.as_bytes(), [b'c', b'o', b'm', n] | [b'l', b'p', b't', n] if n.is_ascii_digit());
    let (_, dependencies) = manifest.split_once("[dependencies]").unwrap_or_default();
    let libraries = dependencies.lines().filter_map(|line| Some(line.split_once(" = ")?.0));
    let mut taken = RESERVED.split(' ').chain(libraries);
    ensure!(
        !is_port && !taken.any(|word| in_code(word) == in_code(name)),
        tr!("the name {name} is taken by Rust, by Windows or by a library that the project uses: \
             try {name}-server")
    );
    Ok(())
}

/// A package's name as Rust code writes it.
pub fn in_code(name: &str) -> String {
    name.replace('-', "_")
}
