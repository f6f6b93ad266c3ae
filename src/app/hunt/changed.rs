//! The tests that a diff has added or changed.

use crate::app::{App, scan};
use crate::config::Config;
use crate::detect::{TestSite, tests_in};
use crate::git::Scope;
use crate::model::TestId;
use crate::suite::revision_to_compare;
use anyhow::{Result, ensure};
use std::collections::HashSet;

#[derive(Default)]
pub struct Changes {
    pub tests: Vec<TestId>,
    pub not_tried: Vec<String>,
}

/// A test file as the texts of its tests, and all that lies outside them.
#[derive(Default)]
struct Parts {
    tests: Vec<(TestId, String)>,
    rest: String,
}

impl Parts {
    /// Indents and empty lines are left out, so that moving a test or tidying up does not change it.
    fn of(path: &str, source: &str) -> Self {
        let sites = tests_in(path, source);
        let lines: Vec<(u32, &str)> =
            (1..).zip(source.lines().map(str::trim)).filter(|(_, code)| !code.is_empty()).collect();
        let text_where = |is_wanted: &dyn Fn(u32) -> bool| {
            lines.iter().filter(|(number, _)| is_wanted(*number)).map(|(_, code)| *code).collect::<Vec<_>>().join("\n")
        };
        let text_of = |site: &TestSite| (site.id.clone(), text_where(&|number| site.lines.contains(&number)));
        Self {
            tests: sites.iter().map(text_of).collect(),
            rest: text_where(&|number| !sites.iter().any(|site| site.lines.contains(&number))),
        }
    }
}

impl App {
    /// Compares the working tree with its merge base. `known` has the tests that run, inherited ones included.
    pub(super) fn changed_tests(&self, config: &Config, base: Option<&str>, known: &[TestId]) -> Result<Changes> {
        let revision = revision_to_compare(&self.repo, config, base);
        ensure!(
            revision.is_some() || self.repo.head()?.commit.is_none(),
            "there is no default branch to compare with. Name a revision with --base"
        );
        let scope = revision.map_or(Scope::Uncommitted, Scope::Base);
        let files: HashSet<&str> = known.iter().map(TestId::path).collect();
        let detector = self.detector()?;

        let mut changes = Changes::default();
        for file in self.repo.changes(&scope, &[], &|path| detector.may_hold_tests(path))? {
            let new = Parts::of(&file.path, &self.text_of(&file.path).unwrap_or_default());
            let old_text = file.old.as_ref().and_then(|old| scan::decode(old).ok());
            let old = old_text.as_ref().map(|text| Parts::of(&file.path, text)).unwrap_or_default();
            if old_text.is_none() && files.contains(&*file.path) {
                // A new class may have no tests but those that it inherits.
                changes.tests.extend(known.iter().filter(|test| test.path() == file.path).cloned());
                continue;
            }
            let changed = Vec::from_iter(new.tests.iter().filter(|test| !old.tests.contains(test)).map(|(id, _)| id));
            if changed.is_empty() && new.rest != old.rest && !self.is_generated(&file.path) {
                let what =
                    format!("the change to {}, which lies outside any test. `hunt PATH` takes whole files", file.path);
                changes.not_tried.push(what);
            }
            changes.tests.extend(changed.into_iter().flat_map(|test| as_they_run(test, known)));
        }
        Ok(changes)
    }
}

/// A test of an abstract class runs only as a test of that name in its heirs.
pub fn as_they_run(test: &TestId, known: &[TestId]) -> Vec<TestId> {
    if known.iter().any(|other| other.covers(test)) {
        return vec![test.clone()];
    }
    known.iter().filter(|other| other.leaf() == test.leaf()).cloned().collect()
}
