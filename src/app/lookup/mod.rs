//! Finds the test that a person means by what they type.
//!
//! It only reads source, because asking a runner to list its tests would run the repository's code.

mod choice;
mod nearest;
mod packages;

pub use choice::printed_fits;
pub(super) use packages::{GoPackage, cargo_package_name};

use super::{App, scan};
use crate::detect::{self, Class, Classes, Outline, TestSite};
use crate::model::{TestId, printed_name};
use crate::runner::PrintedDoctest;
use crate::runner::title_pattern::{TitlePattern, is_script};
use anyhow::{Context, Result, bail};
use choice::only_one;
use rayon::prelude::*;
use std::borrow::Cow;
use std::path::{Component, Path};

impl App {
    /// Every test that the source defines or inherits, in order of file.
    pub fn tests(&self) -> Result<Vec<TestSite>> {
        Ok(self.tests_and_classes()?.0)
    }

    pub(super) fn tests_and_classes(&self) -> Result<(Vec<TestSite>, Classes)> {
        let files = self.repo.files()?;
        let detector = self.detector()?;
        let test_files = files.par_iter().filter(|path| detector.may_hold_tests(path) && !self.is_generated(path));
        let (tests, classes): (Vec<_>, Vec<_>) =
            test_files.map(|path| self.outline_of(path)).map(|outline| (outline.tests, outline.classes)).unzip();
        let classes = Classes::new(classes.into_iter().flatten().collect());
        Ok((classes.with_inherited(tests.into_iter().flatten().collect()), classes))
    }

    /// The text of a source file, if it can be read. The path is relative to the repository's root.
    pub(super) fn text_of(&self, path: &str) -> Option<String> {
        // A stored ID is untrusted, and its path must not lead out of the repository.
        let stays_inside = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        if !stays_inside {
            return None;
        }
        let bytes = scan::read(&self.repo.root.join(path)).ok().flatten()?;
        scan::decode(&bytes).ok().map(Cow::into_owned)
    }

    fn outline_of(&self, path: &str) -> Outline {
        self.text_of(path).map(|text| detect::outline(path, &text)).unwrap_or_default()
    }

    /// The tests that a file defines itself.
    pub(super) fn tests_in(&self, path: &str) -> Vec<TestSite> {
        self.outline_of(path).tests
    }

    /// The tests that the classes of a file inherit. This reads every test file, unless none of them has a base.
    pub(super) fn inherited_in(&self, path: &str) -> Result<Vec<TestId>> {
        let outline = self.outline_of(path);
        if !outline.classes.iter().any(Class::has_bases) {
            return Ok(Vec::new());
        }
        let in_file = self.tests()?.into_iter().filter(|site| site.id.path() == path && !outline.tests.contains(site));
        Ok(in_file.map(|site| site.id).collect())
    }

    /// A test of an abstract class runs only in its heirs. It is an error if there are several.
    fn as_it_runs(&self, test: TestId) -> Result<TestId> {
        let is_abstract_home = |class: &Class| class.is_abstract && class.id.covers(&test);
        if !self.outline_of(test.path()).classes.iter().any(is_abstract_home) {
            return Ok(test);
        }
        let heirs = self.tests_and_classes()?.1.heirs_of(&test);
        Ok(only_one(test.leaf(), heirs.iter().collect())?.unwrap_or(test))
    }

    /// Takes a test ID, `path:line`, a name as a CI log prints it, or a part of a name that only one test has.
    pub fn find_test(&self, typed: &str) -> Result<TestId> {
        if let Some(test) = self.find_by_place(typed)? {
            return Ok(test);
        }
        let tests: Vec<TestId> = self.tests()?.into_iter().map(|site| site.id).collect();
        if let Some(test) = self.choose(typed, &tests)? {
            return Ok(as_runner_spells(test));
        }
        let problem = match typed.split_once("::") {
            Some((path, _)) if path.contains('.') => format!("there is no file {path} in this repository"),
            _ => format!("no test has `{typed}` in its name"),
        };
        let usage = || "Give PATH::NAME, PATH:LINE, the name that CI printed, or a part of its name".into();
        let advice = nearest::suggestion(&printed_name::without_decoration(typed), &tests).unwrap_or_else(usage);
        bail!("{problem}. {advice}")
    }

    /// For a test that the source does not show, a question that names the nearest ones in its file.
    pub(super) fn suggestion_for(&self, test: &TestId) -> Option<String> {
        let in_file: Vec<TestId> = self.tests_in(test.path()).into_iter().map(|site| site.id).collect();
        if in_file.iter().any(|known| known.overlaps(test)) {
            return None;
        }
        nearest::suggestion(test.name(), &in_file)
    }

    /// The one of `tests` that fits best what was typed. It is an error if several fit equally well.
    pub(super) fn choose(&self, typed: &str, tests: &[TestId]) -> Result<Option<TestId>> {
        choice::choose(typed, tests, &|test| self.package_of(test.path()))
    }

