//! OAuth, against a server that is strict about it: each refresh token works once.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, header::WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use reqwest::Url;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::*;
use crate::scripted::*;

/// Every credential that the server hands out has this in it.
const MARK: &str = "5ecre7";

#[derive(Default)]
struct Provider {
    origin: String,
    /// The number in the newest pair of tokens.
    issued: u32,
    revoked: bool,
    expires_in: Option<u32>,
    scope: String,
    /// What calling the tool needs, besides a token.
    scope_for_calls: &'static str,
    user_refuses: bool,
    registrations: u32,
}

type Shared = Arc<Mutex<Provider>>;

async fn mcp(
    State(state): State<Shared>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let provider = state.lock().unwrap();
    let valid = format!("Bearer access-{MARK}-{}", provider.issued);
    if provider.revoked || headers.get("authorization").is_none_or(|sent| sent != &valid) {
        let challenge =
            format!(r#"Bearer resource_metadata="{}/resource", scope="read""#, provider.origin);
        return (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, challenge)]).into_response();
    }
    if request["method"] == "tools/call" && !provider.scope.contains(provider.scope_for_calls) {
        let challenge =
            format!(r#"Bearer error="insufficient_scope", scope="{}""#, provider.scope_for_calls);
        return (StatusCode::FORBIDDEN, [(WWW_AUTHENTICATE, challenge)]).into_response();
    }
    ordinary(&request)
}

async fn authorize(
    State(state): State<Shared>,
    Query(query): Query<HashMap<String, String>>,
) -> Redirect {
    let mut provider = state.lock().unwrap();
    provider.scope.clone_from(&query["scope"]);
    let outcome = if provider.user_refuses {
        "error=access_denied".into()
    } else {
        format!("code=code-{MARK}")
    };
    Redirect::to(&format!("{}?{outcome}&state={}", query["redirect_uri"], query["state"]))
}

async fn token(State(state): State<Shared>, form: String) -> Response {
    let mut provider = state.lock().unwrap();
    let has = |field: String| form.split('&').any(|sent| sent == field);
    let granted = has(format!("code=code-{MARK}"))
        || has(format!("refresh_token=refresh-{MARK}-{}", provider.issued));
    if !granted || !has(format!("client_secret=client-{MARK}")) {
        return (StatusCode::BAD_REQUEST, Json(json!({ "error": "invalid_grant" })))
            .into_response();
    }
    (provider.issued, provider.revoked) = (provider.issued + 1, false);
    Json(json!({
        "token_type": "Bearer",
        "access_token": format!("access-{MARK}-{}", provider.issued),
        "refresh_token": format!("refresh-{MARK}-{}", provider.issued),
        "id_token": format!("id-token-{MARK}"),
        "expires_in": provider.expires_in.take().unwrap_or(3600),
    }))
    .into_response()
}

async fn register(State(state): State<Shared>) -> Json<Value> {
    state.lock().unwrap().registrations += 1;
    Json(
        json!({ "client_id": "new", "client_secret": format!("client-{MARK}"), "redirect_uris": [] }),
    )
}

/// A server that wants a sign-in. The result is its URL.
fn protected(provider: &Shared) -> String {
    serve(|origin| {
        provider.lock().unwrap().origin = origin.to_owned();
        let resource =
            json!({ "resource": format!("{origin}/mcp"), "authorization_servers": [origin] });
        let endpoints = json!({
            "issuer": origin,
            "authorization_endpoint": format!("{origin}/authorize"),
            "token_endpoint": format!("{origin}/token"),
            "registration_endpoint": format!("{origin}/register"),
            "token_endpoint_auth_methods_supported": ["client_secret_post"],
        });
        Router::new()
            .route("/mcp", post(mcp))
            .route("/mcp-too", post(mcp))
            .route("/resource", get(Json(resource)))
            .route("/.well-known/oauth-authorization-server", get(Json(endpoints)))
            .route("/authorize", get(authorize))
            .route("/token", post(token))
            .route("/register", post(register))
            .with_state(provider.clone())
    }) + "/mcp"
}

