//! Applies the rules, as config has set them, to one file.

use super::lang::{self, ScopeKind, TestCode};
use super::rules::{Options, RULES, Rule};
use super::suppress::Suppressions;
use super::tree::{Node, Role};
use super::unit::Unit;
use super::{is_built_in, with_tree};
use crate::config::{self, CustomRule, RuleSetting, ScanSettings};
use crate::model::{Finding, Hidden, Severity, TestId};
use aho_corasick::AhoCorasick;
use anyhow::{Result, bail};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

pub struct Detector {
    settings: ScanSettings,
    /// The rules in force, their severities, and their tokens once a file has needed them.
    rules: Vec<(&'static Rule, Severity, OnceLock<Option<AhoCorasick>>)>,
    custom: Vec<CustomRule>,
}

#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// By line. Suppressed ones are here too, marked as hidden.
    pub findings: Vec<Finding>,
    pub notices: Vec<String>,
    pub has_syntax_errors: bool,
}

/// A finding before the diff and the suppressions have had their say.
struct Candidate<'a> {
    rule: &'a str,
    severity: Severity,
    message: Option<&'a str>,
    line: u32,
    bytes: Range<usize>,
    /// The lines that, when added, make it new.
    causes: Vec<u32>,
    /// Its code, apart from layout.
    code: String,
    /// A node on its line, to say which test it is in.
    node: Option<Node<'a>>,
}

struct File<'a> {
    path: &'a str,
    text: &'a str,
    is_added: &'a dyn Fn(Range<u32>) -> bool,
}

impl Detector {
    pub fn new(settings: &ScanSettings) -> Result<Self> {
        let custom = &settings.custom_rules;
        if let Some((_, rule)) = custom
            .iter()
            .enumerate()
            .find(|(at, rule)| is_built_in(&rule.id) || custom[..*at].iter().any(|it| it.id == rule.id))
        {
            bail!("{}: there are two rules named `{}`. Give yours another id", config::PATH, rule.id);
        }
        if let Some(id) = settings.rules.keys().find(|id| !is_built_in(id) && custom.iter().all(|rule| rule.id != **id))
        {
            bail!("{}: scan.rules names `{id}`, which is no rule. `flakelab rules` lists them", config::PATH);
        }
        let in_force = |id: &str, by_default, severity| match settings.rules.get(id) {
            _ if !settings.enabled => None,
            None => Some(severity).filter(|_| by_default),
            Some(RuleSetting::Switch(on)) => on.then_some(severity),
            Some(RuleSetting::Severity(chosen)) => Some(*chosen),
        };
        Ok(Self {
            rules: RULES
                .iter()
                .filter_map(|rule| Some((rule, in_force(rule.id, rule.by_default, rule.severity)?, OnceLock::new())))
                .collect(),
            custom: custom
                .iter()
                .filter_map(|rule| {
                    Some(CustomRule { severity: in_force(&rule.id, true, rule.severity)?, ..rule.clone() })
                })
                .collect(),
            settings: settings.clone(),
        })
    }

    /// A rule's severity, if it is on.
    pub fn severity(&self, id: &str) -> Option<Severity> {
        let built_in = self.rules.iter().map(|(rule, severity, _)| (rule.id, *severity));
        built_in
            .chain(self.custom.iter().map(|rule| (&*rule.id, rule.severity)))
            .find(|(it, _)| *it == id)
            .map(|(_, severity)| severity)
    }

    fn test_code(&self, path: &str) -> TestCode {
        match lang::of(path) {
            _ if self.settings.test_paths.matches(path) => TestCode::Whole,
            Some(language) => (language.test_code)(path),
            None => TestCode::None,
        }
    }

    fn custom_rules<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a CustomRule> {
        self.custom.iter().filter(move |rule| {
            if rule.paths.is_empty() { self.test_code(path) != TestCode::None } else { rule.paths.matches(path) }
        })
    }

    /// Whether a file may hold tests that can be listed, going by its path.
    pub fn may_hold_tests(&self, path: &str) -> bool {
        lang::of(path).is_some() && self.test_code(path) != TestCode::None
    }

