//! Reading what a person types.

mod input;
pub mod keyboard;

pub use input::Input;
