//! Git's facts through libgit2.

use super::{Backend, Delta, Entry, Head, Repo, Side};
use anyhow::Result;
use git2::{Diff, DiffOptions, ErrorCode, Oid, Repository, RepositoryOpenFlags, Tree};
use std::ffi::OsStr;
use std::path::Path;

/// About 2,000 files. Beyond it, git's threaded status wins back the cost of starting a process.
const LARGE_INDEX_BYTES: u64 = 200_000;

pub struct Library(Repository);

fn open(folder: &Path) -> Result<Repository, git2::Error> {
    // Hooks name a temporary index in the environment.
    Repository::open_ext(folder, RepositoryOpenFlags::FROM_ENV, [] as [&OsStr; 0])
}

pub fn discover(folder: &Path) -> Option<Repo> {
    let repository = open(folder).ok()?;
    let large = repository.path().join("index").metadata().is_ok_and(|index| index.len() > LARGE_INDEX_BYTES);
    Some(Repo {
        root: repository.workdir()?.canonicalize().ok()?,
        git_dir: repository.path().canonicalize().ok()?,
        common_dir: repository.commondir().canonicalize().ok()?,
        needs_command: large || is_misread(&repository).unwrap_or(true),
        own_folder: None,
        own_files: Vec::new(),
    })
}

/// libgit2 raises no error for these: it shows files outside a sparse cone as deleted, and cannot
/// fetch what a partial clone left out.
fn is_misread(repository: &Repository) -> Result<bool> {
    let config = repository.config()?;
    Ok(config.get_bool("core.sparseCheckout").unwrap_or(false)
        || config.get_string("extensions.partialClone").is_ok()
        || config.get_bool("remote.origin.promisor").unwrap_or(false))
}

pub fn create(folder: &Path) -> Result<()> {
    let repository = Repository::init_opts(folder, git2::RepositoryInitOptions::new().initial_head("main"))?;
    let mut index = repository.index()?;
    index.add_all(["*"], git2::IndexAddOption::DEFAULT, None)?;
    index.write()?;
    let tree = repository.find_tree(index.write_tree()?)?;
    let author = git2::Signature::now("flakelab", "flakelab@localhost")?;
    repository.commit(Some("HEAD"), &author, &author, "Start the project", &tree, &[])?;
    Ok(())
}

impl Library {
    pub fn open(repo: &Repo) -> Result<Self> {
        Ok(Self(open(&repo.root)?))
    }

    fn tree(&self, commit: Option<&str>) -> Result<Option<Tree<'_>>> {
        commit.map(|commit| Ok(self.0.find_commit(Oid::from_str(commit)?)?.tree()?)).transpose()
    }
}

fn options() -> DiffOptions {
    let mut options = DiffOptions::new();
    options.include_untracked(true).recurse_untracked_dirs(true).include_typechange(true);
    options.skip_binary_check(true).disable_pathspec_match(true);
    options
}

fn deltas(diff: &Diff, new_side: impl Fn(Oid) -> Side) -> Vec<Delta> {
    let deltas = diff.deltas().map(|delta| Delta {
        path: String::from_utf8_lossy(delta.new_file().path_bytes().unwrap_or_default()).into(),
        old_blob: Some(delta.old_file().id()).filter(|id| !id.is_zero()).map(|id| id.to_string()),
        new: if delta.status() == git2::Delta::Deleted { Side::Deleted } else { new_side(delta.new_file().id()) },
    });
    deltas.collect()
}

impl Backend for Library {
    fn head(&self) -> Result<Head> {
        let head = self.0.find_reference("HEAD")?;
        let branch = head.symbolic_target()?.and_then(|name| name.strip_prefix("refs/heads/")).map(str::to_owned);
        let commit = match self.0.head() {
            Err(error) if error.code() == ErrorCode::UnbornBranch => None,
            head => head?.target().map(|id| id.to_string()),
        };
        Ok(Head { commit, branch })
    }

    fn resolve(&self, revision: &str) -> Result<Option<String>> {
        Ok(Some(self.0.revparse_single(revision)?.peel_to_commit()?.id().to_string()))
    }

    fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        Ok(Some(self.0.merge_base(Oid::from_str(one)?, Oid::from_str(other)?)?.to_string()))
    }

    fn index(&self) -> Result<Vec<Entry>> {
        let index = self.0.index()?;
        let entries = index.iter().map(|entry| Entry {
            path: String::from_utf8_lossy(&entry.path).into(),
            blob: entry.id.to_string(),
            executable: entry.mode == 0o100_755,
            unchecked: entry.flags & git2::IndexEntryFlag::VALID.bits() != 0
                || entry.flags_extended & git2::IndexEntryExtendedFlag::SKIP_WORKTREE.bits() != 0,
        });
        Ok(entries.collect())
    }

    fn dirty(&self) -> Result<Vec<String>> {
        let diff = self.0.diff_index_to_workdir(None, Some(&mut options()))?;
        Ok(deltas(&diff, |_| Side::WorkingTree).into_iter().map(|delta| delta.path).collect())
    }

    fn staged(&self, from: Option<&str>) -> Result<Vec<Delta>> {
        let diff = self.0.diff_tree_to_index(self.tree(from)?.as_ref(), None, Some(&mut options()))?;
        Ok(deltas(&diff, |id| if id.is_zero() { Side::WorkingTree } else { Side::Blob(id.to_string()) }))
    }

    fn working(&self, from: Option<&str>, only: &[String]) -> Result<Vec<Delta>> {
        let mut options = options();
        for path in only {
            options.pathspec(path);
        }
        let diff = self.0.diff_tree_to_workdir_with_index(self.tree(from)?.as_ref(), Some(&mut options))?;
        Ok(deltas(&diff, |_| Side::WorkingTree))
    }

    fn blobs(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>> {
        ids.iter().map(|id| Ok(self.0.find_blob(Oid::from_str(id)?)?.content().to_vec())).collect()
    }
}
