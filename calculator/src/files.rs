//! The files behind `file://{folder}/{filename}`. A URI comes from a stranger, so it must not
//! reach anything but the visible text files in the folder that was shared.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use cap_std::fs::Dir;

const LARGEST_FILE: u64 = 1 << 20;
const README: &str =
    "This file is built in. To share real files, start the server with --root DIR.";

#[derive(Clone, Default)]
pub struct Files {
    /// A `Dir` opens nothing outside itself, whatever `..` or symbolic link a path holds.
    root: Option<Arc<Dir>>,
}

impl Files {
    pub fn under(root: &Path) -> anyhow::Result<Self> {
        let dir = Dir::open_ambient_dir(root, cap_std::ambient_authority())
            .with_context(|| format!("--root: cannot open the folder {}", root.display()))?;
        Ok(Self { root: Some(dir.into()) })
    }

    pub fn read(&self, folder: &str, filename: &str) -> Result<String, String> {
        match &self.root {
            Some(root) => read_text(root, folder, filename).map_err(|error| error.to_string()),
            None if (folder, filename) == ("docs", "readme.txt") => Ok(README.to_owned()),
            None => Err("without --root DIR there is only file://docs/readme.txt".to_owned()),
        }
    }
}

fn read_text(root: &Dir, folder: &str, filename: &str) -> io::Result<String> {
    let refuse = |why: &str| Err(io::Error::other(why));
    if [folder, filename]
        .iter()
        .any(|name| name.is_empty() || name.starts_with('.') || name.contains(['/', '\\']))
    {
        return refuse("a name may not be empty, start with a dot or hold a slash");
    }
    // Look at where links lead, too: `notes.txt` could be one to `.env`.
    let path = root.canonicalize(Path::new(folder).join(filename))?;
    if path.iter().any(|name| name.as_encoded_bytes().starts_with(b".")) {
        return refuse("hidden files are not shared");
    }
    // Opening a named pipe would wait for ever.
    if !root.metadata(&path)?.is_file() {
        return refuse("it is not a regular file");
    }
    let mut bytes = Vec::new();
    root.open(&path)?.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST_FILE {
        return refuse("it is larger than 1 MiB");
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => refuse("it is not text: save it as UTF-8"),
    }
}
