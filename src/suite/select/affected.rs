//! From changed files to the tests that they can affect, by imports and by the config's `covers`.

use super::choice::{Chosen, RunEverything};
use super::covers;
use crate::config::Config;
use crate::git::Repo;
use crate::model::TestId;
use crate::runner;
use crate::suite::imports::{self, Graph, Node, Use};
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::Path;

struct Tracer<'a> {
    root: &'a Path,
    config: &'a Config,
    tests: &'a [TestId],
    test_files: BTreeSet<&'a str>,
    graph: Graph,
}

/// The outer error means that git could not be asked.
pub fn tests(
    repo: &Repo,
    config: &Config,
    tests: &[TestId],
    changed: &BTreeSet<String>,
) -> Result<Result<Chosen, RunEverything>> {
    // A deleted file is still in the graph, because the files that imported it are affected.
    let files: BTreeSet<String> = repo.files()?.into_iter().chain(changed.iter().cloned()).collect();
    let tracer = Tracer {
        root: &repo.root,
        config,
        tests,
        test_files: tests.iter().map(TestId::path).collect(),
        graph: imports::graph(&repo.root, &Vec::from_iter(files)),
    };
    Ok(tracer.trace_all(changed))
}

impl Tracer<'_> {
    fn trace_all(&self, changed: &BTreeSet<String>) -> Result<Chosen, RunEverything> {
        let mut chosen = Chosen::new();
        for file in changed {
            for (test, reason) in self.trace(file)? {
                // The first reason stands, except that a change to the test's own file is the best one.
                if test.path() == file || !chosen.contains_key(&test) {
                    chosen.insert(test, reason);
                }
            }
        }
        Ok(chosen)
    }

    fn trace(&self, changed: &str) -> Result<Chosen, RunEverything> {
        let listed = covers::tests_for_file(self.config, changed, self.tests)?;
        let is_covered = listed.is_some();
        let mut chosen = listed.unwrap_or_default();
        chosen.extend(self.importers_of(changed)?);
        if chosen.is_empty() && !is_covered && !self.was_a_test(changed) {
            let reason = format!("{changed} changed, and no import or `covers` entry leads from it to a test");
            return Err(RunEverything::because(reason));
        }
        for file in self.with_unknown_imports_like(changed) {
            chosen
                .entry(file)
                .or_insert_with(|| format!("it has an import that cannot be followed, and {changed} changed"));
        }
        Ok(chosen)
    }

    /// The test files that depend on a changed file, including that file itself if it has tests.
    fn importers_of(&self, changed: &str) -> Result<Chosen, RunEverything> {
        let mut chosen = Chosen::new();
        for (file, way) in self.graph.dependents(&Node::file(changed)) {
            if self.test_files.contains(file) {
                let reason = match way {
                    Use::Itself => "its file changed".into(),
                    Use::Direct => format!("it uses {changed}, which changed"),
                    Use::Through(other) => format!("it uses {changed}, which changed, through {other}"),
                };
                chosen.insert(TestId::parse(file), reason);
            } else if imports::is_set_up_file(file) {
                return Err(RunEverything::because(format!("{changed} changed, and any test may load {file}")));
            }
        }
        Ok(chosen)
    }

    /// The test files that may use any file in the language of the changed one.
    fn with_unknown_imports_like(&self, changed: &str) -> Vec<TestId> {
        let Some(any_file) = imports::any_file_like(changed) else { return Vec::new() };
        let dependents = self.graph.dependents(&any_file).into_keys();
        dependents.filter(|file| self.test_files.contains(file)).map(TestId::parse).collect()
    }

    /// Deleting a test file is a change that rightly leads to no test.
    fn was_a_test(&self, changed: &str) -> bool {
        !self.root.join(changed).exists() && runner::may_hide_tests(self.root, changed)
    }
}
