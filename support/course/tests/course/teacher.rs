//! Grading a class whose folders are as untidy as real ones.

use std::fs;

use crate::desk::{Desk, SOLUTION, STARTER, before_main, has, run, write};

pub const FILE: &str = "src/bin/two-tools.rs";

/// Grades `two-tools` for the folders on the desk, and gives the CSV and all that was printed.
pub fn grade(desk: &Desk, variables: &[(&str, &str)]) -> (String, String) {
    let mut command = desk.command(&["grade", desk.0.path().to_str().unwrap(), "two-tools"]);
    command.arg("--allow-unconfined");
    let (stdout, stderr) = run(command.envs(variables.iter().copied()), true);
    (fs::read_to_string(desk.0.path().join("grades.csv")).unwrap(), stdout + &stderr)
}

#[test]
fn each_student_gets_the_grade_of_their_own_file() {
    let desk = Desk::new();
    let class = desk.0.path();
    write(&class.join("a right").join(FILE), SOLUTION);
    write(&class.join("b broken").join(FILE), "fn main() { oops }");
    write(&class.join("c library").join(FILE), "#![crate_type = \"lib\"]");
    write(&class.join("d starter").join(FILE), STARTER);
    write(&class.join("d starter/backups/two-tools.1.rs"), SOLUTION);
    let borrowed = format!("{:?}", class.join("a right").join(FILE));
    write(
        &class.join("e includes").join(FILE),
        format!("#[path = {borrowed}] mod a; fn main() {{}}"),
    );
    write(&class.join("f two copies").join(FILE), SOLUTION);
    write(&class.join("f two copies/old/two-tools.rs"), STARTER);
    write(&class.join("g absent/notes.txt"), "");
    write(&class.join("h late.zip"), "");
    write(&class.join("张三/作业/workbook").join(FILE), SOLUTION);
    write(&class.join("张三/作业/workbook/build.rs"), "compile_error!(\"never built\");");
    write(&class.join("__MACOSX/张三").join(FILE), "");

    let (csv, printed) = grade(&desk, &[]);
    let rows: Vec<_> = csv.split_terminator("\r\n").collect();
    let starts = [
        "\u{feff}student,passed,two-tools,notes",
        r#""a right",1,pass,"#,
        r#""b broken",0,does not compile,"two-tools: error[E0425]"#,
        r#""c library",0,does not compile,"two-tools: error: the compiler made no program"#,
        r#""d starter",0,fail,"two-tools: sent tools/list"#,
        r#""e includes",0,does not compile,"two-tools: error: "#,
        r#""f two copies",0,not checked,"two-tools: there are different copies"#,
        r#""g absent",0,missing,"#,
        r#""h late",0,not checked,"h late.zip was not opened: the zip is damaged"#,
        r#""张三",1,pass,"#,
    ];
    assert_eq!(rows.len(), starts.len(), "{csv}");
    rows.iter().zip(starts).for_each(|(row, start)| assert!(row.starts_with(start), "{row}"));
    has(&printed, "1/1  张三");
    has(&csv, "two-tools.rs (pass)");
    has(&csv, "f two copies/old/two-tools.rs (fail)");
    has(&printed, "runs the students' code");
}

#[test]
fn a_submission_that_hangs_costs_only_its_cell() {
    let desk = Desk::new();
    write(&desk.0.path().join("a").join(FILE), "fn main() { loop { std::thread::park() } }");
    write(&desk.0.path().join("b").join(FILE), "");
    let (csv, _) = grade(&desk, &[("COURSE_TIMEOUT", "1")]);
    has(&csv, "\"a\",0,stopped,");
    has(&csv, "\"b\",0,does not compile,");
}

#[test]
fn the_teachers_keys_reach_neither_the_build_nor_the_program() {
    let desk = Desk::new();
    let code = r#"assert!(option_env!("OPENAI_API_KEY").is_none());
        assert!(std::env::var("OPENAI_API_KEY").is_err() && !std::fs::exists("Cargo.toml")?)"#;
    write(&desk.0.path().join("a").join(FILE), before_main(code));
    has(&grade(&desk, &[("OPENAI_API_KEY", testkit::KEY)]).0, "\"a\",1,pass");
}

#[test]
fn names_stay_text_and_earlier_grades_are_kept() {
    let desk = Desk::new();
    for name in ["=1+1", "@SUM(A1)", "-2", "007", "202701020304050607", "Li, Si", "2027 王五"] {
        fs::create_dir(desk.0.path().join(name)).unwrap();
    }
    write(&desk.0.path().join("grades.csv"), "the teacher's own remarks");
    let (csv, _) = grade(&desk, &[]);
    for field in ["'=1+1", "'@SUM(A1)", "'-2", "'007", "'202701020304050607", "Li, Si", "2027 王五"]
    {
        has(&csv, &format!("\n\"{field}\",0,missing"));
    }
    let backup = fs::read_to_string(desk.0.path().join("grades.1.csv")).unwrap();
    assert_eq!(backup, "the teacher's own remarks");
}

#[cfg(unix)]
#[test]
fn a_link_to_another_students_work_earns_nothing() {
    use std::os::unix::fs::symlink;
    let (desk, other) = (Desk::new(), Desk::with("two-tools", SOLUTION));
    let [a, b] = ["a", "b"].map(|name| desk.0.path().join(name));
    [&a, &b].iter().for_each(|folder| fs::create_dir(folder).unwrap());
    symlink(other.file("two-tools"), a.join("two-tools.rs")).unwrap();
    symlink(other.workbook(), b.join("workbook")).unwrap();
    let (csv, _) = grade(&desk, &[]);
    has(&csv, "\"a\",0,not checked");
    has(&csv, "\"b\",0,not checked,\"b/workbook was not opened: it is a link");
}

#[test]
fn a_folder_that_is_no_class_is_refused() {
    let desk = Desk::with("two-tools", SOLUTION);
    has(&desk.fails(&["grade", desk.workbook().to_str().unwrap()]), "is a single workbook");
    has(&desk.fails(&["grade", "no-such-folder"]), "one folder for each student");
}

#[test]
fn the_published_solution_is_noted_however_it_was_saved() {
    let desk = Desk::new();
    write(&desk.0.path().join("a").join(FILE), format!("\u{feff}{SOLUTION}").replace('\n', "\r\n"));
    write(&desk.0.path().join("b").join(FILE), SOLUTION.replace("Subtract y from", "Take y off"));
    let (csv, _) = grade(&desk, &[]);
    has(&csv, "\"a\",1,pass,\"two-tools: it equals the published solution\"\r\n");
    has(&csv, "\"b\",1,pass,\"\"\r\n");
}
