//! Finds the test that a person means by what they type.
//!
//! It only reads source, because asking a runner to list its tests would run the repository's code.

use super::{App, scan};
use crate::detect::{self, Class, Classes, Outline, TestSite};
use crate::model::{TestId, text};
use crate::runner::title_pattern::{TitlePattern, is_script};
use anyhow::{Result, bail};
use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Component, Path};

/// How many tests are listed when a name fits several.
const MAX_LISTED: usize = 15;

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

    /// Takes a test ID, `path:line`, or a part of a name that only one test has.
    pub fn find_test(&self, typed: &str) -> Result<TestId> {
        if let Some(test) = self.find_by_place(typed)? {
            return Ok(test);
        }
        if let Some(test) = self.find_by_name(typed)? {
            return Ok(test);
        }
        if let Some((path, _)) = typed.split_once("::")
            && path.contains('.')
        {
            bail!("there is no file {path} in this repository. A test ID is PATH::NAME");
        }
        bail!("no test has `{typed}` in its name. Give PATH::NAME, PATH:LINE, or a part of its name")
    }

    /// Reads `path::name` and `path:line`. Gives `None` if what was typed does not start with the path of a file.
    pub(super) fn find_by_place(&self, typed: &str) -> Result<Option<TestId>> {
        if let Some((path, name)) = typed.split_once("::")
            && !name.is_empty()
            && let Some(path) = self.resolve_file(path)
        {
            return self.as_it_runs(self.test_named(&path, name)?).map(Some);
        }
        if let Some((path, line)) = typed.rsplit_once(':')
            && let Ok(line) = line.parse()
            && let Some(path) = self.resolve_file(path)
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
        Ok(choose(name, &tests)?.unwrap_or(as_typed))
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
        let can_be_numbered = is_script(path) && !TitlePattern::new(site.id.name()).has_placeholders();
        Ok(if namesakes > 0 && can_be_numbered {
            format!("{} #{}", site.id, namesakes + 1).into()
        } else {
            site.id.clone()
        })
    }

    fn find_by_name(&self, typed: &str) -> Result<Option<TestId>> {
        let mut tests: Vec<TestId> = self.tests()?.into_iter().map(|site| site.id).collect();
        // `test_x[1]` and `TestX/sub` name a case of a test that the source knows only without it.
        if let Some(case_start) = typed.find(['[', '/'])
            && !tests.iter().any(|test| test.as_str().contains(typed))
        {
            let (name, case) = typed.split_at(case_start);
            tests.retain(|test| test.leaf() == name || test.name() == name);
            return Ok(choose(name, &tests)?.map(|test| as_runner_spells(format!("{test}{case}").into())));
        }
        choose(typed, &tests)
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

/// How well what was typed fits a test's ID, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    WholeId,
    /// It is the end of the ID, from the start of a name on.
    WholeName,
    Part,
    PartInAnotherCase,
}

impl Fit {
    fn of(typed: &str, test: &TestId) -> Option<Self> {
        let id = test.as_str();
        if id == typed {
            Some(Self::WholeId)
        } else if id.strip_suffix(typed).is_some_and(|rest| rest.ends_with("::") || rest.ends_with('/')) {
            Some(Self::WholeName)
        } else if id.contains(typed) {
            Some(Self::Part)
        } else if id.to_lowercase().contains(&typed.to_lowercase()) {
            Some(Self::PartInAnotherCase)
        } else {
            None
        }
    }
}

/// The test that fits best what was typed. It is an error if several fit equally well.
pub(super) fn choose(typed: &str, tests: &[TestId]) -> Result<Option<TestId>> {
    let fits: Vec<Option<Fit>> = tests.iter().map(|test| Fit::of(typed, test)).collect();
    let Some(best_fit) = fits.iter().flatten().min().copied() else { return Ok(None) };
    let best: BTreeSet<&TestId> =
        tests.iter().zip(fits).filter_map(|(test, fit)| (fit == Some(best_fit)).then_some(test)).collect();
    only_one(typed, best)
}

fn only_one(typed: &str, best: BTreeSet<&TestId>) -> Result<Option<TestId>> {
    if best.len() <= 1 {
        return Ok(best.into_iter().next().cloned());
    }
    let mut listed: Vec<String> = best.iter().take(MAX_LISTED).map(|test| text::one_line(test.as_str())).collect();
    if best.len() > MAX_LISTED {
        listed.push(format!("and {} more", best.len() - MAX_LISTED));
    }
    bail!("`{typed}` fits {} tests. Name one of them:\n  {}", best.len(), listed.join("\n  "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(typed: &str, ids: &[&str]) -> Result<Option<String>> {
        let tests: Vec<TestId> = ids.iter().map(|id| TestId::from(id.to_string())).collect();
        Ok(choose(typed, &tests)?.map(|test| test.to_string()))
    }

    #[test]
    fn a_whole_name_wins_over_a_part_and_a_part_over_another_case() {
        let ids = ["a.py::test_pay", "a.py::test_pay_late", "a.py::test_LATE"];
        assert_eq!(chosen("test_pay", &ids).unwrap().as_deref(), Some("a.py::test_pay"));
        assert_eq!(chosen("late", &ids).unwrap().as_deref(), Some("a.py::test_pay_late"));
        assert_eq!(chosen("PAY_LATE", &ids).unwrap().as_deref(), Some("a.py::test_pay_late"));
        assert_eq!(chosen("refund", &ids).unwrap(), None);
    }

    #[test]
    fn tests_that_fit_equally_well_are_listed_once_each() {
        let error = chosen("adds", &["b.js::adds", "a.js::adds", "a.js::adds"]).unwrap_err();
        assert_eq!(error.to_string(), "`adds` fits 2 tests. Name one of them:\n  a.js::adds\n  b.js::adds");
    }
}
