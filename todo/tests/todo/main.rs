mod files;
mod harness;
mod in_process;
mod processes;
mod subscriptions;
