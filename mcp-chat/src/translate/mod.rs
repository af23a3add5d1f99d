//! What other people's servers send, turned into what a model's API accepts.

pub mod names;
pub mod result;
pub mod schema;
