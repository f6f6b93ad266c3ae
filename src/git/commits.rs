//! What differs between commits, for many pairs at once.
//!
//! The `git` command answers, since libgit2 compares whole trees where git skips the folders that are equal.

use super::Repo;
use crate::model::encoding::decode;
use anyhow::{Context, Result};
use std::collections::{BTreeSet, HashMap};

/// A partial clone would otherwise go to the network for each object that it lacks.
const OFFLINE: [&str; 2] = ["-c", "protocol.allow=never"];

/// An earlier and a later revision.
pub type Step = (String, String);

impl Repo {
    /// The paths that differ in each step. A step is left out if this clone lacks one of its commits.
    pub fn changes_in<'a>(&self, steps: &BTreeSet<&'a Step>) -> Result<HashMap<&'a Step, Vec<String>>> {
        let trees = self.trees_of(steps.iter().flat_map(|(from, to)| [from.as_str(), to.as_str()]).collect())?;
        let request_of = |(from, to): &Step| Some(format!("{} {}\n", trees.get(&**from)?, trees.get(&**to)?));
        let requests: Vec<(&Step, String)> = steps.iter().filter_map(|&step| Some((step, request_of(step)?))).collect();
        if requests.is_empty() {
            return Ok(HashMap::new());
        }

        let input: String = requests.iter().map(|(_, request)| request.as_str()).collect();
        let args = ["diff-tree", "--stdin", "-r", "--raw", "-z", "--no-renames", "--ignore-submodules=none"];
        let output = self.git().bytes(&[&OFFLINE[..], &args].concat(), input.as_bytes())?;
        let output = decode(&output);
        let mut unread: &str = &output;
        let mut changes = HashMap::new();
        for (step, request) in requests {
            // Git repeats each request before its answer.
            unread = unread.strip_prefix(&request).context("git diff-tree skipped a pair of trees")?;
            changes.insert(step, std::iter::from_fn(|| take_path(&mut unread)).collect());
        }
        Ok(changes)
    }

    /// A text that changes when commits may have been fetched. It starts no process.
    pub fn fetch_stamp(&self) -> String {
        let touched_by_a_fetch =
            [self.git_dir.join("FETCH_HEAD"), self.common_dir.join("objects/pack"), self.common_dir.join("shallow")];
        let times = touched_by_a_fetch.map(|path| path.metadata().and_then(|metadata| metadata.modified()).ok());
        blake3::hash(format!("{:?} {times:?}", self.common_dir).as_bytes()).to_hex()[..16].into()
    }

    /// The tree of each revision that this clone has.
    fn trees_of<'a>(&self, revisions: BTreeSet<&'a str>) -> Result<HashMap<&'a str, String>> {
        let input: String = revisions.iter().flat_map(|revision| [revision, "^{tree}\n"]).collect();
        let args = ["cat-file", "--batch-check=%(objectname)"];
        let output = self.git().bytes(&[&OFFLINE[..], &args].concat(), input.as_bytes())?;
        let output = decode(&output);
        // The answer for any other revision is its name and `missing`.
        let found = revisions.into_iter().zip(output.lines()).filter(|(_, answer)| !answer.contains(' '));
        Ok(found.map(|(revision, tree)| (revision, tree.to_owned())).collect())
    }
}

/// Takes `:WHAT_CHANGED<nul>PATH<nul>` off the front of git's output.
fn take_path(output: &mut &str) -> Option<String> {
    let (_what_changed, rest) = output.strip_prefix(':')?.split_once('\0')?;
    let (path, rest) = rest.split_once('\0')?;
    *output = rest;
    Some(path.into())
}
