//! A bare remote, and the clones of a team.

use super::repo::Repo;
use std::path::PathBuf;

pub struct Team {
    /// The repository that the remote was made from. It has the remote as its `origin`.
    pub first: Repo,
    pub remote: PathBuf,
}

impl Team {
    /// `first` must have a commit.
    pub fn around(first: Repo) -> Self {
        let remote = first.root.with_file_name("remote.git");
        first.git(&["clone", "-q", "--bare", ".", remote.to_str().unwrap()]);
        first.git(&["remote", "add", "origin", remote.to_str().unwrap()]);
        first.git(&["fetch", "-q"]);
        Self { first, remote }
    }

    /// Another clone, on a machine of its own.
    pub fn join(&self) -> Repo {
        self.join_with(&[])
    }

    /// Like [`Team::join`], with more options for `git clone`.
    pub fn join_with(&self, options: &[&str]) -> Repo {
        let clone = Repo::new();
        std::fs::remove_dir_all(clone.root.join(".git")).unwrap();
        clone.git(&[&["clone", "-q"], options, &[&format!("file://{}", self.remote.display()), "."]].concat());
        clone
    }

    /// Runs git in the remote.
    pub fn git(&self, args: &[&str]) -> String {
        self.first.git(&[&["--git-dir", self.remote.to_str().unwrap()], args].concat())
    }

    /// The full names of the remote's refs that hold the history, the oldest first.
    pub fn weeks(&self) -> Vec<String> {
        self.git(&["for-each-ref", "--format=%(refname)", "refs/flakelab"]).lines().map(String::from).collect()
    }
}
