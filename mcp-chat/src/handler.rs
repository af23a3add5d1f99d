//! What a server may send us while it works on a request: progress, and lesson 6's questions.

// Servers still use sampling, although 2026-07-28 deprecates it.
#![allow(deprecated)]

use std::sync::Arc;

use ask_back::{elicitation, sampling};
use common::show;
use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ClientHandler, RoleClient};
use tokio::sync::OnceCell;

use crate::approval;
use crate::progress::Progress;

/// The model starts when it is first needed, so `list`, `call` and `read` need no settings.
pub type LazyModel = Arc<OnceCell<llm::Provider>>;

#[derive(Clone)]
pub struct Handler {
    pub server: String,
    pub config: ClientConfig,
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
        let mut me = self.config.clone();
        me.capabilities.elicitation =
            Some(ElicitationCapability::new().with_form(Default::default()));
        me.capabilities.sampling = Some(SamplingCapability::default());
        me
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
        let server = &self.server;
        if terminal::is_terminal() {
            return self.only_during_a_request(elicitation::ask_user(server, request)).await;
        }
        if let ElicitRequestParams::FormElicitationParams { message, .. } = request {
            show::warning(format_args!(
                "{server} asks \"{message}\", but there is no terminal to answer at"
            ));
        }
        Ok(ElicitResult::new(ElicitationAction::Cancel))
    }

    async fn create_message(
        &self,
        request: CreateMessageRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<CreateMessageResult, ErrorData> {
        let answer = async {
            let messages = sampling::messages(&request)?;
            if !self.yes && !approval::may_sample(&self.server, &messages).await {
                // The code that the specification gives for this.
                return Err(ErrorData::new(ErrorCode(-1), "the user did not allow sampling", None));
            }
            let provider = self.model.get_or_try_init(llm::connect).await;
            let provider = provider.map_err(sampling::model_failed)?;
            sampling::ask_model(&provider.client(), provider.model(), &request).await
        };
        self.only_during_a_request(answer).await
    }
}
