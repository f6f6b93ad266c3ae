//! From what a person types to one test. Only reads source; listing tests through a runner would run code.

use super::{App, scan};
use crate::detect::{self, TestSite};
use crate::model::{TestId, text};
use anyhow::{Result, bail};
use rayon::prelude::*;
use std::path::{Component, Path, PathBuf};

const MOST_CANDIDATES: usize = 15;

impl App {
    /// Every test that the source defines, by file and line.
    pub fn tests(&self) -> Result<Vec<TestSite>> {
        let (files, detector) = (self.repo.files()?, self.detector()?);
        let files = files.par_iter().filter(|path| detector.may_hold_tests(path) && !self.is_generated(path));
        Ok(files.flat_map_iter(|path| self.tests_in(path)).collect())
    }

    pub(super) fn text_of(&self, path: &str) -> Option<String> {
        // A stored ID is untrusted, and must not lead out of the repository.
        let inside = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        let bytes = scan::read(&self.repo.root.join(Some(path).filter(|_| inside)?)).ok()??;
        scan::decode(&bytes).ok().map(Into::into)
    }

    pub(super) fn tests_in(&self, path: &str) -> Vec<TestSite> {
        self.text_of(path).map(|text| detect::tests_in(path, &text)).unwrap_or_default()
    }

    /// The file that a typed path names, from the root or from the user's folder.
    fn file(&self, typed: &str) -> Option<String> {
        [&self.repo.root, &self.folder].into_iter().find_map(|base| {
            let full = base.join(typed);
            let real: PathBuf = full.parent()?.canonicalize().ok()?.join(full.file_name()?);
            Some(real.strip_prefix(&self.repo.root).ok().filter(|_| real.is_file())?.to_str()?.to_owned())
        })
    }

    /// Takes an ID, `path:line`, or a part of a name that only one test has.
    pub fn find_test(&self, typed: &str) -> Result<TestId> {
        if let Some(test) = self.find_by_place(typed)? {
            return Ok(test);
        }
        let mut tests: Vec<TestId> = self.tests()?.into_iter().map(|site| site.id).collect();
        // `test_x[1]` and `TestX/sub` name a case of a test that the source knows without it.
        let case = typed.find(['[', '/']).filter(|_| !tests.iter().any(|test| test.as_str().contains(typed)));
        let (name, case) = typed.split_at(case.unwrap_or(typed.len()));
        tests.retain(|test| case.is_empty() || test.leaf() == name || test.name() == name);
        match choose(name, &tests)? {
            Some(test) => Ok(format!("{test}{case}").into()),
            None => match typed.split_once("::") {
                Some((path, _)) if path.contains('.') => {
                    bail!("there is no file {path} in this repository. A test ID is PATH::NAME")
                }
                _ => bail!("no test has `{typed}` in its name. Give PATH::NAME, PATH:LINE, or a part of its name"),
            },
        }
    }

    pub(super) fn find_by_place(&self, typed: &str) -> Result<Option<TestId>> {
        if let Some((path, name)) = typed.split_once("::")
            && let Some(path) = self.file(path).filter(|_| !name.is_empty())
        {
            // The runner may know a test that the source does not show, so an unknown name is not refused.
            let sites = self.tests_in(&path);
            let typed = TestId::new(&path, name);
            let ends = format!("::{name}");
            let by_last_name: Vec<TestId> =
                sites.iter().map(|site| site.id.clone()).filter(|id| id.name().ends_with(&ends)).collect();
            let is_exact = sites.iter().any(|site| site.id.covers(&typed));
            return Ok(if is_exact { None } else { choose(name, &by_last_name)? }.or(Some(typed)));
        }
        if let Some((path, line)) = typed.rsplit_once(':')
            && let (Some(path), Ok(line)) = (self.file(path), line.parse::<u32>())
        {
            match self.tests_in(&path).into_iter().rfind(|site| site.lines.contains(&line)) {
                Some(site) => return Ok(Some(site.id)),
                None => bail!("line {line} of {path} is not inside a test. Give a line of the test, or {path}::NAME"),
            }
        }
        Ok(None)
    }
}

/// A whole name wins over a part of one.
pub(super) fn choose(typed: &str, tests: &[TestId]) -> Result<Option<TestId>> {
    let lower = typed.to_lowercase();
    let ways: [&dyn Fn(&TestId) -> bool; 4] = [
        &|test| test.as_str() == typed,
        &|test| test.as_str().strip_suffix(typed).is_some_and(|rest| rest.ends_with("::") || rest.ends_with('/')),
        &|test| test.as_str().contains(typed),
        &|test| test.as_str().to_lowercase().contains(&lower),
    ];
    let matches = ways
        .iter()
        .map(|fits| tests.iter().filter(|test| fits(test)).collect::<Vec<_>>())
        .find(|found| !found.is_empty());
    let Some(mut found) = matches else { return Ok(None) };
    found.sort();
    found.dedup();
    if found.len() > 1 {
        let mut list: Vec<String> =
            found.iter().take(MOST_CANDIDATES).map(|test| text::one_line(test.as_str())).collect();
        list.extend((found.len() > MOST_CANDIDATES).then(|| format!("and {} more", found.len() - MOST_CANDIDATES)));
        bail!("`{typed}` fits {} tests. Name one of them:\n  {}", found.len(), list.join("\n  "));
    }
    Ok(found.pop().cloned())
}