/// A user with a home of their own.
struct User(TempDir);

impl User {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn file(&self) -> PathBuf {
        self.0.path().join("data/sign-ins.json")
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = mcp_chat(args);
        command.env("MCP_CHAT_HOME", self.0.path().join("data")).env("BROWSER", "true");
        command.arg("--wire").env("RUST_LOG", "trace");
        command
    }

    fn run(&self, args: &[&str]) -> Run {
        without_credentials(Run::of(&mut self.command(args), ""))
    }

    fn call(&self, url: &str) -> Run {
        self.run(&["call", "any", "--server", url])
    }

    fn login(&self, flag: &str, target: &str) -> Run {
        sign_in_when_asked(&mut self.command(&["login", flag, target]), |_| {})
    }
}

/// Runs `command`, and visits the address that it prints as a browser would.
fn sign_in_when_asked(command: &mut Command, mut on_line: impl FnMut(&str)) -> Run {
    let mut child = command.spawn().unwrap();
    let mut stderr = String::new();
    for line in BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap) {
        on_line(&line);
        if line.starts_with("http://") {
            let address = Url::parse(&line).unwrap();
            let (_, uri) = address.query_pairs().find(|(key, _)| key == "redirect_uri").unwrap();
            assert_eq!(visit(&format!("{uri}?code=stray&state=stray")), StatusCode::BAD_REQUEST);
            assert_eq!(visit(&line), StatusCode::OK);
        }
        stderr += &(line + "\n");
    }
    let output = child.wait_with_output().unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    without_credentials(Run { ok: output.status.success(), stdout, stderr })
}

fn visit(address: &str) -> StatusCode {
    let browser = net::client::builder(&address.parse().unwrap());
    let browser = browser.redirect(reqwest::redirect::Policy::default()).build().unwrap();
    RUNTIME.block_on(async { browser.get(address).send().await }).unwrap().status()
}

fn without_credentials(run: Run) -> Run {
    let leaks: Vec<_> = run.stderr.lines().filter(|line| line.contains(MARK)).collect();
    assert!(leaks.is_empty() && !run.stdout.contains(MARK), "{leaks:#?}");
    run
}

fn signed_in(provider: Provider) -> (Shared, String, User) {
    let (provider, user) = (Arc::new(Mutex::new(provider)), User::new());
    let url = protected(&provider);
    user.login("--server", &url).answer();
    (provider, url, user)
}

