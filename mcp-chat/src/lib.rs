//! Lesson 7: lesson 3's loop, joined to any number of servers on any transport.
//! Read [`client`] first.

mod approval;
mod arguments;
mod catalogue;
pub mod chat;
pub mod client;
pub mod commands;
pub mod connect;
pub mod demo;
mod handler;
mod progress;
