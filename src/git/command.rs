//! The facts about a repository, as the `git` command gives them.

use super::backend::{Backend, Delta, EXECUTABLE_MODE, Head, IndexEntry, Location, NewContent, SUBMODULE_MODE};
use super::process::{Git, error_message};
use crate::model::encoding::decode;
use anyhow::{Context, Result, bail};
use std::collections::HashMap;
use std::path::Path;

/// Finds the repository around the folder in which `git` runs.
pub fn locate(git: Git) -> Result<Location> {
    let folder = git.folder;
    let output = git.run(&["rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir"], &[])?;
    if !output.status.success() {
        if looks_like_repository(folder) {
            bail!("git cannot use the repository at {}: {}", folder.display(), error_message(&output));
        }
        bail!("{} is not in a git repository. Change to one, run `git init`, or try `flakelab demo`", folder.display());
    }
    let text = decode(&output.stdout);
    let lines: Vec<&str> = text.lines().collect();
    let [root, git_dir, common_dir] = lines[..] else {
        bail!("this repository has no working tree. Run flakelab in a checkout");
    };
    Ok(Location {
        root: folder.join(root).canonicalize()?,
        git_dir: folder.join(git_dir).canonicalize()?,
        common_dir: folder.join(common_dir).canonicalize()?,
        needs_command: true,
    })
}

/// Whether a folder is inside a checkout or a bare repository, whatever git makes of that.
fn looks_like_repository(folder: &Path) -> bool {
    let is_bare = |folder: &Path| folder.join("HEAD").is_file() && folder.join("objects").is_dir();
    folder.ancestors().any(|folder| folder.join(".git").exists() || is_bare(folder))
}

/// The side that a commit is compared with.
#[derive(Clone, Copy, PartialEq)]
enum Against {
    Index,
    WorkingTree,
}

impl Git<'_> {
    /// Lists a few paths, changed or not. `git diff-index` would read every tree in order to compare them.
    fn look_up(&self, commit: Option<&str>, paths: &[String]) -> Result<Vec<Delta>> {
        let mut present = self.records_for(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"], paths)?;
        // A path with a merge conflict is listed once for each side.
        present.dedup();
        let tree = match commit {
            Some(commit) => self.records_for(&["ls-tree", "-z", commit], paths)?,
            None => Vec::new(),
        };
        let mut old_blobs = HashMap::new();
        for record in &tree {
            // A record is `MODE blob ID<tab>PATH`.
            if let Some((_mode, rest)) = record.split_once(" blob ")
                && let Some((id, path)) = rest.split_once('\t')
            {
                old_blobs.insert(path, id);
            }
        }
        let to_delta = |path: String| {
            let old_blob = old_blobs.get(path.as_str()).map(|id| id.to_string());
            Delta { path, old_blob, new: NewContent::WorkingTree }
        };
        Ok(present.into_iter().map(to_delta).collect())
    }

    fn records_for(&self, args: &[&str], paths: &[String]) -> Result<Vec<String>> {
        let mut args = args.to_vec();
        args.push("--");
        args.extend(paths.iter().map(String::as_str));
        self.records(&args)
    }

    fn diff(&self, commit: Option<&str>, against: Against) -> Result<Vec<Delta>> {
        let old_tree = match commit {
            Some(commit) => commit.to_owned(),
            None => self.answer(&["hash-object", "-t", "tree", "--stdin"])?.context("git has no empty tree")?,
        };
        let mut args = vec!["diff-index", "--raw", "-z", "--no-renames", "--ignore-submodules"];
        if against == Against::Index {
            args.push("--cached");
        }
        args.extend([&old_tree, "--"]);
        // Each change is two records: what changed, and the path.
        let records = self.records(&args)?;
        Ok(records.chunks_exact(2).filter_map(|pair| parse_delta(&pair[0], &pair[1], against)).collect())
    }
}

