//! Lays out a commit in a folder of its own, so that its tests can run beside the user's working tree.
//!
//! The folder becomes a new repository that borrows the objects of the user's, as `git clone --shared` does. A
//! linked worktree would be entered in the user's repository, and would inherit its hooks and filters.

use super::backend::GitVariables;
use super::process::Git;
use super::repo::Repo;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

/// The length of an object's ID in a repository that uses SHA-256.
const SHA256_ID_LENGTH: usize = 64;

/// These override the user's global settings, which could otherwise run a program or leave files out.
const SETTINGS: [(&str, &str); 3] =
    [("core.hooksPath", "/dev/null"), ("core.fsmonitor", "false"), ("core.sparseCheckout", "false")];

/// `info/attributes` outranks every `.gitattributes`, so this turns all filters off.
const NO_FILTERS: &str = "* -filter\n";

impl Repo {
    /// Lays out `revision` in `folder`, which has to be empty or missing, and outside the working tree. Returns the
    /// repository that the folder then is, with that commit as its detached HEAD. Deleting the folder removes it all.
    ///
    /// This repository is only read, and no hook or filter runs, so files in Git LFS stay pointers. Submodules are
    /// laid out if they are checked out here. Files that git ignores, such as installed dependencies, are not there.
    pub fn lay_out(&self, revision: &str, folder: &Path) -> Result<Repo> {
        let commit = self.commit_of(revision)?;
        let folder = self.prepare_folder(folder)?;
        self.check_out(&commit, &folder).with_context(|| format!("cannot lay out `{revision}` in {}", folder.display()))
    }

