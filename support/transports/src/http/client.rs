//! The HTTP requests under rmcp's transport. rmcp's own POST reports most statuses only as text,
//! quotes bodies that may repeat a private URL, and cannot read half an emoji.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use futures::stream::BoxStream;
use net::client::is_echoed;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderName, HeaderValue, WWW_AUTHENTICATE};
use reqwest::{RequestBuilder, Response, StatusCode, Url};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, RequestId};
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse as Reply,
};
use sign_in::SignIn;
use sse_stream::Sse;

use super::{Cause, HttpError, events};
use crate::decode::{LARGEST_MESSAGE, parse, too_large, unreadable};

const LONGEST_REASON: usize = 300;

type Headers = HashMap<HeaderName, HeaderValue>;
type Error = StreamableHttpError<reqwest::Error>;

/// rmcp passes the URL to each method, and logs it. So rmcp is given only the origin, and the
/// methods use `url` instead.
#[derive(Clone)]
pub struct Client {
    pub http: reqwest::Client,
    pub url: Url,
    /// `None` if `http` has a fixed token in its headers.
    pub sign_in: Option<SignIn>,
    /// Whether to send no token, even if the user has signed in.
    pub signed_out: bool,
}

/// Ours travels through rmcp as an I/O error, and is unpacked on the other side.
impl From<HttpError> for Error {
    fn from(error: HttpError) -> Self {
        Self::Io(io::Error::other(error))
    }
}

impl Client {
    fn error(&self, cause: Cause) -> HttpError {
        HttpError::new(&self.url, cause)
    }

    fn sign_in_failed(&self, why: &anyhow::Error) -> HttpError {
        self.error(Cause::SignInFailed(common::describe(why)))
    }

    pub async fn token(&self) -> Result<Option<String>, HttpError> {
        let Some(sign_in) = self.sign_in.as_ref().filter(|_| !self.signed_out) else {
            return Ok(None);
        };
        sign_in.access_token().await.map_err(|why| self.sign_in_failed(&why))
    }

    /// Sends the request. If the token is refused, it is renewed and the request is sent again.
    async fn send(&self, request: impl Fn() -> RequestBuilder) -> Result<Response, HttpError> {
        let send = async |token: Option<String>| {
            let request = token.into_iter().fold(request(), RequestBuilder::bearer_auth);
            request.send().await.map_err(|error| HttpError::network(&self.url, &error))
        };
        let token = self.token().await?;
        let mut response = send(token.clone()).await?;
        let Some(sign_in) = &self.sign_in else { return Ok(response) };
        if response.status() == StatusCode::UNAUTHORIZED
            && !self.signed_out
            && let Some(renewed) =
                sign_in.renew(token).await.map_err(|why| self.sign_in_failed(&why))?
        {
            response = send(Some(renewed)).await?;
        }

        let status = response.status();
        let challenge = header(&response, WWW_AUTHENTICATE.as_str());
        let needed = match (status, &challenge) {
            (StatusCode::UNAUTHORIZED, _) => true,
            (StatusCode::FORBIDDEN, Some(challenge)) => sign_in
                .note_missing_scope(challenge)
                .await
                .map_err(|why| self.sign_in_failed(&why))?,
            _ => false,
        };
        if needed {
            output::wire::record(
                output::wire::Direction::Received,
                &sign_in.name,
                &status.to_string(),
                &serde_json::json!({ "status": status.as_u16() }),
            );
            return Err(self.error(Cause::SignInNeeded { status, challenge }));
        }
        Ok(response)
    }

