//! Lesson 7: lesson 3's loop, joined to any number of servers on any transport.
//! Read `toolbox` first, then [`client`].

mod approval;
mod arguments;
mod catalogue;
pub mod chat;
pub mod client;
pub mod commands;
pub mod connect;
mod connected;
pub mod demo;
pub mod handler;
mod listing;
mod progress;
pub mod report;
mod toolbox;
mod translate;