    /// Turns a repository that [`Repo::lay_out`] has made to another commit. Only the files that differ are written, and
    /// what builds have left stays. Returns the paths of those files.
    pub fn switch(&self, laid_out: &Repo, commit: &str) -> Result<Vec<String>> {
        let git = laid_out.git();
        let changed = git.records(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", "HEAD", commit])?;
        for path in changed.iter().map(|path| laid_out.root.join(path)).filter(|path| path.join(".git").is_dir()) {
            fs::remove_dir_all(&path).with_context(|| format!("cannot remove the submodule {}", path.display()))?;
        }
        git.execute(&["read-tree", "--reset", "-u", "--no-recurse-submodules", commit])?;
        git.execute(&["update-ref", "--no-deref", "HEAD", commit])?;
        self.lay_out_submodules(laid_out)?;
        Ok(changed)
    }

    /// Makes sure that there is an empty folder outside the working tree, and returns its absolute path.
    fn prepare_folder(&self, folder: &Path) -> Result<PathBuf> {
        let name = folder.display();
        let absolute = std::path::absolute(folder)?;
        let existing_part = absolute.ancestors().find_map(|path| path.canonicalize().ok()).unwrap_or_default();
        let is_in_tree = existing_part.starts_with(&self.root) && !existing_part.starts_with(&self.common_dir);
        ensure!(!is_in_tree, "{name} is inside the working tree. Lay the commit out in a folder outside it");

        fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {name}"))?;
        let is_empty = fs::read_dir(folder).with_context(|| format!("cannot read {name}"))?.next().is_none();
        ensure!(is_empty, "{name} is not empty. Lay the commit out in an empty folder");
        Ok(folder.canonicalize()?)
    }

    fn check_out(&self, commit: &str, folder: &Path) -> Result<Repo> {
        let git = Git { folder, variables: GitVariables::Ignored };
        initialise(git, commit)?;
        self.lend_objects(git)?;
        self.copy_excludes(folder)?;
        git.execute(&["update-ref", "--no-deref", "HEAD", commit])?;
        git.execute(&["read-tree", "--reset", "-u", "--no-recurse-submodules", commit])?;

        let laid_out = Repo::open(folder, GitVariables::Ignored)?;
        self.lay_out_submodules(&laid_out)?;
        Ok(laid_out)
    }

    /// What this clone alone ignores is no input in the new repository either, and nor are borrowed dependencies.
    fn copy_excludes(&self, folder: &Path) -> Result<()> {
        let own = fs::read(self.common_dir.join("info/exclude")).unwrap_or_default();
        write_file(&folder.join(".git/info/exclude"), &[&own[..], b"\nnode_modules\n.venv\n"].concat())
    }

    /// Lets the new repository, in which `borrower` runs, read every object that this one can.
    fn lend_objects(&self, borrower: Git) -> Result<()> {
        let git_dir = borrower.folder.join(".git");
        let objects = self.common_dir.join("objects").into_os_string().into_vec();
        write_file(&git_dir.join("objects/info/alternates"), &objects)?;

        // Without the list of commits whose parents were never fetched, a shallow history looks damaged.
        let shallow = self.common_dir.join("shallow");
        if shallow.exists() {
            fs::copy(shallow, git_dir.join("shallow"))?;
        }

        // What a partial clone lacks is fetched from its remote, into the new repository.
        if self.setting("remote.origin.promisor").is_some_and(|value| value == "true")
            && let Some(url) = self.setting("remote.origin.url")
        {
            borrower.execute(&["config", "--", "remote.origin.url", &url])?;
            borrower.execute(&["config", "remote.origin.promisor", "true"])?;
        }
        Ok(())
    }

    fn lay_out_submodules(&self, laid_out: &Repo) -> Result<()> {
        for entry in laid_out.ask(|git| git.index())? {
            let checked_out = self.root.join(&entry.path);
            let is_laid_out = || laid_out.root.join(&entry.path).join(".git").exists();
            if entry.is_submodule && checked_out.join(".git").exists() && !is_laid_out() {
                let submodule = Repo::open(&checked_out, GitVariables::Ignored)?;
                let commit = submodule.commit_of(&entry.blob).with_context(|| format!("submodule {}", entry.path))?;
                submodule.check_out(&commit, &laid_out.root.join(&entry.path))?;
            }
        }
        Ok(())
    }
}

/// Makes an empty repository that can hold `commit`, and that runs no hook and no filter.
fn initialise(git: Git, commit: &str) -> Result<()> {
    let object_format = if commit.len() == SHA256_ID_LENGTH { "sha256" } else { "sha1" };
    git.execute(&["init", "--quiet", "--template=", &format!("--object-format={object_format}")])?;
    for (key, value) in SETTINGS {
        git.execute(&["config", key, value])?;
    }
    write_file(&git.folder.join(".git/info/attributes"), NO_FILTERS.as_bytes())
}

fn write_file(path: &Path, content: &[u8]) -> Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, content).with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;
    use std::os::unix::fs::PermissionsExt;
    use tempfile::TempDir;

    fn git(folder: &Path, args: &[&str]) {
        let settings = ["user.name=test", "user.email=test@example.com", "commit.gpgSign=false"];
        let mut all_args: Vec<&str> = settings.into_iter().flat_map(|setting| ["-c", setting]).collect();
        all_args.extend(args);
        Git { folder, variables: GitVariables::Ignored }.execute(&all_args).unwrap();
    }

    fn commit_file(root: &Path, name: &str, content: &str) {
        fs::write(root.join(name), content).unwrap();
        git(root, &["add", "--all"]);
        git(root, &["commit", "--quiet", "--message=step"]);
    }

    /// Makes a repository whose `price.txt` holds `old` in the first commit and `new` in the second.
    fn shop(root: &Path, object_format: &str) -> Repo {
        fs::create_dir(root).unwrap();
        git(root, &["init", "--quiet", &format!("--object-format={object_format}")]);
        commit_file(root, "price.txt", "old");
        commit_file(root, "price.txt", "new");
        open(root)
    }

    fn open(root: &Path) -> Repo {
        Repo::open(root, GitVariables::Ignored).unwrap()
    }

    fn read(repo: &Repo, path: &str) -> String {
        fs::read_to_string(repo.root.join(path)).unwrap()
    }

    /// The content of every file below a folder, git's own included.
    fn all_files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
        let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
        let files = entries.map(ignore::DirEntry::into_path).filter(|path| path.is_file());
        files.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    }

    #[test]
    fn an_older_commit_becomes_a_clean_repository_and_the_original_is_untouched() {
        for object_format in ["sha1", "sha256"] {
            let temp = TempDir::new().unwrap();
            let repo = shop(&temp.path().join("shop"), object_format);
            fs::write(repo.root.join("price.txt"), "uncommitted").unwrap();
            let before = all_files(&repo.root);

            let laid_out = repo.lay_out("HEAD~1", &temp.path().join("old")).unwrap();

            assert_eq!(read(&laid_out, "price.txt"), "old");
            assert_eq!(laid_out.head().unwrap().commit, Some(repo.commit_of("HEAD~1").unwrap()));
            assert_eq!(laid_out.files().unwrap(), ["price.txt"]);
            assert!(laid_out.ask(|git| git.dirty()).unwrap().is_empty());
            assert!(all_files(&repo.root) == before);
        }
    }

    #[test]
    fn no_hook_or_filter_runs() {
        let temp = TempDir::new().unwrap();
        let repo = shop(&temp.path().join("shop"), "sha1");
        commit_file(&repo.root, ".gitattributes", "*.txt filter=noisy\n");
        let marker = temp.path().join("ran");
        let script = format!("touch '{}'", marker.display());
        git(&repo.root, &["config", "filter.noisy.smudge", &script]);
        for name in ["post-checkout", "post-index-change", "reference-transaction"] {
            let hook = repo.git_dir.join("hooks").join(name);
            write_file(&hook, format!("#!/bin/sh\n{script}\n").as_bytes()).unwrap();
            fs::set_permissions(hook, fs::Permissions::from_mode(0o755)).unwrap();
        }

        let laid_out = repo.lay_out("HEAD", &temp.path().join("copy")).unwrap();

        assert_eq!(read(&laid_out, "price.txt"), "new");
        assert!(!marker.exists());
    }

    #[test]
    fn shallow_and_partial_clones_are_laid_out() {
        let temp = TempDir::new().unwrap();
        let origin = shop(&temp.path().join("shop"), "sha1");
        git(&origin.root, &["config", "uploadpack.allowFilter", "true"]);
        let url = format!("file://{}", origin.root.display());
        git(temp.path(), &["clone", "--quiet", "--depth=1", &url, "shallow"]);
        git(temp.path(), &["clone", "--quiet", "--filter=blob:none", &url, "partial"]);

        let from_shallow = open(&temp.path().join("shallow")).lay_out("HEAD", &temp.path().join("one")).unwrap();
        assert_eq!(read(&from_shallow, "price.txt"), "new");
        git(&from_shallow.root, &["log"]);

        let partial = open(&temp.path().join("partial"));
        let before = all_files(&partial.root);
        let from_partial = partial.lay_out("HEAD~1", &temp.path().join("two")).unwrap();
        assert_eq!(read(&from_partial, "price.txt"), "old");
        assert!(all_files(&partial.root) == before);
    }

    #[test]
    fn a_submodule_is_laid_out_at_the_commit_that_the_revision_names() {
        let temp = TempDir::new().unwrap();
        let repo = shop(&temp.path().join("shop"), "sha1");
        let submodule = shop(&repo.root.join("vendor"), "sha1");
        commit_file(&repo.root, "notes.txt", "with the submodule");
        commit_file(&submodule.root, "price.txt", "newer");

        let laid_out = repo.lay_out("HEAD", &temp.path().join("copy")).unwrap();

        assert_eq!(read(&laid_out, "vendor/price.txt"), "new");
    }

    #[test]
    fn a_wrong_revision_or_folder_is_refused_before_anything_is_written() {
        let temp = TempDir::new().unwrap();
        let repo = shop(&temp.path().join("shop"), "sha1");
        let refusal = |revision, folder: &Path| repo.lay_out(revision, folder).unwrap_err().to_string();
        let before = all_files(temp.path());

        assert!(refusal("nowhere", &temp.path().join("copy")).contains("unknown revision `nowhere`"));
        assert!(refusal("--all", &temp.path().join("copy")).contains("unknown revision `--all`"));
        assert!(refusal("HEAD", &repo.root.join("copy")).contains("inside the working tree"));
        assert!(refusal("HEAD", temp.path()).contains("is not empty"));
        assert!(all_files(temp.path()) == before);
    }
}
