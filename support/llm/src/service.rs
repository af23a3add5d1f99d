//! What happens under the library's call: one request, with its retries and its deadline.
//!
//! The library's own service retries in silence, sleeps for as long as it is told to, and
//! takes a reply that just stops for a success.

use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use output::wire;
use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use crate::failure::Failure;
use crate::names::Names;
use crate::printer::Printer;
use crate::reply::Assembler;
use crate::settings::{Endpoint, Source};
use crate::{Object, Settings, embedded, items, ollama, request, text_of};

pub(crate) struct Service {
    pub endpoint: Endpoint,
    pub http: reqwest::Client,
    /// Whether the user has been told that Ollama's context is too small.
    pub warned_of_context: AtomicBool,
    extra_body: Object,
    timeout: Duration,
    /// Tools that the provider has refused. They are not offered again.
    refused_tools: Mutex<Vec<Value>>,
    _embedded: Option<embedded::Running>,
}

impl Service {
    pub async fn start(Settings { source, extra_body, timeout, .. }: Settings) -> Result<Self> {
        let (endpoint, _embedded) = match source {
            Source::Remote(endpoint) => (endpoint, None),
            Source::Embedded(options) => {
                let (endpoint, running) = embedded::start(options).await?;
                (endpoint, Some(running))
            }
        };
        let mut service = Self {
            http: net::client::builder(&endpoint.url).build()?,
            endpoint,
            warned_of_context: AtomicBool::new(false),
            extra_body,
            timeout,
            refused_tools: Mutex::default(),
            _embedded,
        };
        if service.endpoint.model.is_none() {
            let model = service.within_deadline(ollama::first_model(&service)).await?;
            service.endpoint.model = Some(model);
        }
        Ok(service)
    }

    /// Asks for a stream, so that `printer` can show the text early, and returns one whole
    /// reply. Dropping the future hangs up, which stops the model.
    pub async fn call(&self, request: reqwest::Request, printer: Printer) -> Result<Response> {
        let body = request.body().and_then(|body| serde_json::from_slice(body.as_bytes()?).ok());
        let body =
            body.filter(|body: &Value| body["messages"].is_array() && body["stream"] != true);
        let mut body = body.context("this client takes only chat().create and create_byot")?;
        let is_limited = body.get("max_tokens").is_some();
        request::adapt(&mut body, self.endpoint.preset, &self.extra_body);
        let names = Names::make_valid(&mut body);

        let mut reply =
            self.within_deadline(self.ask(&mut body, &names, is_limited, printer)).await?;
        ollama::warn_of_small_context(self, &body).await;
        names.restore(&mut reply);
        Ok(http::Response::new(reply.to_string()).into())
    }

    async fn ask(
        &self,
        body: &mut Value,
        names: &Names,
        is_limited: bool,
        mut printer: Printer,
    ) -> Result<Value> {
        let mut retries = 0;
        loop {
            request::leave_out(body, &self.refused_tools());
            wire::to_model(&request_label(body), body);
            printer.start_spinner();
            let mut reply = Assembler::new(body, printer.expects_calls_in_text());
            let post = self.http.post(self.endpoint.url_of("/chat/completions")).json(body);
            let received = async { reply.read(self.send(post).await?, &mut printer).await }.await;
            printer.stop_spinner();

            let Err(failure) = received else {
                let choice = reply.choice();
                let outcome = reply.finish(is_limited).map(|(reply, rest)| {
                    printer.finish(rest, text_of(&choice["message"]["content"]));
                    reply
                });
                printer.end_line();
                wire::from_model(&reply_label(&choice["message"]), &choice);
                return outcome;
            };
            printer.end_line();
            wire::from_model(&failure.to_string(), &json!({ "error": failure.to_string() }));
            let wait = failure.wait_before_retry(retries).filter(|_| !self.endpoint.is_embedded);
            if let refused @ [_, ..] = request::refused_tools(body, &failure, names) {
                self.refused_tools().extend_from_slice(refused);
            } else if let Some(wait) = wait {
                output::warning(format_args!("{failure}; retrying in {:.1} s", wait.as_secs_f64()));
                sleep(wait).await;
                retries += 1;
            } else {
                return Err(failure.explain(&self.endpoint));
            }
        }
    }

    fn refused_tools(&self) -> MutexGuard<'_, Vec<Value>> {
        self.refused_tools.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sends a request with the key. Any status but success is a failure.
    pub async fn send(&self, mut request: RequestBuilder) -> Result<Response, Failure> {
        if let Some(key) = &self.endpoint.key {
            request = request.bearer_auth(key);
        }
        let response = request.send().await?;
        match response.status().is_success() {
            true => Ok(response),
            false => Err(Failure::refusal(response).await),
        }
    }

    /// One deadline for it all: a timeout between reads never fires while keep-alives arrive.
    async fn within_deadline<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let Ok(outcome) = timeout(self.timeout, work).await else {
            bail!(
                "the model did not finish its reply within {} s. Ask again, or allow more \
                 seconds with LLM_TIMEOUT.",
                self.timeout.as_secs_f64()
            );
        };
        outcome
    }
}

/// A request in a few words, for the diagram.
fn request_label(body: &Value) -> String {
    match items(&body["messages"]).last() {
        Some(last) if last["role"] == "tool" => {
            output::tr!("result: {}", text_of(&last["content"]))
        }
        Some(last) => text_of(&last["content"]).to_owned(),
        None => String::new(),
    }
}

fn reply_label(message: &Value) -> String {
    let calls = items(&message["tool_calls"]).iter().map(|call| &call["function"]);
    let calls =
        calls.map(|call| format!("{}({})", text_of(&call["name"]), text_of(&call["arguments"])));
    match calls.collect::<Vec<_>>().join(", ") {
        calls if calls.is_empty() => text_of(&message["content"]).to_owned(),
        calls => output::tr!("please call {calls}"),
    }
}
