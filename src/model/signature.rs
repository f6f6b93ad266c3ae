//! The forms in which a failure is recognised again. docs/signatures.md explains them.

use super::Outcome;
use regex::Regex;
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

const SIGNATURE_LENGTH: usize = 32;

/// Matches what differs between two occurrences of one failure.
static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
    let temporary_path = r#"(?:/private)?(?:/tmp|/var/tmp|/var/folders|[A-Z]:\\[^ ]*\\Temp)[/\\][^ \t'":,)]*"#;
    let number =
        r"0x[0-9a-fA-F]+|(?-u:\b)[0-9a-fA-F]{8}[0-9a-fA-F-]*(?-u:\b)|-?[0-9][0-9.:]*(?:e[+-]?[0-9]+|[nµum]?s(?-u:\b))?";
    Regex::new(&format!("{temporary_path}|{number}")).expect("a valid pattern")
});

/// One failed assertion or throw. An execution can have several, as when its teardown fails too.
///
/// Each list holds alternative digests, of which one in common is enough.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fault {
    /// The file and the statement. This is only for people, and is empty if the source was not at hand.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub statement: String,
    /// Digests of the error's type and of where it happened in the source. There are none without the source.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sites: Vec<String>,
    /// Digests of the error's type and of its message, without the values that change.
    pub wordings: Vec<String>,
    /// A Go test failed and did not say why, as a parent does when its subtest fails.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub silent: bool,
}

impl Fault {
    /// The source decides if both were seen with it. Otherwise only their words can.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let overlap = |ours: &[String], theirs: &[String]| ours.iter().any(|digest| theirs.contains(digest));
        if self.sites.is_empty() || other.sites.is_empty() {
            overlap(&self.wordings, &other.wordings)
        } else {
            overlap(&self.sites, &other.sites)
        }
    }

    /// Its most exact digest.
    pub fn key(&self) -> &str {
        self.sites.first().or(self.wordings.first()).map_or("", String::as_str)
    }
}

/// The broad signature of a failure, or `None` if the outcome is no failure. It cannot tell two assertions of one
/// kind apart. Version 1 of the quarantine file holds these, so the way in which they are made must not change.
/// `place` is a file without a line.
pub fn of(outcome: Outcome, place: &str, message: &str) -> Option<String> {
    if !outcome.failed() {
        return None;
    }
    let masked = |text| VOLATILE.replace_all(text, "#");
    let text = format!("{outcome}\n{}\n{}", masked(place), masked(message));
    Some(blake3::hash(text.as_bytes()).to_hex()[..SIGNATURE_LENGTH].to_owned())
}

/// The signature of a failure that has these faults, in any order.
pub fn of_faults(faults: &[Fault]) -> String {
    let mut keys: Vec<&str> = faults.iter().map(Fault::key).collect();
    keys.sort_unstable();
    blake3::hash(keys.join("\n").as_bytes()).to_hex()[..SIGNATURE_LENGTH].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault(sites: &str, wordings: &str) -> Fault {
        let digests = |letters: &str| letters.chars().map(String::from).collect();
        Fault { sites: digests(sites), wordings: digests(wordings), ..Fault::default() }
    }

    #[test]
    fn words_count_only_where_a_site_is_missing() {
        assert!(fault("ab", "x").is_same_as(&fault("cb", "y")));
        assert!(!fault("a", "x").is_same_as(&fault("b", "x")));
        assert!(fault("a", "x").is_same_as(&fault("", "x")));
        assert!(!fault("", "x").is_same_as(&fault("a", "y")));
        assert!(!fault("", "").is_same_as(&fault("", "")));
    }

    #[test]
    fn masks_what_varies_between_runs() {
        let signature = |message| of(Outcome::Fail, "a_test.go", message);
        assert_eq!(
            signature("took 1.5ms at 0xc000a0, 12:01:59, in /tmp/x81/a.db: got -3"),
            signature("took 20s at 0x7ffe12, 23:11:00, in /tmp/other/b.db: got 4"),
        );
        assert_ne!(signature("connection refused"), signature("queue is empty"));
    }

    #[test]
    fn kind_and_place_count() {
        assert_ne!(of(Outcome::Fail, "a.py", "x"), of(Outcome::Fail, "b.py", "x"));
        assert_ne!(of(Outcome::Fail, "a.py", "x"), of(Outcome::Fatal, "a.py", "x"));
        assert_eq!(of(Outcome::Pass, "a.py", "x"), None);
    }
}
