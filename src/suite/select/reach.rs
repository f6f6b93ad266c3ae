//! How closely files that changed in the past bear on each test, going by today's imports and `covers`.

use super::covers;
use crate::config::{self, Config};
use crate::git::Repo;
use crate::model::{Reach, TestId};
use crate::suite::imports::{self, Graph, Node};
use anyhow::Result;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

const PROSE_ENDINGS: [&str; 4] = ["md", "markdown", "rst", "adoc"];
/// These are prose with no ending, or with `.txt`.
const PROSE_NAMES: [&str; 8] =
    ["readme", "license", "notice", "authors", "changelog", "changes", "notes", "codeowners"];

/// Where one changed file leads.
struct Trace {
    /// The files that import it, of those that were asked about.
    importers: HashSet<String>,
    /// The tests and files that `covers` lists for it.
    listed: Vec<TestId>,
    /// The files that may import it in a way that cannot be followed.
    possible_importers: HashSet<String>,
    /// How it bears on all other tests.
    otherwise: Reach,
}

pub struct Reaches {
    traces: HashMap<String, Trace>,
    /// The files that were asked about and are in the repository. Nothing is known of any other's imports.
    known_files: HashSet<String>,
}

struct Tracer<'a> {
    config: &'a Config,
    graph: Graph,
    all_tests: &'a [TestId],
    test_files: HashSet<&'a str>,
    asked_about: &'a HashSet<&'a str>,
}

impl Reaches {
    /// Traces the `changed` files to the test files that are `asked_about`. It reads the working tree's source.
    pub fn trace(
        repo: &Repo,
        config: &Config,
        all_tests: &[TestId],
        asked_about: &HashSet<&str>,
        changed: &BTreeSet<&str>,
    ) -> Result<Self> {
        let files = repo.files()?;
        let test_files = all_tests.iter().map(TestId::path).collect();
        let tracer = Tracer { config, graph: imports::graph(&repo.root, &files), all_tests, test_files, asked_about };
        Ok(Self {
            traces: changed.iter().map(|&file| (file.to_owned(), tracer.trace(file))).collect(),
            known_files: files.into_iter().filter(|file| asked_about.contains(file.as_str())).collect(),
        })
    }

    pub fn of(&self, changed: &str, test: &TestId) -> Reach {
        let Some(trace) = self.traces.get(changed) else { return Reach::Possible };
        let file = test.path();
        if changed == file {
            Reach::OwnFile
        } else if trace.importers.contains(file) || trace.listed.iter().any(|listed| listed.overlaps(test)) {
            Reach::Imported
        } else if trace.otherwise == Reach::Prose {
            Reach::Prose
        } else if trace.possible_importers.contains(file) || !self.known_files.contains(file) {
            Reach::Possible
        } else {
            trace.otherwise
        }
    }
}

impl Tracer<'_> {
    fn trace(&self, changed: &str) -> Trace {
        let node = Node::file(changed);
        let dependents: Vec<&str> = self.graph.dependents(&node).into_keys().collect();
        let listed = covers::tests_for_file(self.config, changed, self.all_tests).ok().flatten();
        let leads_to_a_test = listed.is_some() || dependents.iter().any(|file| self.test_files.contains(file));
        let is_set_up = dependents.iter().any(|file| !self.test_files.contains(file) && imports::is_set_up_file(file));
        let otherwise = if is_prose(changed) {
            Reach::Prose
        } else if leads_to_a_test && !is_set_up {
            Reach::OtherTests
        } else {
            Reach::Possible
        };
        let any_file = imports::any_file_like(changed);
        let possible_importers = any_file.iter().flat_map(|node| self.graph.dependents(node).into_keys());
        Trace {
            importers: self.only_asked_about(dependents),
            listed: listed.unwrap_or_default().into_keys().collect(),
            possible_importers: self.only_asked_about(possible_importers),
            otherwise,
        }
    }

    fn only_asked_about<'file>(&self, files: impl IntoIterator<Item = &'file str>) -> HashSet<String> {
        files.into_iter().filter(|file| self.asked_about.contains(file)).map(Into::into).collect()
    }
}

/// Documentation, and flakelab's own records. Prose among the tests may be their data, and does not count.
fn is_prose(file: &str) -> bool {
    if file.starts_with(".flakelab/") {
        return file != config::PATH;
    }
    let file = file.to_lowercase();
    let path = Path::new(&file);
    let folder = path.parent().unwrap_or(path).to_string_lossy();
    let is_test_data = ["test", "fixture", "snapshot"].iter().any(|word| folder.contains(word));
    let is_prose = match path.extension().and_then(|ending| ending.to_str()) {
        None | Some("txt") => PROSE_NAMES.iter().any(|name| path.file_stem().is_some_and(|stem| stem == *name)),
        Some(ending) => PROSE_ENDINGS.contains(&ending),
    };
    is_prose && !is_test_data
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_documentation_is_prose() {
        for file in ["README.md", "docs/use.rst", "LICENSE", "NOTES.txt", ".flakelab/quarantine.yml"] {
            assert!(is_prose(file), "{file}");
        }
        for file in ["requirements.txt", "notes.py", "Makefile", "testdata/page.md", ".flakelab/config.yml"] {
            assert!(!is_prose(file), "{file}");
        }
    }
}
