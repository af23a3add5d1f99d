//! OAuth sign-in to an MCP server. rmcp speaks the protocol; this crate adds what it leaves to
//! an application: the browser, the reply on loopback, and a place to keep the tokens.

mod browser;
mod http;
mod login;
mod token_file;

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use oauth2::TokenResponse;
use reqwest::Url;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, CredentialStore, InMemoryCredentialStore, OAuthClientConfig,
    WWWAuthenticateParams,
};

use token_file::{Saved, TokenFile};

/// A token is renewed this many seconds before its end, or half way if its life is short.
const RENEW_EARLY: u64 = 30;

/// The `oauth` of a config entry. With none of it, the client registers itself.
#[derive(Clone, Default)]
pub struct OAuthSettings {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// A page that describes the client, for servers that take its URL as a client id.
    pub client_metadata_url: Option<String>,
    /// The port that a registered client's redirect URI names.
    pub callback_port: Option<u16>,
    /// If not empty, these are asked for and no others.
    pub scopes: Vec<String>,
}

/// The sign-in to one server.
#[derive(Clone)]
pub struct SignIn {
    pub name: String,
    url: Url,
    settings: OAuthSettings,
}

impl SignIn {
    pub fn new(name: &str, url: &Url, settings: OAuthSettings) -> Self {
        settings.client_secret.iter().for_each(|secret| output::secrets::hide(secret));
        // Discovery builds other URLs around this path, and rmcp quotes them in errors and logs.
        output::secrets::hide_as(url.path().trim_end_matches('/'), "/…");
        Self { name: name.to_owned(), url: url.clone(), settings }
    }

    /// The token to send, if the user has signed in. It is renewed first if its time is up.
    pub async fn access_token(&self) -> Result<Option<String>> {
        // A damaged file must not stop a server that needs no sign-in. `renew` reports it.
        match TokenFile::read().ok().and_then(|file| file.get(&self.url)) {
            Some(saved) if is_expiring(&saved) => self.renew(saved.access_token()).await,
            saved => Ok(saved.and_then(|saved| saved.access_token())),
        }
    }

    /// A token in place of `stale`, or `None` if the user has to sign in.
    pub async fn renew(&self, stale: Option<String>) -> Result<Option<String>> {
        if TokenFile::read()?.get(&self.url).is_none() {
            return Ok(None);
        }
        // A refresh token may work only once, so the new one must be saved even if the request
        // that needed it is cancelled.
        tokio::spawn(self.clone().refresh(stale)).await?
    }

    async fn refresh(self, stale: Option<String>) -> Result<Option<String>> {
        let mut file = TokenFile::lock().await?;
        let Some(mut saved) = file.get(&self.url) else { return Ok(None) };
        if saved.access_token() != stale {
            // Another run was first.
            return Ok(saved.access_token());
        }
        if saved.credentials.token_response.as_ref().and_then(|t| t.refresh_token()).is_none() {
            return Ok(None);
        }

        let (mut manager, store) = self.manager().await?;
        store.save(saved.credentials.clone()).await?;
        let refreshed = async {
            let found = manager.resolve_metadata_from_challenge(saved.challenge.as_deref()).await?;
            manager.set_metadata(found.metadata);
            // A refresh sends no redirect URI, but rmcp wants one.
            let mut client =
                OAuthClientConfig::new(&saved.credentials.client_id, "http://localhost");
            client.client_secret =
                saved.client_secret.clone().or(self.settings.client_secret.clone());
            manager.configure_client(client)?;
            manager.refresh_token().await
        };
        match refreshed.await {
            Err(AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_)) => {
                return Ok(None);
            }
            refreshed => refreshed
                .context("cannot renew the sign-in (if this goes on, run `mcp-chat login`)")?,
        };
        saved.credentials = store.load().await?.context("rmcp kept no tokens")?;
        let token = saved.access_token();
        file.set(&self.url, Some(saved))?;
        Ok(token)
    }

    /// Whether a 403 with this `challenge` asks for a wider sign-in. If so, the next
    /// [`login`](Self::login) asks for the missing scope too, even in another run.
    pub async fn note_missing_scope(&self, challenge: &str) -> Result<bool> {
        let challenge = WWWAuthenticateParams::parse(challenge, &self.url);
        if !challenge.is_insufficient_scope() {
            return Ok(false);
        }
        let mut file = TokenFile::lock().await?;
        if let Some(mut saved) = file.get(&self.url) {
            saved.missing_scopes.extend(scopes_of(&challenge));
            file.set(&self.url, Some(saved))?;
        }
        Ok(true)
    }

    /// Forgets the tokens, and says whether there were any.
    pub async fn logout(&self) -> Result<bool> {
        let signed_in = TokenFile::read()?.get(&self.url).is_some();
        if signed_in {
            TokenFile::lock().await?.set(&self.url, None)?;
        }
        Ok(signed_in)
    }

    /// rmcp's OAuth client, and the store in which it leaves the tokens that it gets.
    async fn manager(&self) -> Result<(AuthorizationManager, InMemoryCredentialStore)> {
        // The authorization server is told this URL, and must not learn a key that is in it.
        let mut resource = Url::parse(&net::client::origin(&self.url))?;
        resource.set_path(self.url.path());
        let http = Arc::new(http::OAuthHttp::new(&self.name, &self.url));
        let mut manager = AuthorizationManager::new_with_oauth_http_client(resource, http).await?;
        let store = InMemoryCredentialStore::new();
        manager.set_credential_store(store.clone());
        Ok((manager, store))
    }
}

fn is_expiring(Saved { credentials, .. }: &Saved) -> bool {
    let life = credentials.token_response.as_ref().and_then(|tokens| tokens.expires_in());
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    life.zip(credentials.token_received_at).is_some_and(|(life, received)| {
        let life = life.as_secs();
        now.saturating_sub(received) >= life - RENEW_EARLY.min(life / 2)
    })
}

fn scopes_of(challenge: &WWWAuthenticateParams) -> impl Iterator<Item = String> {
    challenge.scope.iter().flat_map(|scopes| scopes.split_whitespace()).map(String::from)
}
