//! What the lessons' own tests cannot reach: servers that misbehave, and odd text.

#[cfg(unix)]
mod children;
mod text;
