//! What the lessons' own tests do not reach.

mod command_line;
mod timeout;
