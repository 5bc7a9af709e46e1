//! The address to listen on, as people write it.

use std::net::{SocketAddr, ToSocketAddrs};

use crate::error::{Error, Result};

const DEFAULT_HOST: &str = "127.0.0.1";
const DEFAULT_PORT: u16 = 7464;

/// Returns the host as it was written, and the address that it stands for.
pub fn resolve(given: &str) -> Result<(String, SocketAddr)> {
    let refusal = || {
        Error::Usage(format!(
            "{given:?} is not an address to listen on. Write it as {DEFAULT_PORT}, \
             {DEFAULT_HOST}:{DEFAULT_PORT} or [::1]:{DEFAULT_PORT}"
        ))
    };
    let (host, port) = split(given).ok_or_else(refusal)?;
    let addresses = (host, port).to_socket_addrs().map_err(|_| refusal())?;
    // Clients that are given `localhost` do not all try IPv6.
    let address = addresses
        .min_by_key(SocketAddr::is_ipv6)
        .ok_or_else(refusal)?;
    Ok((host.to_owned(), address))
}

fn split(given: &str) -> Option<(&str, u16)> {
    let text = given.trim().trim_start_matches("http://");
    let text = text.trim_end_matches('/').trim_end_matches(super::PATH);
    let (host, port) = match text.rsplit_once(':') {
        _ if text.bytes().all(|byte| byte.is_ascii_digit()) => ("", text),
        Some((host, port)) if host.ends_with(']') || !host.contains(':') => (host, port),
        _ => (text, ""),
    };
    let host = Some(host.trim_matches(['[', ']'])).filter(|host| !host.is_empty());
    let port = if port.is_empty() {
        DEFAULT_PORT
    } else {
        port.parse().ok()?
    };
    Some((host.unwrap_or(DEFAULT_HOST), port))
}

#[cfg(test)]
mod tests {
    #[rstest::rstest]
    #[case("", Some(("127.0.0.1", 7464)))]
    #[case("8080", Some(("127.0.0.1", 8080)))]
    #[case(":8080", Some(("127.0.0.1", 8080)))]
    #[case("localhost", Some(("localhost", 7464)))]
    #[case("http://localhost:8080/mcp", Some(("localhost", 8080)))]
    #[case("[::1]:8080", Some(("::1", 8080)))]
    #[case("::1", Some(("::1", 7464)))]
    #[case("70000", None)]
    fn either_half_may_be_left_out(#[case] given: &str, #[case] expected: Option<(&str, u16)>) {
        assert_eq!(super::split(given), expected);
    }
}
