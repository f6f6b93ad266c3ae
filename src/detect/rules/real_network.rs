//! Flags a test that reaches a host on the internet.

use super::doubles::Doubles;
use super::expected_failure::may_fail;
use super::made_by::{chained_path, maker_of_receiver};
use super::rule::{Example, Hit, Options, Proof, Rule};
use super::spelling::spell;
use crate::detect::semantics::{Call, Patterns, matches_any};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use crate::model::{Edition, Severity};
use std::net::Ipv4Addr;

pub const RULE: Rule = Rule {
    id: "real-network",
    severity: Severity::Medium,
    default_since: Some(Edition::SECOND),
    proof: Some(Proof::PrivateNetwork),
    example: Example {
        file: "test_rates.py",
        bad: "def test_rates():\n    assert requests.get(\"https://rates.example.org/eur\").ok",
        better: concat!(
            "def test_rates(requests_mock):\n",
            "    requests_mock.get(\"https://rates.example.org/eur\")\n",
            "    assert requests.get(\"https://rates.example.org/eur\").ok",
        ),
    },
    keywords: &[
        "http",
        "socket",
        "dial",
        "lookup",
        "dns",
        "tcp",
        "inetaddress",
        "smtp",
        "ftp",
        "sockopen",
        "resolv",
        "gethost",
        "open_connection",
    ],
    check,
};

/// How many variables and calls deep the URL of a request is looked for.
const MAX_DEPTH: u8 = 4;

/// The last labels of names that never resolve on the internet.
const PRIVATE_DOMAINS: &[&str] = &["test", "invalid", "example", "localhost", "local", "localdomain", "internal"];

/// The starts, in lower case, of the names of a client's methods that send something.
const SENDING_VERBS: &[&str] =
    &["get", "post", "put", "patch", "delete", "head", "request", "send", "stream", "download", "exchange", "do"];

/// Words, in lower case, in options that send a request somewhere else than its URL says.
const DETOUR_WORDS: &[&str] =
    &["proxy", "proxies", "transport", "adapter", "dispatcher", "handler", "lookup", "resolve", "mock"];

/// Calls that only look a name up. Given a numeric address, they ask nobody.
const LOOKUP_WORDS: &[&str] = &["lookup", "byname", "getaddr", "gethost"];

const DOUBLES: Doubles = Doubles {
    libraries: &["webmock", "WebMock", "'msw", "\"msw", "fetch-mock", ":vcr", "vcr:", "mark.vcr"],
    markers: &["responses", "requests_mock", "httpx_mock", "respx", "respx_mock", "httpretty", "vcr", "aioresponses"],
    patched_names: &[
        "requests",
        "httpx",
        "aiohttp",
        "urllib",
        "urlopen",
        "socket",
        "Session",
        "get",
        "post",
        "request",
        "send",
        "fetch",
        "axios",
        "got",
        "http",
        "https",
        "dns",
        "adapter",
        "HTTP",
        "HTTParty",
        "Faraday",
        "RestClient",
        "TCPSocket",
        "DefaultTransport",
        "DefaultClient",
        "Transport",
    ],
};

fn check<'a>(file: &SourceFile<'a>, _options: &Options) -> Vec<Hit<'a>> {
    let is_risky = |call: &&Call<'a>| reaches_internet(file, call) && !may_fail(file, call.node);
    let mut requests: Vec<&Call> = file.calls.iter().filter(is_risky).collect();
    DOUBLES.remove_covered(file, file.language.known_names().network_fakes, &mut requests);
    requests.into_iter().map(|call| Hit::at(call.node)).collect()
}

fn reaches_internet<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    let known = file.language.known_names();
    let is_public = if is_one_of(file, call, known.network_calls) {
        url_host(file, call.node, MAX_DEPTH).is_some_and(|host| is_public(&host))
    } else if is_one_of(file, call, known.host_calls) {
        named_hosts(file, call).any(|host| is_public(&host) && !asks_nobody(call, &host))
    } else {
        false
    };
    is_public && !takes_detour(file, call)
}

/// Whether a call matches as it is written, or as a sending method of a client that is in a variable.
fn is_one_of<'a>(file: &SourceFile<'a>, call: &Call<'a>, patterns: Patterns) -> bool {
    if call.matches(patterns) {
        // A pattern such as `httpx.Client().*` also matches the methods that send nothing.
        return !call.path.contains("()") || sends(call);
    }
    // Few calls send, and looking for the maker of each receiver would be slow.
    sends(call) && maker_of_receiver(file, call).is_some_and(|maker| matches_any(patterns, &chained_path(maker, call)))
}

fn sends(call: &Call) -> bool {
    let name = call.name();
    let starts_with = |verb: &&str| name.get(..verb.len()).is_some_and(|start| start.eq_ignore_ascii_case(verb));
    SENDING_VERBS.iter().chain(&["connect", "open", "read", "execute", "call", "newCall"]).any(starts_with)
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
    without_user.split(':').next().unwrap_or_default().to_lowercase()
}

fn is_public(host: &str) -> bool {
    if let Ok(address) = host.parse::<Ipv4Addr>() {
        let is_local = address.is_loopback() || address.is_private() || address.is_link_local();
        let is_nobody = address.is_unspecified() || address.is_documentation() || address.is_broadcast();
        return !is_local && !is_nobody && !address.is_multicast();
    }
    let Some((_, domain)) = host.rsplit_once('.') else { return false };
    host.chars().all(|character| character.is_ascii_alphanumeric() || ".-".contains(character))
        && domain.len() > 1
        && domain.chars().all(char::is_alphabetic)
        && !PRIVATE_DOMAINS.contains(&domain)
}

/// Looking up a numeric address sends nothing, and neither does connecting a UDP socket to one.
fn asks_nobody(call: &Call, host: &str) -> bool {
    let name = call.name().to_lowercase();
    let is_udp = call.node.mentions_any(&["udp"]) || call.name() == "connect" && call.path.split('.').count() == 2;
    host.parse::<Ipv4Addr>().is_ok() && (is_udp || LOOKUP_WORDS.iter().any(|word| name.contains(word)))
}

/// Whether the request, or the client that sends it, was given a way to the host that the test controls.
fn takes_detour<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    let mut chain = file.calls.within(call.node);
    let client = chain.find_map(|link| maker_of_receiver(file, link));
    let names_detour = |node: Node| {
        let mut names = node.find_all(Role::Name);
        names.any(|name| name.text() == "agent" || name.mentions_any(DETOUR_WORDS))
    };
    // A client's positional argument is its handler or its settings.
    let is_configured =
        |maker: &Call<'a>| maker.path.ends_with("Client") && maker.arguments().any(|argument| argument.label.is_none());
    let has_detour =
        |link: &Call<'a>| link.node.child(Role::Arguments).is_some_and(names_detour) || link.path.contains("proxy");
    file.calls
        .within(call.node)
        .chain(client)
        .any(|link| has_detour(link) || (link.node != call.node && is_configured(link)))
}
