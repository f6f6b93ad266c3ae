//! Flags a test that reaches a host on the internet.

use super::doubles::Doubles;
use super::expected_failure::may_fail;
use super::made_by::{chained_path, maker_of_receiver};
use super::rule::{Example, Hit, Options, Proof, Rule};
use super::spelling::{is_fixed, spell};
use crate::detect::semantics::{Call, Patterns, ScopeKind, matches_any};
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

/// The common top-level domains, apart from those of countries. Tests make others up, such as `.test` and `.mock`.
const PUBLIC_DOMAINS: &[&str] = &["com", "org", "net", "edu", "gov", "info", "dev", "app", "cloud", "xyz", "tech"];

const COUNTRY_DOMAIN_LENGTH: usize = 2;

/// The starts, in lower case, of the names that tests give to doubles.
const DOUBLE_WORDS: &[&str] = &["fake", "mock", "stub"];

/// The starts, in lower case, of the names of a client's methods that send something.
const SENDING_VERBS: &[&str] =
    &["get", "post", "put", "patch", "delete", "head", "request", "send", "stream", "download", "exchange", "do"];

/// The endings, in lower case, of the options that send a request somewhere else than its URL says.
const DETOUR_WORDS: &[&str] = &[
    "proxy",
    "proxies",
    "transport",
    "adapter",
    "dispatcher",
    "agent",
    "handler",
    "lookup",
    "resolve",
    "resolver",
    "interceptor",
];

const HARMLESS_SETTINGS: &[&str] = &["timeout", "headers", "follow_redirects", "verify", "http2"];

/// Calls that only look a name up. Given a numeric address, they ask nobody.
const LOOKUP_WORDS: &[&str] = &["lookup", "byname", "getaddr", "gethost"];

const DOUBLES: Doubles = Doubles {
    libraries: &[
        "webmock",
        "WebMock",
        "'msw",
        "\"msw",
        "fetch-mock",
        ":vcr",
        "vcr:",
        "mark.vcr",
        "from vcr",
        "assette",
    ],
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
    requests.into_iter().map(Hit::at_call).collect()
}

/// Whether a file that sets up the whole suite takes the network away from it.
pub fn is_faked_by(setup: &str) -> bool {
    let signs = ["VCR", "nock", "fetch =", "server.listen", "responses", "respx", "socket", "Http::", "stubGlobal"];
    DOUBLES.libraries.iter().chain(&signs).any(|sign| setup.contains(sign))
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
    is_public && !takes_detour(file, call) && !follows_double(file, call) && !is_in_helper_among_doubles(file, call)
}

/// Whether a call matches as it is written, or as a method of a client that is in a variable.
fn is_one_of<'a>(file: &SourceFile<'a>, call: &Call<'a>, patterns: Patterns) -> bool {
    // A pattern such as `httpx.Client().*` stands for the methods that send, and not for those of their answers.
    let is_match = |path: &str| {
        patterns.iter().any(|pattern| match pattern.strip_suffix('*').filter(|client| client.ends_with('.')) {
            Some(client) => {
                path.strip_prefix(client) == Some(call.name()) && starts_with_any(call.name(), SENDING_VERBS)
            }
            None => matches_any(&[pattern], path),
        })
    };
    if call.matches(patterns) {
        return is_match(&call.path);
    }
    // Few calls send, and looking for the maker of every receiver would be slow.
    let may_send = starts_with_any(call.name(), SENDING_VERBS) || starts_with_any(call.name(), &["connect", "execute"]);
    if !may_send {
        return false;
    }
    match maker_of_receiver(file, call) {
        Some(maker) => is_match(&chained_path(maker, call)),
        None => is_on_plain_go_client(file, call) && is_match(&format!("http.DefaultClient.{}", call.name())),
    }
}

/// Go makes a client with a literal. Without a transport of its own, it does what the default client does.
fn is_on_plain_go_client<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    let client = call.receiver().map_or("", |receiver| file.names.settled_value_of(receiver).text());
    client.trim_start_matches('&').starts_with("http.Client{") && !client.contains("Transport")
}

fn starts_with_any(name: &str, verbs: &[&str]) -> bool {
    verbs.iter().any(|verb| name.get(..verb.len()).is_some_and(|start| start.eq_ignore_ascii_case(verb)))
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
    let is_udp = call.node.mentions_any(&["udp"]) || call.name() == "connect" && call.path.split('.').count() == 2;
    host.parse::<Ipv4Addr>().is_ok() && (is_udp || LOOKUP_WORDS.iter().any(|word| name.contains(word)))
}

/// Whether the request, or the client that sends it, was given a way to the host that the test controls.
fn takes_detour<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    let client = maker_of_receiver(file, call).map(|maker| maker.node);
    [call.node]
        .into_iter()
        .chain(client)
        .any(|code| code.find_all(Role::Name).any(names_detour) || file.calls.within(code).any(is_client_with_settings))
}

/// A test that has just made a double, or is decorated with one, has most likely put it in the request's way.
fn follows_double<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    let test = file.scopes.test_of(call.node).map(|test| test.node);
    let Some(code) = test.or_else(|| call.node.enclosing_function()) else { return false };
    let of_class = file.scopes.around(call.node).flat_map(|scope| scope.node.annotations()).flat_map(Node::subtree);
    let own = code.subtree().take_while(|node| node.precedes(call.node));
    let mut earlier = own.chain(of_class).filter(|node| node.is(Role::Name));
    earlier.any(|name| starts_with_any(name.text(), DOUBLE_WORDS))
}

/// The tests that call a helper are out of sight, and may each have replaced the network.
fn is_in_helper_among_doubles<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    let is_in_scope = file.scopes.innermost(call.node).is_some_and(|scope| scope.kind != ScopeKind::Group);
    !is_in_scope && file.root.mentions_any(DOUBLE_WORDS)
}

fn names_detour(name: Node) -> bool {
    let name = name.text().to_lowercase();
    name.starts_with("mock") || (name != "user_agent" && DETOUR_WORDS.iter().any(|word| name.ends_with(word)))
}

/// Nearly any setting of a client may be a handler, a connector or a resolver.
fn is_client_with_settings(call: &Call) -> bool {
    let is_client = call.name().ends_with("Client") || call.name().ends_with("Session");
    let takes_host = call.name() == "TcpClient";
    is_client && !takes_host && call.arguments().any(|argument| !argument.is_labelled(HARMLESS_SETTINGS))
}
