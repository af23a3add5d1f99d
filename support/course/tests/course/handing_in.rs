//! Work is found however it was packed and named, and is given to the right student.

use std::fs;

use rawzip::path::EntryPath;
use rawzip::{CompressionMethod, DataDescriptorOutput, ZipArchiveWriter};

use crate::desk::{Desk, SOLUTION, STARTER, has, write};
use crate::teacher::grade;

const RIGHT: &[u8] = SOLUTION.as_bytes();
const WRONG: &[u8] = STARTER.as_bytes();

/// Deflated, with its names in GBK. Each file says that it is `size` bytes long, if that is given.
fn zip_claiming(size: Option<u64>, files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipArchiveWriter::new(Vec::new());
    for (path, bytes) in files {
        let file = archive.new_file(EntryPath::verbatim(encoding_rs::GBK.encode(path).0));
        let (mut entry, _) = file.compression_method(CompressionMethod::DEFLATE).start().unwrap();
        std::io::Write::write_all(&mut entry, &miniz_oxide::deflate::compress_to_vec(bytes, 1))
            .unwrap();
        let size = size.unwrap_or(bytes.len() as u64);
        entry.finish(DataDescriptorOutput::new(rawzip::crc32(bytes), size)).unwrap();
    }
    archive.finish().unwrap()
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    zip_claiming(None, files)
}

/// Grades a class of these files, and gives the CSV.
#[track_caller]
fn expect(files: &[(&str, &[u8])], rows: &[&str]) -> String {
    let desk = Desk::new();
    files.iter().for_each(|(path, bytes)| write(&desk.0.path().join(path), bytes));
    let (csv, _) = grade(&desk, &[]);
    assert_eq!(names_and_marks(&csv), rows, "{csv}");
    csv
}

fn names_and_marks(csv: &str) -> Vec<String> {
    let rows = csv.lines().skip(1).map(|row| Vec::from_iter(row.split(',')));
    rows.map(|fields| format!("{} {}", fields[0].trim_matches('"'), fields[2])).collect()
}

#[test]
fn a_file_is_graded_under_any_name_and_at_any_depth() {
    let utf16 =
        Vec::from_iter(format!("\u{feff}{SOLUTION}").encode_utf16().flat_map(u16::to_le_bytes));
    let csv = expect(
        &[
            ("a/two_tools.rs", RIGHT),
            ("b/two-tools (1).rs", RIGHT),
            ("c/two-tools.rs.txt", &utf16),
            ("d/1/2/3/4/5/6/7/workbook/src/bin/two-tools.rs", RIGHT),
            ("e/20230004_李四_TwoTools.RS", RIGHT),
            ("f/作业.rs", RIGHT),
            ("g/two-tools/src/main.rs", b"fn main() {}"),
            ("h/1a.rs", b"fn main() {}"),
            ("i/two-tools.txt", RIGHT),
            ("i/two-tools.png", b"a screenshot"),
            ("j/two-tools.docx", b"a document"),
            ("k/other.rs", b"fn main() {}"),
            ("l/workbook.rar", b""),
        ],
        &[
            "a pass",
            "b pass",
            "c pass",
            "d pass",
            "e pass",
            "f pass",
            "g fail",
            "h fail",
            "i pass",
            "j not checked",
            "k missing",
            "l not checked",
        ],
    );
    has(&csv, "taken to be f/作业.rs");
    has(&csv, "j/two-tools.docx: it is not Rust source");
    has(&csv, "like no exercise: k/other.rs");
    has(&csv, "l/workbook.rar was not opened: only zips");
}

#[test]
fn files_side_by_side_are_told_apart_by_their_names() {
    let files = [
        ("20230004_李四_two-tools.rs", RIGHT),
        ("20230004_李四_tool-error.rs", WRONG),
        ("20230005_王五_two_tools (1).rs", WRONG),
        ("two-tools-j.doe.rs", RIGHT),
        ("two-tools_kim_tool-error.rs", RIGHT),
        ("two-tools_kim_two-tools.rs", WRONG),
        ("赵六.rs", RIGHT),
    ];
    let rows = [
        "20230004_李四 pass",
        "20230005_王五 fail",
        "j.doe pass",
        "two-tools_kim fail",
        "赵六 pass",
    ];
    expect(&files, &rows);
    expect(&[("作业1.zip", &zip(&files))], &rows);
}

#[test]
fn a_folder_of_students_is_not_taken_for_one() {
    let pair = ["a pass", "b fail"];
    expect(&[("作业1/a/two-tools.rs", RIGHT), ("作业1/b/src/bin/two-tools.rs", WRONG)], &pair);
    expect(&[("x/y/a/two-tools.rs", RIGHT), ("x/y/b.zip", &zip(&[("1a.rs", WRONG)]))], &pair);
    expect(&[("two-tools/a.rs", RIGHT), ("two-tools/b.rs", WRONG)], &pair);
    expect(
        &[
            ("作业1/a/two-tools.rs", RIGHT),
            ("作业1/b/notes.txt", b""),
            ("作业1/two-tools.pdf", b""),
        ],
        &["a pass", "b missing"],
    );
    let csv = expect(
        &[
            ("1班/王伟/two-tools.rs", RIGHT),
            ("1班/李四/two-tools.rs", WRONG),
            ("2班/王伟/two-tools.rs", WRONG),
            ("2班/赵六/two-tools.rs", WRONG),
            ("late/week 1/two-tools.rs", RIGHT),
            ("late/week 2/tool-error.rs", RIGHT),
        ],
        &["1班/李四 fail", "1班/王伟 pass", "2班/王伟 fail", "2班/赵六 fail", "late pass"],
    );
    has(&csv, "1班 holds several sets of work");
}

