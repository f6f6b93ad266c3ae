//! Reads what a runner printed about a failure as a list of failed assertions and throws.
//!
//! A reader keeps only what every reporter of its language prints, so that all their reports read the same.

mod ginkgo;
mod go;
mod googletest;
mod javascript;
mod jvm;
mod php;
mod python;
mod rust;

use super::pattern;
use crate::model::failure::frames_in;
use crate::model::{Outcome, TestId, text};
use crate::report::failure::Account;
use regex::{Captures, Regex};
use std::sync::LazyLock;

/// The type of error for a failed assertion, whatever its library calls that.
const ASSERTION: &str = "assertion";
const TIMEOUT: &str = "timeout";
const CRASH: &str = "crash";

static ASSERTION_TYPE: LazyLock<Regex> = LazyLock::new(|| pattern("Assertion|ComparisonFailure|ExpectationFailed"));
static SIGNAL: LazyLock<Regex> = LazyLock::new(|| pattern("SIG[A-Z]+"));

/// XML cannot hold the escape character that begins a colour. This is what Go, pytest and Surefire write in its place.
static MANGLED_COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\x{FFFD}|#x1B|&amp#27;|&#27;)\[[0-9;]*m"));

/// How runners say that a test has run out of time. Its stack then shows only where it happened to be.
static TIMED_OUT: LazyLock<Regex> = LazyLock::new(|| {
    let jest = r#"thrown: "Exceeded timeout of [0-9]+ ?ms for a test"#;
    // Vitest's JSON has only the stand-in with which it noted where the test was declared.
    let vitest = "(?:Test|Hook) timed out in [0-9]+ms|STACK_TRACE_ERROR";
    let mocha = "Timeout of [0-9]+ms exceeded";
    let go_node_and_junit = "'?test timed out after ";
    let pytest = r"Timeout \(?>[0-9.]+s";
    pattern(&format!("^(?:{jest}|{vitest}|{mocha}|{go_node_and_junit}|{pytest})"))
});

/// Who printed a failure, as far as that decides how it is identified.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Dialect {
    Python,
    JavaScript,
    Jvm,
    Php,
    Rust,
    GoogleTest,
    /// A line from Go's testing package, which prints a log just as it prints a failure.
    GoLog,
    GoPanic,
    /// One of the two accesses in a data race.
    GoRace,
    /// All that a Go test printed. It counts only if the test has no other fault.
    GoSilent,
    Testify,
    Ginkgo,
    /// All that some program printed.
    Log,
    #[default]
    Other,
}

/// One failed assertion or throw.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Thrown {
    pub dialect: Dialect,
    /// The error's type without its package. It is empty if the language has none.
    pub error: String,
    pub message: String,
    /// Innermost first.
    pub frames: Vec<Spot>,
    /// The error with which it all began, if this one wraps another.
    pub cause: Option<Box<Thrown>>,
}

/// A frame of a stack trace.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spot {
    pub file: String,
    pub line: u32,
    pub column: Option<u32>,
    /// The function's name as the source has it, or nothing.
    pub function: String,
    /// The line of source, if the trace quotes it.
    pub quote: String,
}

impl Thrown {
    fn new(dialect: Dialect, error: &str, message: &str) -> Self {
        let error = error.rsplit(['.', '\\']).next().unwrap_or_default();
        let error = if ASSERTION_TYPE.is_match(error) { ASSERTION } else { error };
        Self { dialect, error: error.into(), message: message.into(), ..Self::default() }
    }

    fn add_line(&mut self, line: &str) {
        self.message.push('\n');
        self.message.push_str(line);
    }

    pub fn is_assertion(&self) -> bool {
        self.error == ASSERTION
    }

    pub fn quotes_its_source(&self) -> bool {
        self.frames.iter().any(|spot| !spot.quote.is_empty())
    }

    /// What to show people. A log most often ends with its reason.
    pub fn summary(&self) -> String {
        match self.dialect {
            Dialect::Log | Dialect::GoSilent => self.message.trim_end().lines().next_back().unwrap_or_default().into(),
            Dialect::Php if !self.is_assertion() && !self.error.is_empty() => {
                format!("{}: {}", self.error, self.message)
            }
            _ => self.message.clone(),
        }
    }
}

