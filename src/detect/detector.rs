//! Applies the rules, as the config has set them, to one file at a time.

use super::candidate::Candidate;
use super::findings::{Findings, ScannedFile};
use super::lang::{self, TestCode};
use super::rules::{Hit, Options, RULES, Rule, built_in, is_built_in};
use super::source_file::SourceFile;
use super::syntax::Node;
use crate::config::{self, CustomRule, RuleSetting, ScanSettings};
use crate::model::{Edition, Severity};
use aho_corasick::{AhoCorasick, MatchKind};
use anyhow::{Result, bail};
use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;

/// JavaScript whose lines are longer than this, on average, is taken to be minified.
const MINIFIED_LINE_BYTES: usize = 500;

pub struct Detector {
    settings: ScanSettings,
    /// The built-in rules that are on.
    rules: Vec<EnabledRule>,
    /// The team's own rules that are on, each with the severity that the config gives it.
    custom_rules: Vec<CustomRule>,
}

struct EnabledRule {
    rule: &'static Rule,
    severity: Severity,
    /// The edition that turned the rule on. If the config names the rule, the team has turned it on itself.
    on_since: Edition,
    /// The searcher for the rule's keywords, which is built when the first file needs it.
    keywords: OnceLock<Option<AhoCorasick>>,
}

impl EnabledRule {
    fn could_match(&self, lower_case_text: &str) -> bool {
        // Only a search of this kind, and in one letter case, can use the processor's vector instructions.
        let build = || AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(self.rule.keywords).ok();
        self.keywords.get_or_init(build).as_ref().is_none_or(|keywords| keywords.is_match(lower_case_text))
    }
}

impl Detector {
    pub fn new(settings: &ScanSettings) -> Result<Self> {
        check_rule_ids(settings)?;
        let mut detector = Self { settings: settings.clone(), rules: Vec::new(), custom_rules: Vec::new() };
        if !settings.enabled {
            return Ok(detector);
        }
        for rule in RULES.iter().filter(|rule| !settings.has_custom_rule(rule.id)) {
            let chosen = settings.rules.get(rule.id).copied();
            let setting = chosen.unwrap_or(RuleSetting::Switch(rule.default_since.is_some()));
            let on_since = rule.default_since.filter(|_| chosen.is_none()).unwrap_or(Edition::FIRST);
            if let Some(severity) = severity_if_on(setting, rule.severity) {
                detector.rules.push(EnabledRule { rule, severity, on_since, keywords: OnceLock::new() });
            }
        }
        for rule in &settings.custom_rules {
            let setting = settings.rules.get(&rule.id).copied().unwrap_or(RuleSetting::Switch(true));
            if let Some(severity) = severity_if_on(setting, rule.severity) {
                detector.custom_rules.push(CustomRule { severity, ..rule.clone() });
            }
        }
        Ok(detector)
    }

    /// A rule's severity, if the rule is on.
    pub fn severity(&self, rule_id: &str) -> Option<Severity> {
        if let Some(enabled) = self.rules.iter().find(|enabled| enabled.rule.id == rule_id) {
            return Some(enabled.severity);
        }
        self.custom_rules.iter().find(|rule| rule.id == rule_id).map(|rule| rule.severity)
    }

    /// Whether a file may hold tests that can be listed, going by its path.
    pub fn may_hold_tests(&self, path: &str) -> bool {
        lang::is_source(path) && self.test_code(path) != TestCode::None
    }

    /// Whether any rule could find anything in a file, going by its path.
    pub fn wants(&self, path: &str) -> bool {
        self.settings.enabled
            && (self.may_hold_tests(path) || self.custom_rules_for(path).next().is_some())
            && !self.settings.exclude.matches(path)
    }

