//! reqwest's builder, set up for one URL: TLS, the proxy, and redirects.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, ensure};
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{ClientBuilder, NoProxy, Proxy};
use url::{Host, Url};

pub use crate::private_url::{is_echoed, keep_private, origin};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Under the 5 s after which Python's and Node's servers close an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);
const MAX_REDIRECTS: usize = 5;
/// reqwest sends none, and some firewalls refuse a request without one.
const USER_AGENT: &str = concat!("mcp-lessons/", env!("CARGO_PKG_VERSION"));

/// Starts a client for requests to `url`'s origin. It trusts the system's certificates, uses
/// the system's proxy unless `url` [`is_local`], and follows no redirect to another origin.
pub fn builder(url: &Url) -> ClientBuilder {
    // An error only says that a provider is installed already.
    #[allow(deprecated, reason = "`ring` has no post-quantum key exchange, but builds quickly")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = reqwest::Client::builder()
        .user_agent(USER_AGENT)
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_idle_timeout(IDLE_TIMEOUT)
        .redirect(Policy::custom(same_origin_only));
    match (is_local(url), url.scheme()) {
        // This client never speaks TLS, and reading the certificates takes longer than a call.
        (true, "http") => builder.no_proxy().tls_certs_only([]),
        (true, _) => builder.no_proxy(),
        (false, _) => match socks_proxy(url) {
            Some(proxy) => builder.proxy(proxy),
            None => builder,
        },
    }
}

/// The system's `socks5://` proxy for `url`, as `socks5h://`. reqwest would otherwise look names
/// up on this machine, whose DNS may be the very reason for the proxy.
fn socks_proxy(url: &Url) -> Option<Proxy> {
    let system = Matcher::from_system().intercept(&origin(url).parse().ok()?)?;
    let address = system.uri().to_string();
    let proxy = Proxy::all(format!("socks5h://{}", address.strip_prefix("socks5://")?)).ok()?;
    let proxy = proxy.no_proxy(NoProxy::from_env());
    Some(match system.raw_auth() {
        Some((user, password)) => proxy.basic_auth(user, password),
        None => proxy,
    })
}

/// Reads a server's URL as a person types it: `localhost:8000/mcp` will do.
pub fn parse_url(text: &str) -> anyhow::Result<Url> {
    let text = text.trim();
    let scheme = if text.contains(":/") { "" } else { "http://" };
    let url = Url::parse(&format!("{scheme}{text}"))
        .context("that is not a URL such as http://127.0.0.1:8000/mcp")?;
    ensure!(
        matches!(url.scheme(), "http" | "https"),
        "the URL must start with http:// or https://"
    );
    Ok(url)
}

/// Whether `url` is on this machine or its private network, which a proxy cannot reach.
pub fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(ip)) => is_private(ip.into()),
        Some(Host::Ipv6(ip)) => is_private(ip.to_canonical()),
        Some(Host::Domain(name)) => {
            let last_label = name.trim_end_matches('.').rsplit('.').next();
            matches!(last_label, Some("localhost" | "local" | "internal"))
        }
        None => false,
    }
}

fn is_private(ip: IpAddr) -> bool {
    let private = match ip {
        IpAddr::V4(ip) => {
            // 100.64.0.0/10, which campus networks and VPNs hand out.
            let shared = matches!(ip.octets(), [100, 64..=127, ..]);
            ip.is_private() || ip.is_link_local() || shared
        }
        IpAddr::V6(ip) => ip.is_unique_local() || ip.is_unicast_link_local(),
    };
    private || ip.is_loopback() || ip.is_unspecified()
}

/// Headers carry keys and tokens, so they must stay with the server that they were meant for.
fn same_origin_only(attempt: Attempt) -> Action {
    let target = attempt.url().origin();
    if attempt.previous().iter().any(|url| url.origin() != target) {
        let target = target.ascii_serialization();
        attempt.error(format!(
            "it redirects to another origin, {target}; if you trust that one, use its URL"
        ))
    } else if attempt.previous().len() > MAX_REDIRECTS {
        attempt.error("it redirects in a circle")
    } else {
        attempt.follow()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn local(host: &str) -> bool {
        is_local(&format!("http://{host}:8000/mcp").parse().unwrap())
    }

    #[test]
    fn a_mistyped_scheme_is_not_taken_for_a_host() {
        assert!(parse_url("htp:/x").is_err());
        assert_eq!(parse_url("localhost:8000/mcp").unwrap().as_str(), "http://localhost:8000/mcp");
    }

    #[test]
    fn loopback_and_private_addresses_bypass_the_proxy() {
        let hosts = "localhost LOCALHOST. app.localhost teacher.local host.docker.internal \
            127.0.0.1 127.8.9.10 0.0.0.0 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.20 \
            169.254.3.4 100.64.0.1 [::1] [::] [fd12::1] [fe80::1] [::ffff:192.168.1.20]";
        for host in hosts.split_whitespace() {
            assert!(local(host), "{host}");
        }
    }

    #[test]
    fn public_addresses_use_the_proxy() {
        let hosts = "example.com localhost.example.com 127.0.0.1.example.com notlocalhost \
            172.32.0.1 100.128.0.1 203.0.113.7 [2001:db8::1] [::ffff:203.0.113.7]";
        for host in hosts.split_whitespace() {
            assert!(!local(host), "{host}");
        }
    }
}
