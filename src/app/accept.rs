//! Living with findings: the baseline, and inline suppressions.

use super::{App, Scan, scan};
use crate::config::baseline::{Baseline, Entry};
use crate::config::file;
use crate::detect::{self, Detector};
use crate::git::Scope;
use crate::model::{Finding, Hidden, text};
use anyhow::{Context, Result, anyhow, bail, ensure};

/// What a change to the baseline came to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Accepted {
    pub added: usize,
    pub pruned: usize,
    /// Entries that match no finding and were kept.
    pub unmatched: usize,
    pub total: usize,
}

impl App {
    pub fn accept(&self, findings: &[Finding]) -> Result<Accepted> {
        Baseline::update(&self.repo.root, |baseline| {
            let added = findings.iter().filter(|&finding| baseline.findings.insert(finding.into())).count();
            Accepted { added, total: baseline.findings.len(), ..Accepted::default() }
        })
    }

    /// Accepts the findings of a scope, or with `None` only prunes. Either way, entries follow renamed files.
    pub fn tend_baseline(&self, accept: Option<&Scope>) -> Result<Accepted> {
        ensure!(
            self.config()?.scan.enabled,
            "the detector is switched off in config, so the baseline was left as it is"
        );
        let (detector, everything) = (self.detector()?, self.scan(&Scope::All)?);
        let in_scope = accept.filter(|scope| **scope != Scope::All).map(|scope| self.scan(scope)).transpose()?;
        let new = in_scope.as_ref().or(accept.map(|_| &everything)).into_iter().flat_map(Scan::findings);
        Baseline::update(&self.repo.root, |baseline| {
            let before = baseline.clone();
            let matched: Vec<_> = before
                .matches(&self.repo.root, everything.all())
                .into_iter()
                .zip(everything.all())
                .filter_map(|(entry, it)| Some((entry?, it)))
                .collect();
            matched.iter().for_each(|(entry, _)| _ = baseline.findings.remove(entry));
            // Silence from a rule that is off, or a file that could not be read, is no sign that its findings have gone.
            let is_gone = |entry: &Entry| {
                !everything.is_unsure_of(&entry.file)
                    && (detector.severity(&entry.rule).is_some() || !detect::is_built_in(&entry.rule))
            };
            let gone = baseline.findings.iter().filter(|entry| is_gone(entry)).count();
            baseline.findings.retain(|entry| accept.is_some() || !is_gone(entry));
            baseline.findings.extend(matched.iter().map(|(_, finding)| Entry::from(*finding)));
            let added = new.filter(|&finding| baseline.findings.insert(finding.into())).count();
            let (pruned, unmatched) = if accept.is_some() { (0, gone) } else { (gone, 0) };
            Accepted { added, pruned, unmatched, total: baseline.findings.len() }
        })
    }

    /// Adds one comment to the finding's file, and leaves every other byte alone.
    pub fn suppress(&self, finding: &Finding, reason: &str) -> Result<()> {
        let (reason, path, file) = (text::one_line(reason), self.repo.root.join(&finding.file), &finding.file);
        ensure!(!reason.trim().is_empty(), "a suppression needs a reason");
        let bytes = scan::read(&path)
            .map_err(|why| anyhow!("cannot read {file}: {why}"))?
            .with_context(|| format!("{file} has gone"))?;
        let is_utf16 =
            encoding_rs::Encoding::for_bom(&bytes).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8);
        ensure!(
            !is_utf16 && (reason.is_ascii() || str::from_utf8(&bytes).is_ok()),
            "{file} is not UTF-8. Add the comment in your editor"
        );
        let detector: Detector = self.detector()?;
        let scan =
            |bytes: &[u8]| scan::decode(bytes).map(|text| detector.scan(file, &text, &|_| true)).unwrap_or_default();
        let before = scan(&bytes);
        let at = before
            .findings
            .iter()
            .position(|it| (it.line, &it.rule, &it.code) == (finding.line, &finding.rule, &finding.code));
        let at =
            at.with_context(|| format!("{file} has changed since it was scanned, so nothing was written. Try again"))?;
        // Only a parse can tell whether the comment would land in a string or break the code.
        for insertion in detect::insertions(file, &bytes, finding.line, &finding.rule, reason.trim()) {
            let changed = insertion.applied_to(&bytes);
            let after = scan(&changed);
            let is_hidden = after.findings.get(at).is_some_and(|it| matches!(it.hidden, Some(Hidden::Suppressed(_))));
            if is_hidden
                && (after.findings.len(), after.has_syntax_errors) == (before.findings.len(), before.has_syntax_errors)
            {
                return file::write_atomically(&path, &changed);
            }
        }
        bail!("there is no safe place for a comment at {file}:{}. Accept it into the baseline instead", finding.line)
    }
}
