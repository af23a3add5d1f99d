//! A stdio transport that keeps every reply.
