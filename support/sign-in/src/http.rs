//! Carries rmcp's OAuth requests: with our proxy rules, only to safe addresses, and on the wire
//! view. The view gets no bodies, since they hold the tokens.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use net::client::{is_local, origin};
use oauth2::HttpResponse;
use output::wire::{Direction, record};
use reqwest::{Request, Url, redirect::Policy};
use rmcp::transport::auth::{
    OAuthAddressPolicy, OAuthHttpClient, OAuthHttpClientFuture, OAuthHttpRedirectPolicy,
    OAuthHttpRequest,
};
use serde_json::{Value, json};

const TIMEOUT: Duration = Duration::from_secs(30);
const LARGEST_REPLY: usize = 1 << 20;
/// The fields in which OAuth hands out credentials.
const CREDENTIALS: [&str; 5] =
    ["access_token", "refresh_token", "id_token", "client_secret", "registration_access_token"];
/// What a reply is for, known by a field that it must have. For the diagram.
const PURPOSES: [(&str, &str); 4] = [
    ("authorization_servers", "where to sign in"),
    ("token_endpoint", "its endpoints"),
    ("access_token", "tokens"),
    ("client_id", "a client id"),
];

pub struct OAuthHttp {
    name: String,
    server: Url,
}

impl OAuthHttp {
    pub fn new(name: &str, server: &Url) -> Self {
        Self { name: name.to_owned(), server: server.clone() }
    }

    async fn send(&self, wanted: OAuthHttpRequest) -> Result<HttpResponse> {
        let request = Request::try_from(wanted.request)?;
        let url = request.url().clone();
        check_address(&self.server, &url)?;
        let mut client = net::client::builder(&url).timeout(TIMEOUT);
        if wanted.redirect_policy == OAuthHttpRedirectPolicy::Stop {
            client = client.redirect(Policy::none());
        }

        let same_origin = url.origin() == self.server.origin();
        let peer = if same_origin { &self.name } else { "authorization server" };
        let label = format!("{} {}", request.method(), self.shown_path(&url));
        record(Direction::Sent, peer, &label, &json!({ "http": label }));
        let no_reply = || format!("no reply from {}", origin(&url));
        let mut response = client.build()?.execute(request).await.with_context(no_reply)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.with_context(no_reply)? {
            body.extend_from_slice(&chunk);
            ensure!(body.len() <= LARGEST_REPLY, "the reply of {} is too large", origin(&url));
        }

        let json: Value = serde_json::from_slice(&body).unwrap_or_default();
        CREDENTIALS.iter().filter_map(|field| json[field].as_str()).for_each(output::secrets::hide);
        let status = response.status();
        let purpose = PURPOSES.iter().find(|(field, _)| !json[field].is_null());
        let label = purpose.map_or(status.to_string(), |(_, purpose)| output::translate(purpose));
        record(Direction::Received, peer, &label, &json!({ "status": status.as_u16() }));

        let mut reply = HttpResponse::new(body);
        (*reply.status_mut(), *reply.headers_mut()) = (status, response.headers().clone());
        Ok(reply)
    }

    /// Discovery builds its paths from the server's own, which stays off the screen.
    fn shown_path(&self, url: &Url) -> String {
        match self.server.path().trim_end_matches('/') {
            "" => url.path().to_owned(),
            private => url.path().replace(private, "/…"),
        }
    }
}

impl OAuthHttpClient for OAuthHttp {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async { Ok(self.send(request).await?) })
    }
}

/// The server chooses where we sign in. It must not have tokens sent in the clear, or point us
/// at a service inside our own network.
pub fn check_address(server: &Url, url: &Url) -> Result<()> {
    let local = url.scheme() == "http" && is_local(url) && is_local(server);
    ensure!(url.scheme() == "https" || local, "a sign-in needs https, unlike {}", origin(url));
    ensure!(
        OAuthAddressPolicy::new(server).allows_url(url),
        "a sign-in may not use the private address {}",
        origin(url)
    );
    Ok(())
}
