//! How an attempt failed.

use super::signature::{self, Fault};
use super::{Outcome, string_enum};
use regex::Regex;
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

/// Enough to reach the test from deep inside a library, without storing a whole runaway recursion.
const MOST_FRAMES: usize = 16;

/// `pay/gateway.go:58`, as most languages write it, or Python's `File "pay/gateway.py", line 58`.
static SOURCE_LOCATION: LazyLock<Regex> = LazyLock::new(|| {
    let endings = "py|go|rs|[cm]?[jt]sx?|java|kt|rb|php|cs|c|cc|cpp";
    Regex::new(&format!(r#"([^\x00-\x20:"'(),<>\[\]]+\.(?:{endings}))(?::|", line |:line )([0-9]{{1,7}})"#))
        .expect("a valid pattern")
});

string_enum! {
    FailureKind {
        /// An assertion failed, or the test threw.
        Assertion = "assertion",
        Hang = "hang",
        Crash = "crash",
        /// The language's race detector reported a race.
        DataRace = "data_race",
        /// The test's body passed, but an error that it left unhandled fails the runner.
        UnhandledError = "unhandled_error",
    }
}

/// A place in the source that a failure's text names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// The failure in one line.
    pub message: String,
    /// The same for every occurrence of this failure. It stands for all its faults, or else is the broad one.
    pub signature: String,
    /// The signature by which version 1 of the quarantine file knows it, where that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub broad_signature: Option<String>,
    /// Its failed assertions and throws. A failure that flakelab 0.1 stored has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
    /// In the order in which the failure's text names them.
    pub frames: Vec<Frame>,
}

impl FailureKind {
    /// The kind that an outcome implies, or `None` if the outcome is no failure.
    pub fn of(outcome: Outcome) -> Option<Self> {
        match outcome {
            Outcome::Fail => Some(Self::Assertion),
            Outcome::Timeout => Some(Self::Hang),
            Outcome::Fatal => Some(Self::Crash),
            Outcome::Pass | Outcome::Skip | Outcome::InfraFailure | Outcome::Unknown => None,
        }
    }
}

impl Failure {
    /// `file` is where the runner says that it failed, and `text` is all that it printed about it.
    /// Returns `None` if the outcome is no failure.
    pub fn new(outcome: Outcome, file: &str, message: &str, text: &str) -> Option<Self> {
        Some(Self::known_as(signature::of(outcome, file, message)?, FailureKind::of(outcome)?, message.into(), text))
    }

    /// A failure with only a broad signature.
    pub fn known_as(signature: String, kind: FailureKind, message: String, text: &str) -> Self {
        Self { kind, message, signature, broad_signature: None, faults: Vec::new(), frames: frames_in(text) }
    }

    pub fn broad_signature(&self) -> &str {
        self.broad_signature.as_ref().unwrap_or(&self.signature)
    }

    /// Whether either of its signatures is one of these.
    pub fn is_among(&self, signatures: &[String]) -> bool {
        signatures.iter().any(|known| *known == self.signature || known == self.broad_signature())
    }

    /// Whether both show the same assertion or the same kind of throw in one place.
    pub fn is_like(&self, other: &Self) -> bool {
        let has_same_fault = |ours: &Fault| other.faults.iter().any(|theirs| ours.is_same_as(theirs));
        self.broad_signature() == other.broad_signature() || self.faults.iter().any(has_same_fault)
    }

    /// Gives it its faults, and the signature that stands for them.
    pub fn narrow(&mut self, faults: Vec<Fault>) {
        let broad = std::mem::replace(&mut self.signature, signature::of_faults(&faults));
        self.broad_signature.get_or_insert(broad);
        self.faults = faults;
    }

    /// The last line that the failure names in the file at `path`. Runners shorten paths, so only the file's
    /// name is compared.
    pub fn line_in(&self, path: &str) -> Option<u32> {
        let name = path.rsplit('/').next();
        self.frames.iter().rfind(|frame| frame.file.rsplit('/').next() == name).map(|frame| frame.line)
    }
}

/// The source locations in a failure's text. Of a long trace, both ends are kept: languages differ in which
/// of them is the test's.
pub fn frames_in(text: &str) -> Vec<Frame> {
    let mut frames: Vec<Frame> = SOURCE_LOCATION
        .captures_iter(text)
        .filter_map(|found| Some(Frame { file: found[1].into(), line: found[2].parse().ok()? }))
        .collect();
    frames.dedup();
    if frames.len() > MOST_FRAMES {
        frames.drain(MOST_FRAMES / 2..frames.len() - MOST_FRAMES / 2);
    }
    frames
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_line_in_each_language() {
        for (path, text, line) in [
            ("tests/test_pay.py", "  File \"/repo/tests/test_pay.py\", line 43, in test_settles", 43),
            ("tests/test_pay.py", "tests/test_pay.py:12: in helper\ntests/test_pay.py:43: AssertionError", 43),
            ("pay/pay_test.go", "    pay_test.go:17: got 1, want 2", 17),
            ("src/lib.rs", "thread 'adds' panicked at src/lib.rs:9:5:", 9),
            ("cart.test.ts", "    at Object.<anonymous> (/repo/cart.test.ts:5:13)", 5),
            ("src/test/java/CartTest.java", "\tat shop.CartTest.adds(CartTest.java:21)", 21),
        ] {
            let failure = Failure::new(Outcome::Fail, path, "failed", text).unwrap();
            assert_eq!(failure.line_in(path), Some(line), "{text}");
        }
    }

    #[test]
    fn another_error_is_another_failure_whatever_its_line() {
        let failure = |message| Failure::new(Outcome::Fail, "test_pay.py", message, "test_pay.py:4").unwrap();
        assert!(failure("assert 2 == 3").is_like(&failure("assert 1 == 3")));
        assert!(!failure("assert 2 == 3").is_like(&failure("TimeoutError")));
    }

    #[test]
    fn a_long_trace_keeps_both_ends() {
        let text: String = (1..=100).map(|line| format!("deep.py:{line}\n")).collect();
        let frames = frames_in(&text);
        assert_eq!((frames.len(), frames[0].line, frames[MOST_FRAMES - 1].line), (MOST_FRAMES, 1, 100));
    }
}
