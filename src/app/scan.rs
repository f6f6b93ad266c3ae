//! From a scope to its findings.

use super::{App, CampaignResult};
use crate::config::baseline::Baseline;
use crate::detect::{Detector, Findings};
use crate::git::{self, Changed, Lines, Scope};
use crate::model::{Finding, Hidden, Severity, TestId, Verdict};
use anyhow::Result;
use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

const LARGEST_FILE: u64 = 2 << 20;

/// What was found in each test file of a scope.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    pub scope: Scope,
    pub is_off: bool,
    /// Present once the flagged tests have been rerun. An error is why one could not be.
    pub verdicts: Option<BTreeMap<TestId, Result<CampaignResult, String>>>,
    /// An error is why the file was skipped.
    files: BTreeMap<String, Result<Findings, String>>,
}

impl Scan {
    /// By file, then line, hidden ones included.
    pub fn all(&self) -> impl Iterator<Item = &Finding> {
        self.files.values().flatten().flat_map(|file| &file.findings)
    }

    fn all_mut(&mut self) -> impl Iterator<Item = &mut Finding> {
        self.files.values_mut().flatten().flat_map(|file| &mut file.findings)
    }

    pub fn listed(&self, with_hidden: bool) -> impl Iterator<Item = &Finding> {
        self.all().filter(move |finding| with_hidden || finding.hidden.is_none())
    }

    /// Those that count.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.listed(false)
    }

    /// How many the baseline hides, and how many comments do.
    pub fn hidden_counts(&self) -> (usize, usize) {
        let by_baseline = self.all().filter(|finding| finding.hidden == Some(Hidden::Baseline)).count();
        (by_baseline, self.all().filter(|finding| finding.hidden.is_some()).count() - by_baseline)
    }

    pub fn notices(&self) -> impl Iterator<Item = String> {
        let of = |(path, file): (&String, &Result<Findings, String>)| match file {
            Ok(file) => file.notices.clone(),
            Err(why) => vec![format!("{path} was skipped: {why}")],
        };
        self.files.iter().flat_map(of)
    }

    pub fn file_count(&self) -> usize {
        self.files.values().flatten().count()
    }

    /// Whether a file may have findings that the scan could not see.
    pub(super) fn is_unsure_of(&self, path: &str) -> bool {
        self.files.get(path).is_some_and(|file| file.as_ref().map_or(true, |file| file.has_syntax_errors))
    }

    pub fn answer(&self, finding: &Finding) -> Option<&CampaignResult> {
        self.verdicts.as_ref()?.get(finding.test.as_ref()?)?.as_ref().ok()
    }

    /// No finding is dropped. Those whose test would not fail are lowered to `info`.
    pub(super) fn fold(&mut self, verdicts: BTreeMap<TestId, Result<CampaignResult, String>>) {
        for finding in self.all_mut().filter(|finding| finding.hidden.is_none()) {
            let answer = finding.test.as_ref().and_then(|test| verdicts.get(test)?.as_ref().ok());
            if answer.is_some_and(|answer| answer.campaign.verdict() == Verdict::Transient) {
                finding.severity = Severity::Info;
            }
        }
        self.verdicts = Some(verdicts);
    }

    #[cfg(test)]
    pub fn of(path: &str, findings: Findings) -> Self {
        Self { files: [(path.into(), Ok(findings))].into(), ..Self::default() }
    }
}

/// A source file's bytes as text, or why they are not. Other encodings keep their ASCII, which is the code.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    if bytes.len() as u64 > LARGEST_FILE {
        return Err("it is larger than 2 MiB".into());
    }
    let text = crate::model::encoding::decode(bytes);
    if text.contains('\0') { Err("it is binary".into()) } else { Ok(text) }
}

