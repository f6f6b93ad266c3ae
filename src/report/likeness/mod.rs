//! Judges whether a file that could not be read as a test report looks like one.
//!
//! A folder of CI artifacts holds many files that are no reports, and a gate has to pass over those in silence. It
//! must not pass over a report in a format that flakelab lacks, or one that was lost on the way.

mod content;
mod name;
#[cfg(test)]
mod tests;

use super::format::Unrecognised;
use name::Hint;

/// Whether a file's name shows that it is not worth opening, as that of a picture or a README does.
pub fn is_unrelated(path: &str) -> bool {
    Hint::of(path) == Hint::Unrelated
}

/// Whether a file may have been a report, or have held some, when nothing but its name is known.
pub fn may_be_report(path: &str) -> bool {
    Hint::of(path).expects_results() || Hint::of(path) == Hint::Nothing
}

/// Whether a file that holds nothing was meant to be a report.
pub fn is_named_like_report(path: &str) -> bool {
    Hint::of(path).expects_results()
}

/// `head` is the start of the file's text, and `found` is what that turned out to be.
pub fn looks_like_report(path: &str, head: &str, found: &Unrecognised) -> bool {
    let hint = Hint::of(path);
    if matches!(hint, Hint::Unrelated | Hint::Log) {
        return false;
    }
    match found {
        Unrecognised::Link { .. } | Unrecognised::Archive { .. } => may_be_report(path),
        // A download that has failed leaves the server's error page in the report's place.
        Unrecognised::Xml { root } if content::is_error_page(root) => hint.expects_results(),
        Unrecognised::Xml { root } if content::is_other_xml(root, head) => false,
        Unrecognised::Xml { root } => hint == Hint::Report || content::xml_has_results(root, head),
        Unrecognised::Json => hint == Hint::Report || content::json_has_results(head),
        Unrecognised::BrokenJson { .. } => hint.expects_results() || content::json_has_results(head),
        Unrecognised::Other => hint.expects_results() || content::text_has_results(head),
    }
}
