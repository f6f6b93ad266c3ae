//! Finds the test in the source that a reported case stands for. It reads only the source, and where it is in
//! doubt it finds none.

mod by_class;
mod by_package;
mod doctests;
mod exact;
mod rspec;
mod titles;

pub(super) use rspec::is_worker as is_rspec_worker;

use super::languages::{Candidate, ReportedName, spaced};
use crate::app::App;
use crate::detect;
use crate::model::TestId;
use crate::report::Case;
use crate::runner::go_namesakes::Turns;
use crate::runner::title_pattern::is_script;
use anyhow::{Result, anyhow};
use exact::ExactNames;
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use titles::TitledTests;

/// How many of a name's brackets and slashes are tried as the start of its parameters.
const MOST_SPLITS: usize = 4;

/// The repository's tests. They are read when the first case needs them, since some formats never do.
pub(super) struct SourceTests<'a> {
    app: &'a App,
    index: OnceCell<Result<Index>>,
}

struct Index {
    /// Each test under its own name, and under all its titles joined with spaces.
    by_name: HashMap<String, Vec<TestId>>,
    /// For each Rust file, its package's name.
    packages: HashMap<String, String>,
    titled: TitledTests,
    exact: ExactNames,
}

impl<'a> SourceTests<'a> {
    pub fn new(app: &'a App) -> Self {
        Self { app, index: OnceCell::new() }
    }

    /// Fails if the tests cannot be listed, as under a broken config. To go on without them would store results
    /// under other names than usual, and split each test's history in two.
    pub fn find(&self, case: &Case) -> Result<Option<TestId>> {
        let index = self.index()?;
        Ok(self.find_by_titles(case)?.or_else(|| index.exact.find(case)).or_else(|| index.find(case)))
    }

    /// Like [`Self::find`], for JavaScript alone. There, several cases may rightly lead to one ID.
    pub fn find_by_titles(&self, case: &Case) -> Result<Option<TestId>> {
        let read_groups = || {
            let files = self.app.repo.files().unwrap_or_default();
            let scripts = files.iter().filter(|path| is_script(path));
            scripts.flat_map(|path| detect::groups_in(path, || self.app.text_of(path))).collect()
        };
        Ok(self.index()?.titled.find(case, &read_groups))
    }

    /// Finds a Go test only if another in its package has the same name. `turns` are those of the case's report.
    pub fn find_among_go_namesakes(&self, case: &Case, turns: &mut Turns) -> Result<Option<TestId>> {
        let files = self.index()?.exact.go.files_with(case.name(), &case.suite);
        if files.len() < 2 {
            return Ok(None);
        }
        Ok(turns.file_of(case, &files).map(|file| TestId::new(file, case.name())))
    }

    /// Finds a JVM test only if other tests of its class may be reported under the same name.
    pub fn find_among_jvm_namesakes(&self, case: &Case) -> Result<Option<TestId>> {
        let names = &self.index()?.exact.jvm;
        let reported = by_class::jvm_name(case);
        Ok(if names.may_be_shared(reported) { names.find(reported) } else { None })
    }

    fn index(&self) -> Result<&Index> {
        let index = self.index.get_or_init(|| Index::read(self.app)).as_ref();
        index.map_err(|error| anyhow!("its tests cannot be matched to the source: {error:#}"))
    }
}

impl Index {
    fn read(app: &App) -> Result<Self> {
        let (sites, classes) = app.tests_and_classes()?;
        let tests: Vec<TestId> = sites.into_iter().map(|site| site.id).collect();
        let files = app.repo.files()?;
        let exact = ExactNames::new(app, &files, &tests, classes);
        let titled = TitledTests::new(tests.iter(), files.into_iter());
        let mut index = Self { by_name: HashMap::new(), packages: HashMap::new(), titled, exact };
        for test in tests {
            if !index.packages.contains_key(test.path()) {
                let is_rust = test.path().ends_with(".rs");
                let package = is_rust.then(|| app.package_of(test.path())).flatten().unwrap_or_default();
                index.packages.insert(test.path().into(), package);
            }
            for name in BTreeSet::from([test.leaf().to_owned(), spaced(test.name())]) {
                index.by_name.entry(name).or_default().push(test.clone());
            }
        }
        Ok(index)
    }

    /// Parameters and subtests stay part of the ID, but the source knows the test without them.
    fn find(&self, case: &Case) -> Option<TestId> {
        if self.by_name.is_empty() {
            return None;
        }
        let full_name = case.name().trim();
        let marks = full_name.match_indices(['[', '(', '/']).take(MOST_SPLITS).map(|(start, _)| start);
        for end in std::iter::once(full_name.len()).chain(marks) {
            let (name, parameters) = full_name.split_at(end);
            let in_own_report = self.with_id(&case.suite, name);
            if let Some(test) = in_own_report.or_else(|| self.only_fit(&ReportedName::new(case, name, parameters))) {
                return Some(with_parameters(test, parameters));
            }
        }
        None
    }

    /// The JUnit file that flakelab itself writes has a test's path as its class, and the rest of its ID as its name.
    fn with_id(&self, path: &str, name: &str) -> Option<&TestId> {
        let namesakes = self.by_name.get(name.rsplit("::").next()?)?;
        namesakes.iter().find(|test| test.path() == path && test.name() == name)
    }

    fn only_fit(&self, reported: &ReportedName) -> Option<&TestId> {
        let last_part = reported.name.rsplit("::").next().unwrap_or(reported.name);
        let keys = [last_part, &spaced(reported.name), &reported.titles];
        let mut fitting: Vec<&TestId> = keys.iter().filter_map(|key| self.by_name.get(*key)).flatten().collect();
        fitting.retain(|test| {
            let package = self.packages.get(test.path()).map_or("", String::as_str);
            Candidate { test, package }.fits(reported)
        });
        fitting.sort_by_key(|test| (test.path().len(), *test));
        fitting.dedup();

        // Of `a.js` and `sub/a.js`, an absolute path that ends with both means the longer.
        let has_absolute_path = reported.case.file.as_ref().is_some_and(|file| file.starts_with('/'));
        if has_absolute_path || fitting.len() == 1 { fitting.pop() } else { None }
    }
}

/// Parentheses hold a case's arguments in C#. Elsewhere they hold the method's types, which are no part of an ID.
fn with_parameters(test: &TestId, mut parameters: &str) -> TestId {
    if parameters.starts_with('(')
        && !test.path().ends_with(".cs")
        && let Some((_types, rest)) = parameters.split_once(')')
    {
        parameters = rest;
    }
    format!("{test}{parameters}").into()
}
