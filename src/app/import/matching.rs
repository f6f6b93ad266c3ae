//! Finds the test in the source that a reported case stands for. It reads only the source, and where it is in
//! doubt it finds none.

mod titles;

use super::languages::{Candidate, ReportedName, spaced};
use crate::app::App;
use crate::detect;
use crate::model::TestId;
use crate::report::Case;
use crate::runner::module_name;
use crate::runner::title_pattern::is_script;
use anyhow::{Result, anyhow};
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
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
    /// For each Go file its import path, and for each Rust file its package's name.
    packages: HashMap<String, String>,
    titled: TitledTests,
}

impl<'a> SourceTests<'a> {
    pub fn new(app: &'a App) -> Self {
        Self { app, index: OnceCell::new() }
    }

    /// Fails if the tests cannot be listed, as under a broken config. To go on without them would store results
    /// under other names than usual, and split each test's history in two.
    pub fn find(&self, case: &Case) -> Result<Option<TestId>> {
        let index = self.index()?;
        Ok(self.find_by_titles(case)?.or_else(|| index.find(case)))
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

    fn index(&self) -> Result<&Index> {
        let index = self.index.get_or_init(|| Index::read(self.app)).as_ref();
        index.map_err(|error| anyhow!("its tests cannot be matched to the source: {error:#}"))
    }
}

impl Index {
    fn read(app: &App) -> Result<Self> {
        let tests: Vec<TestId> = app.tests()?.into_iter().map(|site| site.id).collect();
        let titled = TitledTests::new(tests.iter(), app.repo.files()?.into_iter());
        let mut index = Self { by_name: HashMap::new(), packages: HashMap::new(), titled };
        for test in tests {
            if !index.packages.contains_key(test.path()) {
                let package = package_of(app, Path::new(test.path())).unwrap_or_default();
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
            if let Some(test) = self.only_fit(&ReportedName::new(case, name, parameters)) {
                return Some(with_parameters(test, parameters));
            }
        }
        None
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

fn package_of(app: &App, file: &Path) -> Option<String> {
    match file.extension()?.to_str()? {
        "go" => go_import_path(app, file),
        "rs" => cargo_package(app, file),
        _ => None,
    }
}

fn go_import_path(app: &App, file: &Path) -> Option<String> {
    let (module_root, go_mod) = nearest_manifest(app, file, "go.mod")?;
    let module = module_name(&go_mod)?;
    let folder = file.parent()?.strip_prefix(module_root).ok()?.to_str()?;
    Some(if folder.is_empty() { module.into() } else { format!("{module}/{folder}") })
}

fn cargo_package(app: &App, file: &Path) -> Option<String> {
    let (_, manifest) = nearest_manifest(app, file, "Cargo.toml")?;
    let manifest: toml::Table = manifest.parse().ok()?;
    Some(manifest.get("package")?.get("name")?.as_str()?.into())
}

/// The folder and the text of the nearest file of this name above `file`.
fn nearest_manifest<'a>(app: &App, file: &'a Path, name: &str) -> Option<(&'a Path, String)> {
    file.ancestors().skip(1).find_map(|folder| Some((folder, app.text_of(folder.join(name).to_str()?)?)))
}
