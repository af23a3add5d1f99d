//! The chores that every lesson shares.
