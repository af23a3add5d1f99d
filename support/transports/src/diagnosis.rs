//! rmcp says only "Transport closed" when a server dies. This wrapper fails each request that
//! will get no answer with all that is known about why.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use common::NO_ANSWER;
use output::translate;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleClient};

/// Shared by the parts of one connection, each of which notes what it sees.
#[derive(Clone, Default)]
pub struct Diagnosis(Arc<Mutex<Findings>>);

#[derive(Default)]
pub struct Findings {
    /// Why the connection ended.
    pub cause: Option<String>,
    /// Whether a child process closed its stdout.
    pub hung_up: bool,
    /// Whether a child process has yet to send its first message.
    pub never_spoke: bool,
    /// The last lines of its stderr.
    pub stderr: VecDeque<String>,
    /// The last line on its stdout that was no message.
    pub stray: Option<String>,
}

impl Diagnosis {
    pub fn findings(&self) -> MutexGuard<'_, Findings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `problem`, and under it the last words of a child process.
    fn explain(&self, problem: &str) -> String {
        let findings = self.findings();
        let quote = |line: &String| format!("  | {line}");
        let mut lines = vec![translate(problem)];
        if !findings.stderr.is_empty() {
            lines.push(translate("The end of its stderr:"));
            lines.extend(findings.stderr.iter().map(quote));
        } else {
            if findings.never_spoke {
                lines.push(translate("Check that this command starts an MCP server on stdio."));
            }
            if let Some(stray) = &findings.stray {
                lines.extend([translate("Its last words on stdout:"), quote(stray)]);
            }
        }
        lines.join("\n")
    }
}

pub struct Diagnosed<T> {
    inner: T,
    server: String,
    diagnosis: Diagnosis,
    pending: Vec<RequestId>,
    ended: bool,
}

impl<T> Diagnosed<T> {
    pub fn new(server: &str, inner: T, diagnosis: Diagnosis) -> Self {
        Self { inner, server: server.to_owned(), diagnosis, pending: Vec::new(), ended: false }
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Diagnosed<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        if let JsonRpcMessage::Request(request) = &message {
            self.pending.push(request.id.clone());
        }
        // Boxed, or the future would double in size with each wrapper and fill the stack.
        let sending = (!self.ended).then(|| Box::pin(self.inner.send(message)));
        // After the end, `receive` fails the request.
        async move {
            match sending {
                Some(sending) => sending.await,
                None => Ok(()),
            }
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        if !self.ended
            && let Some(mut message) = self.inner.receive().await
        {
            self.pending.retain(|id| Some(id) != answered_id(&message));
            if let JsonRpcMessage::Error(reply) = &mut message
                && reply.error.code == NO_ANSWER
            {
                reply.error.message = self.diagnosis.explain(&reply.error.message).into();
            }
            return Some(message);
        }
        self.ended = true;
        // Never `None`: later requests should get the explanation too.
        let Some(id) = self.pending.pop() else { return std::future::pending().await };
        let cause = self.diagnosis.findings().cause.clone();
        let cause =
            cause.unwrap_or_else(|| format!("the server `{}` closed the connection", self.server));
        let error = ErrorData::new(NO_ANSWER, self.diagnosis.explain(&cause), None);
        Some(JsonRpcMessage::error(error, Some(id)))
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}

/// The id of the request that `message` answers, if it is an answer.
pub fn answered_id(message: &ServerJsonRpcMessage) -> Option<&RequestId> {
    match message {
        JsonRpcMessage::Response(response) => Some(&response.id),
        JsonRpcMessage::Error(error) => error.id.as_ref(),
        JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_) => None,
    }
}