/// Reads `:OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS`.
fn parse_delta(change: &str, path: &str, against: Against) -> Option<Delta> {
    let fields: Vec<&str> = change.split(' ').collect();
    let [_old_mode, _new_mode, old_id, new_id, status] = fields[..] else { return None };
    let new = if status == "D" {
        NewContent::Deleted
    } else if against == Against::Index {
        object_id(new_id).map_or(NewContent::WorkingTree, NewContent::Blob)
    } else {
        NewContent::WorkingTree
    };
    Some(Delta { path: path.to_owned(), old_blob: object_id(old_id), new })
}

/// Git writes an ID of zeros where there is no object.
fn object_id(id: &str) -> Option<String> {
    id.bytes().any(|digit| digit != b'0').then(|| id.to_owned())
}

/// Reads `TAG MODE ID STAGE<tab>PATH`.
fn parse_index_entry(record: &str) -> Option<IndexEntry> {
    const ORDINARY_TAG: &str = "H";
    let (fields, path) = record.split_once('\t')?;
    let fields: Vec<&str> = fields.split(' ').collect();
    let [tag, mode, blob, _stage] = fields[..] else { return None };
    let mode = u32::from_str_radix(mode, 8).ok()?;
    Some(IndexEntry {
        path: path.to_owned(),
        blob: blob.to_owned(),
        executable: mode == EXECUTABLE_MODE,
        is_submodule: mode == SUBMODULE_MODE,
        unchecked: tag != ORDINARY_TAG,
    })
}

/// Reads `XY PATH`, and gives the path if `Y` says that the working copy differs from the index.
fn parse_dirty_path(record: &str) -> Option<String> {
    let (status, path) = record.split_at_checked("XY ".len())?;
    (status.as_bytes()[1] != b' ').then(|| path.to_owned())
}

/// Takes `ID TYPE SIZE<newline>CONTENT<newline>` off the front of the output of `git cat-file --batch`.
fn take_object(output: &mut &[u8]) -> Option<Vec<u8>> {
    let header_end = memchr::memchr(b'\n', output)?;
    let size: usize = decode(&output[..header_end]).rsplit(' ').next()?.parse().ok()?;
    let (content, rest) = output[header_end + 1..].split_at_checked(size)?;
    *output = rest.strip_prefix(b"\n")?;
    Some(content.to_vec())
}

impl Backend for Git<'_> {
    fn head(&self) -> Result<Head> {
        let commit = self.resolve("HEAD")?;
        let branch = self.answer(&["symbolic-ref", "-q", "--short", "HEAD"])?;
        Ok(Head { commit, branch })
    }

    fn resolve(&self, revision: &str) -> Result<Option<String>> {
        self.answer(&["rev-parse", "-q", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        self.answer(&["merge-base", one, other])
    }

    fn index(&self) -> Result<Vec<IndexEntry>> {
        let records = self.records(&["ls-files", "-z", "--stage", "-v"])?;
        Ok(records.iter().filter_map(|record| parse_index_entry(record)).collect())
    }

    fn dirty(&self) -> Result<Vec<String>> {
        let records = self.records(&["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"])?;
        Ok(records.iter().filter_map(|record| parse_dirty_path(record)).collect())
    }

    fn staged(&self, commit: Option<&str>) -> Result<Vec<Delta>> {
        self.diff(commit, Against::Index)
    }

    fn working(&self, commit: Option<&str>, only: &[String]) -> Result<Vec<Delta>> {
        if !only.is_empty() {
            return self.look_up(commit, only);
        }
        let (tracked, untracked) = rayon::join(
            || self.diff(commit, Against::WorkingTree),
            || self.records(&["ls-files", "-z", "--others", "--exclude-standard"]),
        );
        let mut deltas = tracked?;
        for path in untracked? {
            deltas.push(Delta { path, old_blob: None, new: NewContent::WorkingTree });
        }
        Ok(deltas)
    }

    fn blobs(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let request = ids.join("\n") + "\n";
        let output = self.bytes(&["cat-file", "--batch"], request.as_bytes())?;
        let mut unread = output.as_slice();
        let mut blobs = Vec::new();
        for id in ids {
            blobs.push(take_object(&mut unread).with_context(|| format!("git has no object {id}. Run `git fsck`"))?);
        }
        Ok(blobs)
    }
}
