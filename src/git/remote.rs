//! Refs of our own on a remote, each of which holds a tree of files that only grows.
//!
//! The `git` command does the talking, in the user's repository, so that its credentials and proxies apply. No branch,
//! index or working tree is touched, and no hook runs.

use super::Repo;
use super::backend::Backend;
use super::process::{Git, error_message};
use crate::model::encoding::decode;
use crate::model::secrets::mask_credentials;
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::process::Output;

/// Where the refs are on the remote. A clone fetches only what is below `refs/heads` and `refs/tags`.
const SHARED: &str = "refs/flakelab/history/";
/// Below this, each remote has the copies that were last fetched.
const FETCHED: &str = "refs/flakelab/remotes/";

/// Our commits name nobody. Their date, in 2000, puts them at the very end of `git log --all`.
const COMMITTER: &str = "flakelab <flakelab@invalid> 946684800 +0000";
/// `git fast-import` builds a commit on a branch, which is reset before anything is written.
const SCRATCH_BRANCH: &str = "refs/flakelab/outgoing";

const NO_HOOKS: [&str; 2] = ["-c", "core.hooksPath=/dev/null"];

/// Each of these turns off something that the user's settings may ask of an ordinary fetch.
const FETCH_OPTIONS: [&str; 7] = [
    "--no-tags",
    "--no-prune-tags",
    "--no-recurse-submodules",
    "--no-write-fetch-head",
    "--no-auto-gc",
    "--no-filter",
    "--refmap=",
];
const PUSH_OPTIONS: [&str; 4] = ["--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no"];

/// Whether git may ask for a password on the terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prompts {
    Allowed,
    Refused,
}

pub struct Remote<'a> {
    repo: &'a Repo,
    /// A remote's name, a URL or a path.
    name: String,
    /// Stands for its URL, which may hold a password.
    id: String,
    prompts: Prompts,
    /// Two syncs in one clone take turns.
    _lock: File,
}

/// The commit of each ref, by the last part of its name.
pub type Tips = BTreeMap<String, String>;

/// A file in a commit.
pub struct TreeFile {
    pub path: String,
    pub blob: String,
    pub bytes: u64,
}

impl Repo {
    pub fn remote(&self, name: &str, prompts: Prompts) -> Result<Remote<'_>> {
        let url = self.git().answer(&["remote", "get-url", "--", name])?;
        let is_address = !name.starts_with('-') && (name.contains([':', '/']) || self.root.join(name).exists());
        ensure!(
            url.is_some() || is_address,
            "this repository has no remote named {name}. Name another, or add it with `git remote add {name} URL`"
        );
        let address = mask_credentials(url.as_deref().unwrap_or(name));
        let lock =
            File::open(&self.common_dir).with_context(|| format!("cannot open {}", self.common_dir.display()))?;
        // Where the file system has no locks, git's own still keep the refs safe.
        let _ = lock.lock();
        let id = format!("{:.12}", blake3::hash(address.as_bytes()).to_hex());
        let remote = Remote { repo: self, name: name.into(), id, prompts, _lock: lock };
        remote.remove_stale_locks();
        Ok(remote)
    }
}