    /// Reads `path::name`, `path:line` and a doctest's printed name.
    /// Gives `None` if what was typed does not start with the path of a file.
    pub(super) fn find_by_place(&self, typed: &str) -> Result<Option<TestId>> {
        let without_decoration = printed_name::without_decoration(typed);
        // After a path, the rest is a title as it stands. Only pytest puts a message there.
        let is_id = typed.split_once("::").is_some_and(|(path, _)| self.resolve_file(path).is_some());
        let typed = if is_id && !typed.contains(".py::") { typed } else { &without_decoration };
        if let Some((path, name)) = typed.split_once("::")
            && !name.is_empty()
            && let Some(path) = self.resolve_file(path)
        {
            return self.as_it_runs(self.test_named(&path, name)?).map(Some);
        }
        if let Some(doctest) = PrintedDoctest::parse(typed)
            && let Some(path) = self.resolve_file(doctest.path)
        {
            let test = doctest.test_id(&path, &self.text_of(&path).unwrap_or_default());
            return test.map(Some).with_context(|| format!("{path} has changed, and no doctest begins on that line"));
        }
        if let Some((path, line)) = typed.rsplit_once(':')
            && let Ok(line) = line.parse()
            && let Some(path) = self.resolve_file(path).or_else(|| self.only_file_like(path))
        {
            return self.as_it_runs(self.test_at_line(&path, line)?).map(Some);
        }
        Ok(None)
    }

    /// The test of a file that has this name. The classes or groups around the test may be left out.
    fn test_named(&self, path: &str, name: &str) -> Result<TestId> {
        let as_typed = as_runner_spells(TestId::new(path, name));
        let mut tests: Vec<TestId> = self.tests_in(path).into_iter().map(|site| site.id).collect();
        if tests.iter().any(|test| test.covers(&as_typed)) {
            return Ok(as_typed);
        }
        let ending = format!("::{name}");
        tests.retain(|test| test.name().ends_with(&ending));
        if tests.is_empty() && as_typed.suites().next().is_none() {
            tests.extend(self.inherited_in(path)?.into_iter().filter(|test| test.name().ends_with(&ending)));
        }
        // The runner may know a test that the source does not show, so an unknown name is not refused.
        Ok(self.choose(name, &tests)?.unwrap_or(as_typed))
    }

    /// The innermost test around a line.
    fn test_at_line(&self, path: &str, line: u32) -> Result<TestId> {
        let sites = self.tests_in(path);
        let Some(position) = sites.iter().rposition(|site| site.lines.contains(&line)) else {
            bail!("line {line} of {path} is not inside a test. Give a line of the test, or {path}::NAME")
        };
        let site = &sites[position];
        // A helper declares its tests once for each group that calls it.
        let is_same_call = |other: &&TestSite| other.lines == site.lines && other.id.leaf() == site.id.leaf();
        only_one(&format!("{path}:{line}"), sites.iter().filter(is_same_call).map(|other| &other.id).collect())?;

        let namesakes =
            sites[..position].iter().filter(|other| other.id == site.id && other.lines != site.lines).count();
        let has_fixed_title = !TitlePattern::new(site.id.name()).has_placeholders();
        let can_be_numbered = (is_script(path) && has_fixed_title) || path.ends_with("_spec.rb");
        Ok(if namesakes > 0 && can_be_numbered {
            format!("{} #{}", site.id, namesakes + 1).into()
        } else {
            site.id.clone()
        })
    }

    /// A log gives a path from the folder that the runner started in, or from the root of another machine.
    fn only_file_like(&self, printed: &str) -> Option<String> {
        let printed = Path::new(printed.trim_start_matches("./"));
        let files = self.repo.files().ok()?;
        let holding = files.iter().filter(|file| printed.ends_with(file)).max_by_key(|file| file.len());
        let within: Vec<&String> = files.iter().filter(|file| Path::new(file).ends_with(printed)).collect();
        match within[..] {
            [only] => Some(only.clone()),
            [] => holding.cloned(),
            _ => None,
        }
    }

    /// The file that a typed path names, from the repository's root or else from the user's folder.
    fn resolve_file(&self, typed: &str) -> Option<String> {
        self.path_from_root(&self.repo.root.join(typed)).or_else(|| self.path_from_root(&self.folder.join(typed)))
    }

    /// The path from the repository's root to a file, if the file exists and is inside the repository.
    fn path_from_root(&self, file: &Path) -> Option<String> {
        // Only the folder is resolved, so a file that is a link keeps its own name.
        let resolved = file.parent()?.canonicalize().ok()?.join(file.file_name()?);
        let relative = resolved.strip_prefix(&self.repo.root).ok()?.to_str()?;
        resolved.is_file().then(|| relative.to_owned())
    }
}

/// Go writes `_` for each space in a subtest's name.
fn as_runner_spells(test: TestId) -> TestId {
    if !test.path().ends_with(".go") {
        return test;
    }
    TestId::new(test.path(), &test.name().replace(char::is_whitespace, "_"))
}
