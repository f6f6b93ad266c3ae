//! Git's facts through the `git` command.

use super::{Backend, Delta, Entry, Head, Repo, Side};
use anyhow::{Context, Result, anyhow, bail};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{self, Output, Stdio};

pub struct Command<'a>(pub &'a Repo);

fn run(folder: &Path, args: &[&str], input: &[u8]) -> Result<Output> {
    // No monitor hook and no index refresh: looking must neither run anything nor wake the watcher.
    let mut child = process::Command::new("git")
        .args(["-c", "core.fsmonitor=false", "--no-optional-locks", "--literal-pathspecs"])
        .args(args)
        .current_dir(folder)
        .env("LC_ALL", "C")
        .env("GIT_TERMINAL_PROMPT", "0")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot run git. Install it, or put it on PATH")?;
    let stdin = child.stdin.take();
    std::thread::scope(|scope| {
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        Ok(child.wait_with_output()?)
    })
}

/// A short answer, if git has one.
pub fn line(repo: &Repo, args: &[&str]) -> Option<String> {
    let output = run(&repo.root, args, &[]).ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned()).filter(|line| !line.is_empty())
}

fn complaint(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("fatal: ").to_owned()
}

pub fn discover(folder: &Path) -> Result<Repo> {
    let output = run(folder, &["rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir"], &[])?;
    if !output.status.success() {
        let complaint = complaint(&output);
        if complaint.starts_with("not a git repository") {
            bail!(
                "{} is not in a git repository. Change to one, run `git init`, or try `flakelab demo`",
                folder.display()
            );
        }
        bail!("git cannot use the repository at {}: {complaint}", folder.display());
    }
    let text = String::from_utf8_lossy(&output.stdout);
    let paths = text.lines().map(|line| folder.join(line).canonicalize()).collect::<Result<Vec<PathBuf>, _>>()?;
    let [root, git_dir, common_dir] =
        paths.try_into().map_err(|_| anyhow!("this repository has no working tree. Run flakelab in a checkout"))?;
    Ok(Repo { root, git_dir, common_dir, needs_command: true, own_folder: None, own_files: Vec::new() })
}

impl Command<'_> {
    fn bytes(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = run(&self.0.root, args, input)?;
        if !output.status.success() {
            bail!("git {} failed: {}", args[0], complaint(&output));
        }
        Ok(output.stdout)
    }

    fn records(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(String::from_utf8_lossy(&self.bytes(args, &[])?).split_terminator('\0').map(str::to_owned).collect())
    }

    /// One line, or `None` where git's answer is "there is none".
    fn optional(&self, args: &[&str]) -> Result<Option<String>> {
        let output = run(&self.0.root, args, &[])?;
        Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned()))
    }

    /// A few paths, changed or not. `diff-index` would read every tree to compare them.
    fn look_up(&self, from: Option<&str>, paths: &[String]) -> Result<Vec<Delta>> {
        let list = |args: &[&str]| {
            self.records(&[args, &["--"], &paths.iter().map(String::as_str).collect::<Vec<_>>()].concat())
        };
        let mut present = list(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
        present.dedup();
        let old = from.map(|commit| list(&["ls-tree", "-z", commit])).transpose()?.unwrap_or_default();
        let old_blob = |path: &str| {
            old.iter()
                .filter_map(|record| record.split_once(" blob ")?.1.split_once('\t'))
                .find(|(_, it)| *it == path)
                .map(|(id, _)| id.into())
        };
        Ok(present.into_iter().map(|path| Delta { old_blob: old_blob(&path), path, new: Side::WorkingTree }).collect())
    }

    fn diff(&self, cached: bool, from: Option<&str>) -> Result<Vec<Delta>> {
        let from = match from {
            Some(commit) => commit.to_owned(),
            None => self.optional(&["hash-object", "-t", "tree", "--stdin"])?.context("git has no empty tree")?,
        };
        let mut args = vec!["diff-index", "--raw", "-z", "--no-renames", "--ignore-submodules"];
        args.extend(cached.then_some("--cached"));
        args.extend([&from, "--"]);
        let real = |id: &str| id.bytes().any(|digit| digit != b'0').then(|| id.to_owned());
        let records = self.records(&args)?;
        let deltas = records.chunks_exact(2).filter_map(|pair| {
            let [_, _, old, new, status] = pair[0].split(' ').collect::<Vec<_>>()[..] else { return None };
            let new = match real(new) {
                _ if status == "D" => Side::Deleted,
                Some(id) if cached => Side::Blob(id),
                _ => Side::WorkingTree,
            };
            Some(Delta { path: pair[1].clone(), old_blob: real(old), new })
        });
        Ok(deltas.collect())
    }
}

impl Backend for Command<'_> {
    fn head(&self) -> Result<Head> {
        Ok(Head { commit: self.resolve("HEAD")?, branch: self.optional(&["symbolic-ref", "-q", "--short", "HEAD"])? })
    }

    fn resolve(&self, revision: &str) -> Result<Option<String>> {
        self.optional(&["rev-parse", "-q", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        self.optional(&["merge-base", one, other])
    }

    fn index(&self) -> Result<Vec<Entry>> {
        let entries = self.records(&["ls-files", "-z", "--stage", "-v"])?.into_iter().filter_map(|record| {
            let (fields, path) = record.split_once('\t')?;
            let [tag, mode, blob, _] = fields.split(' ').collect::<Vec<_>>()[..] else { return None };
            Some(Entry { path: path.into(), blob: blob.into(), executable: mode == "100755", unchecked: tag != "H" })
        });
        Ok(entries.collect())
    }

    fn dirty(&self) -> Result<Vec<String>> {
        let records = self.records(&["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"])?;
        let differs = |record: &&String| record.as_bytes().get(1) != Some(&b' ');
        Ok(records.iter().filter(differs).filter_map(|record| Some(record.get(3..)?.to_owned())).collect())
    }

    fn staged(&self, from: Option<&str>) -> Result<Vec<Delta>> {
        self.diff(true, from)
    }

    fn working(&self, from: Option<&str>, only: &[String]) -> Result<Vec<Delta>> {
        if !only.is_empty() {
            return self.look_up(from, only);
        }
        let args = ["ls-files", "-z", "--others", "--exclude-standard"];
        let (deltas, untracked) = rayon::join(|| self.diff(false, from), || self.records(&args));
        let untracked = untracked?.into_iter().map(|path| Delta { path, old_blob: None, new: Side::WorkingTree });
        Ok(deltas?.into_iter().chain(untracked).collect())
    }

    fn blobs(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let output = self.bytes(&["cat-file", "--batch"], (ids.join("\n") + "\n").as_bytes())?;
        let mut rest = &output[..];
        let mut next = || {
            let end = memchr::memchr(b'\n', rest)?;
            let size: usize = str::from_utf8(&rest[..end]).ok()?.rsplit(' ').next()?.parse().ok()?;
            let content = rest.get(end + 1..end + 1 + size)?.to_vec();
            rest = rest.get(end + size + 2..)?;
            Some(content)
        };
        ids.iter().map(|id| next().with_context(|| format!("git has no object {id}. Run `git fsck`"))).collect()
    }
}
