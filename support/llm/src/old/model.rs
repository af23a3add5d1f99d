//! A model that is ready to answer: one request, with its retries and its deadline.

use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use common::{text, wire};
use futures::TryStreamExt;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use crate::old::http::{Client, Failure};
use crate::old::reply::Assembler;
use crate::old::settings::{Endpoint, Source};
use crate::old::{Message, Object, Request, Settings, Turn, embedded};

/// How long a stream may stay silent after `finish_reason`. Some proxies never close it.
const LINGER: Duration = Duration::from_secs(3);

/// What happens before a turn is complete.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// The next piece of the reply's text.
    Text(&'a str),
    /// The provider is busy, and will be asked again after `wait`.
    Retry { reason: &'a str, wait: Duration },
}

pub struct Model {
    client: Client,
    endpoint: Endpoint,
    why: String,
    extra_body: Object,
    timeout: Duration,
    _embedded: Option<embedded::Running>,
}

impl Model {
    pub async fn start(settings: Settings) -> Result<Self> {
        let Settings { source, why, extra_body, timeout, .. } = settings;
        let (mut endpoint, embedded) = match source {
            Source::Remote(endpoint) => (endpoint, None),
            Source::Embedded(options) => {
                let (endpoint, running) = embedded::start(options).await?;
                (endpoint, Some(running))
            }
        };
        let client = Client::new(&endpoint.url, endpoint.key.as_deref())?;
        if endpoint.model.is_none() {
            endpoint.model = Some(first_model(&client, &endpoint, timeout).await?);
        }
        Ok(Self { client, endpoint, why, extra_body, timeout, _embedded: embedded })
    }

    pub fn name(&self) -> &str {
        self.endpoint.model.as_deref().unwrap_or_default()
    }

    /// Which model this is, and which settings chose it.
    pub fn describe(&self) -> String {
        let place = match self.endpoint.is_embedded {
            true => "on this machine, a small model that can be wrong".to_owned(),
            false => format!("at {}", self.endpoint.origin()),
        };
        format!("{} {place} ({})", self.name(), self.why)
    }

    /// A reply with no tools on offer.
    pub async fn complete(&self, messages: &[Message], max_tokens: Option<u32>) -> Result<Turn> {
        self.reply(Request { messages, max_tokens, ..Request::default() }, |_| {}).await
    }

    /// The model's next turn. Dropping the future hangs up, which stops the model.
    pub async fn reply(
        &self,
        request: Request<'_>,
        mut report: impl FnMut(Progress),
    ) -> Result<Turn> {
        let body = self.body(request);
        let attempts = async {
            let mut retries = 0;
            loop {
                let mut reply = Assembler::new(request, self.endpoint.key.as_deref().unwrap_or(""));
                wire::to_model(&label(request), &body);
                let Err(failure) = self.receive(&body, &mut reply, &mut report).await else {
                    return Ok(reply);
                };
                let reason = failure.to_string();
                wire::from_model(&reason, &json!({ "error": reason }));
                let Some(wait) = failure.wait_before_retry(retries) else {
                    return Err(failure.explain(&self.endpoint));
                };
                report(Progress::Retry { reason: &reason, wait });
                sleep(wait).await;
                retries += 1;
            }
        };
        // One deadline for it all: a timeout between reads never fires while keep-alives arrive.
        let reply = within(self.timeout, attempts).await?;

        let as_received = reply.as_json();
        let outcome = reply.finish();
        let label = outcome.as_ref().map_or_else(|error| error.to_string(), |(turn, _)| gist(turn));
        if let Ok((_, unshown)) = &outcome
            && !unshown.is_empty()
        {
            report(Progress::Text(unshown));
        }
        wire::from_model(&label, &as_received);
        outcome.map(|(turn, _)| turn)
    }

    async fn receive(
        &self,
        body: &Value,
        reply: &mut Assembler<'_>,
        report: &mut impl FnMut(Progress),
    ) -> Result<(), Failure> {
        let mut chunks = pin!(self.client.stream(body).await?);
        loop {
            let chunk = match reply.is_complete() {
                true => timeout(LINGER, chunks.try_next()).await.unwrap_or(Ok(None))?,
                false => chunks.try_next().await?,
            };
            let Some(chunk) = chunk else { return Ok(()) };
            match reply.push(&chunk)? {
                "" => {}
                text => report(Progress::Text(text)),
            }
        }
    }

    fn body(&self, request: Request) -> Value {
        let preset = self.endpoint.preset;
        let mut body = Object::from_iter([("model".into(), self.name().into())]);
        body.extend(request.encode());
        body.insert("stream".into(), true.into());
        body.extend(self.extra_body.clone());
        if let Some(limit) = request.max_tokens {
            let users_limit = body.get(preset.token_limit_field).and_then(Value::as_u64);
            let limit = users_limit.unwrap_or(u64::MAX).min(limit.into());
            body.insert(preset.token_limit_field.into(), limit.into());
        }
        // A null in LLM_EXTRA_BODY takes a field out.
        body.retain(|_, value| !value.is_null());
        body.into()
    }
}

async fn within<T>(limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    match timeout(limit, work).await {
        Ok(outcome) => outcome,
        Err(_) => bail!(
            "the model did not finish its reply within {} s. Ask again, or allow more seconds \
             with LLM_TIMEOUT.",
            limit.as_secs_f64()
        ),
    }
}

async fn first_model(client: &Client, endpoint: &Endpoint, limit: Duration) -> Result<String> {
    let listing = async { client.models().await.map_err(|failure| failure.explain(endpoint)) };
    let models = within(limit, listing).await?;
    // An embedding model cannot chat.
    models.into_iter().find(|name| !name.contains("embed")).with_context(|| {
        format!("{} has no chat model. {}", endpoint.origin(), endpoint.preset.if_not_found)
    })
}

/// A request in a few words, for the diagram.
fn label(request: Request) -> String {
    match request.messages.last() {
        Some(Message::User(text)) => text.clone(),
        Some(Message::ToolResult { text, .. }) => format!("result: {text}"),
        _ => "the conversation".to_owned(),
    }
}

fn gist(turn: &Turn) -> String {
    let calls = turn.calls.iter();
    let calls =
        calls.map(|call| text::call(&call.name, &call.parse_arguments().unwrap_or_default()));
    match calls.collect::<Vec<_>>().join(", ") {
        calls if calls.is_empty() => turn.text.clone(),
        calls => format!("please call {calls}"),
    }
}