    /// Whether any rule could find anything in a file, going by its path.
    pub fn wants(&self, path: &str) -> bool {
        self.settings.enabled
            && (self.may_hold_tests(path) || self.custom_rules(path).next().is_some())
            && !self.settings.exclude.matches(path)
    }

    /// The findings that the `is_added` lines bring.
    pub fn scan(&self, path: &str, text: &str, is_added: &dyn Fn(Range<u32>) -> bool) -> Findings {
        let (file, test_code) = (File { path, text, is_added }, self.test_code(path));
        // A bundle among the fixtures is nobody's test code.
        let is_minified = text.len() > 500 * (memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1);
        let has_tests = (test_code == TestCode::Whole || (test_code == TestCode::Marked && text.contains("test")))
            && !(is_minified && path.ends_with("js"));
        let rules = self.rules.iter().filter(|(rule, _, tokens)| {
            let tokens =
                || tokens.get_or_init(|| AhoCorasick::builder().ascii_case_insensitive(true).build(rule.tokens).ok());
            has_tests && tokens().as_ref().is_none_or(|tokens| tokens.is_match(text))
        });
        let rules: Vec<_> = rules.map(|(rule, severity, _)| (*rule, *severity)).collect();
        let forbidden = self.forbidden_lines(path, text);
        match lang::of(path) {
            _ if rules.is_empty() && forbidden.is_empty() => Findings::default(),
            None => self.conclude(&file, None, None, forbidden),
            Some(language) => with_tree(language, text, |tree| {
                let unit = Unit::new(language, tree.root()).with_calls();
                let is_test_code = |node| test_code == TestCode::Whole || (language.is_marked)(node);
                let mut candidates = self.hits(&unit, &rules);
                candidates.retain(|it| it.node.is_some_and(is_test_code));
                for line in forbidden {
                    let node = unit.root.subtree().rfind(|it| it.bytes().contains(&line.bytes.start));
                    let is_anywhere = self.custom.iter().any(|rule| rule.id == line.rule && !rule.paths.is_empty());
                    candidates.extend(
                        (is_anywhere || is_test_code(node.unwrap_or(unit.root))).then_some(Candidate { node, ..line }),
                    );
                }
                self.conclude(&file, Some(&unit), Some(&tree.comments), candidates)
            }),
        }
    }

    fn hits<'a>(&self, unit: &Unit<'a>, rules: &[(&'static Rule, Severity)]) -> Vec<Candidate<'a>> {
        let options = Options { mock_threshold: self.settings.mock_threshold.get() };
        let hits = rules.iter().flat_map(|&(rule, severity)| {
            (rule.check)(unit, &options).into_iter().map(move |hit| (rule, severity, hit))
        });
        let candidates = hits.filter(|(.., hit)| is_sure(unit, hit.node)).map(|(rule, severity, hit)| {
            let leaves = hit.node.subtree().filter(|it| {
                it.is(Role::Text) || (it.first().is_none() && matches!(it.role(), Role::Name | Role::Number))
            });
            Candidate {
                rule: rule.id,
                severity: if hit.minor { severity.min(Severity::Low) } else { severity },
                message: None,
                line: hit.node.line(),
                bytes: hit.node.bytes(),
                causes: hit.causes.iter().map(|it| it.line()).collect(),
                code: leaves
                    .map(|it| if it.is(Role::Text) { it.unquoted() } else { it.text() })
                    .collect::<Vec<_>>()
                    .join(" "),
                node: Some(hit.node),
            }
        });
        candidates.collect()
    }

    fn forbidden_lines<'a>(&'a self, path: &'a str, text: &'a str) -> Vec<Candidate<'a>> {
        let mut found = Vec::new();
        for rule in self.custom_rules(path) {
            let mut start = 0;
            for (content, line) in text.split_inclusive('\n').zip(1..) {
                // A marker's reason may well name what is forbidden.
                let is_marker = content
                    .trim_start()
                    .trim_start_matches(['/', '#', '-', '*', ' ', '<', '!'])
                    .starts_with("flakelab-ignore");
                found.extend(rule.find(content.trim_end_matches(['\r', '\n'])).filter(|_| !is_marker).map(|span| {
                    Candidate {
                        rule: &rule.id,
                        severity: rule.severity,
                        message: Some(&rule.message),
                        line,
                        bytes: start + span.start..start + span.end,
                        causes: Vec::new(),
                        code: content.split_whitespace().collect(),
                        node: None,
                    }
                }));
                start += content.len();
            }
        }
        found
    }

