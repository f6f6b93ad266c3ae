//! Finds outages: many tests failing in one run with one error. Such failures say nothing about any one test.
//!
//! A change that breaks something which the tests share looks the same within its run, and is found too. Only a
//! test's later history tells the two apart, which `signal::set_aside` does.

mod error;
mod occasion;
#[cfg(test)]
mod tests;

use crate::model::{Attempt, Outage, RunTest, Source, TestId, TestIndex, text};
use error::{Error, Kind};
use std::collections::{BTreeMap, HashSet};

/// Two failures are neighbours in a report with at most one result between them, such as a retry or a parent.
const NEIGHBOURLY: u32 = 2;

const WIDEST_MESSAGE: usize = 120;

/// How many tests must have an error. The rows of one test, and the subtests of one parent, count as one.
struct Threshold {
    /// Wherever they are in the reports.
    scattered: Option<usize>,
    /// If most of them come one after another. An outage takes whole files, and flakes take a test here and there.
    in_a_row: usize,
}

fn threshold(kind: Kind) -> Threshold {
    match kind {
        Kind::Service => Threshold { scattered: Some(5), in_a_row: 3 },
        Kind::Particular => Threshold { scattered: Some(10), in_a_row: 5 },
        // A big suite can have any number of these in every run.
        Kind::Commonplace => Threshold { scattered: None, in_a_row: 8 },
    }
}

/// The failures that were part of an outage. `failures` come report by report, and in order within each.
pub fn find(failures: &[Attempt]) -> Vec<(Source, Outage)> {
    occasion::gather(failures).iter().flat_map(|failures| find_in_run(failures)).collect()
}

fn find_in_run(failures: &[&Attempt]) -> Vec<(Source, Outage)> {
    // Most runs end here, and so never pay for the patterns that tell errors apart.
    if count_families(failures.iter().copied()) < threshold(Kind::Service).in_a_row {
        return Vec::new();
    }
    let mut by_error: BTreeMap<Error, Vec<&Attempt>> = BTreeMap::new();
    for &failure in failures {
        by_error.entry(Error::of(failure)).or_default().push(failure);
    }

    let mut found = Vec::new();
    let mut taken = HashSet::new();
    for (error, mut victims) in by_error {
        victims.retain(|victim| !taken.contains(&victim.source));
        if !is_many(&victims, error.kind) {
            continue;
        }
        let tests: HashSet<&TestId> = victims.iter().map(|victim| &victim.test).collect();
        let outage = Outage { tests: tests.len() as u32, names_a_service: error.kind == Kind::Service };
        for failure in victims.iter().copied().chain(parents_of(&tests, failures)) {
            if taken.insert(failure.source) {
                found.push((failure.source, outage));
            }
        }
    }
    found
}

fn is_many(victims: &[&Attempt], kind: Kind) -> bool {
    let threshold = threshold(kind);
    let all = count_families(victims.iter().copied());
    let are_neighbours = |pair: &&[&Attempt]| {
        let (one, next) = (pair[0], pair[1]);
        one.source.id == next.source.id
            && one.source.position.abs_diff(next.source.position) <= NEIGHBOURLY
            && family(&one.test) != family(&next.test)
    };
    let in_a_row = count_families(victims.windows(2).filter(are_neighbours).flatten().copied());
    threshold.scattered.is_some_and(|least| all >= least) || (in_a_row >= threshold.in_a_row && 2 * in_a_row > all)
}

fn count_families<'a>(failures: impl Iterator<Item = &'a Attempt>) -> usize {
    failures.map(|failure| family(&failure.test)).collect::<HashSet<_>>().len()
}

/// A test's ID without its parameters or its subtest.
fn family(test: &TestId) -> &str {
    test.as_str().strip_suffix(test.parameters()).unwrap_or_default()
}

/// A parent fails with its subtests, and has no error of its own to show for it.
fn parents_of<'a>(tests: &HashSet<&TestId>, failures: &[&'a Attempt]) -> Vec<&'a Attempt> {
    let index: TestIndex<()> = tests.iter().map(|&test| (test.clone(), ())).collect();
    let is_parent = |failure: &&Attempt| index.inside(&failure.test).next().is_some();
    failures.iter().copied().filter(is_parent).collect()
}

/// What a run's answer says of each outage in it.
pub fn notes(tests: &[RunTest]) -> Vec<String> {
    let mut outages: Vec<(Outage, &str)> = Vec::new();
    for failure in tests.iter().flat_map(RunTest::failures) {
        let Some(outage) = failure.outage else { continue };
        match outages.iter_mut().find(|(known, _)| *known == outage) {
            None => outages.push((outage, failure.message())),
            // A parent's message is shorter than the error of its subtest.
            Some((_, message)) if message.len() < failure.message().len() => *message = failure.message(),
            Some(_) => {}
        }
    }
    outages.into_iter().map(|(outage, message)| note(outage, message)).collect()
}

fn note(outage: Outage, message: &str) -> String {
    let or_a_break = if outage.names_a_service { "" } else { ", or a break in something that they share" };
    let error = if message.is_empty() { String::new() } else { format!(" ({})", text::fit(message, WIDEST_MESSAGE)) };
    let tests = outage.tests;
    format!(
        "This looks like an outage{or_a_break}: {tests} tests failed with one error{error}. None counts as a flake."
    )
}
