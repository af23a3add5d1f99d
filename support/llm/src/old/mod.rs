//! The earlier interface, until its last user has moved to [`crate::Provider`].

mod http;
mod message;
mod model;
mod prompt_mode;
mod reply;
mod request;

pub use message::{Call, Message, Tool, Turn, valid_name};
pub use model::{Model, Progress};
pub use request::{Request, ToolMode};

use crate::{Object, Settings, embedded, settings};
