//! The real `course` binary. That each exercise can be trusted is `cargo course verify`.

#[cfg(target_os = "linux")]
mod confinement;
mod desk;
mod handing_in;
mod learner;
mod servers;
mod teacher;
