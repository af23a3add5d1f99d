//! The SQLite file: where it is, how it is made, and when it is refused.

use std::path::{self, Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, anyhow, ensure};
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

/// Written into the file's header, to tell our files from other programs' databases.
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"todo");

/// The schema's version is the number of these steps that the file has been through. To change
/// the schema, add a step. Never edit one: users' files have already run it.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE todos (
        id        INTEGER PRIMARY KEY AUTOINCREMENT, -- AUTOINCREMENT never reuses an id
        done      INTEGER NOT NULL DEFAULT 0,
        lowercase TEXT NOT NULL, -- the title, for search: SQLite knows only the case of A to Z
        title     TEXT NOT NULL,
        priority  TEXT NOT NULL
    ) STRICT;
"];

/// How long to wait while another process is writing.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

const DAMAGED: &str = "it is damaged, or is not a database. Restore a backup, or use another file";

/// `TODO_DB`, or else a file in the user's data folder. It is never in the current folder,
/// because a host starts a server in any folder it likes.
pub fn default_path() -> Result<PathBuf> {
    if let Some(path) = env::var_os("TODO_DB").filter(|path| !path.is_empty()) {
        return Ok(path.into());
    }
    let data = dirs::data_local_dir().context("you have no data folder: set TODO_DB to a file")?;
    Ok(data.join(env!("CARGO_PKG_NAME")).join("todos.db"))
}

/// Opens the file, and makes it if it is missing or empty.
pub fn open(path: &Path) -> Result<Connection> {
    // To SQLite, `:memory:` and `file:…` are not file names. An absolute path always is.
    let path = &path::absolute(path)?;
    if path.exists() {
        check(path).map_err(explain)?;
    } else if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    use_write_ahead_log(&connection)?;
    // A commit returns only when it is on the disk.
    connection.pragma_update(None, "synchronous", "FULL")?;
    migrate(&mut connection)?;
    Ok(connection)
}

/// Refuses a file that we must not write to. It is opened read-only, so it cannot change.
fn check(path: &Path) -> Result<()> {
    ensure!(path.is_file(), "it is not a file");
    // A database is made of whole pages. SQLite itself would take a file of one byte as empty.
    ensure!(fs::metadata(path)?.len().is_multiple_of(512), DAMAGED);

    let mut connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    let snapshot = connection.transaction()?;
    ensure!(schema_version(&snapshot)? == 0 || snapshot.table_exists(None, "todos")?, DAMAGED);
    let verdict: String = snapshot.query_one("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    ensure!(verdict == "ok", DAMAGED);
    Ok(())
}

/// Puts our advice in the place of SQLite's "database disk image is malformed".
fn explain(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => anyhow!(DAMAGED),
        _ => error,
    }
}

/// The version of our schema in the file: 0 for an empty database.
fn schema_version(connection: &Connection) -> Result<usize> {
    let number = |sql| connection.query_one(sql, [], |row| row.get::<_, i32>(0));
    let owner = number("PRAGMA application_id")?;
    let version = number("PRAGMA user_version")?;
    let is_empty = (owner, version, number("SELECT count(*) FROM sqlite_schema")?) == (0, 0, 0);
    ensure!(
        owner == APPLICATION_ID || is_empty,
        "it is another program's database. Use another file"
    );
    let known = usize::try_from(version).ok().filter(|&version| version <= MIGRATIONS.len());
    known.context("a newer version of this program wrote it. Update the program")
}

/// With a write-ahead log (WAL), one process can read while another writes.
fn use_write_ahead_log(connection: &Connection) -> rusqlite::Result<()> {
    // `busy_timeout` does not cover this switch, and two servers may start at the same moment.
    let deadline = Instant::now() + BUSY_TIMEOUT;
    loop {
        let outcome = connection.pragma_update(None, "journal_mode", "WAL");
        let code = outcome.as_ref().err().and_then(rusqlite::Error::sqlite_error_code);
        if code != Some(ErrorCode::DatabaseBusy) || Instant::now() > deadline {
            return outcome;
        }
        thread::sleep(Duration::from_millis(10));
    }
}

/// Runs the steps that the file has not had yet: all of them, or after a crash none.
fn migrate(connection: &mut Connection) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for (version, step) in (1..).zip(MIGRATIONS).skip(schema_version(&transaction)?) {
        transaction.execute_batch(step)?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", version)?;
    }
    Ok(transaction.commit()?)
}
