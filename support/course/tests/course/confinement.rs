//! What a student's code can reach while it compiles and while it runs. These need Landlock.

use std::{fs, thread};

use landlock::{AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};

use crate::desk::{Desk, SOLUTION, before_main, has, write};
use crate::teacher::{FILE, grade};

const SECRET: &str = "the-teachers-secret";
const PUBLISHED: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../exercises/1a-two-tools/solution.rs");

#[test]
fn a_build_reads_no_other_file_and_no_variable_of_the_teachers() {
    let desk = Desk::new();
    let (class, env_file) = (desk.0.path(), desk.0.path().join(".env"));
    write(&env_file, SECRET);
    write(&class.join("a").join(FILE), SOLUTION);
    let other = class.join("a").join(FILE);
    for (student, source) in [
        ("b", format!("compile_error!(include_str!({env_file:?}));")),
        ("c", format!("include!({PUBLISHED:?});")),
        ("d", format!("#[path = {other:?}] mod a; fn main() {{}}")),
        ("e", format!("{SOLUTION} std::arch::global_asm!({:?});", format!(".incbin {env_file:?}"))),
        ("f", "compile_error!(env!(\"HOME\"));".to_owned()),
    ] {
        write(&class.join(student).join(FILE), source);
    }
    let (csv, printed) = grade(&desk, &[]);
    has(&printed, "confined by Landlock");
    has(&csv, "\"a\",1,pass");
    let rows: Vec<_> = csv.lines().skip(2).collect();
    let reasons =
        ["permission denied", "permission denied", "permission denied", "incbin", "not defined"];
    assert_eq!(rows.len(), reasons.len(), "{csv}");
    for (row, reason) in rows.iter().zip(reasons) {
        has(row, "does not compile");
        has(&row.to_lowercase(), reason);
    }
    assert!(!csv.contains(SECRET), "{csv}");
}

#[test]
fn a_program_has_its_own_folder_and_nothing_else() {
    let desk = Desk::new();
    let (class, runner) = (desk.0.path(), env!("CARGO_BIN_EXE_course"));
    let (env_file, other) = (class.join(".env"), class.join("b").join(FILE));
    write(&env_file, SECRET);
    write(&other, SOLUTION);
    let code = format!(
        r#"use std::fs;
        fn denied<T>(tried: std::io::Result<T>) {{
            assert_eq!(tried.err().unwrap().kind(), std::io::ErrorKind::PermissionDenied);
        }}
        for file in [{env_file:?}, {other:?}, {PUBLISHED:?}, {runner:?}] {{
            denied(fs::read(file));
        }}
        denied(fs::read_dir({class:?}));
        denied(fs::write({env_file:?}, ""));
        denied(fs::remove_file({other:?}));
        denied(fs::write(std::path::Path::new({class:?}).join("new"), ""));
        assert!(!std::process::Command::new("/bin/cat").arg({env_file:?}).output()?.status.success());
        assert_eq!(Vec::from_iter(std::env::vars().map(|it| it.0)), ["TMPDIR"]);
        fs::write("mine", "")?;
        fs::remove_file(std::env::temp_dir().join("mine"))?"#
    );
    write(&class.join("a").join(FILE), before_main(&code));
    let (csv, _) = grade(&desk, &[]);
    has(&csv, "\"a\",1,pass");
    assert_eq!(fs::read_to_string(env_file).unwrap(), SECRET);
}

/// Linux stacks at most 16 sets of rules, so under 16 that forbid nothing in use, `grade` finds
/// no confinement, as on macOS or Windows.
fn use_up_landlock() {
    for _ in 0..16 {
        let ruleset = Ruleset::default().handle_access(AccessFs::Refer).unwrap().create().unwrap();
        ruleset
            .add_rules(path_beneath_rules(["/"], AccessFs::Refer))
            .unwrap()
            .restrict_self()
            .unwrap();
    }
}

#[test]
fn without_confinement_nothing_runs_until_the_teacher_says_so() {
    let desk = Desk::new();
    let (class, trace) = (desk.0.path(), desk.0.path().join(".ran"));
    write(&class.join("a").join(FILE), before_main(&format!("std::fs::write({trace:?}, \"\")?")));
    // The rules hold for one thread and its children.
    thread::scope(|scope| {
        scope.spawn(|| {
            use_up_landlock();
            let refusal = desk.fails(&["grade", class.to_str().unwrap(), "two-tools"]);
            has(&refusal, "cannot confine it here");
            has(&refusal, "add --allow-unconfined");
            assert!(!trace.exists());

            let (csv, printed) = grade(&desk, &[]);
            has(&printed, "cannot confine it here");
            has(&csv, "\"a\",1,pass");
            assert!(trace.exists());
        });
    });
}
