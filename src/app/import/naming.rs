//! Decides under which test the history keeps each case of one file.

use super::matching::{SourceTests, is_rspec_worker};
use crate::model::{Identity, TestId};
use crate::report::Case;
use crate::report::events::Extra;
use crate::runner::go_namesakes::Turns;
use crate::store::{Import, TestKey};
use anyhow::Result;
use std::collections::HashMap;

#[derive(Clone)]
pub(super) struct StoredTest {
    pub key: TestKey,
    pub id: TestId,
}

pub(super) struct Namer<'a> {
    source_tests: &'a SourceTests<'a>,
    by_identity: HashMap<Identity, StoredTest>,
    /// The tests of one of our own exports. Its made-up identities are not all distinct, but its IDs are.
    by_exported_id: HashMap<TestId, StoredTest>,
    /// How many cases of this file have been matched to each source test, under each variant.
    matched: HashMap<(TestId, Option<String>), u32>,
    /// How often each name has been listed, in formats where a second listing means another test.
    listings: HashMap<Identity, u32>,
    /// The same for the tests that were found by their titles, each under its variant.
    titled_listings: HashMap<(TestId, Option<String>), u32>,
    go_turns: Turns,
}

impl<'a> Namer<'a> {
    pub fn new(source_tests: &'a SourceTests<'a>) -> Self {
        Self {
            source_tests,
            by_identity: HashMap::new(),
            by_exported_id: HashMap::new(),
            matched: HashMap::new(),
            listings: HashMap::new(),
            titled_listings: HashMap::new(),
            go_turns: Turns::default(),
        }
    }

    /// Finds or adds the case's test: the one in the source if it surely is that, else one by the report's names.
    /// This takes the case's `identity`.
    pub fn test_of(&mut self, case: &mut Case, import: &mut Import) -> Result<StoredTest> {
        // A format with identities of its own, such as Bazel's labels, does not name tests as the source does.
        let mut may_be_in_source = case.identity.is_none();
        let mut identity = case.identity.take().unwrap_or_else(|| identity_of(case));
        if let Some(extra) = case.record.as_ref().and_then(|record| record.extra.as_deref()) {
            return self.exported_test(extra, identity, import);
        }
        if may_be_in_source && let Some(test) = self.source_tests.find_by_titles(case)? {
            return store(import, self.numbered(test, case), None);
        }
        if may_be_in_source && let Some(test) = self.source_tests.find_among_go_namesakes(case, &mut self.go_turns)? {
            return store(import, test, None);
        }
        if may_be_in_source && let Some(test) = self.source_tests.find_among_jvm_namesakes(case)? {
            case.listed_once = true;
            return store(import, self.numbered(test, case), None);
        }
        if case.listed_once {
            let listings = self.listings.entry(identity.clone()).or_default();
            *listings += u32::from(case.attempt == 1);
            if *listings > 1 {
                identity.case += &format!(" #{listings}");
                may_be_in_source = false;
            }
        }
        if let Some(test) = self.by_identity.get(&identity) {
            return Ok(test.clone());
        }

        let in_source = if may_be_in_source { self.unmatched_source_test(case)? } else { None };
        let test = match in_source {
            Some(id) => store(import, id, None)?,
            None => store(import, identity.name().into(), Some(&identity))?,
        };
        self.by_identity.insert(identity, test.clone());
        Ok(test)
    }

    /// A second test with the same titles gets a number, as it does in a run.
    fn numbered(&mut self, test: TestId, case: &Case) -> TestId {
        let listings = self.titled_listings.entry((test.clone(), case.variant.clone())).or_default();
        *listings += u32::from(case.listed_once && case.attempt == 1);
        if *listings > 1 { format!("{test} #{listings}").into() } else { test }
    }

    /// Two cases that a report tells apart are never merged into one source test. The second gets a number, as it
    /// does in a run.
    fn unmatched_source_test(&mut self, case: &Case) -> Result<Option<TestId>> {
        let Some(test) = self.source_tests.find(case)? else { return Ok(None) };
        let matches = self.matched.entry((test.clone(), case.variant.clone())).or_default();
        *matches += 1;
        Ok(Some(if *matches > 1 { format!("{test} #{matches}").into() } else { test }))
    }

    fn exported_test(&mut self, extra: &Extra, identity: Identity, import: &mut Import) -> Result<StoredTest> {
        if let Some(test) = self.by_exported_id.get(&extra.test) {
            return Ok(test.clone());
        }
        let test = store(import, extra.test.clone(), extra.real_identity(identity).as_ref())?;
        self.by_exported_id.insert(extra.test.clone(), test.clone());
        Ok(test)
    }
}

fn store(import: &mut Import, name: TestId, identity: Option<&Identity>) -> Result<StoredTest> {
    let key = import.test(&name, identity)?;
    let id = if identity.is_some() { import.name_of(key)? } else { name };
    Ok(StoredTest { key, id })
}

/// The identity of a case in a format that has only names.
fn identity_of(case: &Case) -> Identity {
    // The name of the whole run, and paths on the CI's disk, say nothing about the test.
    let is_whole_run = |name: &str| name == "pytest" || is_rspec_worker(name);
    let says_something = |name: &&str| !is_whole_run(name) && !name.starts_with('/') && !case.suite.starts_with(name);
    let outer_names = &case.names[..case.names.len().saturating_sub(1)];
    let mut suites: Vec<&str> = outer_names.iter().map(String::as_str).filter(says_something).collect();
    let mut target = String::new();
    if case.suite.is_empty() {
        target = case.file.clone().unwrap_or_default();
    } else {
        suites.push(&case.suite);
    }
    let suite = suites.join("::");
    Identity { target, suite, case: case.name().into(), variant: case.variant.clone(), ..Identity::default() }
}
