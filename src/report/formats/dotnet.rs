//! What the formats of NUnit and xUnit.net have in common.

use crate::model::text;
use crate::report::case::Case;
use crate::report::detail;

/// The message and the stack trace of a failure, or the reason for a skip.
#[derive(Default)]
pub struct Explanation {
    pub message: String,
    stack_trace: String,
}

impl Explanation {
    /// Takes text from inside the element of this name.
    pub fn add_text(&mut self, element: &str, text: &str) {
        match element {
            "message" | "reason" => detail::append(&mut self.message, text),
            "stack-trace" => detail::append(&mut self.stack_trace, text),
            _ => {}
        }
    }

    pub fn apply_to(&self, case: Case) -> Case {
        let text = format!("{}\n{}", self.message.trim(), self.stack_trace.trim_end());
        Case { message: text::headline(&self.message), ..case }.explained(text.trim())
    }
}

/// Whether a test is shown under the name of its method, with or without arguments, rather than under a title.
pub fn is_named_after(method: &str, shown: &str) -> bool {
    method.is_empty() || shown.strip_prefix(method).is_some_and(|rest| rest.is_empty() || rest.starts_with(['(', '<']))
}

/// The name of a row that has a title of its own. It begins with the method, by which it is found in the source.
pub fn titled_row(method: &str, title: &str) -> String {
    format!("{method}[{title}]")
}
