//! Finds the host that a call reaches, and tells a public one from a local or a made-up one.

use crate::detect::rules::made_by::maker_of_receiver;
use crate::detect::rules::spelling::{is_fixed, spell};
use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::Node;
use std::net::Ipv4Addr;

/// How many variables and calls deep the URL of a request is looked for.
const MAX_DEPTH: u8 = 4;

/// The common top-level domains, apart from those of countries. Tests make others up, such as `.test` and `.mock`.
const PUBLIC_DOMAINS: &[&str] = &["com", "org", "net", "edu", "gov", "info", "dev", "app", "cloud", "xyz", "tech"];

const COUNTRY_DOMAIN_LENGTH: usize = 2;

/// Calls that only look a name up. Given a numeric address, they ask nobody.
const LOOKUP_WORDS: &[&str] = &["lookup", "byname", "getaddr", "gethost"];

pub fn has_public_url<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    url_host(file, call.node, MAX_DEPTH).is_some_and(|host| is_public(&host))
}

pub fn names_public_host<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    named_hosts(file, call).any(|host| is_public(&host) && !asks_nobody(call, &host))
}

/// The host of the first URL in a request: in its receiver, its first arguments, or what those were built from.
fn url_host<'a>(file: &SourceFile<'a>, expression: Node<'a>, depth: u8) -> Option<String> {
    let value = file.names.settled_value_of(expression);
    let text = spell(file, value);
    if let Some(rest) = ["http://", "https://"].iter().find_map(|scheme| text.strip_prefix(scheme)) {
        return Some(host_at_start(rest));
    }
    let depth = depth.checked_sub(1)?;
    let call = file.calls.at(value)?;
    let mut parts: Vec<Node> = Vec::new();
    for argument in call.arguments().filter(|argument| argument.label.is_none() || argument.is_labelled(&["url"])) {
        parts.push(argument.value);
        // Only a method or a context comes before the URL. What follows it is the body.
        if !argument.value.mentions_any(&["get", "post", "put", "head\"", "method", "ctx", "context"]) {
            break;
        }
    }
    let is_header = call.name().to_lowercase().contains("header");
    let arguments = parts.into_iter().filter(|_| !is_header).take(3);
    arguments.chain(call.receiver()).find_map(|part| url_host(file, part, depth))
}

/// The texts among a call's first arguments that may be a host, as in `("tcp", "host:80")` and `(("host", 80))`.
fn named_hosts<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> impl Iterator<Item = String> {
    let made = maker_of_receiver(file, call).or_else(|| file.calls.at(call.receiver()?));
    let arguments = call.node.arguments().take(2).chain(made.and_then(|maker| maker.node.first_argument()));
    arguments.map(move |argument| {
        let value = file.names.settled_value_of(argument);
        let host = if value.kind().starts_with("tuple") { value.first_child().unwrap_or(value) } else { value };
        let text = spell(file, host);
        host_at_start(text.split_once("://").map_or(&text, |(_, rest)| rest))
    })
}

fn host_at_start(text: &str) -> String {
    let authority = text.split(['/', '?', '#']).next().unwrap_or_default();
    let without_user = authority.rsplit('@').next().unwrap_or_default();
    let (host, port) = without_user.split_once(':').unwrap_or((without_user, ""));
    // A port that is only known when the test runs is that of the test's own server, whatever name leads to it.
    if is_fixed(port) { host.to_lowercase() } else { String::new() }
}

fn is_public(host: &str) -> bool {
    if let Ok(address) = host.parse::<Ipv4Addr>() {
        let is_local = address.is_loopback() || address.is_private() || address.is_link_local();
        let is_nobody = address.is_unspecified() || address.is_documentation() || address.is_broadcast();
        return !is_local && !is_nobody && !address.is_multicast();
    }
    let Some((_, domain)) = host.rsplit_once('.') else { return false };
    host.chars().all(|character| character.is_ascii_alphanumeric() || ".-".contains(character))
        && !host.starts_with("localhost.")
        && domain.chars().all(char::is_alphabetic)
        && (domain.len() == COUNTRY_DOMAIN_LENGTH || PUBLIC_DOMAINS.contains(&domain))
}

/// Looking up a numeric address sends nothing, and neither does connecting a UDP socket to one.
fn asks_nobody(call: &Call, host: &str) -> bool {
    let name = call.name().to_lowercase();
    // The kind of a socket in a variable is not known here, and tests connect a UDP one to learn their own address.
    let is_bare_socket = call.name() == "connect" && call.path.split('.').count() == 2;
    let is_udp = call.node.mentions_any(&["udp"]) || is_bare_socket;
    host.parse::<Ipv4Addr>().is_ok() && (is_udp || LOOKUP_WORDS.iter().any(|word| name.contains(word)))
}