#[test]
fn a_sign_in_is_private_goes_only_to_its_server_and_lasts_until_logout() {
    let (_, url, user) = signed_in(Provider::default());
    assert_eq!(user.call(&url).answer(), "done");
    assert_eq!(user.file().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    user.call(&format!("{url}-too")).assert_fails_with("401");

    assert!(user.run(&["logout", "--server", &url]).stderr.contains("Signed out of"));
    assert!(!std::fs::read_to_string(user.file()).unwrap().contains(MARK));
    user.call(&url).assert_fails_with("run `mcp-chat login`");
}

#[test]
fn a_token_is_renewed_when_its_time_is_up_and_when_it_is_refused() {
    let (provider, url, user) = signed_in(Provider { expires_in: Some(0), ..Provider::default() });
    assert_eq!(user.call(&url).answer(), "done");
    assert_eq!(provider.lock().unwrap().issued, 2);
    provider.lock().unwrap().revoked = true;
    assert_eq!(user.call(&url).answer(), "done");
    // Now the refresh token is no good either.
    provider.lock().unwrap().issued += 1;
    user.call(&url).assert_fails_with("run `mcp-chat login`");
}

#[test]
fn runs_at_the_same_time_lose_no_sign_in_and_renew_it_once() {
    let user = User::new();
    let providers: [Shared; 3] = Default::default();
    let urls = providers.each_ref().map(protected);
    std::thread::scope(|scope| {
        for url in &urls {
            scope.spawn(|| assert!(user.login("--server", url).ok));
        }
    });
    providers.iter().for_each(|provider| provider.lock().unwrap().revoked = true);
    std::thread::scope(|scope| {
        for url in urls.iter().cycle().take(12) {
            scope.spawn(|| assert_eq!(user.call(url).answer(), "done"));
        }
    });
    assert_eq!(providers.map(|provider| provider.lock().unwrap().issued), [2; 3]);
}

#[test]
fn after_a_403_the_next_login_asks_for_the_missing_scope_too() {
    let (provider, url, user) =
        signed_in(Provider { scope_for_calls: "write", ..Provider::default() });
    assert_eq!(provider.lock().unwrap().scope, "read");
    user.call(&url).assert_fails_with("run `mcp-chat login`");
    user.login("--server", &url).answer();
    assert_eq!(provider.lock().unwrap().scope, "read write");
    assert_eq!(user.call(&url).answer(), "done");
}

#[cfg(target_os = "linux")]
#[test]
fn at_a_terminal_a_401_and_then_a_403_each_offer_a_sign_in() {
    let provider =
        Arc::new(Mutex::new(Provider { scope_for_calls: "write", ..Provider::default() }));
    let (user, pty) = (User::new(), nix::pty::openpty(None, None).unwrap());
    let mut command = user.command(&["call", "any", "--server", &protected(&provider)]);
    // With this TERM the answer is read from stdin, and not from the terminal of the tests.
    command.stdin(pty.slave).env("TERM", "dumb");
    let mut keyboard = std::fs::File::from(pty.master);
    let run = sign_in_when_asked(&mut command, |line| {
        if line.contains("wants you to sign in") {
            std::io::Write::write_all(&mut keyboard, b"y\n").unwrap();
        }
    });
    assert!(run.answer().ends_with("done"), "{run:#?}");
    assert_eq!(provider.lock().unwrap().scope, "read write");
}

#[test]
fn a_registered_client_is_used_and_its_secret_is_not_copied() {
    let (provider, user) = (Shared::default(), User::new());
    let oauth =
        json!({ "clientId": "mine", "clientSecret": format!("client-{MARK}"), "scopes": ["few"] });
    let config = json!({ "mcpServers": { "a": { "url": protected(&provider), "oauth": oauth } } });
    let file = user.0.path().join("mcp.json").display().to_string();
    std::fs::write(&file, config.to_string()).unwrap();
    user.login("--config", &file).answer();
    provider.lock().unwrap().revoked = true;
    assert_eq!(user.run(&["call", "any", "--config", &file]).answer(), "done");
    let provider = provider.lock().unwrap();
    assert_eq!((provider.registrations, provider.scope.as_str()), (0, "few"));
    assert!(!std::fs::read_to_string(user.file()).unwrap().contains(&format!("client-{MARK}")));
}

#[test]
fn login_says_why_there_is_no_sign_in() {
    let refusing = Arc::new(Mutex::new(Provider { user_refuses: true, ..Provider::default() }));
    let user = User::new();
    user.login("--server", &protected(&refusing)).assert_fails_with("refused: access_denied");
    user.login("--server", &http_demo(Some(net::Token::random())))
        .assert_fails_with("set MCP_TOKEN");
    let open = user.login("--server", &http_demo(None));
    assert!(open.ok && open.stderr.contains("asks for no sign-in"), "{open:#?}");
    assert!(!user.file().exists());
}

#[test]
fn a_file_that_is_newer_or_damaged_is_refused_and_left_untouched() {
    let (_, url, user) = signed_in(Provider::default());
    let saved = std::fs::read_to_string(user.file()).unwrap();
    for (text, why) in [
        (saved.replace(r#""version": 1"#, r#""version": 2"#), "newer mcp-chat"),
        (saved[..saved.len() - 9].to_owned(), "is damaged"),
    ] {
        std::fs::write(user.file(), &text).unwrap();
        for command in ["list", "login", "logout"] {
            user.run(&[command, "--server", &url]).assert_fails_with(why);
        }
        assert!(user.run(&["list", "--server", &http_demo(None)]).ok);
        assert_eq!(std::fs::read_to_string(user.file()).unwrap(), text);
    }
}
