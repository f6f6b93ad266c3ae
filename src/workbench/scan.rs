//! From a scope to its findings.

use super::Workbench;
use crate::detect::{self, Detector};
use crate::git::{self, Changed, Lines, Scope};
use crate::model::Finding;
use anyhow::Result;
use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

const LARGEST_FILE: u64 = 2 << 20;

#[derive(Clone, Debug, Default)]
struct Scanned {
    findings: Vec<Finding>,
    /// Why it was not read.
    skipped: Option<String>,
}

/// What was found in each test file of a scope.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    pub scope: Scope,
    files: BTreeMap<String, Scanned>,
}

impl Scan {
    /// By file, then line.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.files.values().flat_map(|file| &file.findings)
    }

    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.files.iter().filter_map(|(path, file)| Some(format!("{path} was skipped: {}", file.skipped.as_ref()?)))
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    #[cfg(test)]
    pub fn of(findings: Vec<Finding>) -> Self {
        let mut scan = Self::default();
        findings
            .into_iter()
            .for_each(|finding| scan.files.entry(finding.file.clone()).or_default().findings.push(finding));
        scan
    }
}

/// A source file's bytes as text, or why they are not. Other encodings keep their ASCII, which is the code.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    if bytes.len() as u64 > LARGEST_FILE {
        return Err("it is larger than 2 MiB".into());
    }
    let text = encoding_rs::UTF_8.decode(bytes).0;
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

impl Workbench {
    pub fn scan(&self, scope: &Scope) -> Result<Scan> {
        let mut scan = Scan { scope: scope.clone(), ..Scan::default() };
        self.rescan(&mut scan, &[])?;
        Ok(scan)
    }

    /// Brings a scan up to date for the `touched` paths, or for all if there are none.
    pub fn rescan(&self, scan: &mut Scan, touched: &[String]) -> Result<()> {
        self.config()?;
        let detector = Detector::default();
        let wanted = |path: &str| detect::may_hold_tests(path);
        let only: Vec<String> = touched.iter().filter(|path| wanted(path)).cloned().collect();
        if !touched.is_empty() && (only.is_empty() || scan.scope == Scope::Staged) {
            return Ok(());
        }
        let changes = self.repo.changes(&scan.scope, &only, &wanted)?;
        let scanned = changes.into_par_iter().filter(|file| !self.is_generated(&file.path)).filter_map(|file| {
            let scanned = self
                .scan_file(&detector, &file)
                .unwrap_or_else(|why| Some(Scanned { skipped: Some(why), ..Scanned::default() }));
            Some((file.path, scanned?))
        });
        let scanned: Vec<_> = scanned.collect();
        scan.files.retain(|path, _| !only.is_empty() && !only.contains(path));
        scan.files.extend(scanned);
        Ok(())
    }

    /// A virtualenv that git was not told to ignore is full of other people's tests.
    pub(super) fn is_generated(&self, path: &str) -> bool {
        let suspect = ["site-packages/", "node_modules/", "target/"].iter().any(|folder| path.contains(folder));
        suspect && Path::new(path).ancestors().skip(1).any(|folder| git::is_generated(&self.repo.root.join(folder)))
    }

    fn scan_file(&self, detector: &Detector, file: &Changed) -> Result<Option<Scanned>, String> {
        let on_disk = if file.staged.is_none() { read(&self.repo.root.join(&file.path))? } else { None };
        let Some(bytes) = file.staged.as_ref().or(on_disk.as_ref()) else { return Ok(None) };
        let text = decode(bytes)?;
        let old = file.old.as_ref().and_then(|old| decode(old).ok());
        if old.as_ref() == Some(&text) {
            return Ok(None);
        }
        let added = Lines::added(old.as_deref(), &text).map_err(|error| error.to_string())?;
        let mut findings = detector.scan(&file.path, &text, &|lines| added.touch(lines));
        findings.sort_by(|a, b| (a.line, &a.rule).cmp(&(b.line, &b.rule)));
        Ok(Some(Scanned { findings, skipped: None }))
    }
}
