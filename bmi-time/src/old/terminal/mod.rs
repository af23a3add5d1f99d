//! The chores of a chat in a terminal: reading lines, and showing what the loop reports.

mod printer;

pub use ::terminal::{Input, keyboard};
pub use printer::Printer;
