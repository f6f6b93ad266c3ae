//! Which files count as changed, and since when.

use super::choice::RunEverything;
use crate::config::{self, Config};
use crate::git::{self, Repo, Scope};
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::Path;

pub enum Changes {
    Known {
        files: BTreeSet<String>,
        /// What a reader should know about the comparison.
        note: Option<String>,
    },
    /// There is nothing to compare with.
    Unknown(RunEverything),
}

/// Compares the working tree with `base`, or else with the default branch.
pub fn find(repo: &Repo, config: &Config, base: Option<&str>, last_green: Option<String>) -> Result<Changes> {
    let default_branch = default_branch(repo, config);
    let head = repo.head()?;
    let revision = revision_to_compare(repo, config, base);
    if revision.is_none() && head.commit.is_some() {
        let reason = format!("there is no branch {default_branch} to compare with, and no --base");
        return Ok(Changes::Unknown(RunEverything::because(reason)));
    }

    let files = changed_since(repo, revision.as_deref())?;
    if !files.is_empty() {
        return Ok(Changes::Known { files, note: None });
    }
    // On the default branch itself, as in CI after a push, the branch has no changes of its own.
    if base.is_none() && head.branch.is_none_or(|branch| branch == default_branch) {
        return Ok(since_last_green_run(repo, &default_branch, last_green));
    }
    let note =
        format!("Nothing differs from {}. --base names another revision.", revision.as_deref().unwrap_or("HEAD"));
    Ok(Changes::Known { files, note: Some(note) })
}

fn default_branch(repo: &Repo, config: &Config) -> String {
    config.run.default_branch.clone().unwrap_or_else(|| repo.default_branch())
}

/// `base` if there is one, and otherwise the default branch if this clone has that.
pub fn revision_to_compare(repo: &Repo, config: &Config, base: Option<&str>) -> Option<String> {
    let branch = default_branch(repo, config);
    base.map(String::from)
        .or_else(|| [format!("origin/{branch}"), branch].into_iter().find(|name| repo.has_revision(name)))
}

fn since_last_green_run(repo: &Repo, branch: &str, last_green: Option<String>) -> Changes {
    // A shallow clone may not have the commit.
    if let Some(commit) = last_green
        && let Ok(files) = changed_since(repo, Some(&commit))
    {
        let note = format!("The changes are those since {commit:.8}, the last commit with a green run.");
        return Changes::Known { files, note: Some(note) };
    }
    Changes::Unknown(RunEverything::because(format!(
        "this is {branch} itself and there is no green run to compare with. --base names a revision"
    )))
}

/// Without a revision, the changes are the uncommitted ones.
fn changed_since(repo: &Repo, revision: Option<&str>) -> Result<BTreeSet<String>> {
    let scope = revision.map_or(Scope::Uncommitted, |revision| Scope::Base(revision.into()));
    Ok(repo.changed_paths(&scope)?.into_iter().filter(|file| can_affect_tests(repo, file)).collect())
}

/// Generated files cannot, and of flakelab's own files only the config can.
fn can_affect_tests(repo: &Repo, file: &str) -> bool {
    let is_generated = || Path::new(file).ancestors().skip(1).any(|folder| git::is_generated(&repo.root.join(folder)));
    file == config::PATH || !(repo.is_ours(file.as_ref()) || is_generated())
}
