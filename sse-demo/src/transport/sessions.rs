//! Which POST belongs to which stream. This table is why HTTP+SSE is tied to one process.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rmcp::model::ClientJsonRpcMessage;
use tokio::sync::mpsc;
use uuid::Uuid;

pub const MAX_SESSIONS: usize = 1000;

type Inbox = mpsc::Sender<ClientJsonRpcMessage>;

#[derive(Clone, Default)]
pub struct Sessions(Arc<Mutex<HashMap<String, Inbox>>>);

/// A place in the table, given up on drop.
pub struct Session {
    id: String,
    sessions: Sessions,
}

impl Sessions {
    /// `None` if the table is full.
    pub fn open(&self, inbox: Inbox) -> Option<Session> {
        // Random, because whoever knows the id can speak in the session.
        let id = Uuid::new_v4().simple().to_string();
        let mut table = self.table();
        if table.len() >= MAX_SESSIONS {
            return None;
        }
        table.insert(id.clone(), inbox);
        Some(Session { id, sessions: self.clone() })
    }

    pub fn inbox(&self, id: &str) -> Option<Inbox> {
        self.table().get(id).cloned()
    }

    fn table(&self) -> MutexGuard<'_, HashMap<String, Inbox>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Session {
    pub fn id(&self) -> &str {
        &self.id
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.sessions.table().remove(&self.id);
    }
}
