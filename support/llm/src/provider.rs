//! The configured model, ready to answer, and the `async-openai` clients that reach it.

use std::sync::Arc;

use anyhow::Result;
use async_openai::Client;
use async_openai::config::OpenAIConfig;
use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;

use crate::Settings;
use crate::printer::Printer;
use crate::service::Service;

/// Whether a reply's text holds tool calls, in a mode where the model writes them as text.
pub type HasCalls = fn(&str) -> bool;

/// The embedded model runs for as long as this, or one of its clients, is kept.
#[derive(Clone)]
pub struct Provider(Arc<Service>);

/// Gets the model ready that the environment or `.env` chooses, and says which it is.
pub async fn connect() -> Result<Provider> {
    let mut settings = Settings::load()?;
    let (why, notes) = (settings.why.clone(), std::mem::take(&mut settings.notes));
    let provider = Provider::start(settings).await?;
    let (model, endpoint) = (provider.model(), &provider.0.endpoint);
    if endpoint.is_embedded {
        output::note(format_args!(
            "   model: {model} on this machine, a small model that can be wrong ({why})"
        ));
    } else {
        output::note(format_args!("   model: {model} at {} ({why})", endpoint.origin()));
    }
    notes.iter().for_each(|note| output::note(format_args!("   {note}")));
    Ok(provider)
}

impl Provider {
    pub async fn start(settings: Settings) -> Result<Self> {
        Ok(Self(Arc::new(Service::start(settings).await?)))
    }

    /// The name that goes in a request's `model`.
    pub fn model(&self) -> &str {
        self.0.endpoint.model.as_deref().unwrap_or_default()
    }

    /// A client that prints nothing but warnings and the wire view.
    pub fn client(&self) -> Client<OpenAIConfig> {
        self.client_with(Printer::silent)
    }

    /// A client that also prints the model's words on stdout, as they are written. Text in
    /// which `has_calls` finds a call is not printed.
    pub fn printing_client(&self, has_calls: Option<HasCalls>) -> Client<OpenAIConfig> {
        self.client_with(move || Printer::new(has_calls))
    }

    fn client_with(
        &self,
        new_printer: impl Fn() -> Printer + Clone + Send + Sync + 'static,
    ) -> Client<OpenAIConfig> {
        // The service adds the real URL and the key. Left alone, these come from OPENAI_….
        let config = OpenAIConfig::new().with_api_base(self.0.endpoint.origin());
        let config = config.with_api_key("").with_org_id("").with_project_id("");
        let service = self.0.clone();
        let service = tower::service_fn(move |request: HttpRequestFactory| {
            let (service, printer) = (service.clone(), new_printer());
            async move {
                let response = service.call(request.build().await?, printer).await;
                response.map_err(|error| OpenAIError::Boxed(error.into()))
            }
        });
        Client::build(self.0.http.clone(), config).with_http_service(service)
    }
}