impl Remote<'_> {
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its name, fit to be shown.
    pub fn name(&self) -> String {
        mask_credentials(&self.name)
    }

    /// Whether pushes go to another URL than fetches, as they do for someone who pushes to a fork.
    pub fn has_own_push_address(&self) -> Result<bool> {
        let fetched_from = self.git().answer(&["remote", "get-url", "--", &self.name])?;
        Ok(self.git().answer(&["remote", "get-url", "--push", "--", &self.name])? != fetched_from)
    }

    fn fetched_prefix(&self) -> String {
        format!("{FETCHED}{}/", self.id)
    }

    /// Only a sync writes these refs, and no other is running, so a lock among them was left by one that was killed.
    fn remove_stale_locks(&self) {
        let entries = fs::read_dir(self.repo.common_dir.join(self.fetched_prefix())).into_iter().flatten().flatten();
        for path in entries.map(|entry| entry.path()) {
            if path.extension().is_some_and(|ending| ending == "lock") {
                // If it stays, the fetch says so.
                let _ = fs::remove_file(path);
            }
        }
    }

    /// Brings the refs here, and drops the copies of those that have gone.
    pub fn fetch(&self) -> Result<Tips> {
        let prefix = self.fetched_prefix();
        // Our commits are older than all others, so git would otherwise offer them last.
        let tips = format!("--negotiation-tip={prefix}*");
        let refspec = format!("+{SHARED}*:{prefix}*");
        let last_args = ["--quiet", "--prune", &tips, "--", &self.name, &refspec];
        let output = self.talk(&[&["fetch"], &FETCH_OPTIONS[..], &last_args].concat())?;
        ensure!(output.status.success(), "cannot fetch from {}: {}", self.name(), complaint(&output));

        let format = "--format=%(objecttype) %(objectname) %(refname)";
        let listing = self.git().bytes(&["for-each-ref", format, &prefix], &[])?;
        let tip_of = |line: &str| {
            let (commit, name) = line.strip_prefix("commit ")?.split_once(' ')?;
            Some((name.strip_prefix(&prefix)?.to_owned(), commit.to_owned()))
        };
        Ok(decode(&listing).lines().filter_map(tip_of).collect())
    }

    pub fn files(&self, commit: &str) -> Result<Vec<TreeFile>> {
        let file_of = |record: &String| {
            let (facts, path) = record.split_once('\t')?;
            let [_mode, "blob", blob, bytes] = facts.split_whitespace().collect::<Vec<_>>()[..] else { return None };
            Some(TreeFile { path: path.into(), blob: blob.into(), bytes: bytes.parse().ok()? })
        };
        Ok(self.git().records(&["ls-tree", "-r", "-z", "--long", commit])?.iter().filter_map(file_of).collect())
    }

    pub fn contents(&self, blobs: &[&str]) -> Result<Vec<Vec<u8>>> {
        self.git().blobs(blobs)
    }

    /// Makes a commit that adds files to those of `parent`. No ref points to it yet.
    pub fn commit(&self, parent: Option<&str>, files: &[(&str, &[u8])]) -> Result<String> {
        let message = "Share test results\n";
        let mut script = Vec::new();
        write!(script, "commit {SCRATCH_BRANCH}\nmark :1\ncommitter {COMMITTER}\ndata {}\n{message}", message.len())?;
        if let Some(parent) = parent {
            writeln!(script, "from {parent}")?;
        }
        for (path, content) in files {
            writeln!(script, "M 100644 inline {path}\ndata {}", content.len())?;
            script.extend_from_slice(content);
            script.push(b'\n');
        }
        write!(script, "\nget-mark :1\nreset {SCRATCH_BRANCH}\n\ndone\n")?;
        // Records have too little in common for deltas to pay.
        let commit = self.git().bytes(&["fast-import", "--quiet", "--done", "--depth=0"], &script)?;
        Ok(decode(&commit).trim().to_owned())
    }

    /// Moves refs forward. It fails, and loses nothing, where someone else has moved one since the fetch.
    pub fn push(&self, tips: &Tips) -> Result<()> {
        self.send(tips.iter().map(|(name, commit)| format!("{commit}:{SHARED}{name}")).collect())
    }

    pub fn delete(&self, names: &[String]) -> Result<()> {
        self.send(names.iter().map(|name| format!(":{SHARED}{name}")).collect())
    }

    fn send(&self, refspecs: Vec<String>) -> Result<()> {
        // A mirror would take every ref, and refuses to be given some.
        let no_mirror = format!("remote.{}.mirror=false", self.name);
        let settings: &[&str] = if self.name.contains([':', '=']) { &[] } else { &["-c", &no_mirror] };
        let mut args = [settings, &["push", "--quiet"], &PUSH_OPTIONS[..], &["--", &self.name]].concat();
        args.extend(refspecs.iter().map(String::as_str));
        let output = self.talk(&args)?;
        if !output.status.success() {
            bail!("cannot push to {}: {}", self.name(), complaint(&output));
        }
        Ok(())
    }

    fn talk(&self, args: &[&str]) -> Result<Output> {
        let mut command = self.git().command(&[&NO_HOOKS[..], args].concat());
        match self.prompts {
            Prompts::Allowed => match std::env::var_os("GIT_TERMINAL_PROMPT") {
                Some(setting) => _ = command.env("GIT_TERMINAL_PROMPT", setting),
                None => _ = command.env_remove("GIT_TERMINAL_PROMPT"),
            },
            // ssh would ask on the terminal. It is told to ask the user's own dialog instead, or else to fail.
            Prompts::Refused => {
                let dialog = std::env::var_os("SSH_ASKPASS").unwrap_or_else(|| "false".into());
                command.env("SSH_ASKPASS_REQUIRE", "force").env("SSH_ASKPASS", dialog);
            }
        }
        tracing::debug!("git {}", mask_credentials(&shell_words::join(args)));
        command.output().context("cannot run git. Install it, or put it on PATH")
    }

    fn git(&self) -> Git<'_> {
        self.repo.git()
    }
}

/// What git said, without its hints, which are about branches.
fn complaint(output: &Output) -> String {
    let message = error_message(output);
    let is_telling = |line: &&str| !line.is_empty() && !line.starts_with("hint:") && !line.starts_with("warning:");
    let lines: Vec<&str> = message.lines().map(str::trim).filter(is_telling).collect();
    mask_credentials(lines.join(" ").trim_start_matches("fatal: "))
}
