//! Lesson 2: several tools, errors, resources and a prompt.

pub mod client;
mod files;
mod number;
mod resources;
pub mod server;

pub use files::Files;
pub use server::Calculator;
