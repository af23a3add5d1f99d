//! What an exercise is. The build script makes the list, from the folders under `exercises/`.

use anyhow::Result;
use futures::future::LocalBoxFuture;

use crate::check::Program;

include!(concat!(env!("OUT_DIR"), "/exercises.rs"));

pub struct Exercise {
    /// The lesson and a letter, such as `1a`.
    pub number: &'static str,
    pub name: &'static str,
    pub starter: &'static str,
    pub solution: &'static str,
    /// In English and in Chinese: a `#` title, the task, and a `##` section for each hint.
    pub pages: [&'static str; 2],
    pub about: About,
    pub check: for<'a> fn(&'a Program) -> LocalBoxFuture<'a, Result<()>>,
}

/// What each `check.rs` declares.
pub struct About {
    pub kind: Kind,
    /// The feature of `exercises/Cargo.toml` that has the libraries it needs, if it needs more.
    pub feature: Option<&'static str>,
    /// Part of what the check says that it expected of the starter.
    pub starter_lacks: &'static str,
    pub wrong_answers: &'static [WrongAnswer],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    StdioServer,
    /// It takes a port, and prints its URL on stderr.
    HttpServer,
    Client,
}

/// The solution with one plausible mistake in it.
pub struct WrongAnswer {
    pub replace: &'static str,
    pub with: &'static str,
    /// Part of what the check says that it expected.
    pub lacks: &'static str,
}

impl Exercise {
    pub fn lesson(&self) -> usize {
        self.number.trim_end_matches(char::is_alphabetic).parse().unwrap_or_default()
    }

    pub fn file_name(&self) -> String {
        format!("{}.rs", self.name)
    }

    pub fn title(&self) -> &'static str {
        self.page().lines().next().unwrap_or_default().trim_start_matches("# ")
    }

    pub fn task(&self) -> &'static str {
        self.sections().next().unwrap_or_default()
    }

    pub fn hints(&self) -> Vec<&'static str> {
        self.sections().skip(1).collect()
    }

    fn page(&self) -> &'static str {
        self.pages[usize::from(output::is_chinese())]
    }

    /// Each section's text, without its heading.
    fn sections(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.page().split("\n## ").map(|text| text.split_once('\n').unwrap_or_default().1.trim())
    }
}

/// Takes a name, a number, or the exercise's file as a shell completes it.
pub fn find(typed: &str) -> Result<&'static Exercise, String> {
    let stem = std::path::Path::new(typed).file_stem().unwrap_or_default();
    let name = stem.to_string_lossy().to_lowercase().replace('_', "-");
    let names_it = |it: &&Exercise| {
        [it.name, it.number, &format!("{}-{}", it.number, it.name)].contains(&&*name)
    };
    ALL.iter().find(names_it).ok_or_else(|| {
        let names = ALL.iter().map(|exercise| exercise.name).collect::<Vec<_>>().join(", ");
        tr!("there is no such exercise. They are {names}")
    })
}

/// Those named, in the course's order; all of them if none is.
pub fn chosen(named: &[&Exercise]) -> Vec<&'static Exercise> {
    let is_named = |name| named.iter().any(|exercise| exercise.name == name);
    ALL.iter().filter(|exercise| named.is_empty() || is_named(exercise.name)).collect()
}