    fn conclude<'a>(
        &self,
        file: &File,
        unit: Option<&Unit<'a>>,
        comments: Option<&[Range<usize>]>,
        mut candidates: Vec<Candidate<'a>>,
    ) -> Findings {
        let is_rule = |id: &str| is_built_in(id) || self.settings.custom_rules.iter().any(|rule| rule.id == id);
        let suppressions = Suppressions::find(file.text, comments, is_rule);
        let is_added = |line: u32| (file.is_added)(line..line + 1);
        let is_new = |it: &Candidate| is_added(it.line) || it.causes.iter().any(|&line| is_added(line));
        candidates.sort_by_key(|it| (it.line, it.rule, it.bytes.start));
        candidates.dedup_by_key(|it| (it.line, it.rule));
        // Look-alikes are numbered with the old ones first, so that a new one never inherits a fingerprint.
        candidates.sort_by_cached_key(is_new);
        let mut seen: HashMap<String, u32> = HashMap::new();
        let mut findings = Vec::new();
        for candidate in candidates {
            let place = unit.zip(candidate.node);
            let identity = format!(
                "{}\n{}\n{}",
                candidate.rule,
                place.map(|(unit, node)| owner(unit, node, file.path)).unwrap_or_default(),
                candidate.code
            );
            let occurrence = *seen.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
            if !is_new(&candidate) {
                continue;
            }
            let Candidate { rule, severity, message, line, bytes, .. } = candidate;
            let start = file.text[..bytes.start].rfind('\n').map_or(0, |at| at + 1);
            let code = file.text[start..].lines().next().unwrap_or_default();
            let test = place.and_then(|(unit, node)| Some((unit, unit.test_around(node)?)));
            findings.push(Finding {
                rule: rule.into(),
                severity,
                message: message.map(Into::into),
                file: file.path.into(),
                line,
                code: code.into(),
                span: code.len().min(bytes.start - start)..code.len().min(bytes.end - start),
                test: test.map(|(unit, test)| TestId::new(file.path, &unit.full_name(test))),
                test_name: test.map(|(unit, test)| unit.short_name(test)),
                fingerprint: blake3::hash(format!("{identity}\n{occurrence}").as_bytes()).to_hex()[..32].to_owned(),
                hidden: suppressions.reason(rule, severity, line).map(|reason| Hidden::Suppressed(reason.into())),
            });
        }
        findings.sort_by(|a, b| (a.line, &a.rule).cmp(&(b.line, &b.rule)));
        let faults = suppressions.faults.iter().filter(|(line, _)| is_added(*line) || is_added(line + 1));
        let notices = faults.map(|(line, fault)| format!("{}:{line}: {fault}", file.path)).collect();
        Findings { findings, notices, has_syntax_errors: unit.is_some_and(|unit| unit.root.is_broken()) }
    }
}

/// In mid-edit the parser guesses, and a half-closed string or loop can make anything look like a finding.
fn is_sure<'a>(unit: &Unit<'a>, node: Node<'a>) -> bool {
    let around = unit.test_around(node).map(|test| test.node).or(node.function()).unwrap_or(unit.root);
    let is_run = unit.scopes_around(node).all(|scope| scope.kind != ScopeKind::NotRun);
    is_run && !around.is_broken() && node.ancestors().all(|it| !it.is(Role::Error))
}

/// The test or helper that holds a node, without a class that is named after the file and renamed with it.
fn owner<'a>(unit: &Unit<'a>, node: Node<'a>, path: &str) -> String {
    let stem = path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
    match unit.test_around(node).map(|test| unit.full_name(test)) {
        Some(name) => name.strip_prefix(&format!("{stem}::")).unwrap_or(&name).into(),
        None => node
            .ancestors()
            .find_map(|it| it.field("name").filter(|_| it.is(Role::Function)))
            .map_or("", Node::text)
            .into(),
    }
}
