//! What the rules have flagged in a file, before the diff and the suppressions decide what becomes of it.

use super::rules::Hit;
use super::semantics::ScopeKind;
use super::source_file::SourceFile;
use super::suppressions;
use super::syntax::{Node, Role};
use crate::config::CustomRule;
use crate::model::{Edition, Severity};
use std::ops::Range;

pub struct Candidate<'a> {
    pub rule_id: &'a str,
    /// The team's own rule that flagged it. There is none for a built-in rule.
    pub custom_rule: Option<&'a CustomRule>,
    pub severity: Severity,
    pub edition: Edition,
    pub line: u32,
    /// The bytes of the file to underline.
    pub bytes: Range<usize>,
    /// Other lines that make the candidate new when they are added.
    pub related_lines: Vec<u32>,
    /// The flagged code without its layout. It is part of the fingerprint.
    pub normalised_code: String,
    /// A node at the flagged place, which tells what test it is in. A file that is not parsed has no nodes.
    pub node: Option<Node<'a>>,
}

impl<'a> Candidate<'a> {
    /// What a built-in rule has flagged, unless no test run reaches it or it is near a syntax error.
    pub fn from_hit(file: &SourceFile<'a>, rule_id: &'a str, severity: Severity, hit: Hit<'a>) -> Option<Self> {
        let is_outside_test_runs = |scope| file.language.is_never_run(scope) || scope.kind == ScopeKind::Benchmark;
        if file.scopes.around(hit.node).any(is_outside_test_runs) || is_near_syntax_error(file, hit.node) {
            return None;
        }
        Some(Self {
            rule_id,
            custom_rule: None,
            severity: if hit.is_minor { severity.min(Severity::Low) } else { severity },
            edition: hit.edition,
            line: hit.node.line(),
            bytes: hit.node.bytes(),
            related_lines: hit.related.into_iter().map(Node::line).collect(),
            normalised_code: names_and_literals(hit.node).join(" "),
            node: Some(hit.node),
        })
    }

    /// The lines of a file that a team's own rule forbids.
    pub fn forbidden_by(rule: &'a CustomRule, text: &str) -> Vec<Self> {
        let mut candidates = Vec::new();
        let mut line_start = 0;
        for (line, content) in (1..).zip(text.split_inclusive('\n')) {
            // The reason that a suppression gives may well name what is forbidden.
            if let Some(span) = rule.find(content.trim_end_matches(['\r', '\n']))
                && !suppressions::is_marker_line(content)
            {
                candidates.push(Self {
                    rule_id: &rule.id,
                    custom_rule: Some(rule),
                    severity: rule.severity,
                    edition: Edition::FIRST,
                    line,
                    bytes: line_start + span.start..line_start + span.end,
                    related_lines: Vec::new(),
                    normalised_code: content.split_whitespace().collect(),
                    node: None,
                });
            }
            line_start += content.len();
        }
        candidates
    }
}

/// In the middle of an edit the parser guesses, and a string or loop left open can make anything look like a finding.
fn is_near_syntax_error<'a>(file: &SourceFile<'a>, node: Node<'a>) -> bool {
    let surroundings = match file.scopes.test_of(node) {
        Some(test) => test.node,
        None => node.enclosing_function().unwrap_or(file.root),
    };
    surroundings.has_syntax_error() || node.ancestors().any(|ancestor| ancestor.is(Role::Error))
}

/// The tokens of some code that a formatter leaves as they are.
fn names_and_literals<'a>(code: Node<'a>) -> Vec<&'a str> {
    let mut tokens = Vec::new();
    for node in code.subtree() {
        match node.role() {
            Role::String => tokens.push(node.unquoted()),
            Role::Name | Role::Number if node.first_child().is_none() => tokens.push(node.text()),
            _ => {}
        }
    }
    tokens
}
