//! A remark is an element that says how a test went, such as `<failure>` or `<skipped>`.

use crate::model::{Outcome, text};
use crate::report::case::Case;
use crate::report::detail;
use crate::report::failure::Account;
use crate::report::xml::Element;

/// gotestsum gives every failure this message, so the real one has to come from the text.
const GOTESTSUM_MESSAGE: &str = "Failed";

/// pytest-xdist reports the crash of a worker as an error with this in its message.
const XDIST_CRASH: &str = "' crashed while running '";

/// A signature needs the frames in the middle of a trace, which the stored text leaves out if it is long.
const LONGEST_WHOLE_TEXT: usize = 128 * 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum RemarkKind {
    Failure,
    /// A failed execution besides the one that decided the test, as Surefire and nextest write it.
    Retry,
    Skip,
    /// PHPUnit's word for a test that it could not run, or that it has a complaint about.
    Warning,
}

pub struct Remark {
    pub kind: RemarkKind,
    /// The `type` attribute, which is usually the class of an exception.
    pub type_name: String,
    pub message: String,
    pub text: String,
    /// A failure's text with nothing left out, unless that is too long.
    whole_text: Option<String>,
}

impl Remark {
    /// Gives `None` if the element is no remark.
    pub fn new(element: &Element) -> Option<Self> {
        let kind = match element.name() {
            "failure" | "error" => RemarkKind::Failure,
            "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError" => RemarkKind::Retry,
            "skipped" => RemarkKind::Skip,
            "warning" => RemarkKind::Warning,
            _ => return None,
        };
        Some(Self {
            kind,
            type_name: element.attribute_or_empty("type"),
            message: element.attribute_or_empty("message"),
            text: String::new(),
            whole_text: (kind == RemarkKind::Failure).then(String::new),
        })
    }

    pub fn add_text(&mut self, text: &str) {
        detail::append(&mut self.text, text);
        self.whole_text.take_if(|whole| whole.len() + text.len() > LONGEST_WHOLE_TEXT);
        if let Some(whole) = &mut self.whole_text {
            whole.push_str(text);
        }
    }

    /// Whether this is how node:test marks a test that is still to be written. It may mark that as failed too.
    pub fn is_todo(&self) -> bool {
        self.kind == RemarkKind::Skip && self.type_name == "todo"
    }

    pub fn outcome(&self) -> Outcome {
        match self.kind {
            RemarkKind::Skip => Outcome::Skip,
            RemarkKind::Warning => Outcome::Unknown,
            RemarkKind::Failure | RemarkKind::Retry => match self.type_name.as_str() {
                "test timeout" | "testTimeoutFailure" => Outcome::Timeout,
                "test abort" => Outcome::Fatal,
                _ if self.message.contains(XDIST_CRASH) => Outcome::Fatal,
                _ => Outcome::Fail,
            },
        }
    }

    /// Gives a case the outcome, the message and the text of this remark.
    pub fn apply_to(&self, case: Case) -> Case {
        let message = if self.message == GOTESTSUM_MESSAGE { String::new() } else { text::headline(&self.message) };
        let mut case = Case { outcome: self.outcome(), message, ..case }.explained(&self.text);
        if case.message.is_empty() {
            case.message.clone_from(&self.type_name);
        }
        if case.outcome.failed() {
            let message = if self.has_message() { &self.message } else { &case.message };
            case.separate_accounts = vec![Account::trace(message, self.whole_text.as_ref().unwrap_or(&self.text))];
        }
        case
    }

    pub fn has_message(&self) -> bool {
        !self.message.is_empty() && self.message != GOTESTSUM_MESSAGE
    }
}
