//! The commits between a base and HEAD, and what one of them changed.

use super::Repo;
use crate::model::encoding::decode;
use anyhow::Result;

/// These keep the user's own diff programs from running.
const PLAIN_DIFF: [&str; 5] = ["--no-ext-diff", "--no-textconv", "--no-color", "--stat", "--patch"];

#[derive(Clone, Debug, Default)]
pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    pub author: String,
    pub subject: String,
    /// The paths that differ from its first parent's.
    pub paths: Vec<String>,
}

impl Repo {
    /// The commits that HEAD has and `base` lacks, each after its parents.
    pub fn commits_since(&self, base: &str) -> Result<Vec<Commit>> {
        self.log(&["--topo-order", "--reverse", &format!("{base}..HEAD")])
    }

    pub fn count_commits_since(&self, base: &str) -> Result<usize> {
        let count = self.git().bytes(&["rev-list", "--count", &format!("{base}..HEAD"), "--"], &[])?;
        Ok(decode(&count).trim().parse()?)
    }

    pub fn commit(&self, id: &str) -> Result<Commit> {
        Ok(self.log(&["--max-count=1", id])?.pop().unwrap_or_default())
    }

    /// HEAD and its first parents, the newest first.
    pub fn mainline(&self, most: usize) -> Result<Vec<String>> {
        let ids =
            self.git().bytes(&["rev-list", "--first-parent", &format!("--max-count={most}"), "HEAD", "--"], &[])?;
        Ok(decode(&ids).lines().map(String::from).collect())
    }

    /// Whether the clone lacks the older part of the history.
    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }

    /// Whether git has the file, and a sparse checkout leaves it out of the working tree.
    pub fn is_outside_sparse_checkout(&self, path: &str) -> bool {
        let listing = self.git().bytes(&["ls-files", "-t", "--", path], &[]);
        listing.is_ok_and(|listing| listing.starts_with(b"S "))
    }

    /// What a commit changed, as `git show` prints it.
    pub fn diff_of(&self, commit: &str) -> Result<String> {
        let args = [&["show", "--format=", "--diff-merges=first-parent"], &PLAIN_DIFF[..], &[commit, "--"]].concat();
        Ok(decode(&self.git().bytes(&args, &[])?).into_owned())
    }

    /// What is uncommitted, new files included. It stages them, so it is only for a commit that was laid out.
    pub fn stage_and_diff(&self) -> Result<String> {
        self.git().execute(&["add", "--all"])?;
        let args = [&["diff", "--cached"], &PLAIN_DIFF[..], &["HEAD", "--"]].concat();
        Ok(decode(&self.git().bytes(&args, &[])?).into_owned())
    }

    fn log(&self, selection: &[&str]) -> Result<Vec<Commit>> {
        let format = "--format=%x01%H%x00%P%x00%an%x00%s";
        let options = ["log", "-z", format, "--name-only", "--no-renames", "--diff-merges=first-parent"];
        let output = self.git().bytes(&[&options[..], &["--no-show-signature"], selection, &["--"]].concat(), &[])?;
        let commit_of = |record: &str| {
            let mut fields = record.split_terminator('\0').map(|field| field.trim_start_matches('\n').to_owned());
            Some(Commit {
                id: fields.next()?,
                parents: fields.next()?.split_whitespace().map(String::from).collect(),
                author: fields.next()?,
                subject: fields.next().unwrap_or_default(),
                paths: fields.collect(),
            })
        };
        Ok(decode(&output).split('\x01').filter_map(commit_of).collect())
    }
}
