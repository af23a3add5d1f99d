//! Which file the server uses, and which files it refuses.

use std::fs;
use std::path::Path;

use rusqlite::{Connection, config::DbConfig};
use tempfile::tempdir;
use tokio::process::Command;

use crate::harness::*;

async fn assert_refused(db: &Path, why: &str) {
    let before = fs::read(db).unwrap();
    let output = server(db).stdin(std::process::Stdio::null()).output().await.unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success() && output.stdout.is_empty(), "{why}");
    assert!(error.contains(why) && error.contains(&*db.to_string_lossy()), "{error}");
    assert!(fs::read(db).unwrap() == before, "the file was changed: {why}");
}

/// Runs `sql` as a program that is killed afterwards: a write-ahead log stays beside the file.
fn run_sql(db: &Path, sql: &str) {
    let connection = Connection::open(db).unwrap();
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    connection.execute_batch(sql).unwrap();
}

async fn add_one(command: &mut Command) {
    let (mut child, client) = over_stdio(command, current()).await;
    add(&client, "Buy milk").await;
    client.cancel().await.unwrap();
    child.wait().await.unwrap();
}

#[tokio::test]
async fn a_newer_file_is_refused() {
    let folder = tempdir().unwrap();
    let db = folder.path().join("todos.db");
    add_one(&mut server(&db)).await;
    run_sql(&db, "PRAGMA user_version = 2");
    assert_refused(&db, "newer version").await;
}

#[tokio::test]
async fn another_programs_database_is_refused() {
    for sql in [
        "CREATE TABLE todos (id, title)",
        "CREATE TABLE todos (id, title); PRAGMA user_version = 1",
        "PRAGMA journal_mode = WAL; CREATE TABLE notes (text)",
        "PRAGMA application_id = 7",
    ] {
        let folder = tempdir().unwrap();
        run_sql(&folder.path().join("theirs.db"), sql);
        assert_refused(&folder.path().join("theirs.db"), "another program's database").await;
    }
}

#[tokio::test]
async fn a_damaged_file_or_one_that_is_no_database_is_refused() {
    let folder = tempdir().unwrap();
    let db = folder.path().join("todos.db");
    add_one(&mut server(&db)).await;
    let whole = fs::read(&db).unwrap();
    let mut overwritten = whole.clone();
    overwritten[4096..8192].fill(0xff);

    let cut_at_a_page = whole[..4096].to_vec();
    let cut_in_a_page = whole[..whole.len() - 100].to_vec();
    let texts = ["\n", "- buy milk\n", &"x".repeat(4096)].map(|text| text.as_bytes().to_vec());
    for (n, bytes) in
        [overwritten, cut_at_a_page, cut_in_a_page].into_iter().chain(texts).enumerate()
    {
        let db = folder.path().join(format!("{n}.db"));
        fs::write(&db, bytes).unwrap();
        assert_refused(&db, "damaged").await;
    }
    run_sql(&db, "DROP TABLE todos");
    assert_refused(&db, "damaged").await;
}

#[tokio::test]
async fn any_name_is_a_file_and_an_empty_file_is_a_new_list() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("empty.db"), "").unwrap();
    let mut names = vec!["empty.db", "我的 清单/新/todos.db"];
    if cfg!(unix) {
        names.extend([":memory:", "file:x?mode=memory"]);
    }
    for name in names {
        add_one(server(name.as_ref()).current_dir(folder.path())).await;
        let (_child, client) = over_stdio(&mut server(&folder.path().join(name)), current()).await;
        assert_eq!(items(&client).await.len(), 1, "{name}");
    }
}

// On Windows no variable moves the data folder, so this test would write to the real one.
#[cfg(unix)]
#[tokio::test]
async fn the_flag_comes_before_the_variable_and_that_before_the_data_folder() {
    let folder = tempdir().unwrap();
    let [flag, variable, home] = ["flag", "variable", "home"].map(|name| folder.path().join(name));
    add_one(server(&flag).env("HOME", &home).env("TODO_DB", &variable)).await;
    assert!(flag.exists() && !variable.exists());
    add_one(program().arg("server").env("HOME", &home).env("TODO_DB", &variable)).await;
    assert!(variable.exists() && !home.exists());
    add_one(program().arg("server").env("HOME", &home)).await;
    let data =
        if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" };
    assert!(home.join(data).join("todo/todos.db").exists());
}
