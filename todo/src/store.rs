//! The state that every client shares: the to-do items, kept in SQLite. It knows no MCP.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::{Connection, OptionalExtension, Params, Row, TransactionBehavior, params_from_iter};
use tokio::sync::{Mutex, watch};

use crate::database;
use crate::types::{NewTodo, Page, Query, Status, Todo};

/// How often a subscriber looks for changes by other processes. SQLite does not announce them.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// A clone is another handle to the same connection.
#[derive(Clone)]
pub struct Store {
    connection: Arc<Mutex<Connection>>,
    revision: watch::Sender<Revision>,
}

/// Differs after every write: the first number counts other processes' writes, the second ours.
type Revision = (i64, u64);

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let connection =
            database::open(path).with_context(|| format!("cannot use {}", path.display()))?;
        tracing::info!(?path, "opened the database");
        let revision = watch::Sender::new(revision(&connection)?);
        Ok(Self { connection: Arc::new(Mutex::new(connection)), revision })
    }

    pub async fn add(&self, NewTodo { title, priority }: NewTodo) -> Result<Todo> {
        // A title goes in as a `?` parameter, never into the SQL, so it is only ever text.
        let sql = "INSERT INTO todos (lowercase, title, priority) VALUES (?, ?, ?) RETURNING *";
        let added = self.write(sql, (title.to_lowercase(), title, priority)).await?;
        added.context("the item was not added")
    }

    /// `None` if there is no such item.
    pub async fn complete(&self, id: i64) -> Result<Option<Todo>> {
        // An item that is done already is not written again, so subscribers are not told again.
        let sql = "UPDATE todos SET done = 1 WHERE id = ? AND NOT done RETURNING *";
        match self.write(sql, [id]).await? {
            Some(completed) => Ok(Some(completed)),
            None => self.write("SELECT * FROM todos WHERE id = ? AND done", [id]).await,
        }
    }

    /// The item that was deleted, or `None` if there is no such item.
    pub async fn delete(&self, id: i64) -> Result<Option<Todo>> {
        self.write("DELETE FROM todos WHERE id = ? RETURNING *", [id]).await
    }

    pub async fn list(&self, Query { search, status, limit, cursor }: Query) -> Result<Page> {
        // A page starts after an id. With OFFSET, a deletion between two pages would skip an item.
        let mut sql = format!("SELECT * FROM todos WHERE id > {}", cursor.unwrap_or(0));
        sql += match status {
            Status::Open => " AND NOT done",
            Status::Done => " AND done",
            Status::All => "",
        };
        // Unlike LIKE, `instr` has no wildcards. Unlike full-text search, it finds Chinese words.
        let search = search.unwrap_or_default();
        let words: Vec<_> = search.split_whitespace().map(str::to_lowercase).collect();
        sql += &" AND instr(lowercase, ?)".repeat(words.len());
        // One row more than the page tells whether there is a next page.
        sql += &format!(" ORDER BY id LIMIT {}", limit + 1);

        let mut todos: Vec<_> = self
            .run(move |connection| {
                connection.prepare(&sql)?.query_map(params_from_iter(words), todo)?.collect()
            })
            .await?;
        let has_more = todos.len() > limit;
        todos.truncate(limit);
        let next_cursor = todos.last().filter(|_| has_more).map(|last| last.id);
        Ok(Page { todos, next_cursor })
    }

    /// Reports the changes from this moment on.
    pub fn changes(&self) -> Changes {
        Changes { store: self.clone(), seen: self.revision.subscribe() }
    }

    /// Runs one statement, and gives its row only after the commit has succeeded.
    async fn write(
        &self,
        sql: &'static str,
        params: impl Params + Send + 'static,
    ) -> Result<Option<Todo>> {
        self.run(move |connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let row = transaction.query_one(sql, params, todo).optional()?;
            transaction.commit()?;
            Ok(row)
        })
        .await
    }

    /// SQLite blocks, on the disk and on other processes. On the runtime's own thread that would
    /// stop every client, so the work goes to a thread that may block.
    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        // Wait for the lock first. Then a flood of calls is a queue, and not a thread for each.
        let mut connection = self.connection.clone().lock_owned().await;
        let latest = self.revision.clone();
        let outcome = tokio::task::spawn_blocking(move || {
            let outcome = work(&mut connection);
            // Wake the subscribers if anyone has written since the last look.
            if let Ok(now) = revision(&connection) {
                latest.send_if_modified(|last| std::mem::replace(last, now) != now);
            }
            outcome
        });
        Ok(outcome.await??)
    }
}

pub struct Changes {
    store: Store,
    seen: watch::Receiver<Revision>,
}

impl Changes {
    /// Waits until the list has changed. Several changes in a row may count as one.
    pub async fn next(&mut self) {
        while tokio::time::timeout(POLL_INTERVAL, self.seen.changed()).await.is_err() {
            // Any use of the connection, even this empty one, notices other processes' writes.
            let _ = self.store.run(|_| Ok(())).await;
        }
    }
}

fn revision(connection: &Connection) -> rusqlite::Result<Revision> {
    let others = connection.query_one("PRAGMA data_version", [], |row| row.get(0))?;
    Ok((others, connection.total_changes()))
}

fn todo(row: &Row) -> rusqlite::Result<Todo> {
    Ok(Todo {
        id: row.get("id")?,
        title: row.get("title")?,
        priority: row.get("priority")?,
        done: row.get("done")?,
    })
}
