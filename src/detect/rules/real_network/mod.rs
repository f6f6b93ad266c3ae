//! Flags a test that reaches a host on the internet.

mod detour;
mod host;

use super::doubles::Doubles;
use super::expected_failure::may_fail;
use super::made_by::{chained_path, maker_of_receiver};
use super::rule::{Example, Hit, Options, Proof, Rule};
use crate::detect::semantics::{Call, Patterns, matches_any};
use crate::detect::source_file::SourceFile;
use crate::model::{Edition, Severity};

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

/// The starts, in lower case, of the names of a client's methods that send something.
const SENDING_VERBS: &[&str] =
    &["get", "post", "put", "patch", "delete", "head", "request", "send", "stream", "download", "exchange", "do"];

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
        host::has_public_url(file, call)
    } else {
        is_one_of(file, call, known.host_calls) && host::names_public_host(file, call)
    };
    is_public && !detour::may_be_diverted(file, call)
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
