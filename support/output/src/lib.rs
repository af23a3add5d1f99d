//! The one way to the screen. It knows no MCP.
//!
//! What we say is translated, has our own credentials hidden, and cannot drive the terminal.
//! [`data`] is for answers and results, which are never rewritten.

mod help;
mod language;
mod print;
pub mod secrets;
mod template;
pub mod wire;

pub use help::translate_help;
pub use language::{is_chinese, translate, translate_phrase, use_english};
pub use print::*;
