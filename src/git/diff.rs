//! Which lines of which files a scope adds.

use super::{Backend, Delta, Repo, Side};
use anyhow::{Result, bail};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;
use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Scope {
    #[default]
    Uncommitted,
    Staged,
    /// Everything since the merge base with a revision, uncommitted work included.
    Base(String),
    All,
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uncommitted => f.write_str("uncommitted"),
            Self::Staged => f.write_str("staged"),
            Self::Base(revision) => write!(f, "since {revision}"),
            Self::All => f.write_str("all files"),
        }
    }
}

/// A file in the scope.
#[derive(Debug)]
pub struct Changed {
    pub path: String,
    /// The content to scan when it is not the working copy.
    pub staged: Option<Vec<u8>>,
    /// The earlier content, under this name or the one that it had.
    pub old: Option<Vec<u8>>,
}

/// A set of line numbers, counted from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lines(Vec<Range<u32>>);

impl Lines {
    /// The lines of `new` that are not in `old`. A change of line endings alone adds none.
    pub fn added(old: Option<&str>, new: &str) -> Result<Self> {
        let Some(old) = old else { return Ok(Self(std::iter::once(1..u32::MAX).collect())) };
        let uniform = |text: &str| text.lines().flat_map(|line| [line, "\n"]).collect::<String>();
        let (old, new) = (uniform(old), uniform(new));
        let mut options = git2::DiffOptions::new();
        options.context_lines(0).force_text(true).indent_heuristic(true);
        let patch = git2::Patch::from_buffers(old.as_bytes(), None, new.as_bytes(), None, Some(&mut options))?;
        let hunks = (0..patch.num_hunks()).map(|index| {
            let (hunk, _) = patch.hunk(index)?;
            Ok(hunk.new_start()..hunk.new_start() + hunk.new_lines())
        });
        Ok(Self(hunks.collect::<Result<_>>()?))
    }

    pub fn touch(&self, lines: Range<u32>) -> bool {
        self.0.iter().any(|added| added.start.max(lines.start) < added.end.min(lines.end))
    }
}

impl Repo {
    /// The `wanted` files in a scope, by path. With `only`, other paths may be left out.
    pub fn changes(&self, scope: &Scope, only: &[String], wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Changed>> {
        if *scope == Scope::All {
            let files = if only.is_empty() { self.files()? } else { self.unignored(only)? };
            let files = files.into_iter().filter(|path| wanted(path));
            return Ok(files.map(|path| Changed { path, staged: None, old: None }).collect());
        }
        self.ask(|git| {
            let from = self.starting_point(git, scope)?;
            let mut deltas = match scope {
                Scope::Staged => git.staged(from.as_deref())?,
                _ => git.working(from.as_deref(), only)?,
            };
            // A new file may be a renamed one, whose old name is outside `only`.
            if !only.is_empty() && deltas.iter().any(|delta| delta.old_blob.is_none() && wanted(&delta.path)) {
                deltas = git.working(from.as_deref(), &[])?;
            }
            deltas.retain(|delta| wanted(&delta.path));
            self.load(git, deltas)
        })
    }

    /// Every path whose content a scope changes, deleted ones included.
    pub fn changed_paths(&self, scope: &Scope) -> Result<BTreeSet<String>> {
        self.ask(|git| {
            let from = self.starting_point(git, scope)?;
            let (dirty, staged) = (git.dirty()?, git.staged(from.as_deref())?);
            Ok(staged.into_iter().map(|delta| delta.path).chain(dirty).collect())
        })
    }

    fn unignored(&self, only: &[String]) -> Result<Vec<String>> {
        Ok(self.ask(|git| git.working(None, only))?.into_iter().map(|delta| delta.path).collect())
    }

    fn starting_point(&self, git: &dyn Backend, scope: &Scope) -> Result<Option<String>> {
        let Scope::Base(revision) = scope else { return git.resolve("HEAD").or_else(|_| Ok(git.head()?.commit)) };
        let Some(base) = git.resolve(revision)? else {
            bail!("unknown revision `{revision}`. Check its spelling, or fetch it first");
        };
        let Some(head) = git.head()?.commit else { bail!("there is no commit yet to compare. Leave out --base") };
        match git.merge_base(&base, &head)? {
            None if self.common_dir.join("shallow").exists() => bail!(
                "this shallow clone has no merge base with `{revision}`. Run `git fetch --unshallow`, \
                 or check out with a fetch depth of 0"
            ),
            None => bail!("HEAD and `{revision}` have no merge base. Name a revision that this branch came from"),
            found => Ok(found),
        }
    }

    fn load(&self, git: &dyn Backend, deltas: Vec<Delta>) -> Result<Vec<Changed>> {
        let mut ids = Vec::new();
        for delta in &deltas {
            ids.extend(delta.old_blob.as_deref());
            if let Side::Blob(id) = &delta.new {
                ids.push(id);
            }
        }
        let mut blobs = git.blobs(&ids)?.into_iter();
        let (mut files, mut deleted) = (BTreeMap::new(), BTreeMap::new());
        for Delta { path, old_blob, new } in deltas {
            let old = old_blob.and_then(|_| blobs.next());
            match new {
                // Taken out of the index but still on disk: it is listed again, as untracked.
                Side::Deleted => deleted.extend(old.map(|old| (path, old))),
                Side::Blob(_) => files.extend([(path.clone(), Changed { path, staged: blobs.next(), old })]),
                Side::WorkingTree => files.extend([(path.clone(), Changed { path, staged: None, old })]),
            }
        }
        let mut files: Vec<Changed> = files.into_values().collect();
        self.follow_renames(&mut files, deleted.into_values().collect());
        Ok(files)
    }

    /// Git pairs only staged renames. This also pairs a plain `mv`, by git's measure: half the content kept.
    fn follow_renames(&self, files: &mut [Changed], deleted: Vec<Vec<u8>>) {
        if deleted.is_empty() {
            return;
        }
        let old_lines: Vec<_> = deleted.iter().map(|content| line_set(content)).collect();
        let mut pairs = Vec::new();
        for (new, file) in files.iter().enumerate().filter(|(_, file)| file.old.is_none()) {
            let content = file.staged.clone().or_else(|| std::fs::read(self.root.join(&file.path)).ok());
            let content = content.unwrap_or_default();
            let lines = line_set(&content);
            let scores =
                old_lines.iter().map(|old| 100 * old.intersection(&lines).count() / old.len().max(lines.len()).max(1));
            pairs.extend(scores.enumerate().filter(|&(_, score)| score >= 50).map(|(old, score)| (score, new, old)));
        }
        pairs.sort_by_key(|&(score, ..)| std::cmp::Reverse(score));
        let mut taken = HashSet::new();
        for (_, new, old) in pairs {
            if files[new].old.is_none() && taken.insert(old) {
                files[new].old = Some(deleted[old].clone());
            }
        }
    }
}

fn line_set(content: &[u8]) -> HashSet<&[u8]> {
    content.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_added_lines_whatever_the_line_endings() {
        let added = Lines::added(Some("a\nb\nc"), "a\r\nnew\r\nb\r\nc\r\nlast\r\n").unwrap();
        assert_eq!((1..=5).filter(|&line| added.touch(line..line + 1)).collect::<Vec<_>>(), [2, 5]);
    }

    #[test]
    fn a_deletion_adds_nothing() {
        assert!(!Lines::added(Some("a\nb\nc\n"), "a\nc\n").unwrap().touch(1..9));
    }
}