    /// The findings that the added lines of a file bring. `is_added` says whether any line of a range is added.
    pub fn scan(&self, path: &str, text: &str, is_added: &dyn Fn(Range<u32>) -> bool) -> Findings {
        let rules = self.rules_that_could_match(path, text);
        let forbidden_lines: Vec<Candidate> =
            self.custom_rules_for(path).flat_map(|rule| Candidate::forbidden_by(rule, text)).collect();
        // Parsing is most of the cost of a scan, and most files are spared it here.
        if rules.is_empty() && forbidden_lines.is_empty() {
            return Findings::default();
        }

        let is_rule = |id: &str| is_known_rule(&self.settings, id);
        let Some(language) = lang::of(path) else {
            return ScannedFile { path, text, is_added, parsed: None }.findings(forbidden_lines, is_rule);
        };
        let Some(tree) = language.parse(text) else { return Findings::default() };
        let file = SourceFile::new(language, &tree);

        let mut candidates = self.run_rules(&rules, &file);
        for line in forbidden_lines {
            candidates.push(Candidate { node: innermost_node_at(file.root, line.bytes.start), ..line });
        }
        if self.test_code(path) != TestCode::Whole {
            candidates.retain(|candidate| counts_among_production_code(&file, candidate));
        }
        ScannedFile { path, text, is_added, parsed: Some(&file) }.findings(candidates, is_rule)
    }

    fn test_code(&self, path: &str) -> TestCode {
        if self.settings.test_paths.matches(path) {
            return TestCode::Whole;
        }
        lang::of(path).map_or(TestCode::None, |language| language.test_code(path))
    }

    fn custom_rules_for(&self, path: &str) -> impl Iterator<Item = &CustomRule> {
        self.custom_rules.iter().filter(move |rule| {
            if rule.paths.is_empty() { self.test_code(path) != TestCode::None } else { rule.paths.matches(path) }
        })
    }

    fn rules_that_could_match(&self, path: &str, text: &str) -> Vec<&EnabledRule> {
        let test_code = self.test_code(path);
        if test_code == TestCode::None || test_code.is_ruled_out_by(text) || is_minified_bundle(path, text) {
            return Vec::new();
        }
        let lower_case_text = text.to_ascii_lowercase();
        self.rules.iter().filter(|rule| rule.could_match(&lower_case_text)).collect()
    }

    fn run_rules<'a>(&self, rules: &[&EnabledRule], file: &SourceFile<'a>) -> Vec<Candidate<'a>> {
        let options = Options { mock_threshold: self.settings.mock_threshold.get() };
        let mut candidates = Vec::new();
        for enabled in rules {
            for hit in (enabled.rule.check)(file, &options) {
                let hit = Hit { edition: hit.edition.max(enabled.on_since), ..hit };
                candidates.extend(Candidate::from_hit(file, enabled.rule.id, enabled.severity, hit));
            }
        }
        candidates
    }
}

fn check_rule_ids(settings: &ScanSettings) -> Result<()> {
    let mut seen = HashSet::new();
    for rule in &settings.custom_rules {
        // A team may have had a rule of this name before there was a built-in one. Its own then takes that one's place.
        let was_always_taken = built_in(&rule.id).is_some_and(|taken| taken.default_since <= Some(Edition::FIRST));
        if was_always_taken || !seen.insert(&rule.id) {
            bail!("{}: there are two rules named `{}`. Give yours another id", config::PATH, rule.id);
        }
    }
    if let Some(id) = settings.rules.keys().find(|id| !is_known_rule(settings, id)) {
        bail!("{}: scan.rules names `{id}`, which is no rule. `flakelab rules` lists them", config::PATH);
    }
    Ok(())
}

/// Whether a rule of this ID exists, on or off.
fn is_known_rule(settings: &ScanSettings, id: &str) -> bool {
    is_built_in(id) || settings.has_custom_rule(id)
}

fn severity_if_on(setting: RuleSetting, usual: Severity) -> Option<Severity> {
    match setting {
        RuleSetting::Switch(is_on) => is_on.then_some(usual),
        RuleSetting::Severity(chosen) => Some(chosen),
    }
}

/// A bundle among the fixtures is nobody's test code.
fn is_minified_bundle(path: &str, text: &str) -> bool {
    let lines = || memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1;
    path.ends_with("js") && text.len() > MINIFIED_LINE_BYTES * lines()
}

fn innermost_node_at(root: Node, offset: usize) -> Option<Node> {
    root.subtree().rfind(|node| node.bytes().contains(&offset))
}

/// In a file that is not all test code, a candidate counts only if it is in a part that is marked as a test, or if a
/// team's own rule names the file.
fn counts_among_production_code<'a>(file: &SourceFile<'a>, candidate: &Candidate<'a>) -> bool {
    let rule_names_file = candidate.custom_rule.is_some_and(|rule| !rule.paths.is_empty());
    rule_names_file || file.language.is_marked_as_test(candidate.node.unwrap_or(file.root))
}
