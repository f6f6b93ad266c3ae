//! Reads the comments that hide a finding, such as `# flakelab-ignore[hard-sleep]: the token must expire`.

use crate::model::Severity;
use regex::{Captures, Regex};
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?<tool>flakelab|commitbrief)-ignore(?:\[(?<rules>[^\]\n]*)\])?(?:[ \t]*:(?<reason>[^\n]*))?")
        .expect("the pattern is valid")
});

/// In a file that is not parsed, a comment is whatever follows one of these on a line.
const COMMENT_OPENERS: &[&str] = &["//", "#", "/*", "--", ";", "%", "<!--"];

/// The markers of one file.
#[derive(Default)]
pub struct Suppressions<'a> {
    markers: Vec<Marker<'a>>,
    /// The markers that hide nothing, because something is wrong with them.
    pub faulty: Vec<FaultyMarker<'a>>,
}

struct Marker<'a> {
    line: u32,
    /// The line below the marker's comment, if the comment has its lines to itself. A comment that shares a line with
    /// code holds for that code alone.
    line_below: Option<u32>,
    /// The IDs of the rules to hide. A `commitbrief-ignore` may also name severities, or nothing to mean all rules.
    names: Vec<&'a str>,
    reason: &'a str,
}

pub struct FaultyMarker<'a> {
    pub line: u32,
    pub fault: Fault<'a>,
}

pub enum Fault<'a> {
    UnknownRule(&'a str),
    NoRule,
    NoReason,
}

impl fmt::Display for Fault<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::UnknownRule(name) => write!(formatter, "there is no rule `{name}`"),
            Self::NoRule => formatter.write_str("it names no rule"),
            Self::NoReason => formatter.write_str("it gives no reason"),
        }
    }
}

impl<'a> Suppressions<'a> {
    /// `comments` says where the comments are, if the file was parsed. `is_rule` says whether a rule of an ID exists.
    pub fn find(text: &'a str, comments: Option<&[Range<usize>]>, is_rule: impl Fn(&str) -> bool) -> Self {
        let mut suppressions = Self::default();
        for parts in MARKER.captures_iter(text) {
            let Some(marker) = Marker::read(text, comments, &parts) else { continue };
            // CommitBrief's markers are taken as they are, since that tool asks for neither a rule nor a reason.
            if &parts["tool"] == "flakelab"
                && let Some(fault) = marker.fault(&is_rule)
            {
                suppressions.faulty.push(FaultyMarker { line: marker.line, fault });
            } else {
                suppressions.markers.push(marker);
            }
        }
        suppressions
    }

    /// The reason for which a finding is hidden, by a marker on its line or among those stacked just above it.
    pub fn reason_for(&self, rule_id: &str, severity: Severity, line: u32) -> Option<&'a str> {
        let on_the_line = self.markers.iter().filter(|marker| marker.line == line);
        let stacked_above = std::iter::successors(self.marker_above(line), |marker| self.marker_above(marker.line));
        let marker = on_the_line.chain(stacked_above).find(|marker| marker.hides(rule_id, severity))?;
        Some(marker.reason)
    }

    fn marker_above(&self, line: u32) -> Option<&Marker<'a>> {
        self.markers.iter().find(|marker| marker.line_below == Some(line))
    }
}

impl<'a> Marker<'a> {
    /// Reads a match of [`MARKER`]. One that is not in a comment is no marker.
    fn read(text: &'a str, comments: Option<&[Range<usize>]>, parts: &Captures<'a>) -> Option<Self> {
        let start = parts.get(0)?.start();
        let comment = match comments {
            Some(comments) => comments.iter().find(|comment| comment.contains(&start))?.clone(),
            None => guess_comment_around(text, start)?,
        };
        let names = parts.name("rules").map_or("", |rules| rules.as_str());
        let reason = parts.name("reason").and_then(|reason| text.get(reason.start()..reason.end().min(comment.end)));
        Some(Self {
            line: line_at(text, start),
            line_below: line_below_if_alone(text, comment),
            names: names.split(',').map(str::trim).filter(|name| !name.is_empty()).collect(),
            reason: reason.unwrap_or_default().trim().trim_end_matches("*/").trim_end_matches("-->").trim(),
        })
    }

    fn fault(&self, is_rule: impl Fn(&str) -> bool) -> Option<Fault<'a>> {
        if let Some(name) = self.names.iter().find(|name| !is_rule(name)) {
            Some(Fault::UnknownRule(name))
        } else if self.names.is_empty() {
            Some(Fault::NoRule)
        } else if self.reason.is_empty() {
            Some(Fault::NoReason)
        } else {
            None
        }
    }

    fn hides(&self, rule_id: &str, severity: Severity) -> bool {
        self.names.is_empty() || self.names.contains(&rule_id) || self.names.contains(&severity.as_str())
    }
}

/// Whether a line holds a marker and no code.
pub fn is_marker_line(line: &str) -> bool {
    line.trim_start().trim_start_matches(['/', '#', '-', '*', ' ', '<', '!']).starts_with("flakelab-ignore")
}

fn guess_comment_around(text: &str, offset: usize) -> Option<Range<usize>> {
    let line_start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let line_end = text[offset..].find('\n').map_or(text.len(), |newline| offset + newline);
    let opener = COMMENT_OPENERS.iter().filter_map(|opener| text[line_start..offset].find(opener)).min()?;
    Some(line_start + opener..line_end)
}

/// The line below a comment, unless the comment shares a line with code.
fn line_below_if_alone(text: &str, comment: Range<usize>) -> Option<u32> {
    let before = text[..comment.start].rsplit('\n').next().unwrap_or_default();
    let end = comment.start + text[comment].trim_end().len();
    let after = text[end..].lines().next().unwrap_or_default();
    // JSX puts braces around a comment.
    let is_blank = |beside: &str| beside.trim().trim_matches(['{', '}']).is_empty();
    (is_blank(before) && is_blank(after)).then(|| line_at(text, end) + 1)
}

fn line_at(text: &str, offset: usize) -> u32 {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() as u32 + 1
}
