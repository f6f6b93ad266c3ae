//! Tells one kind of failure from another, whatever numbers, addresses and paths a run happened to have.

use super::Outcome;
use regex::Regex;
use std::sync::LazyLock;

const SIGNATURE_LENGTH: usize = 32;

/// Matches what differs between two occurrences of one failure.
static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
    let temporary_path = r#"(?:/private)?(?:/tmp|/var/tmp|/var/folders|[A-Z]:\\[^ ]*\\Temp)[/\\][^ \t'":,)]*"#;
    let number =
        r"0x[0-9a-fA-F]+|(?-u:\b)[0-9a-fA-F]{8}[0-9a-fA-F-]*(?-u:\b)|-?[0-9][0-9.:]*(?:e[+-]?[0-9]+|[nµum]?s(?-u:\b))?";
    Regex::new(&format!("{temporary_path}|{number}")).expect("a valid pattern")
});

/// The signature of a failure, or `None` if the outcome is no failure. `place` is a file without a line, since
/// lines move. Quarantine files hold signatures, so the way in which they are made must not change.
pub fn of(outcome: Outcome, place: &str, message: &str) -> Option<String> {
    if !outcome.failed() {
        return None;
    }
    let masked = |text| VOLATILE.replace_all(text, "#");
    let text = format!("{outcome}\n{}\n{}", masked(place), masked(message));
    Some(blake3::hash(text.as_bytes()).to_hex()[..SIGNATURE_LENGTH].to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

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
