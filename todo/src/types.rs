//! What the tools take and return. A model reads the `///` comments on the fields, so they are
//! short. Nested types are `inline`, because some models and hosts cannot follow a `$ref`.

use rmcp::schemars::{self, JsonSchema};
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use serde::{Deserialize, Serialize};

/// In characters, for a title and for a search.
pub const MAX_TEXT: usize = 200;
pub const MAX_PAGE: usize = 100;
const DEFAULT_PAGE: usize = 20;

// With `deny_unknown_fields`, a model that invents `due_date` is told so. Without it, the date
// would be dropped in silence.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTodo {
    /// What to do, in the user's words.
    #[schemars(length(max = MAX_TEXT))]
    pub title: String,
    #[serde(default)]
    pub priority: Priority,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Id {
    /// The item's id, from list_todos.
    pub id: i64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Query {
    /// Words that the title must contain.
    pub search: Option<String>,
    #[serde(default)]
    pub status: Status,
    /// Items per page.
    #[serde(default = "default_page")]
    #[schemars(range(min = 1, max = MAX_PAGE))]
    pub limit: usize,
    /// For the next page: next_cursor from the last result.
    pub cursor: Option<i64>,
}

fn default_page() -> usize {
    DEFAULT_PAGE
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Status {
    #[default]
    Open,
    Done,
    All,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Priority {
    Low,
    #[default]
    Normal,
    High,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Todo {
    pub id: i64,
    pub title: String,
    pub priority: Priority,
    pub done: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Page {
    pub todos: Vec<Todo>,
    /// Present when there are more items.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<i64>,
}

// The whole item, so that the user sees what is gone and can add it again.
#[derive(Serialize, JsonSchema)]
pub struct Deleted {
    pub deleted: Todo,
}

// The stored words are written out, so that renaming a variant cannot break users' files.
impl ToSql for Priority {
    fn to_sql(&self, parameter: Assign<'_>) -> rusqlite::Result<()> {
        let word = match self {
            Self::Low => "low",
            Self::Normal => "normal",
            Self::High => "high",
        };
        word.to_sql(parameter)
    }
}

impl FromSql for Priority {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        match value.as_str()? {
            "low" => Ok(Self::Low),
            "normal" => Ok(Self::Normal),
            "high" => Ok(Self::High),
            _ => Err(FromSqlError::InvalidType),
        }
    }
}
