//! Remembers the reports that a command has written into the tree and that git does not ignore.
//!
//! They are no inputs. If they counted as such, each run would be on inputs of its own, and no flake would ever show.

use crate::app::App;
use crate::checkout::Checkout;
use crate::git::Repo;
use anyhow::Result;
use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

/// The list is in git's folder for this working tree. It has one path on each line, from the tree's root.
const LIST: &str = "flakelab-reports";

/// The paths are absolute.
pub fn reports_written_earlier(repo: &Repo) -> Vec<PathBuf> {
    let list = fs::read_to_string(repo.git_dir.join(LIST)).unwrap_or_default();
    list.lines().map(|path| repo.root.join(path)).collect()
}

impl App {
    /// Takes `reports` out of the inputs, for this run and for every command after it.
    pub(in crate::app) fn remember_reports(&self, checkout: &mut Checkout, reports: &HashSet<PathBuf>) -> Result<()> {
        let real_paths = reports.iter().filter_map(|report| report.canonicalize().ok());
        let in_tree: HashSet<PathBuf> = real_paths.filter(|report| report.starts_with(&self.repo.root)).collect();
        if in_tree.is_empty() {
            return Ok(());
        }
        let mut known: HashSet<PathBuf> = reports_written_earlier(&self.repo).into_iter().collect();
        known.extend(in_tree);
        let mut files = self.repo.files()?;
        files.retain(|file| known.contains(&self.repo.root.join(file)));
        checkout.leave_out(&Vec::from_iter(known));
        if !files.is_empty() {
            // Without the list, the only harm is that later commands take this run's evidence for stale.
            let _ = fs::write(self.repo.git_dir.join(LIST), files.join("\n"));
        }
        Ok(())
    }
}
