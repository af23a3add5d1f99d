//! The run as a Mermaid sequence diagram, in a Markdown file.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail};

use super::Direction;
use crate::{clean, note, one_line};

const FIRST_LINE: &str = "<!-- Written by --diagram. The next run overwrites this file. -->";
/// Mermaid refuses to draw a source of more than 50,000 characters.
const LONGEST_SOURCE: usize = 45_000;
const LONGEST_LABEL: usize = 70;

pub struct Diagram {
    path: PathBuf,
    peers: Vec<String>,
    arrows: String,
    left_out: usize,
}

impl Diagram {
    /// Checks `path` now, so that a mistake does not cost a whole run.
    pub fn new(path: &Path) -> Result<Self> {
        let diagram =
            Self { path: path.into(), peers: Vec::new(), arrows: String::new(), left_out: 0 };
        diagram.write()?;
        Ok(diagram)
    }

    pub fn add(&mut self, direction: Direction, peer: &str, label: &str) {
        if self.arrows.len() > LONGEST_SOURCE {
            self.left_out += 1;
            return;
        }
        let index = self.peers.iter().position(|known| known == peer).unwrap_or_else(|| {
            self.peers.push(peer.to_owned());
            self.peers.len() - 1
        });
        let label = as_text(label);
        let _ = match direction {
            Direction::Sent => writeln!(self.arrows, "    client->>peer{index}: {label}"),
            Direction::Received => writeln!(self.arrows, "    peer{index}-->>client: {label}"),
        };
    }

    pub fn save(&self) -> Result<()> {
        self.write()?;
        note(format_args!("The diagram is in {}", self.path.display()));
        Ok(())
    }

    fn write(&self) -> Result<()> {
        let path = self.path.display();
        match fs::read(&self.path) {
            Ok(old) if !old.is_empty() && !old.starts_with(FIRST_LINE.as_bytes()) => {
                bail!("{path} exists and was not written by --diagram: choose another name")
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(error).context(format!("cannot write the diagram to {path}"));
            }
            _ => {}
        }
        let mut page =
            format!("{FIRST_LINE}\n\n```mermaid\nsequenceDiagram\n    participant client\n");
        for (index, peer) in self.peers.iter().enumerate() {
            writeln!(page, "    participant peer{index} as {}", as_text(peer))?;
        }
        page += &self.arrows;
        if self.left_out > 0 {
            writeln!(page, "    Note over client: and {} more messages", self.left_out)?;
        }
        fs::write(&self.path, page + "```\n").context(format!("cannot write the diagram to {path}"))
    }
}

/// Spells out whatever Mermaid, Markdown or HTML could take for syntax.
fn as_text(label: &str) -> String {
    let label = clean(&one_line(label, LONGEST_LABEL));
    // Mermaid gives a colon a meaning only after these words.
    let plain_colon =
        !["wrap", "style", "classdef"].iter().any(|w| label.to_lowercase().contains(w));
    let escaped: String = (label.chars())
        .map(|c| match c {
            ':' if plain_colon => c.to_string(),
            '#' | ';' | ':' | '%' | '<' | '>' | '&' | '$' | '`' | '@' | '\\' => {
                format!("#{};", u32::from(c))
            }
            _ => c.to_string(),
        })
        .collect();
    if escaped.is_empty() { "(empty)".to_owned() } else { escaped }
}
