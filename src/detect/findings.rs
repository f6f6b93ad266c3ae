//! Turns candidates into findings: keeps those that the added lines bring, fingerprints them and marks the suppressed.

use super::candidate::Candidate;
use super::lang;
use super::source_file::SourceFile;
use super::suppressions::Suppressions;
use super::syntax::{Node, Role};
use crate::model::{Finding, Hidden, TestId};
use std::collections::HashMap;
use std::ops::Range;

const FINGERPRINT_DIGITS: usize = 32;

/// What a scan of one file gives.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// The findings in order of line. Suppressed ones are here too, marked as hidden.
    pub findings: Vec<Finding>,
    /// Warnings about suppression comments that hide nothing.
    pub notices: Vec<String>,
    pub has_syntax_errors: bool,
}

/// The file in which the candidates were flagged.
pub struct ScannedFile<'f, 'a> {
    pub path: &'a str,
    pub text: &'a str,
    /// Whether the diff adds any of these lines.
    pub is_added: &'f dyn Fn(Range<u32>) -> bool,
    /// The file's syntax. A team's own rule may apply to a file in a language that is not parsed.
    pub parsed: Option<&'f SourceFile<'a>>,
}

impl<'a> ScannedFile<'_, 'a> {
    /// `is_rule` says whether an ID that a suppression names is that of a rule.
    pub fn findings(&self, mut candidates: Vec<Candidate<'a>>, is_rule: impl Fn(&str) -> bool) -> Findings {
        let comments = self.parsed.map(|file| file.tree.comments.as_slice());
        let suppressions = Suppressions::find(self.text, comments, is_rule);

        // A line has at most one finding for each rule.
        candidates
            .sort_by_key(|candidate| (candidate.line, candidate.rule_id, candidate.edition, candidate.bytes.start));
        candidates.dedup_by_key(|candidate| (candidate.line, candidate.rule_id));
        // Look-alikes are numbered with the old ones first, so that a new one never inherits a fingerprint.
        candidates.sort_by_cached_key(|candidate| (candidate.edition, self.is_new(candidate)));

        let mut occurrences: HashMap<String, u32> = HashMap::new();
        let mut findings = Vec::new();
        for candidate in &candidates {
            let identity = self.identity(candidate);
            let occurrence = occurrences.entry(identity.clone()).or_default();
            if self.is_new(candidate) {
                findings.push(self.finding(candidate, fingerprint(&identity, *occurrence), &suppressions));
            }
            *occurrence += 1;
        }
        findings.sort_by(|left, right| left.line.cmp(&right.line).then_with(|| left.rule.cmp(&right.rule)));

        Findings {
            findings,
            notices: self.notices(&suppressions),
            has_syntax_errors: self.parsed.is_some_and(|file| file.root.has_syntax_error()),
        }
    }

    fn is_line_added(&self, line: u32) -> bool {
        (self.is_added)(line..line + 1)
    }

    fn is_new(&self, candidate: &Candidate) -> bool {
        self.is_line_added(candidate.line) || candidate.related_lines.iter().any(|&line| self.is_line_added(line))
    }

    /// What a fingerprint is made from. Baselines store fingerprints, so this text must never change.
    fn identity(&self, candidate: &Candidate<'a>) -> String {
        let owner = match (self.parsed, candidate.node) {
            (Some(file), Some(node)) => self.owner_name(file, node),
            _ => String::new(),
        };
        format!("{}\n{owner}\n{}", candidate.rule_id, candidate.normalised_code)
    }

    /// The name of the test or helper that holds a node.
    fn owner_name(&self, file: &SourceFile<'a>, node: Node<'a>) -> String {
        let Some(test) = file.scopes.test_of(node) else {
            let mut functions = node.ancestors().filter(|ancestor| ancestor.is(Role::Function));
            return functions.find_map(|function| function.field("name")).map_or("", Node::text).to_owned();
        };
        // A class that is named after its file is left out, because it is renamed along with the file.
        let class_prefix = format!("{}::", lang::file_stem(self.path));
        let name = file.scopes.full_name(test);
        name.strip_prefix(&class_prefix).unwrap_or(&name).to_owned()
    }

    fn finding(&self, candidate: &Candidate<'a>, fingerprint: String, suppressions: &Suppressions) -> Finding {
        let line_start = self.text[..candidate.bytes.start].rfind('\n').map_or(0, |newline| newline + 1);
        let code = self.text[line_start..].lines().next().unwrap_or_default();
        let offset_in_line = |offset: usize| code.len().min(offset - line_start);
        let reason = suppressions.reason_for(candidate.rule_id, candidate.severity, candidate.line);
        let mut finding = Finding {
            rule: candidate.rule_id.to_owned(),
            severity: candidate.severity,
            message: candidate.custom_rule.map(|rule| rule.message.clone()),
            file: self.path.to_owned(),
            line: candidate.line,
            code: code.to_owned(),
            span: offset_in_line(candidate.bytes.start)..offset_in_line(candidate.bytes.end),
            test: None,
            test_name: None,
            fingerprint,
            hidden: reason.map(|reason| Hidden::Suppressed(reason.to_owned())),
            edition: candidate.edition,
            is_advisory: false,
        };
        if let Some(file) = self.parsed
            && let Some(node) = candidate.node
            && let Some(test) = file.scopes.test_of(node)
        {
            let names = file.language.full_names(&file.scopes, test);
            finding.test = names.first().map(|name| TestId::new(self.path, name));
            finding.test_name = Some(file.scopes.short_name(test));
        }
        finding
    }

    /// A faulty marker is worth a notice if the diff adds it, or adds the line below it.
    fn notices(&self, suppressions: &Suppressions) -> Vec<String> {
        let mut notices = Vec::new();
        for marker in &suppressions.faulty {
            if self.is_line_added(marker.line) || self.is_line_added(marker.line + 1) {
                notices.push(format!(
                    "{}:{}: this marker hides nothing: {}. Write flakelab-ignore[rule]: reason",
                    self.path, marker.line, marker.fault
                ));
            }
        }
        notices
    }
}

/// `occurrence` tells apart the candidates of one file that have the same identity.
fn fingerprint(identity: &str, occurrence: u32) -> String {
    let hash = blake3::hash(format!("{identity}\n{occurrence}").as_bytes());
    hash.to_hex()[..FINGERPRINT_DIGITS].to_owned()
}
