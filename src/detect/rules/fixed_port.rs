//! Flags a test that listens on a port whose number is written in the source.

use super::doubles::Doubles;
use super::expected_failure::may_fail;
use super::rule::{Example, Hit, Options, Proof, Rule};
use super::spelling::{is_fixed, spell};
use crate::detect::semantics::{Argument, Call};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use crate::model::diagnosis::Cause;
use crate::model::{Edition, Severity};
use std::net::{IpAddr, Ipv4Addr};

pub const RULE: Rule = Rule {
    id: "fixed-port",
    severity: Severity::Medium,
    default_since: Some(Edition::SECOND),
    proof: Some(Proof::Causes(&[Cause::Concurrency])),
    example: Example {
        file: "test_api.py",
        bad: "def test_serves():\n    listener = socket.create_server((\"127.0.0.1\", 8080))",
        better: concat!(
            "def test_serves():\n",
            "    listener = socket.create_server((\"127.0.0.1\", 0))\n",
            "    port = listener.getsockname()[1]",
        ),
    },
    keywords: &[
        "listen",
        "bind",
        "erve",
        "socket",
        "port(",
        "tcpsite",
        "run_",
        ".run(",
        "udpclient",
        "urls(",
        "wiremock",
        "prefixes",
        "javalin",
    ],
    check,
};

/// Lower ports need root. A test that names one is not really listening on it.
const LOWEST_PORT: u16 = 1025;

/// How deep in tuples, objects and constructors an address is followed.
const MAX_DEPTH: u8 = 4;

const SCHEMES_WITH_PORTS: &[&str] = &["tcp", "udp", "http", "https", "ws", "wss", "ssl", "tls"];

const PORT_LABELS: &[&str] = &["port", "local_port"];
const ADDRESS_LABELS: &[&str] = &["addr", "address", "server_address"];

/// Words, in lower case, that show an argument to be a host.
const HOST_WORDS: &[&str] = &["host", "addr", "loopback", "127", "socket"];

/// Words, in lower case, in calls that make an address.
const ADDRESS_WORDS: &[&str] = &["addr", "endpoint", "hostport"];

const DOUBLES: Doubles = Doubles {
    libraries: &["turmoil", "madsim"],
    markers: &[],
    patched_names: &["socket", "net", "http", "bind", "listen", "create_server", "TCPServer", "HTTPServer", "uvicorn"],
};

fn check<'a>(file: &SourceFile<'a>, _options: &Options) -> Vec<Hit<'a>> {
    let is_risky = |call: &&Call<'a>| {
        port_listened_on(file, call).is_some_and(|port| port >= LOWEST_PORT) && !may_fail(file, call.node)
    };
    let mut listeners: Vec<&Call> = file.calls.iter().filter(is_risky).collect();
    DOUBLES.remove_covered(file, &[], &mut listeners);
    listeners.into_iter().map(Hit::at_call).collect()
}

fn port_listened_on<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> Option<u16> {
    let known = file.language.known_names();
    let takes_bare_port = call.matches(known.port_listeners);
    if !takes_bare_port && !call.matches(known.address_listeners) {
        return None;
    }
    // Settings only note an address down.
    if call.receiver().is_some_and(|receiver| matches!(receiver.text(), "config" | "conf" | "c" | "settings")) {
        return None;
    }
    // Go's `http.Server` holds its own address.
    if call.name().starts_with("ListenAndServe") && !call.path.starts_with("http.") {
        return port_in_address(file, call.receiver()?, MAX_DEPTH);
    }
    port_among(file, call.arguments(), takes_bare_port, MAX_DEPTH)
}

/// A number is the port if it is labelled so or follows a host. Any other, such as the size of a backlog, is not.
fn port_among<'a>(
    file: &SourceFile<'a>,
    arguments: impl Iterator<Item = Argument<'a>>,
    starts_with_port: bool,
    depth: u8,
) -> Option<u16> {
    let mut port_is_next = starts_with_port;
    for argument in arguments {
        let is_positional = argument.label.is_none();
        if (argument.is_labelled(PORT_LABELS) || (is_positional && port_is_next))
            && let Ok(port) = spell(file, argument.value).replace('_', "").parse()
        {
            return Some(port);
        }
        if (is_positional || argument.is_labelled(ADDRESS_LABELS))
            && let Some(port) = port_in_address(file, argument.value, depth)
        {
            return Some(port);
        }
        // A variable in the port's own place is the port, even if its name speaks of a host.
        let may_be_host = !port_is_next && is_host(file, argument.value);
        port_is_next = may_be_host || is_literal_host(argument.value);
    }
    None
}

fn is_host<'a>(file: &SourceFile<'a>, argument: Node<'a>) -> bool {
    is_literal_host(file.names.settled_value_of(argument)) || argument.mentions_any(HOST_WORDS)
}

fn is_literal_host(value: Node) -> bool {
    let is_address = |text: &str| text.is_empty() || text == "localhost" || text.parse::<IpAddr>().is_ok();
    // Rust writes an address as an array of four numbers.
    (value.is(Role::String) && is_address(value.unquoted()))
        || (value.kind() == "array_expression" && value.children().count() == 4)
        || value.text().starts_with("IPAddress.")
}

fn port_in_address<'a>(file: &SourceFile<'a>, address: Node<'a>, depth: u8) -> Option<u16> {
    let depth = depth.checked_sub(1)?;
    let value = file.names.settled_value_of(address);
    match value.kind() {
        // A longer tuple is an address of another family, which has no ports.
        "tuple" if value.children().count() != 2 => return None,
        "tuple" | "tuple_expression" | "object" | "hash" | "literal_value" => {
            return port_among(file, Argument::in_list(value), false, depth);
        }
        "composite_literal" | "unary_expression" => return port_in_address(file, value.last_child()?, depth),
        _ => {}
    }
    if let Some(call) = file.calls.at(value) {
        if ADDRESS_WORDS.iter().any(|word| call.name().to_lowercase().contains(word))
            || call.path.contains("SocketAddr")
        {
            return port_among(file, call.arguments(), true, depth);
        } else if call.name() == "into" {
            return port_in_address(file, call.receiver()?, depth);
        }
    }
    let text = spell(file, value);
    let address = match text.split_once("://") {
        Some((scheme, address)) if SCHEMES_WITH_PORTS.contains(&scheme) => address,
        Some(_) => return None,
        None => &text,
    };
    let (host, port) = address.trim_end_matches('/').rsplit_once(':')?;
    port.parse().ok().filter(|_| may_be_this_machine(host))
}

/// A text that ends in a number is no address to listen on if it starts with some other host, or with no host at all.
fn may_be_this_machine(host: &str) -> bool {
    let is_loopback = host.parse::<Ipv4Addr>().is_ok_and(|address| address.is_loopback() || address.is_unspecified());
    is_loopback || matches!(host, "" | "*" | "+" | "localhost" | "[::]" | "[::1]") || !is_fixed(host)
}
