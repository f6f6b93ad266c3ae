//! Inline suppressions: reading them, and writing one.

use super::lang;
use crate::model::Severity;
use regex::Regex;
use std::ops::Range;
use std::sync::LazyLock;

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?<tool>flakelab|commitbrief)-ignore(?:\[(?<rules>[^\]\n]*)\])?(?:[ \t]*:(?<reason>[^\n]*))?")
        .expect("a valid pattern")
});

/// Where there is no syntax tree, a comment is what follows one of these.
const COMMENT_STARTS: [&str; 7] = ["//", "#", "/*", "--", ";", "%", "<!--"];

struct Marker<'a> {
    line: u32,
    /// The line below its comment, if that has its lines to itself. One that trails code holds for that code alone.
    next_line: Option<u32>,
    /// Rule IDs. A `commitbrief-ignore` may also name severities, or nothing to mean all.
    names: Vec<&'a str>,
    reason: &'a str,
}

#[derive(Default)]
pub struct Suppressions<'a> {
    markers: Vec<Marker<'a>>,
    /// Markers that hold for nothing, by line, and why.
    pub faults: Vec<(u32, String)>,
}

pub fn line_at(text: &str, offset: usize) -> u32 {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() as u32 + 1
}

impl<'a> Suppressions<'a> {
    pub fn find(text: &'a str, comments: Option<&[Range<usize>]>, is_rule: impl Fn(&str) -> bool) -> Self {
        let mut found = Self::default();
        for marker in MARKER.captures_iter(text) {
            let Some(whole) = marker.get(0).map(|it| it.range()) else { continue };
            let Some(comment) = comment_around(text, comments, whole.start) else { continue };
            let (line, is_ours) = (line_at(text, whole.start), &marker["tool"] == "flakelab");
            let names =
                marker.name("rules").map_or("", |it| it.as_str()).split(',').map(str::trim).filter(|it| !it.is_empty());
            let names: Vec<&str> = names.collect();
            let reason = marker
                .name("reason")
                .and_then(|it| text.get(it.start()..it.end().min(comment.end)))
                .unwrap_or_default();
            let reason = reason.trim().trim_end_matches("*/").trim_end_matches("-->").trim();
            let fault = match names.iter().find(|name| !is_rule(name)) {
                _ if !is_ours => None,
                Some(name) => Some(format!("there is no rule `{name}`")),
                None if names.is_empty() => Some("it names no rule".into()),
                None => reason.is_empty().then(|| "it gives no reason".into()),
            };
            if let Some(fault) = fault {
                found
                    .faults
                    .push((line, format!("this marker hides nothing: {fault}. Write flakelab-ignore[rule]: reason")));
                continue;
            }
            let before = text[..comment.start].rsplit('\n').next().unwrap_or_default();
            let end = comment.start + text[comment].trim_end().len();
            let stands_alone = [before, text[end..].lines().next().unwrap_or_default()]
                .iter()
                .all(|it| it.trim().trim_matches(['{', '}']).is_empty());
            found.markers.push(Marker { line, next_line: stands_alone.then(|| line_at(text, end) + 1), names, reason });
        }
        found
    }

    /// The reason for which a finding is suppressed. Markers above a line may be stacked.
    pub fn reason(&self, rule: &str, severity: Severity, line: u32) -> Option<&'a str> {
        let above = |line: u32| self.markers.iter().find(|marker| marker.next_line == Some(line));
        let stack = std::iter::successors(above(line), |marker| above(marker.line));
        let mut near = self.markers.iter().filter(|marker| marker.line == line).chain(stack);
        near.find(|it| it.names.is_empty() || it.names.contains(&rule) || it.names.contains(&severity.as_str()))
            .map(|it| it.reason)
    }
}

fn comment_around(text: &str, comments: Option<&[Range<usize>]>, at: usize) -> Option<Range<usize>> {
    if let Some(comments) = comments {
        return comments.iter().find(|comment| comment.contains(&at)).cloned();
    }
    let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let opening = COMMENT_STARTS.iter().filter_map(|mark| text[start..at].find(mark)).min()?;
    Some(start + opening..text[at..].find('\n').map_or(text.len(), |end| at + end))
}

/// The ways to add a marker for a line, best first: each an offset, and the bytes to insert there.
pub fn insertions(path: &str, bytes: &[u8], line: u32, rule: &str, reason: &str) -> Vec<(usize, Vec<u8>)> {
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let start: usize = lines.by_ref().take(line as usize - 1).map(<[u8]>::len).sum();
    let Some(content) = lines.next() else { return Vec::new() };
    let (start, content) = content.strip_prefix(b"\xef\xbb\xbf").map_or((start, content), |rest| (start + 3, rest));
    let indent = &content[..content.iter().take_while(|byte| b" \t".contains(byte)).count()];
    let has_crlf = content.ends_with(b"\r\n") || (!content.ends_with(b"\n") && bytes[..start].ends_with(b"\r\n"));
    let marker = format!("flakelab-ignore[{rule}]: {reason}");
    let comment = match path.rsplit('.').next().unwrap_or_default() {
        "py" | "rb" => format!("# {marker}"),
        _ if lang::of(path).is_some() => format!("// {marker}"),
        "c" | "cc" | "cpp" | "h" | "hpp" | "swift" | "scala" | "dart" | "groovy" | "kts" => format!("// {marker}"),
        "sql" | "lua" | "hs" => format!("-- {marker}"),
        "html" | "xml" | "md" => format!("<!-- {marker} -->"),
        "sh" | "bash" | "bats" | "yml" | "yaml" | "toml" | "feature" | "ex" | "exs" | "pl" | "t" | "r" | "R" => {
            format!("# {marker}")
        }
        _ => return Vec::new(),
    };
    let above = (start, [indent, comment.as_bytes(), if has_crlf { b"\r\n" } else { b"\n" }].concat());
    let trailing = (start + content.trim_ascii_end().len(), format!("  {comment}").into_bytes());
    // A comment cannot stand inside a continued line.
    let is_continued = |text: &[u8]| text.trim_ascii_end().ends_with(b"\\");
    [(!is_continued(&bytes[..start])).then_some(above), (!is_continued(content)).then_some(trailing)]
        .into_iter()
        .flatten()
        .collect()
}
