//! Finds the project's file that a stack trace names, and reads it as it was when the test ran.

use super::code::Code;
use super::pattern;
use crate::git::Repo;
use crate::model::encoding::decode;
use regex::Regex;
use std::collections::HashMap;
use std::fs;
use std::sync::{Arc, LazyLock};

/// A larger file was generated, and would take long to parse.
const MOST_BYTES: usize = 2 << 20;

/// Where the libraries and the languages' own sources lie. A project may have files of the same names.
static LIBRARY: LazyLock<Regex> = LazyLock::new(|| {
    let installed = r"(?:^|/)(?:node_modules|vendor|pkg/mod|\.cargo|\.rustup|rustc|lib/python[0-9.]*|Lib)/";
    let go_root =
        r"/src/(?:runtime|testing|reflect|sync|internal/(?:runtime|sync))/[^/]*\.go$|/go[0-9.-]*/src/[a-z/]+\.go$";
    pattern(&format!("^node:|{installed}|{go_root}"))
});

/// Which state of the source a failure's lines refer to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version<'a> {
    /// The test has just run in the working tree.
    WorkingTree,
    /// The test ran elsewhere or earlier, at this commit if one is known.
    Reported(Option<&'a str>),
    /// The test ran on a tree that has been edited since. Only a trace that quotes its lines can be placed.
    Lost,
}

pub struct Sources {
    repo: Repo,
    /// The repository's paths, by the names of their files.
    paths: Option<HashMap<String, Vec<String>>>,
    /// The full ID of each commit that git has.
    commits: HashMap<String, Option<String>>,
    /// By their commits and paths. The working tree's have no commit.
    files: HashMap<(Option<String>, String), Option<Arc<Code>>>,
}

impl Sources {
    pub fn new(repo: &Repo) -> Self {
        Self { repo: repo.clone(), paths: None, commits: HashMap::new(), files: HashMap::new() }
    }

    /// The commits in which to look for a failure's statements, the likeliest first. `None` is the working tree.
    pub fn states(&mut self, version: Version) -> Vec<Option<String>> {
        let Version::Reported(Some(name)) = version else { return vec![None] };
        match self.commits.entry(name.into()).or_insert_with(|| self.repo.commit_of(name).ok()) {
            Some(commit) => vec![Some(commit.clone()), None],
            None => vec![None],
        }
    }

    /// The repository's path for a file in a stack trace, which may have another root or only be a name. Among
    /// equals it is the one nearest to the test.
    pub fn find(&mut self, reported: &str, test_path: &str) -> Option<String> {
        let reported = reported.replace('\\', "/");
        let reported = match reported.rsplit_once("-packages/") {
            // A project may be tested as an installed package, as tox does it.
            Some((_, installed)) => Some(installed).filter(|installed| installed.contains('/'))?,
            None if LIBRARY.is_match(&reported) && !reported.ends_with(test_path) => return None,
            None => &reported,
        };
        let parts: Vec<&str> = reported.rsplit('/').take_while(|part| !matches!(*part, "." | "..")).collect();
        let paths = self.paths.get_or_insert_with(|| by_name(&self.repo));

        let mut ranked = Vec::new();
        for path in paths.get(*parts.first()?)? {
            let shared = path.rsplit('/').zip(&parts).take_while(|(ours, theirs)| ours == *theirs).count();
            // Kotlin's folders need not follow its packages.
            if shared == parts.len() || shared == path.split('/').count() || path.ends_with(".kt") {
                let nearness =
                    path.split('/').zip(test_path.split('/')).take_while(|(one, other)| one == other).count();
                ranked.push(((shared, nearness, std::cmp::Reverse(path.split('/').count())), path));
            }
        }
        ranked.sort_unstable();
        let (rank, best) = ranked.pop()?;
        ranked.last().is_none_or(|(next_rank, _)| *next_rank != rank).then(|| best.clone())
    }

    pub fn code(&mut self, commit: Option<&str>, path: &str) -> Option<Arc<Code>> {
        let file = self.files.entry((commit.map(Into::into), path.into())).or_insert_with(|| {
            let bytes = read(&self.repo, commit, path).filter(|bytes| bytes.len() <= MOST_BYTES)?;
            Some(Arc::new(Code::new(path, decode(&bytes).into_owned())))
        });
        file.clone()
    }
}

fn read(repo: &Repo, commit: Option<&str>, path: &str) -> Option<Vec<u8>> {
    if let Some(commit) = commit {
        return repo.content_at(commit, path);
    }
    let path = repo.root.join(path);
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MOST_BYTES as u64)?;
    fs::read(path).ok()
}

fn by_name(repo: &Repo) -> HashMap<String, Vec<String>> {
    let mut paths: HashMap<String, Vec<String>> = HashMap::new();
    for path in repo.files().unwrap_or_default() {
        paths.entry(path.rsplit('/').next().unwrap_or_default().into()).or_default().push(path);
    }
    paths
}
