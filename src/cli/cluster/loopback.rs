//! Hints for a host name that stands for a loopback address. Debian and Ubuntu map each machine's own name to 127.0.1.1
//! in its `/etc/hosts`, so a process that is given that name listens where no other machine can reach it.

use std::io::{self, ErrorKind};
use std::net::IpAddr;

use super::hosts::Hosts;

/// A hint for a process that listens on `own`, if that is a loopback address and a peer that must connect to it seems
/// to be on another machine. This is not an error, as two names may stand for one machine, and a tunnel may lead to the
/// address.
pub fn listener_hint(hosts: &Hosts, process: usize, own: IpAddr) -> Option<String> {
    let own_host = host(&hosts.addresses[process]);
    let is_elsewhere = |other: &str| other != own_host && !(is_loopback(other) && is_loopback(own_host));
    let has_remote_caller =
        hosts.addresses[process + 1..].iter().map(|address| host(address)).any(is_elsewhere);
    (own.is_loopback() && has_remote_caller).then(|| {
        format!(
            "{} listens on the loopback address {own}, which other machines cannot reach; \
             in the hosts file, give this machine's address on the network, as `hostname -I` shows it",
            hosts.name(process)
        )
    })
}

/// Adds the likely cause to a "connection refused" error, if `address` has a host name rather than an IP address.
pub fn explain_refusal(address: &str, error: io::Error) -> io::Error {
    let host = host(address);
    if error.kind() != ErrorKind::ConnectionRefused || is_loopback(host) || host.parse::<IpAddr>().is_ok() {
        return error;
    }
    io::Error::other(format!(
        "{error}; if it is running, `{host}` may stand for a loopback address such as 127.0.1.1 \
         on one of the machines, so give its IP address in the hosts file"
    ))
}

/// An address without its port, and without the brackets of IPv6.
fn host(address: &str) -> &str {
    address.rsplit_once(':').map_or(address, |(host, _)| host).trim_matches(['[', ']'])
}

/// Whether `host` is `localhost` or a literal loopback address. There is no DNS lookup, as that may be slow.
fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::diagnostic::Source;

    #[test]
    fn a_listener_gets_a_hint_only_if_a_caller_may_not_reach_it() {
        let has_hint = |lines: &str, process, own: &str| {
            let hosts = Hosts::parse(&Source::new("hosts", &lines.replace(' ', "\n"))).unwrap();
            listener_hint(&hosts, process, own.parse().unwrap()).is_some_and(|hint| hint.contains(own))
        };
        assert!(has_hint("node0:7000 node1:7000", 0, "127.0.1.1"));
        assert!(has_hint("localhost:7000 10.0.0.6:7000", 0, "::1"));
        assert!(!has_hint("node0:7000 node1:7000", 0, "10.0.0.5"));
        assert!(!has_hint("node0:7000 node1:7000", 1, "127.0.1.1"), "nobody calls the last process");
        assert!(!has_hint("node0:7000 node0:7001", 0, "127.0.1.1"));
        assert!(!has_hint("localhost:7000 127.0.0.2:7000 [::1]:7001", 0, "127.0.0.1"));
    }

    #[test]
    fn a_caller_gets_a_hint_only_if_a_name_refuses_it() {
        let has_hint = |address, kind: ErrorKind| {
            explain_refusal(address, kind.into()).to_string().contains("127.0.1.1")
        };
        assert!(has_hint("node0:7000", ErrorKind::ConnectionRefused));
        assert!(!has_hint("node0:7000", ErrorKind::TimedOut));
        assert!(!has_hint("10.0.0.5:7000", ErrorKind::ConnectionRefused));
        assert!(!has_hint("localhost:7000", ErrorKind::ConnectionRefused));
    }
}
