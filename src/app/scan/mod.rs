//! Runs the detector on the files that a scope changes, and applies the baseline to what it finds.

mod advisory;
mod result;
mod shared_setup;
mod source;

pub(super) use result::Verdicts;
pub use result::{HiddenCounts, Listing, Scan};
pub(super) use source::{decode, read};

use super::App;
use crate::config::baseline::{Baseline, Entry};
use crate::detect::{Detector, Findings};
use crate::git::{self, AddedLines, ChangedFile, Scope};
use crate::model::{Finding, Hidden};
use advisory::Leniency;
use anyhow::Result;
use rayon::prelude::*;
use source::SkipReason;
use std::path::Path;

/// A path can only be in a generated folder if it holds one of these. Most paths are thus spared a look at the disk.
const GENERATED_FOLDER_HINTS: [&str; 3] = ["site-packages/", "node_modules/", "target/"];

impl App {
    pub fn scan(&self, scope: &Scope) -> Result<Scan> {
        let mut scan = Scan { scope: scope.clone(), ..Scan::default() };
        self.rescan(&mut scan, &[])?;
        Ok(scan)
    }

    /// Brings a scan up to date for the `touched` paths, or for all paths if there are none.
    pub fn rescan(&self, scan: &mut Scan, touched: &[String]) -> Result<()> {
        let settings = self.config()?.scan;
        let baseline = Baseline::load(&self.repo.root)?;
        let detector = Detector::new(&settings)?;
        scan.is_off = !settings.enabled;

        let is_wanted = |path: &str| detector.wants(path);
        let touched_tests: Vec<String> = touched.iter().filter(|path| is_wanted(path)).cloned().collect();
        let is_partial = !touched.is_empty();
        // Saving a file changes nothing that is staged.
        if is_partial && (touched_tests.is_empty() || scan.scope == Scope::Staged) {
            return Ok(());
        }
        let changes = self.repo.changes(&scan.scope, &touched_tests, &is_wanted)?;
        if is_partial {
            scan.files.retain(|path, _| !touched_tests.contains(path));
        } else {
            scan.files.clear();
        }
        let leniency = Leniency::new(&scan.scope, baseline.adopted_edition());
        scan.files.par_extend(changes.into_par_iter().filter_map(|file| {
            let findings = self.scan_file(&detector, leniency, &file).transpose()?;
            Some((file.path, findings))
        }));
        self.hide_accepted(scan, &baseline)
    }

    /// Whether a file is in a folder that a tool has filled. A virtualenv that git does not ignore, for one, is full of
    /// other people's tests.
    pub(super) fn is_generated(&self, path: &str) -> bool {
        let mut folders = Path::new(path).ancestors().skip(1);
        GENERATED_FOLDER_HINTS.iter().any(|hint| path.contains(hint))
            && folders.any(|folder| git::is_generated(&self.repo.root.join(folder)))
    }

    /// The findings on a file's added lines, or `None` if it is generated, gone or the same as before.
    fn scan_file(
        &self,
        detector: &Detector,
        leniency: Leniency,
        file: &ChangedFile,
    ) -> Result<Option<Findings>, SkipReason> {
        if self.is_generated(&file.path) {
            return Ok(None);
        }
        let on_disk = match file.staged {
            Some(_) => None,
            None => read(&self.repo.root.join(&file.path)).map_err(|error| SkipReason::Failed(error.to_string()))?,
        };
        let Some(bytes) = file.staged.as_ref().or(on_disk.as_ref()) else { return Ok(None) };
        let text = decode(bytes)?;
        let old_text = file.old.as_ref().and_then(|old| decode(old).ok());
        if old_text.as_ref() == Some(&text) {
            return Ok(None);
        }
        let added =
            AddedLines::between(old_text.as_deref(), &text).map_err(|error| SkipReason::Failed(error.to_string()))?;
        let mut found = detector.scan(&file.path, &text, &|lines| added.overlap(lines));
        shared_setup::drop_answered(&self.repo.root, &mut found.findings);
        leniency.mark_advisory(&mut found.findings, || {
            old_text.map(|old_text| detector.scan(&file.path, &old_text, &|_| true).findings).unwrap_or_default()
        });
        Ok(Some(found))
    }

    /// Marks the findings that the baseline accepts as hidden, and unmarks those that it does not.
    fn hide_accepted(&self, scan: &mut Scan, baseline: &Baseline) -> Result<()> {
        let mut entries = baseline.matches(&self.repo.root, scan.all());
        let any_has_moved = scan.all().zip(&entries).any(|(finding, entry)| has_moved(finding, *entry));
        // An entry whose file is gone follows its finding to another file. A diff cannot see whether it has already
        // followed one to a file outside the diff, in which case this finding is a copy.
        if any_has_moved && scan.scope != Scope::All {
            let everything = self.scan(&Scope::All)?;
            for (finding, entry) in scan.all().zip(&mut entries) {
                if has_moved(finding, *entry) && outnumbers_its_entries(finding, &everything, baseline) {
                    *entry = None;
                }
            }
        }
        for (finding, entry) in scan.all_mut().zip(entries) {
            if !matches!(finding.hidden, Some(Hidden::Suppressed(_))) {
                finding.hidden = entry.map(|_| Hidden::Baseline);
            }
        }
        Ok(())
    }
}

/// Whether the entry that accepts a finding was made in another file.
fn has_moved(finding: &Finding, entry: Option<&Entry>) -> bool {
    entry.is_some_and(|entry| entry.file != finding.file)
}

/// Whether the repository has more findings with this one's fingerprint than the baseline has entries for them.
fn outnumbers_its_entries(finding: &Finding, everything: &Scan, baseline: &Baseline) -> bool {
    let findings = everything.all().filter(|other| other.fingerprint == finding.fingerprint).count();
    let entries = baseline.findings.iter().filter(|entry| entry.fingerprint == finding.fingerprint).count();
    findings > entries
}
