//! Reading what a person types: a chat's lines, short questions, and forms.

mod dialog;
pub mod form;
mod input;
mod keyboard;
pub mod parse;
mod visible;

pub use dialog::{Dialog, finish_stale_question};
pub use input::Input;
pub use keyboard::is_terminal;
pub use visible::visible;
