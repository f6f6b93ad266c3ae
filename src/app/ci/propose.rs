//! Proposes a changed quarantine as a pull request. It uses only the API, so its job needs no checkout.

use super::github::{GitHub, job_variable};
use crate::config::file;
use crate::config::quarantine::{self, Quarantine};
use anyhow::{Context, Result};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The one branch that holds the proposal. Each night replaces what it holds.
const PROPOSAL_BRANCH: &str = "flakelab/quarantine";
const TITLE: &str = "Quarantine flaky tests";
const DESCRIPTION: &str = "These tests have passed and failed on the same inputs, run after run. \
    Each entry has its evidence and the only failures that it covers.";

/// Git's mode for a file that is not executable.
const PLAIN_FILE_MODE: &str = "100644";

/// Opens or updates a pull request against `base_branch` that puts the `proposal` file in the quarantine's place.
///
/// Returns the address of the pull request, or `None` if the quarantine is already the same.
pub fn propose_quarantine(proposal: &Path, base_branch: &str) -> Result<Option<String>> {
    let content = file::read_text(proposal)?.with_context(|| format!("there is no file {}", proposal.display()))?;
    Quarantine::parse(&content)?;
    let parent = job_variable("GITHUB_SHA")?;
    let github = GitHub::of_this_job()?;

    let Some(commit) = commit_quarantine(&github, &parent, &content)? else { return Ok(None) };
    point_proposal_branch_at(&github, &commit.sha)?;
    Ok(Some(find_or_open_pull_request(&github, base_branch)?.html_url))
}

/// Makes a commit on top of `parent` in which the quarantine has this content, unless that would change nothing.
fn commit_quarantine(github: &GitHub, parent: &str, content: &str) -> Result<Option<GitObject>> {
    let old_tree = github.get::<Commit>(&format!("git/commits/{parent}"))?.tree;
    let entry = TreeEntry { path: quarantine::PATH, mode: PLAIN_FILE_MODE, kind: "blob", content };
    let new_tree: GitObject = github.post("git/trees", &NewTree { base_tree: &old_tree.sha, tree: &[entry] })?;
    if new_tree.sha == old_tree.sha {
        return Ok(None);
    }
    github.post("git/commits", &NewCommit { message: TITLE, tree: &new_tree.sha, parents: &[parent] }).map(Some)
}

fn point_proposal_branch_at(github: &GitHub, sha: &str) -> Result<()> {
    let full_name = format!("refs/heads/{PROPOSAL_BRANCH}");
    let exists = github.download(&format!("git/ref/heads/{PROPOSAL_BRANCH}"))?.is_some();
    if exists {
        github.patch::<IgnoredAny>(&format!("git/{full_name}"), &MovedBranch { sha, force: true })?;
    } else {
        github.post::<IgnoredAny>("git/refs", &NewBranch { full_name: &full_name, sha })?;
    }
    Ok(())
}

fn find_or_open_pull_request(github: &GitHub, base: &str) -> Result<PullRequest> {
    let open: Vec<PullRequest> = github.get(&format!("pulls?state=open&head={}:{PROPOSAL_BRANCH}", github.owner()))?;
    match open.into_iter().next() {
        Some(pull_request) => Ok(pull_request),
        None => github.post("pulls", &NewPullRequest { title: TITLE, head: PROPOSAL_BRANCH, base, body: DESCRIPTION }),
    }
}

#[derive(Deserialize)]
struct GitObject {
    sha: String,
}

#[derive(Deserialize)]
struct Commit {
    tree: GitObject,
}

#[derive(Deserialize)]
struct PullRequest {
    html_url: String,
}

/// A git tree that is `base_tree` with some files replaced.
#[derive(Serialize)]
struct NewTree<'a> {
    base_tree: &'a str,
    tree: &'a [TreeEntry<'a>],
}

#[derive(Serialize)]
struct TreeEntry<'a> {
    path: &'a str,
    mode: &'a str,
    #[serde(rename = "type")]
    kind: &'a str,
    content: &'a str,
}

#[derive(Serialize)]
struct NewCommit<'a> {
    message: &'a str,
    tree: &'a str,
    parents: &'a [&'a str],
}

#[derive(Serialize)]
struct NewBranch<'a> {
    #[serde(rename = "ref")]
    full_name: &'a str,
    sha: &'a str,
}

#[derive(Serialize)]
struct MovedBranch<'a> {
    sha: &'a str,
    force: bool,
}

#[derive(Serialize)]
struct NewPullRequest<'a> {
    title: &'a str,
    head: &'a str,
    base: &'a str,
    body: &'a str,
}
