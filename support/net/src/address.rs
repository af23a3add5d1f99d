//! The addresses and names of a server.

use std::io::{self, ErrorKind};
use std::net::IpAddr;

use anyhow::{Context, Result, anyhow};
use url::Url;

/// The error of `TcpListener::bind`, with the flag that mends it.
pub fn cannot_listen(error: io::Error, host: &str, port: u16) -> anyhow::Error {
    let next = port.checked_add(1).unwrap_or(8000);
    match error.kind() {
        ErrorKind::AddrInUse => anyhow!(
            "port {port} is already in use, perhaps by a server from an earlier lesson. \
             Stop that one with Ctrl-C, or add --port {next} (--port 0 picks a free one)"
        ),
        ErrorKind::PermissionDenied => {
            anyhow!("cannot listen on port {port}: {error}. Try --port 0, which picks a free one")
        }
        _ => anyhow!("cannot listen on `{host}`: {error}. Is it an address of this machine?"),
    }
}

/// A name or an address as the `Host` header has it. A port, or a whole URL around it, is ignored.
pub fn host_name(name: &str) -> Result<String> {
    let url = match name.parse() {
        Ok(IpAddr::V6(address)) => format!("http://[{address}]"),
        _ if name.contains("://") => name.to_owned(),
        _ => format!("http://{name}"),
    };
    let host = Url::parse(&url).ok().and_then(|url| url.host_str().map(String::from));
    host.filter(|host| !host.contains('*'))
        .context("that is not a host name. Give one such as mcp.example.com or 192.168.1.20")
}

/// The addresses at which a server bound to `bound` can be reached; loopback comes last.
pub fn own_addresses(bound: IpAddr) -> Result<Vec<IpAddr>> {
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

    #[test]
    fn a_name_may_be_written_as_people_write_it() {
        for given in ["Teacher.example", "teacher.example:8000", "https://teacher.example/mcp"] {
            assert_eq!(host_name(given).unwrap(), "teacher.example");
        }
        assert_eq!(host_name("fd00::1").unwrap(), "[fd00::1]");
        assert!(host_name("*").is_err() && host_name("").is_err());
    }
}