    /// The whole body, or `None` if it is too large.
    async fn body(&self, mut response: Response) -> Result<Option<Vec<u8>>, HttpError> {
        let mut body = Vec::new();
        let broken = |error| HttpError::network(&self.url, &error);
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            if body.len() + chunk.len() > LARGEST_MESSAGE {
                return Ok(None);
            }
            body.extend_from_slice(&chunk);
        }
        Ok(Some(body))
    }

    /// What to make of an error status. Its body may hold an error of the protocol's own.
    async fn refusal(&self, id: Option<RequestId>, response: Response) -> Result<Reply, HttpError> {
        let status = response.status();
        let mut body = self.body(response).await.ok().flatten().unwrap_or_default();
        let about_access = matches!(status.as_u16(), 401 | 403 | 429);
        if let Ok(JsonRpcMessage::Error(reply)) = parse(&mut body)
            && id.is_some()
            && !about_access
        {
            let mut error = reply.error;
            if is_echoed(&self.url, &error.message) {
                error.message = status.to_string().into();
            }
            error.data.take_if(|data| is_echoed(&self.url, &data.to_string()));
            // Such an error often has no id, or the wrong one.
            return Ok(Reply::Json(JsonRpcMessage::error(error, id), None));
        }
        let body = String::from_utf8_lossy(&body);
        let is_page = body.trim_start().starts_with('<');
        let reason = if is_page || is_echoed(&self.url, &body) { "" } else { body.trim() };
        Err(self.error(Cause::Status(status, output::one_line(reason, LONGEST_REASON))))
    }

    async fn reply(&self, id: Option<RequestId>, response: Response) -> Result<Reply, HttpError> {
        if !response.status().is_success() {
            return self.refusal(id, response).await;
        }
        let accepted = matches!(response.status(), StatusCode::ACCEPTED | StatusCode::NO_CONTENT);
        let Some(id) = id.filter(|_| !accepted) else { return Ok(Reply::Accepted) };

        let session = header(&response, HEADER_SESSION_ID);
        let kind = header(&response, CONTENT_TYPE.as_str()).unwrap_or_default().to_lowercase();
        match kind.split(';').next().unwrap_or_default().trim() {
            "text/event-stream" => Ok(Reply::Sse(events::read(response, id), session)),
            "application/json" => {
                let body = self.body(response).await?.ok_or_else(too_large);
                let message = body.and_then(|mut body| parse(&mut body));
                Ok(Reply::Json(message.unwrap_or_else(|why| unreadable(id, why)), session))
            }
            _ => Err(self.error(Cause::NotMcp)),
        }
    }
}

impl StreamableHttpClient for Client {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        _origin: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<Reply, Error> {
        let request = || {
            let request = self.http.post(self.url.clone()).json(&message);
            let request = request.header(ACCEPT, "application/json, text/event-stream");
            let request = request.headers(headers.clone().into_iter().collect());
            session.iter().fold(request, |request, id| request.header(HEADER_SESSION_ID, &**id))
        };
        let response = self.send(request).await?;
        if response.status() == StatusCode::NOT_FOUND && session.is_some() {
            return Err(Error::SessionExpired);
        }
        let JsonRpcMessage::Request(sent) = message else {
            return Ok(self.reply(None, response).await?);
        };
        let opens = matches!(
            sent.request,
            ClientRequest::DiscoverRequest(_) | ClientRequest::InitializeRequest(_)
        );
        Ok(match self.reply(Some(sent.id.clone()), response).await? {
            Reply::Sse(stream, session) if opens => {
                Reply::Sse(events::limit_opening(stream, sent.id), session)
            }
            reply => reply,
        })
    }

    async fn get_stream(
        &self,
        _origin: Arc<str>,
        session: Option<Arc<str>>,
        last_event_id: Option<String>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<BoxStream<'static, Result<Sse, SseError>>, Error> {
        let (url, token) = (self.url.as_str().into(), self.token().await?);
        let stream = self.http.get_stream(url, session, last_event_id, token, headers).await?;
        Ok(events::mend(stream))
    }

    async fn delete_session(
        &self,
        _origin: Arc<str>,
        session: Arc<str>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        let (url, token) = (self.url.as_str().into(), self.token().await?);
        self.http.delete_session(url, session, token, headers).await
    }
}

fn header(response: &Response, name: &str) -> Option<String> {
    Some(response.headers().get(name)?.to_str().ok()?.to_owned())
}