/// `None` for what is gone or is no plain file. Reads only enough of a large one to tell that it is.
pub(super) fn read(path: &Path) -> Result<Option<Vec<u8>>, String> {
    let size = match fs::symlink_metadata(path) {
        Ok(file) if file.is_file() => file.len(),
        Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Err(error.to_string());
        }
        _ => return Ok(None),
    };
    let mut bytes = Vec::with_capacity(size.min(LARGEST_FILE) as usize + 1);
    let read = fs::File::open(path)
        .and_then(|file| std::io::Read::read_to_end(&mut std::io::Read::take(file, LARGEST_FILE + 1), &mut bytes));
    read.map(|_| Some(bytes)).map_err(|error| error.to_string())
}

impl App {
    pub fn scan(&self, scope: &Scope) -> Result<Scan> {
        let mut scan = Scan { scope: scope.clone(), ..Scan::default() };
        self.rescan(&mut scan, &[])?;
        Ok(scan)
    }

    /// Brings a scan up to date for the `touched` paths, or for all if there are none.
    pub fn rescan(&self, scan: &mut Scan, touched: &[String]) -> Result<()> {
        let (settings, baseline) = (self.config()?.scan, Baseline::load(&self.repo.root)?);
        let detector = Detector::new(&settings)?;
        let wanted = |path: &str| detector.wants(path);
        scan.is_off = !settings.enabled;
        let only: Vec<String> = touched.iter().filter(|path| wanted(path)).cloned().collect();
        if !touched.is_empty() && (only.is_empty() || scan.scope == Scope::Staged) {
            return Ok(());
        }
        let changes = self.repo.changes(&scan.scope, &only, &wanted)?;
        let scanned = changes.into_par_iter().filter(|file| !self.is_generated(&file.path)).filter_map(|file| {
            let scanned = self.scan_file(&detector, &file).transpose();
            Some((file.path, scanned?))
        });
        let scanned: Vec<_> = scanned.collect();
        scan.files.retain(|path, _| !only.is_empty() && !only.contains(path));
        scan.files.extend(scanned);
        let mut accepted = baseline.matches(&self.repo.root, scan.all());
        // A diff cannot see that an entry whose file was renamed already has its finding elsewhere.
        if scan.scope != Scope::All
            && scan.all().zip(&accepted).any(|(it, entry)| entry.is_some_and(|entry| entry.file != it.file))
        {
            let everything = self.scan(&Scope::All)?;
            for (finding, entry) in scan.all().zip(&mut accepted) {
                let alike = everything.all().filter(|it| it.fingerprint == finding.fingerprint).count();
                entry.take_if(|entry| {
                    entry.file != finding.file
                        && alike > baseline.findings.iter().filter(|it| it.fingerprint == entry.fingerprint).count()
                });
            }
        }
        for (finding, entry) in
            scan.all_mut().zip(accepted).filter(|(it, _)| !matches!(it.hidden, Some(Hidden::Suppressed(_))))
        {
            finding.hidden = entry.map(|_| Hidden::Baseline);
        }
        Ok(())
    }

    /// A virtualenv that git was not told to ignore is full of other people's tests.
    pub(super) fn is_generated(&self, path: &str) -> bool {
        let suspect = ["site-packages/", "node_modules/", "target/"].iter().any(|folder| path.contains(folder));
        suspect && Path::new(path).ancestors().skip(1).any(|folder| git::is_generated(&self.repo.root.join(folder)))
    }

    fn scan_file(&self, detector: &Detector, file: &Changed) -> Result<Option<Findings>, String> {
        let on_disk = if file.staged.is_none() { read(&self.repo.root.join(&file.path))? } else { None };
        let Some(bytes) = file.staged.as_ref().or(on_disk.as_ref()) else { return Ok(None) };
        let text = decode(bytes)?;
        let old = file.old.as_ref().and_then(|old| decode(old).ok());
        if old.as_ref() == Some(&text) {
            return Ok(None);
        }
        let added = Lines::added(old.as_deref(), &text).map_err(|error| error.to_string())?;
        Ok(Some(detector.scan(&file.path, &text, &|lines| added.touch(lines))))
    }
}
