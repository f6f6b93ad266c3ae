//! Which error a failure had, whichever test had it.

use crate::model::Attempt;
use regex::Regex;
use std::sync::LazyLock;

/// What systems, drivers and clients say when something that the tests rely on is not there.
static SERVICE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        "connection ?(?:refused|reset|closed|aborted|error|timed out|timeout)",
        "connect(?:ion)? ?(?:exception|timeout|timed out)",
        "(?:could not|cannot|can't|couldn't|unable to|failed to|error) (?:connect|reach|resolve host)",
        "econnrefused|econnreset|enotfound|etimedout|ehostunreach|enetunreach|eai_again|enospc|net::err_[a-z_]+",
        "no such host|unknownhost|getaddrinfo|name resolution|name or service not known|no route to host",
        "(?:network|host|server|service|database|db) (?:is |was )?(?:temporarily )?(?:down|unavailable|unreachable)",
        "bad gateway|gateway time-?out|too many (?:requests|connections|clients|open files)|i/o timeout",
        "server has gone away|communications link failure|docker (?:daemon|environment)|no space left",
    ])
});

/// What unrelated tests say when each fails for a reason of its own.
static COMMONPLACE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        "assert|expect|should|not equal|mismatch|(?-u:\\b)(?:want|got)(?-u:\\b)",
        "timeout|timed out|deadline",
        "^[^a-z]*(?:(?:test )?(?:fail|failed|failure|error)[^a-z]*)?$",
    ])
});

fn any_of(patterns: &[&str]) -> Regex {
    Regex::new(&patterns.join("|")).expect("a valid pattern")
}

/// How much it says that several tests have had an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// It names a service, the network or the machine.
    Service,
    /// It is a message or an exception that tests seldom share by chance.
    Particular,
    /// It is an assertion or a timeout, or says nothing.
    Commonplace,
}

/// A failure's message, without what differs from test to test.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Error {
    pub kind: Kind,
    text: String,
}

impl Error {
    pub fn of(failure: &Attempt) -> Self {
        let message = failure.message().to_ascii_lowercase();
        let own_name = failure.test.bare_name().to_ascii_lowercase();
        let words: Vec<&str> = message.split_whitespace().map(|word| masked(word, &own_name)).collect();
        let text = words.join(" ");
        // Each test words the rest of such an error in its own way, with its own query or address.
        if let Some(trouble) = SERVICE.find(&message) {
            return Self { kind: Kind::Service, text: trouble.as_str().replace(' ', "") };
        }
        let kind = if COMMONPLACE.is_match(&text) { Kind::Commonplace } else { Kind::Particular };
        Self { kind, text }
    }
}

/// Hides a word that holds a number, a path or the test's name.
fn masked<'a>(word: &'a str, own_name: &str) -> &'a str {
    let is_number_or_path = word.contains(|character: char| character.is_ascii_digit() || character == '/');
    let mut names = word.split(|character: char| !character.is_alphanumeric() && character != '_');
    let is_own_name = !own_name.is_empty() && names.any(|name| name == own_name);
    if is_number_or_path || is_own_name { "#" } else { word }
}
