//! Keeps the end of a child's stderr, to show if it fails. RUST_LOG shows all of it.

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStderr;

use super::withheld::Withheld;
use crate::diagnosis::Diagnosis;

const LINES_KEPT: usize = 12;
const LONGEST_LINE: u64 = 1 << 16;
const LONGEST_LINE_SHOWN: usize = 2000;

/// Reads to the end: a child whose stderr is full would stop in its tracks.
pub async fn read(stderr: ChildStderr, withheld: Withheld, diagnosis: Diagnosis) {
    let show = std::env::var_os("RUST_LOG").is_some();
    let mut stderr = BufReader::new(stderr);
    let mut bytes = Vec::new();
    while let Ok(1..) = (&mut stderr).take(LONGEST_LINE).read_until(b'\n', &mut bytes).await {
        // Blanked before it is cut, or half of a key could be left.
        let mut line = withheld.blank_out(String::from_utf8_lossy(&bytes).trim_end());
        line.truncate(line.floor_char_boundary(LONGEST_LINE_SHOWN));
        bytes.clear();
        if show {
            output::aside_untranslated(output::DIM, &line);
        }
        let kept = &mut diagnosis.findings().stderr;
        kept.push_back(line);
        if kept.len() > LINES_KEPT {
            kept.pop_front();
        }
    }
}
