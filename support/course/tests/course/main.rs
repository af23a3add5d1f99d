//! The real `course` binary. That each exercise can be trusted is `cargo course verify`.

mod desk;
mod learner;
mod servers;
mod teacher;
