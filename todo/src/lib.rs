//! Lesson 8: a server worth keeping.
