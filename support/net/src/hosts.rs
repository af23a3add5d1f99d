//! The `Host` and `Origin` checks, which keep web pages away from a server on your machine.
//!
//! A page can send requests to 127.0.0.1, and then its `Origin` gives it away. It can also point
//! its own name at 127.0.0.1 (DNS rebinding), and then the `Host` does.

use std::net::IpAddr;

use anyhow::Context;
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use url::Url;

/// The names by which a server may be reached, on any port.
#[derive(Clone, Debug)]
pub struct Hosts(Vec<String>);

impl Hosts {
    pub fn loopback() -> Self {
        Self(["localhost", "127.0.0.1", "[::1]"].map(String::from).into())
    }

    /// Adds a name or an address. A port, or a whole URL around it, is ignored.
    pub fn allow(&mut self, name: &str) -> anyhow::Result<()> {
        let url = match name.parse() {
            Ok(IpAddr::V6(address)) => format!("http://[{address}]"),
            _ if name.contains("://") => name.to_owned(),
            _ => format!("http://{name}"),
        };
        let url = Url::parse(&url).ok();
        let host = url.as_ref().and_then(Url::host_str);
        let host = host.filter(|host| !host.contains('*')).with_context(|| {
            format!("{name:?} is not a host name. Give one such as mcp.example.com or 192.168.1.20")
        })?;
        self.0.push(host.to_owned());
        Ok(())
    }

    pub(crate) fn check(&self, headers: &HeaderMap) -> Result<(), (StatusCode, &'static str)> {
        let mut hosts = headers.get_all(HOST).iter();
        let (Some(host), None) = (hosts.next(), hosts.next()) else {
            return Err((StatusCode::BAD_REQUEST, "Send exactly one Host header."));
        };
        if !self.contains(host.as_bytes()) {
            let reason = "This server does not answer to that Host. Use the URL that it printed.";
            return Err((StatusCode::FORBIDDEN, reason));
        }
        // Only browsers send an Origin, so a request without one passes.
        for origin in headers.get_all(ORIGIN) {
            let origin = origin.as_bytes();
            let authority = origin.strip_prefix(b"http://").or(origin.strip_prefix(b"https://"));
            if !authority.is_some_and(|authority| self.contains(authority)) {
                let reason = "Web pages from that Origin may not call this server.";
                return Err((StatusCode::FORBIDDEN, reason));
            }
        }
        Ok(())
    }

    fn contains(&self, authority: &[u8]) -> bool {
        !authority.contains(&b'@')
            && Authority::try_from(authority).is_ok_and(|authority| {
                self.0.iter().any(|host| host.eq_ignore_ascii_case(authority.host()))
            })
    }
}

/// The addresses at which a server bound to `bound` can be reached; loopback comes last.
pub fn own_addresses(bound: IpAddr) -> anyhow::Result<Vec<IpAddr>> {
    if !bound.is_unspecified() {
        return Ok(vec![bound]);
    }
    let mut interfaces = if_addrs::get_if_addrs()
        .context("cannot list this machine's addresses. Give one to --host")?;
    interfaces.retain(|it| it.ip().is_ipv4() == bound.is_ipv4() && !it.is_link_local());
    interfaces.sort_by_key(|it| (it.is_loopback(), !it.is_oper_up(), it.is_p2p()));
    Ok(interfaces.iter().map(if_addrs::Interface::ip).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(hosts: &Hosts, host: &str, origin: Option<&str>) -> bool {
        let mut headers = HeaderMap::from_iter([(HOST, host.parse().unwrap())]);
        headers.extend(origin.map(|origin| (ORIGIN, origin.parse().unwrap())));
        hosts.check(&headers).is_ok()
    }

    #[test]
    fn names_that_only_look_like_loopback_are_refused() {
        let hosts = Hosts::loopback();
        for name in ["localhost", "LocalHost:8000", "127.0.0.1:1", "[::1]:8000"] {
            assert!(passes(&hosts, name, Some(&format!("http://{name}"))), "{name}");
        }
        for name in ["localhost.example", "127.0.0.1.example:80", "a@localhost", "a/localhost", ""]
        {
            assert!(!passes(&hosts, name, None), "{name}");
            assert!(!passes(&hosts, "localhost", Some(&format!("http://{name}"))), "{name}");
        }
        assert!(!passes(&hosts, "localhost", Some("null")));
        assert!(Hosts::loopback().check(&HeaderMap::new()).is_err());
    }

    #[test]
    fn an_allowed_name_may_be_written_as_people_write_it() {
        for (given, sent) in [
            ("Teacher.example", "teacher.example:8000"),
            ("teacher.example:8000", "teacher.example"),
            ("https://teacher.example/mcp", "teacher.example"),
            ("fd00::1", "[fd00::1]:8000"),
        ] {
            let mut hosts = Hosts::loopback();
            assert!(!passes(&hosts, sent, None));
            hosts.allow(given).unwrap();
            assert!(passes(&hosts, sent, None), "{given}");
        }
        assert!(Hosts::loopback().allow("*").is_err());
    }
}
