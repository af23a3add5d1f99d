//! Reads a source file as any editor saves it.

use std::fs;
use std::hash::Hasher;
use std::path::Path;

use anyhow::{Result, ensure};

const LONGEST_SOURCE: u64 = 256 << 10;

pub fn read(file: &Path) -> Result<String> {
    let metadata = fs::symlink_metadata(file)?;
    check(metadata.is_file(), metadata.len())?;
    Ok(decode(&fs::read(file)?))
}

/// Says why a file is not to be read, if it is not.
pub fn check(is_ordinary_file: bool, size: u64) -> Result<()> {
    // A link could lead to another student's work, and a named pipe would never end.
    ensure!(is_ordinary_file, tr!("it must be an ordinary file, not a link or a folder"));
    ensure!(size <= LONGEST_SOURCE, tr!("it is larger than 256 KiB"));
    Ok(())
}

/// UTF-8, or what its byte order mark says.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// The same text whichever line ends an editor gave it, and whether or not its last line has one.
pub fn normalise(source: &str) -> String {
    source.trim_end().replace("\r\n", "\n") + "\n"
}

pub fn fingerprint(source: &str) -> u64 {
    // It is stored, and the standard library's hash may change with each release of Rust.
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(source.as_bytes());
    hasher.finish()
}
