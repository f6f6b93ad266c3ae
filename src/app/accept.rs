//! The two ways to keep a finding without failing on it: an entry in the baseline, and a suppression comment.

use super::{App, Scan, scan};
use crate::config::baseline::{Baseline, Entry};
use crate::config::file;
use crate::detect::{self, Detector, Findings};
use crate::git::Scope;
use crate::model::{Finding, Hidden, text};
use anyhow::{Context, Result, bail, ensure};

/// What a change to the baseline came to, in numbers of entries.
#[derive(Clone, Copy, Debug, Default)]
pub struct Accepted {
    pub added: usize,
    pub pruned: usize,
    /// The entries that match no finding, and were kept.
    pub unmatched: usize,
    pub total: usize,
}

impl App {
    /// Adds these findings to the baseline.
    pub fn accept(&self, findings: &[Finding]) -> Result<Accepted> {
        Baseline::update(&self.repo.root, |baseline| {
            let added = add_entries(baseline, findings);
            Accepted { added, total: baseline.findings.len(), ..Accepted::default() }
        })
    }

    /// Adds all the findings of a scope to the baseline.
    pub fn accept_scope(&self, scope: &Scope) -> Result<Accepted> {
        let detector = self.enabled_detector()?;
        let everything = self.scan(&Scope::All)?;
        let in_scope = if *scope == Scope::All { &everything } else { &self.scan(scope)? };
        Baseline::update(&self.repo.root, |baseline| {
            let unmatched = self.refresh_entries(baseline, &everything, &detector).len();
            let added = add_entries(baseline, in_scope.findings());
            if *scope == Scope::All {
                baseline.adopt_latest_edition();
            }
            Accepted { added, pruned: 0, unmatched, total: baseline.findings.len() }
        })
    }

    /// Removes the entries whose findings have gone from the baseline.
    pub fn prune_baseline(&self) -> Result<Accepted> {
        let detector = self.enabled_detector()?;
        let everything = self.scan(&Scope::All)?;
        Baseline::update(&self.repo.root, |baseline| {
            let obsolete = self.refresh_entries(baseline, &everything, &detector);
            for entry in &obsolete {
                baseline.findings.remove(entry);
            }
            Accepted { pruned: obsolete.len(), total: baseline.findings.len(), ..Accepted::default() }
        })
    }

    fn enabled_detector(&self) -> Result<Detector> {
        let settings = self.config()?.scan;
        ensure!(settings.enabled, "the detector is switched off in config, so the baseline was left as it is");
        Detector::new(&settings)
    }

    /// Rewrites each entry that matches a finding, so that it follows a renamed file. Returns the entries whose
    /// findings have gone, which it leaves in the baseline.
    fn refresh_entries(&self, baseline: &mut Baseline, everything: &Scan, detector: &Detector) -> Vec<Entry> {
        let before = baseline.clone();
        let mut matched = Vec::new();
        for (finding, entry) in everything.all().zip(before.matches(&self.repo.root, everything.all())) {
            if let Some(entry) = entry {
                baseline.findings.remove(entry);
                matched.push(finding);
            }
        }
        // Silence from a rule that is off, or about a file that could not be read, does not show that a finding is gone.
        let is_rule_off = |rule: &str| detect::is_built_in(rule) && detector.severity(rule).is_none();
        let is_gone = |entry: &&Entry| !is_rule_off(&entry.rule) && !everything.is_unsure_of(&entry.file);
        let obsolete = baseline.findings.iter().filter(is_gone).cloned().collect();
        add_entries(baseline, matched);
        obsolete
    }

    /// Adds one suppression comment to the finding's file, and leaves every other byte alone.
    pub fn suppress(&self, finding: &Finding, reason: &str) -> Result<()> {
        let reason = text::one_line(reason);
        ensure!(!reason.trim().is_empty(), "a suppression needs a reason");
        let name = &finding.file;
        let path = self.repo.root.join(name);
        let content = scan::read(&path).with_context(|| format!("cannot read {name}"))?;
        let content = content.with_context(|| format!("{name} has gone"))?;
        ensure!(can_be_inserted(&reason, &content), "{name} is not UTF-8. Add the comment in your editor");

        let detector = self.detector()?;
        let before = scan_whole(&detector, name, &content);
        let Some(position) = before.findings.iter().position(|found| is_same_place(found, finding)) else {
            bail!("{name} has changed since it was scanned, so nothing was written. Try again");
        };
        // Only a parse can tell whether the comment would land in a string or break the code.
        for insertion in detect::insertions(name, &content, finding.line, &finding.rule, reason.trim()) {
            let changed = insertion.applied_to(&content);
            if only_hides(position, &before, &scan_whole(&detector, name, &changed)) {
                return file::write_atomically(&path, &changed);
            }
        }
        bail!("there is no safe place for a comment at {name}:{}. Accept it into the baseline instead", finding.line)
    }
}

/// Returns how many of the entries are new.
fn add_entries<'a>(baseline: &mut Baseline, findings: impl IntoIterator<Item = &'a Finding>) -> usize {
    let count_before = baseline.findings.len();
    baseline.findings.extend(findings.into_iter().map(Entry::from));
    baseline.findings.len() - count_before
}

/// Whether text can go into a file as UTF-8 without mixing two encodings. ASCII is the same in Latin-1 and its kin.
fn can_be_inserted(text: &str, file: &[u8]) -> bool {
    let is_utf16 = encoding_rs::Encoding::for_bom(file).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8);
    !is_utf16 && (text.is_ascii() || str::from_utf8(file).is_ok())
}

fn scan_whole(detector: &Detector, path: &str, content: &[u8]) -> Findings {
    scan::decode(content).map(|text| detector.scan(path, &text, &|_| true)).unwrap_or_default()
}

fn is_same_place(left: &Finding, right: &Finding) -> bool {
    left.line == right.line && left.rule == right.rule && left.code == right.code
}

/// Whether an edit has hidden the finding at `position`, without adding or removing a finding or a syntax error.
fn only_hides(position: usize, before: &Findings, after: &Findings) -> bool {
    after.findings.len() == before.findings.len()
        && after.has_syntax_errors == before.has_syntax_errors
        && matches!(after.findings[position].hidden, Some(Hidden::Suppressed(_)))
}