#[test]
fn copies_count_as_one_unless_their_grades_differ() {
    let (crlf, commented) = (SOLUTION.replace('\n', "\r\n"), format!("// mine\n{SOLUTION}"));
    let csv = expect(
        &[
            ("a/src/bin/two-tools.rs", RIGHT),
            ("a/usb/two-tools.rs", crlf.trim_end().as_bytes()),
            ("b/two-tools.rs", RIGHT),
            ("b/two-tools (1).rs", commented.as_bytes()),
            ("c/two-tools.rs", WRONG),
            ("c/my answer.rs", RIGHT),
        ],
        &["a pass", "b pass", "c not checked"],
    );
    has(&csv, "\"a\",1,pass,\"two-tools: it equals");
    has(&csv, "same grade: b/two-tools (1).rs (pass), b/two-tools.rs (pass)");
    has(&csv, "keep one of c/my answer.rs (pass), c/two-tools.rs (fail)");
}

#[test]
fn the_courses_own_solution_is_nobodys_work() {
    expect(
        &[
            ("a/course/exercises/1a-two-tools/solution.rs", RIGHT),
            ("a/course/exercises/1a-two-tools/starter.rs", WRONG),
            (
                "a/course/hello-world/src/server.rs",
                include_bytes!("../../../../hello-world/src/server.rs"),
            ),
            ("b/course/exercises/1a-two-tools/solution.rs", RIGHT),
            ("b/course/workbook/src/bin/two-tools.rs", WRONG),
            ("c/course/exercises/1a-two-tools/starter.rs", RIGHT),
        ],
        &["a missing", "b fail", "c pass"],
    );
}

#[test]
fn a_platforms_zip_is_graded_without_being_unpacked() {
    let desk = Desk::new();
    let workbook =
        zip(&[("workbook\\src\\bin\\two-tools.rs", RIGHT), ("__MACOSX/two-tools.rs", b"")]);
    let escaping = zip(&[("../../张三/two-tools.rs", WRONG)]);
    // In GBK, 郑伟 happens to be valid UTF-8.
    let class = zip(&[
        ("作业1/张三/workbook.zip", &workbook),
        ("作业1/李四.zip", &escaping),
        ("作业1/王五/", b""),
        ("郑伟.zip", &workbook),
    ]);
    let file = desk.0.path().join("class.zip");
    write(&file, class);
    desk.passes(&["grade", file.to_str().unwrap(), "two-tools", "--allow-unconfined"]);
    let csv = fs::read_to_string(desk.0.path().join("grades.csv")).unwrap();
    let rows = ["作业1/张三 pass", "作业1/李四 fail", "作业1/王五 missing", "郑伟 pass"];
    assert_eq!(names_and_marks(&csv), rows);
    assert_eq!(fs::read_dir(desk.0.path()).unwrap().count(), 2);
}

#[test]
fn a_zip_past_a_limit_costs_only_its_student() {
    let workbook = zip(&[("two-tools.rs", RIGHT)]);
    let nested = (0..3).fold(workbook.clone(), |inner, _| zip(&[("in.zip", &inner)]));
    let mut damaged = workbook.clone();
    damaged[60] ^= 0xff;
    let csv = expect(
        &[
            ("a.zip", &nested),
            ("b.zip", &zip_claiming(Some(300 << 20), &[("in.zip", &workbook)])),
            ("c.zip", &zip_claiming(Some(256 << 10), &[("two-tools.rs", &b""[..]); 5000])),
            ("d.zip", &zip(&[("two-tools.rs", &[b' '; 300 << 10])])),
            ("e.zip", &zip_claiming(Some(10), &[("two-tools.rs", RIGHT)])),
            ("f.zip", &damaged),
            ("g.zip", &workbook),
        ],
        &[
            "a not checked",
            "b not checked",
            "c not checked",
            "d not checked",
            "e not checked",
            "f not checked",
            "g pass",
        ],
    );
    has(&csv, "a.zip/in.zip/in.zip/in.zip was not opened: zips are opened only three deep");
    has(&csv, "b.zip/in.zip was not opened: it holds over 256 MiB");
    has(&csv, "c.zip was not opened: it holds over 1024 MiB");
    has(&csv, "d.zip/two-tools.rs: it is larger than 256 KiB");
    has(&csv, "e.zip/two-tools.rs: the zip is damaged");
    has(&csv, "f.zip/two-tools.rs: the zip is damaged");
}

/// Only Linux lets a folder have such a name.
#[cfg(target_os = "linux")]
#[test]
fn folders_named_in_gbk_keep_their_names() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    let desk = Desk::new();
    let gbk = ["张三", "郑伟"].map(|name| encoding_rs::GBK.encode(name).0);
    for name in [&*gbk[0], &*gbk[1], "王五".as_bytes(), b"\xff1", b"\xff2"] {
        fs::create_dir(desk.0.path().join(OsStr::from_bytes(name))).unwrap();
    }
    let rows = ["%ff1", "%ff2", "张三", "王五", "郑伟"].map(|name| format!("{name} missing"));
    assert_eq!(names_and_marks(&grade(&desk, &[]).0), rows);
}
