//! The first sign-in: find the authorization server, register, ask the user, keep the tokens.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use reqwest::Url;
use rmcp::transport::auth::{
    AuthorizationManager, AuthorizationRequest, AuthorizationSession, CredentialStore,
};

use crate::SignIn;
use crate::browser::Callback;
use crate::token_file::{Saved, TokenFile};

const CLIENT_NAME: &str = "mcp-chat";

impl SignIn {
    /// Whether the server publishes where to sign in.
    pub async fn is_offered(&self) -> Result<bool> {
        let found = self.manager().await?.0.resolve_metadata().await;
        Ok(found.is_ok_and(|found| found.source.is_discovered()))
    }

    /// Signs in through the browser. `challenge` is the `WWW-Authenticate` of the server's 401.
    pub async fn login(&self, challenge: Option<&str>) -> Result<()> {
        let settings = &self.settings;
        // Read first, so that nobody signs in only to learn that it cannot be saved.
        let earlier = TokenFile::read()?.get(&self.url);
        let (mut manager, store) = self.manager().await?;
        let found = manager.resolve_metadata_from_challenge(challenge).await?;
        let metadata = found.metadata;
        manager.set_metadata(metadata.clone());

        let issuer = metadata.issuer.as_ref().unwrap_or(&metadata.token_endpoint);
        let moved = earlier.as_ref().is_some_and(|e| e.credentials.issuer.as_ref() != Some(issuer));
        ensure!(
            !moved || settings.client_id.is_none(),
            "it now signs in at {issuer}, which is not where your `clientId` was used before. If that is right, run `mcp-chat logout` first"
        );

        let callback = Callback::listen(settings.callback_port).await?;
        let mut request = AuthorizationRequest::new(&callback.uri).with_initial_scope_selection();
        request.scopes = self.scopes(&manager, earlier.filter(|_| !moved)).await;
        let takes_url = metadata.additional_fields.get("client_id_metadata_document_supported");
        let mut issued_secret = None;
        if settings.client_id.is_some() {
            request.client_id = settings.client_id.clone();
            request.client_secret = settings.client_secret.clone();
        } else if settings.client_metadata_url.is_some() && takes_url == Some(&true.into()) {
            request.client_metadata_url = settings.client_metadata_url.clone();
        } else {
            // The session could register too, but it would keep the secret that a refresh needs.
            let scopes: Vec<_> = request.scopes.iter().map(String::as_str).collect();
            let client = match manager.register_client(CLIENT_NAME, &callback.uri, &scopes).await {
                Ok(client) => client,
                Err(_) if !found.source.is_discovered() => bail!(
                    "it offers no sign-in. If it wants a fixed token, set MCP_TOKEN, or `headers` in a --config file"
                ),
                Err(error) => bail!(
                    r#"it does not let mcp-chat register ({error}). Register a client with it, and put "oauth": {{"clientId": "…"}} in its --config entry"#
                ),
            };
            issued_secret = client.client_secret;
            request.client_id = Some(client.client_id);
            request.client_secret = issued_secret.clone();
        }

        let session = AuthorizationSession::new(manager, request).await.map_err(|(_, why)| why)?;
        let address = Url::parse(session.get_authorization_url())?;
        crate::http::check_address(&self.url, &address)?;
        session.handle_callback_url(callback.ask_user(&address).await?.as_str()).await?;

        let saved = Saved {
            credentials: store.load().await?.context("rmcp kept no tokens")?,
            client_secret: issued_secret,
            challenge: challenge.map(String::from),
            missing_scopes: BTreeSet::new(),
        };
        TokenFile::lock().await?.set(&self.url, Some(saved))
    }

    /// What the server asks for. A wider sign-in also keeps what the earlier one allowed.
    async fn scopes(&self, manager: &AuthorizationManager, earlier: Option<Saved>) -> Vec<String> {
        if !self.settings.scopes.is_empty() {
            return self.settings.scopes.clone();
        }
        let mut scopes = BTreeSet::from_iter(manager.select_initial_scopes(&[]).await);
        if let Some(earlier) = earlier {
            scopes.extend(earlier.credentials.granted_scopes);
            scopes.extend(earlier.missing_scopes);
        }
        scopes.into_iter().collect()
    }
}
