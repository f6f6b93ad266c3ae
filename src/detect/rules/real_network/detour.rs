//! Recognises the signs that a request goes to a double of the test's, whatever host it names.

use super::starts_with_any;
use crate::detect::rules::made_by::maker_of_receiver;
use crate::detect::semantics::{Call, ScopeKind};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

/// The starts, in lower case, of the names that tests give to doubles.
const DOUBLE_WORDS: &[&str] = &["fake", "mock", "stub"];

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

pub fn may_be_diverted<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    takes_detour(file, call) || follows_double(file, call) || is_in_helper_among_doubles(file, call)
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
