//! What a whole run needs from any build tool of the JVM: the classes to run, and an ID for each case.

use super::names;
use crate::detect::{Class, JvmNames};
use crate::model::TestId;
use crate::report::Case;
use crate::runner::suite::{Identify, SuiteRequest};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

/// The classes of a shard or a selection.
pub struct Part<'a> {
    /// The outermost classes of the files to run.
    pub wanted: Vec<&'a Class>,
    /// Those of the other files that have tests.
    pub unwanted: Vec<&'a Class>,
    /// Whether to run the classes that are in neither, such as generated ones and those in other languages.
    pub runs_the_rest: bool,
}

impl<'a> Part<'a> {
    pub fn new(classes: &'a [Class], request: &SuiteRequest) -> Self {
        let files = request.files();
        let known: BTreeSet<&str> = request.known.iter().map(|test| test.path()).collect();
        let excluded = request.excluded_files.as_deref().unwrap_or_default();
        let has_tests = |path: &str| known.contains(path) || excluded.iter().any(|file| file == path);
        let outermost = classes.iter().filter(|class| !class.is_nested() && has_tests(class.id.path()));
        let (wanted, unwanted) = outermost.partition(|class| files.contains(class.id.path()));
        let is_selection = request.only.is_some() && request.excluded_files.is_none();
        let runs_the_rest = !is_selection && request.shard.is_none_or(|shard| shard.index == 1);
        Self { wanted, unwanted, runs_the_rest }
    }

    pub fn is_empty(&self) -> bool {
        self.wanted.is_empty() && !self.runs_the_rest
    }
}

/// Whatever ran counts, even outside the shard: a suite class may be the only way to another file's tests.
pub fn identify(names: Arc<JvmNames>, request: &SuiteRequest) -> Identify {
    let excluded: HashSet<String> = request.excluded_files.iter().flatten().cloned().collect();
    Box::new(move |case| {
        let test = names::test_in_build(&names, case);
        (!case.name().is_empty() && !excluded.contains(test.path())).then_some(test)
    })
}

/// A test keeps its variant only if it ran in several executions or tasks.
pub fn drop_lone_variants(cases: &mut [Case], names: &JvmNames) {
    let tests: Vec<TestId> = cases.iter().map(|case| names::test_in_build(names, case)).collect();
    let mut executions: HashMap<&TestId, BTreeSet<Option<String>>> = HashMap::new();
    for (test, case) in tests.iter().zip(cases.iter()) {
        executions.entry(test).or_default().insert(case.variant.clone());
    }
    for (_, case) in tests.iter().zip(cases).filter(|(test, _)| executions[test].len() == 1) {
        case.variant = None;
    }
}
