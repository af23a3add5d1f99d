//! Wrappers for the values of axum and reqwest. A lesson works, and is safe, without them.

mod address;
mod advice;
mod body;
pub mod client;
mod connections;
pub mod log;
mod private_url;
mod token;

pub use address::{cannot_listen, host_name, own_addresses};
pub use advice::{Lesson, explain};
pub use body::{MAX_BODY_BYTES, MAX_DEPTH, MAX_VALUES};
pub use connections::{STALL_TIMEOUT, with_limits};
pub use token::Token;
