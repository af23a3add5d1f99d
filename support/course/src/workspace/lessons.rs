//! The lessons, read from the one place that lists them: the root `Cargo.toml`.

use std::sync::LazyLock;

const MANIFEST: &str = include_str!("../../../../Cargo.toml");

/// The workspace's members that come before `common`, in the order of the course.
pub static LESSONS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let (_, members) = MANIFEST.split_once("members = [").expect("the workspace has members");
    let names = members.split('"').skip(1).step_by(2);
    names.take_while(|name| *name != "common").collect()
});
