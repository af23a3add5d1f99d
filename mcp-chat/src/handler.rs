//! What a server may send us while it works on a request: progress, and lesson 6's questions.

// Servers still use sampling, although 2026-07-28 deprecates it.
#![allow(deprecated)]

use ask_back::sampling::{self, LazyModel};
use ask_back::{form, terminal};
use common::show;
use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ClientHandler, RoleClient};

use crate::approval;
use crate::progress::Progress;

#[derive(Clone)]
pub struct Handler {
    pub server: String,
    pub identity: ClientConfig,
    pub model: LazyModel,
    pub yes: bool,
    pub progress: Progress,
}

impl Handler {
    /// Otherwise a server could cut in while the user types, or spend tokens unprompted.
    async fn only_during_a_request<T>(
        &self,
        answer: impl Future<Output = Result<T, ErrorData>>,
    ) -> Result<T, ErrorData> {
        let refusal = || {
            ErrorData::invalid_request("this client takes questions only during a request", None)
        };
        let end = self.progress.pause().ok_or_else(refusal)?;
        end.run_until_cancelled(answer).await.ok_or_else(refusal)?
    }
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        ask_back::client::willing_to_answer(self.identity.clone())
    }

    async fn on_progress(
        &self,
        report: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        self.progress.show(&report);
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        if terminal::is_there() {
            return self.only_during_a_request(form::fill_in(&self.server, request)).await;
        }
        let question = form::message(&request);
        show::warning(format_args!(
            "{} asks \"{question}\", but there is no terminal to answer at",
            self.server
        ));
        Ok(ElicitResult::new(ElicitationAction::Cancel))
    }

    async fn create_message(
        &self,
        request: CreateMessageRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<CreateMessageResult, ErrorData> {
        let answer = async {
            if self.yes || approval::may_sample(&self.server, &sampling::transcript(&request)).await
            {
                return self.model.sample(request).await;
            }
            // The code that the specification gives for this.
            Err(ErrorData::new(ErrorCode(-1), "the user did not allow sampling", None))
        };
        self.only_during_a_request(answer).await
    }
}
