//! `cargo course dist`, on stand-ins for the programs, since a release build takes minutes.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::process::Command;

use crate::pages::{self, Page};
use crate::{LESSONS, course, fails, root, succeeds};

#[test]
fn the_archive_has_the_programs_the_licences_and_pages_whose_links_work() {
    let folder = tempfile::tempdir().unwrap();
    let mut dist = course("dist");
    dist.args(["--programs", ".", "--out", "out"]).current_dir(&folder);
    assert!(fails(&mut dist).contains("hello-world"));
    assert_eq!(fs::read_dir(folder.path().join("out")).unwrap().count(), 0);

    for lesson in LESSONS.iter() {
        fs::write(folder.path().join(format!("{lesson}{EXE_SUFFIX}")), lesson).unwrap();
    }
    let last = folder.path().join(format!("todo{EXE_SUFFIX}"));
    fs::write(&last, b"MZ\x90\0KERNEL32.dll\0VCRUNTIME140.dll\0").unwrap();
    assert!(fails(&mut dist).contains("+crt-static"));
    fs::write(&last, "todo").unwrap();

    let archive = folder.path().join(succeeds(&mut dist).trim());
    let name = archive.file_name().unwrap().to_str().unwrap();
    succeeds(Command::new("tar").args(["-xzf", name]).current_dir(folder.path().join("out")));

    let top = archive.with_file_name(name.strip_suffix(".tar.gz").unwrap());
    let read = |file: &str| fs::read_to_string(top.join(file)).unwrap();
    for lesson in LESSONS.iter() {
        assert_eq!(read(&format!("bin/{lesson}{EXE_SUFFIX}")), *lesson);
    }
    assert!(read("LICENSE-MIT").contains("Permission is hereby granted"));
    assert!(read("THIRD-PARTY-LICENSES.txt").contains("Tokio Contributors"));
    for language in ["docs/en", "docs/zh-CN"] {
        let packed = pages::in_folder(&top.join(language));
        assert_eq!(packed.len(), pages::in_folder(&root().join(language)).len());
        assert_eq!(packed.iter().flat_map(Page::broken_links).next(), None);
    }
}