impl Spot {
    /// From a match with the groups `file`, `line` and perhaps `column`.
    fn of(found: &Captures) -> Self {
        let number = |name| found.name(name).and_then(|number| number.as_str().parse().ok());
        let line = number("line").unwrap_or_default();
        Self { file: found["file"].into(), line, column: number("column"), ..Self::default() }
    }
}

/// A language's reader finds nothing in a text that is not in its style.
type Reader = fn(&str) -> Vec<Thrown>;

/// The readers, each with the endings of its test files. For any other test they are tried in this order.
const READERS: [(Reader, &[&str]); 7] = [
    (jvm::read, &["java", "kt"]),
    (python::read, &["py"]),
    (javascript::read, &["js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts"]),
    (php::read, &["php"]),
    (googletest::read, &[]),
    (go::read, &["go"]),
    (rust::read, &["rs"]),
];

/// Everything that went wrong in one execution, which is never nothing. `reported` is the failure in one line.
pub fn all(test: &TestId, outcome: Outcome, reported: &str, accounts: &[Account]) -> Vec<Thrown> {
    let mut all: Vec<Thrown> = accounts.iter().flat_map(|account| read(test, account)).collect();
    for thrown in all.iter_mut().filter(|thrown| TIMED_OUT.is_match(&thrown.message)) {
        *thrown = Thrown::new(Dialect::Other, TIMEOUT, "");
    }

    let ending = match outcome {
        Outcome::Timeout => Some(Thrown::new(Dialect::Other, TIMEOUT, "")),
        Outcome::Fatal if !all.iter().any(|thrown| thrown.dialect == Dialect::GoPanic) => Some(crash(reported, &all)),
        _ => None,
    };
    if let Some(ending) = ending {
        // What a test printed before it was stopped is no fault, unless it has the form of one.
        let is_named_ending = ending.error == TIMEOUT || SIGNAL.is_match(&ending.message);
        all.retain(|thrown| match thrown.dialect {
            Dialect::Other | Dialect::GoSilent => false,
            Dialect::Log => !is_named_ending,
            _ => true,
        });
        all.push(ending);
    }
    if all.is_empty() {
        all.push(Thrown::new(Dialect::Other, "", reported));
    }
    all
}

/// Runners word a crash in their own ways, but all of them name the signal.
fn crash(reported: &str, said: &[Thrown]) -> Thrown {
    let mut texts = std::iter::once(reported).chain(said.iter().map(|thrown| thrown.message.as_str()));
    let signal = texts.find_map(|text| SIGNAL.find(text));
    Thrown::new(Dialect::Other, CRASH, signal.map_or(reported, |signal| signal.as_str()))
}

fn read(test: &TestId, account: &Account) -> Vec<Thrown> {
    let (message, text) = match account {
        Account::Trace { message, text } if text.trim().is_empty() => ("", without_colours(message)),
        Account::Trace { message, text } => (message.as_str(), without_colours(text)),
        Account::Log(log) => ("", without_colours(log)),
    };
    let ending = test.path().rsplit('.').next().unwrap_or_default();
    let own_reader = READERS.iter().find(|(_, endings)| endings.contains(&ending));
    let readers = own_reader.map_or(&READERS[..], std::slice::from_ref);
    if let Some(found) = readers.iter().map(|(read, _)| read(&text)).find(|found| !found.is_empty()) {
        return found;
    }
    match account {
        _ if ending == "go" => vec![go::silent(&text)],
        Account::Log(_) => vec![Thrown::new(Dialect::Log, "", &text)],
        Account::Trace { .. } => vec![in_any_language(&without_colours(message), &text)],
    }
}

fn without_colours(text: &str) -> String {
    text::clean(&MANGLED_COLOUR.replace_all(text, ""))
}

/// A message, and whatever in the text looks like a frame.
fn in_any_language(message: &str, text: &str) -> Thrown {
    let text = text.trim();
    let said = text.strip_prefix("Unknown Error: ").unwrap_or(text);
    let words: Vec<&str> = said.lines().filter(|line| frames_in(line).is_empty()).collect();
    let mut words = if words.is_empty() { said.into() } else { words.join("\n") };
    if !said.contains(text::headline(message).trim_end_matches('…')) {
        words = format!("{message}\n{words}");
    }
    let frames =
        frames_in(text).into_iter().map(|frame| Spot { file: frame.file, line: frame.line, ..Spot::default() });
    Thrown { frames: frames.collect(), ..Thrown::new(Dialect::Other, "", &words) }
}
