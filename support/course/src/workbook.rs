//! The learner's own folder. No source in it is ever overwritten without a backup.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::exercise::{ALL, Exercise};
use crate::source::{self, fingerprint};
use crate::workspace::{self, shown};

const MANIFEST: &str = include_str!("../../../exercises/workbook.toml");

pub struct Workbook(PathBuf);

/// Kept for `hint` and `progress`. Grading never looks at it.
#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub hints_seen: usize,
    /// The fingerprint of the source that last passed.
    pub passed: Option<u64>,
}

impl Workbook {
    pub fn open() -> Result<Self> {
        Ok(Self(match std::env::var_os("COURSE_WORKBOOK").filter(|path| !path.is_empty()) {
            Some(path) => std::path::absolute(path)?,
            None => workspace::root().join("workbook"),
        }))
    }

    pub fn file(&self, exercise: &Exercise) -> PathBuf {
        self.0.join("src").join("bin").join(exercise.file_name())
    }

    pub fn started(&self) -> Vec<&'static Exercise> {
        ALL.iter().filter(|exercise| self.file(exercise).exists()).collect()
    }

    /// The learner's source, or an error that says how to start.
    pub fn source(&self, exercise: &Exercise) -> Result<String> {
        let (file, name) = (self.file(exercise), exercise.name);
        ensure!(
            file.exists(),
            tr!("you have not started {name}. Run `cargo course exercise {name}`")
        );
        source::read(&file).with_context(|| shown(&file))
    }

    pub fn has_passed(&self, exercise: &Exercise) -> bool {
        let source = self.source(exercise);
        source.is_ok_and(|source| self.record(exercise).passed == Some(fingerprint(&source)))
    }

    /// Copies the starter, unless the file is there already. Says whether it did.
    pub fn start(&self, exercise: &Exercise) -> Result<bool> {
        let copied = create(&self.file(exercise), exercise.starter.as_bytes())?;
        self.make_package()?;
        Ok(copied)
    }

    /// Goes back to the starter, and gives the backup's path if there was work to keep.
    pub fn reset(&self, exercise: &Exercise) -> Result<Option<PathBuf>> {
        let (file, mut backup) = (self.file(exercise), None);
        if file.exists() && !fs::read(&file).is_ok_and(|it| it == exercise.starter.as_bytes()) {
            backup = Some(back_up(&file, &self.0.join("backups"))?);
            fs::remove_file(file)?;
        }
        self.start(exercise)?;
        Ok(backup)
    }

    /// A record that is missing or damaged is an empty one: it costs only a `check` to redo.
    pub fn record(&self, exercise: &Exercise) -> Record {
        let bytes = fs::read(self.record_file(exercise)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn update(&self, exercise: &Exercise, change: impl FnOnce(&mut Record)) -> Result<()> {
        let (mut record, file) = (self.record(exercise), self.record_file(exercise));
        change(&mut record);
        let json = serde_json::to_vec(&record)?;
        let written = make_parent(&file).and_then(|()| fs::write(&file, json));
        written.with_context(|| format!("cannot write {}", shown(&file)))
    }

    fn record_file(&self, exercise: &Exercise) -> PathBuf {
        self.0.join(".progress").join(exercise.name).with_extension("json")
    }

    /// What an editor needs. Checks use none of it.
    fn make_package(&self) -> Result<()> {
        let (root, target) = (workspace::root(), workspace::target()?.join("workbook"));
        // Relative where it can be, so that the course can be moved with the workbook in it.
        let target = match target.strip_prefix(&root) {
            Ok(inside) if self.0.parent() == Some(&root) => Path::new("..").join(inside),
            _ => target,
        };
        let config = format!(
            "# Builds go elsewhere, so this folder stays small.\n[build]\ntarget-dir = {}\n",
            serde_json::to_string(&target)?
        );
        create(&self.0.join(".cargo").join("config.toml"), config.as_bytes())?;
        // The course's own versions, so that the editor and the check agree.
        for file in ["Cargo.lock", "rustfmt.toml"] {
            create(&self.0.join(file), &fs::read(root.join(file))?)?;
        }

        create(&self.0.join("Cargo.toml"), MANIFEST.as_bytes())?;
        self.enable_features()
    }

    /// Adds what the started exercises need to `Cargo.toml`, and keeps the learner's own edits.
    fn enable_features(&self) -> Result<()> {
        let manifest = self.0.join("Cargo.toml");
        let before = source::read(&manifest).with_context(|| shown(&manifest))?;
        let mut text = migrate(&before);
        for feature in self.started().iter().filter_map(|exercise| exercise.about.feature) {
            let (list, feature) = ("default = [", format!("{feature:?}"));
            if !text.lines().any(|line| line.starts_with(list) && line.contains(&feature)) {
                text = text.replacen(&format!("\n{list}"), &format!("\n{list}{feature}, "), 1);
            }
        }
        if text != before {
            fs::write(&manifest, text)
                .with_context(|| format!("cannot write {}", shown(&manifest)))?;
        }
        Ok(())
    }
}

/// Workbooks made by version 0.1.0 lack `async-openai`, and have `TokioChildProcess` only under
/// the feature `http`.
fn migrate(manifest: &str) -> String {
    let manifest = manifest.replace(
        r#"["client", "macros", "server", "transport-io"]"#,
        r#"["client", "macros", "server", "transport-child-process", "transport-io"]"#,
    );
    let (next_library, feature) = ("\naxum = {", "\nhttp = [");
    if manifest.contains("async-openai") || !manifest.contains(next_library) {
        return manifest;
    }
    let library = MANIFEST.lines().find(|line| line.starts_with("async-openai"));
    let library = library.expect("workbook.toml has it");
    let manifest = manifest.replacen(next_library, &format!("\n{library}{next_library}"), 1);
    manifest.replacen(feature, &format!(r#"{feature}"dep:async-openai", "#), 1)
}

/// Copies `name.ext` into `folder` as `name.1.ext`, or under the next number that is free.
pub fn back_up(file: &Path, folder: &Path) -> Result<PathBuf> {
    let bytes = fs::read(file).with_context(|| format!("cannot back up {}", shown(file)))?;
    let [stem, extension] = [file.file_stem(), file.extension()].map(Option::unwrap_or_default);
    for number in 1.. {
        let backup = folder.join(format!("{}.{number}.{}", stem.display(), extension.display()));
        if create(&backup, &bytes)? {
            return Ok(backup);
        }
    }
    unreachable!("the numbers do not run out")
}

/// Writes a file only if there is none, and says whether it did.
fn create(file: &Path, bytes: &[u8]) -> Result<bool> {
    let written = make_parent(file).and_then(|()| match File::create_new(file) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        new => new?.write_all(bytes).map(|()| true),
    });
    written.with_context(|| format!("cannot write {}", shown(file)))
}

fn make_parent(file: &Path) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)
}
