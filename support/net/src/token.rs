//! A bearer token: one shared secret that the client sends with every request.

use anyhow::ensure;
use axum::Router;
use axum::extract::Request;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::response::IntoResponse;
use subtle::ConstantTimeEq;

/// It has no `Debug` or `Display`, so that it cannot reach a log by accident.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    /// The token in `MCP_TOKEN`, if that is set and not empty. Diagnostics then hide it.
    pub fn from_env() -> anyhow::Result<Option<Self>> {
        let value = std::env::var_os("MCP_TOKEN").unwrap_or_default();
        let value = value.to_string_lossy();
        let token = value.trim();
        ensure!(
            token.bytes().all(|byte| byte.is_ascii_graphic()),
            "MCP_TOKEN may hold only ASCII letters, digits and punctuation, with no spaces. \
             Set it to the token alone, without `Bearer`"
        );
        output::secrets::hide(token);
        Ok((!token.is_empty()).then(|| Self(token.to_owned())))
    }

    /// 122 bits from the system's random source.
    pub fn random() -> Self {
        Self(uuid::Uuid::new_v4().simple().to_string())
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// What a client sends.
    pub fn headers(&self) -> HeaderMap {
        let value = HeaderValue::try_from(format!("Bearer {}", self.0));
        let mut value = value.expect("a token is visible ASCII");
        value.set_sensitive(true);
        HeaderMap::from_iter([(AUTHORIZATION, value)])
    }

    /// Answers 401 to every request without this token, before its body is read.
    pub fn protect(self, router: Router) -> Router {
        router.layer(from_fn(move |request: Request, next: Next| {
            let allowed = self.is_in(request.headers());
            async move {
                if allowed {
                    return next.run(request).await;
                }
                (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")]).into_response()
            }
        }))
    }

    fn is_in(&self, headers: &HeaderMap) -> bool {
        let value = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        value.and_then(|value| value.split_once(' ')).is_some_and(|(scheme, token)| {
            // `==` stops at the first wrong byte, and its timing would tell which that was.
            let same = token.trim().as_bytes().ct_eq(self.0.as_bytes());
            scheme.eq_ignore_ascii_case("Bearer") && same.into()
        })
    }
}
