//! The chores of a chat in a terminal: reading lines, and showing what the loop reports.

mod input;
pub mod keyboard;
mod printer;

pub use input::Input;
pub use printer::Printer;
