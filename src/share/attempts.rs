//! The attempts of one record. Most are passes that differ only in their test and duration, and take about a byte.

use super::checks::{self, MayRun};
use super::failure::{SharedFailure, fit_to_send};
use super::parts::{self, PartName, Parts, SharedTest};
use super::{File, is_default};
use crate::model::secrets::Secrets;
use crate::model::{Attempt, Conditions, Execution, Identity, Inputs, Millis, Outcome, Setting, SourceKind, TestId};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::Path;
use std::rc::Rc;

/// A duration is one of these characters. The first stands for none, and each other for 22% more than the one before.
const DURATION_MARKS: RangeInclusive<u8> = b'#'..=b'~';
const SHORTEST_MS: f64 = 0.1;
const GROWTH: f64 = 1.22;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PackedAttempts {
    /// Together these parts list the tests, sorted.
    tests: Vec<PartName>,
    /// For each attempt, how far its test is down that list from the test before. Without this part, they go straight
    /// down the list and stay at its end.
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<PartName>,
    results: Vec<SharedResult>,
    /// An index into `results`, and how many attempts in a row had that result.
    stretches: Vec<(usize, usize)>,
    durations: String,
}

/// All of an attempt but its test, its time and its duration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SharedResult {
    outcome: Outcome,
    /// Which retry in its report it was. The first attempt is none.
    #[serde(default, skip_serializing_if = "is_default")]
    retry: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    inputs: Option<Inputs>,
    #[serde(default, skip_serializing_if = "is_default")]
    conditions: Conditions,
    #[serde(default, skip_serializing_if = "is_default")]
    setting: Setting,
    #[serde(default, skip_serializing_if = "is_default")]
    variant: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    execution: Execution,
    #[serde(default, skip_serializing_if = "is_default")]
    status: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    failure: Option<SharedFailure>,
}

/// Packs the attempts of this machine's history.
pub struct Packer<'a> {
    pub root: &'a Path,
    pub secrets: &'a Secrets,
    pub identities: &'a HashMap<TestId, Identity>,
}

impl Packer<'_> {
    /// The parts that the attempts need are added to `files`.
    pub fn pack(&self, attempts: &[Attempt], files: &mut Vec<File>) -> Result<PackedAttempts> {
        let mut attempts: Vec<&Attempt> = attempts.iter().collect();
        // An order costs more than all else, and is of use only to explain a failure.
        if !attempts.iter().any(|attempt| attempt.outcome.failed()) {
            attempts.sort_by_key(|attempt| &attempt.test);
        }
        let mut ids: Vec<&TestId> = attempts.iter().map(|attempt| &attempt.test).collect();
        ids.sort_unstable();
        ids.dedup();
        let places: Vec<usize> = attempts.iter().map(|attempt| ids.partition_point(|id| **id < attempt.test)).collect();
        let as_shared = |id: &&TestId| SharedTest { id: (*id).clone(), identity: self.identities.get(*id).cloned() };

        let mut packed = PackedAttempts {
            tests: parts::write_tests(&Vec::from_iter(ids.iter().map(as_shared)), files)?,
            durations: attempts.iter().map(|attempt| mark_of(attempt.duration_ms)).collect(),
            ..PackedAttempts::default()
        };
        if places != straight_down(ids.len(), places.len()) {
            packed.order = Some(parts::write(&steps_between(&places), files)?);
        }
        packed.add_results(attempts.into_iter().map(|attempt| self.result_of(attempt)))?;
        Ok(packed)
    }

    /// Why an attempt had no result is left out, since that is often a line of a build's log.
    fn result_of(&self, attempt: &Attempt) -> SharedResult {
        let is_of_report = matches!(attempt.source.kind, SourceKind::Run | SourceKind::Report);
        SharedResult {
            outcome: attempt.outcome,
            retry: if is_of_report { attempt.number.saturating_sub(1) } else { 0 },
            inputs: attempt.inputs.clone(),
            conditions: attempt.conditions.clone(),
            setting: attempt.setting,
            variant: attempt.variant.clone(),
            execution: attempt.execution,
            status: attempt.status.as_deref().map(|status| self.fit_to_send(status)),
            failure: attempt.failure.as_ref().map(|failure| SharedFailure::of(failure, self.root, self.secrets)),
        }
    }

    pub(super) fn fit_to_send(&self, text: &str) -> String {
        fit_to_send(text, self.secrets)
    }
}

impl PackedAttempts {
    fn add_results(&mut self, results: impl Iterator<Item = SharedResult>) -> Result<()> {
        let mut indexes: HashMap<String, usize> = HashMap::new();
        for result in results {
            if let Some((index, count)) = self.stretches.last_mut()
                && self.results[*index] == result
            {
                *count += 1;
                continue;
            }
            let index = *indexes.entry(serde_json::to_string(&result)?).or_insert(self.results.len());
            if index == self.results.len() {
                self.results.push(result);
            }
            self.stretches.push((index, 1));
        }
        Ok(())
    }

    /// For each attempt, an index into `results`.
    fn result_of_each(&self) -> impl Iterator<Item = usize> {
        self.stretches.iter().flat_map(|&(index, count)| std::iter::repeat_n(index, count))
    }

    pub fn count(&self) -> usize {
        self.durations.len()
    }

    pub fn parts(&self) -> impl Iterator<Item = &PartName> {
        self.tests.iter().chain(&self.order)
    }

    /// Checks them, and gives them all the time `at`.
    pub fn unpack(&self, at: Millis, parts: &mut Parts, may_run: MayRun) -> Result<Attempts<'_>> {
        let lists = self.tests.iter().map(|name| parts.tests(name)).collect::<Result<Vec<_>>>()?;
        let tests = lists.iter().map(|list| list.len()).sum();
        let places = match &self.order {
            Some(name) => places_after(&parts.steps(name)?).context("its order is out of range")?,
            None => straight_down(tests, self.count()),
        };
        let counted = self.stretches.iter().try_fold(0_usize, |sum, (_, count)| sum.checked_add(*count));
        ensure!(counted == Some(self.count()) && places.len() == self.count(), "its counts do not agree");
        ensure!(places.iter().all(|place| *place < tests), "it names a test that it does not list");
        ensure!(self.stretches.iter().all(|(index, _)| *index < self.results.len()), "a result is missing");
        ensure!(self.durations.bytes().all(|mark| DURATION_MARKS.contains(&mark)), "a duration is out of range");
        let templates = self.results.iter().map(|result| result.restored(at, may_run)).collect::<Result<_>>()?;
        Ok(Attempts { packed: self, lists, places, templates })
    }
}

impl SharedResult {
    fn restored(&self, at: Millis, may_run: MayRun) -> Result<Attempt> {
        checks::conditions(&self.conditions, may_run)?;
        checks::counts([self.retry])?;
        ensure!(self.outcome.failed() == self.failure.is_some(), "an outcome does not fit its failure");
        Ok(Attempt {
            number: self.retry + 1,
            inputs: self.inputs.clone(),
            conditions: self.conditions.clone(),
            setting: self.setting,
            variant: self.variant.clone(),
            execution: self.execution,
            status: self.status.clone(),
            failure: self.failure.as_ref().map(SharedFailure::restored),
            ..Attempt::new(TestId::default(), self.outcome, at)
        })
    }
}

/// Pulled attempts that have passed the checks.
pub struct Attempts<'a> {
    packed: &'a PackedAttempts,
    lists: Vec<Rc<[SharedTest]>>,
    /// Where each attempt's test is in the lists, taken as one.
    places: Vec<usize>,
    /// An attempt for each result. There can be millions of attempts, so they are never all made at once.
    templates: Vec<Attempt>,
}

impl Attempts<'_> {
    /// Visits the attempts in order. Each has its position, and its test comes beside it.
    pub fn each(&mut self, mut visit: impl FnMut(&SharedTest, &mut Attempt) -> Result<()>) -> Result<()> {
        let tests = joined(&self.lists);
        let results = self.packed.result_of_each();
        let details = self.places.iter().zip(self.packed.durations.bytes());
        for ((index, (&place, mark)), position) in results.zip(details).zip(1..) {
            let attempt = &mut self.templates[index];
            attempt.source.position = position;
            attempt.duration_ms = duration_of(mark);
            visit(tests[place], attempt)?;
        }
        Ok(())
    }

    pub fn failed_tests(&self) -> Vec<TestId> {
        let tests = joined(&self.lists);
        let results = self.packed.result_of_each().zip(&self.places);
        let failures = results.filter(|(index, _)| self.templates[*index].outcome.failed());
        failures.map(|(_, &place)| tests[place].id.clone()).collect()
    }

    /// How many of the attempts are at these tests.
    pub fn count_of(&self, wanted: &HashSet<TestId>) -> usize {
        let tests = joined(&self.lists);
        self.places.iter().filter(|&&place| wanted.contains(&tests[place].id)).count()
    }
}

fn joined(lists: &[Rc<[SharedTest]>]) -> Vec<&SharedTest> {
    lists.iter().flat_map(|list| list.iter()).collect()
}

fn straight_down(tests: usize, attempts: usize) -> Vec<usize> {
    (0..attempts).map(|position| position.min(tests.saturating_sub(1))).collect()
}

/// Tests of one file run together, so the steps are smaller than the places and compress better.
fn steps_between(places: &[usize]) -> Vec<i64> {
    let before = std::iter::once(&0).chain(places);
    places.iter().zip(before).map(|(&place, &before)| place as i64 - before as i64).collect()
}

fn places_after(steps: &[i64]) -> Option<Vec<usize>> {
    let mut place: i64 = 0;
    let take_step = |step: &i64| {
        place = place.checked_add(*step)?;
        usize::try_from(place).ok()
    };
    steps.iter().map(take_step).collect()
}

fn mark_of(duration_ms: f64) -> char {
    let steps = if duration_ms > 0.0 { (duration_ms / SHORTEST_MS).log(GROWTH).round().max(0.0) + 1.0 } else { 0.0 };
    char::from(DURATION_MARKS.start().saturating_add(steps as u8).min(*DURATION_MARKS.end()))
}

fn duration_of(mark: u8) -> f64 {
    match mark - DURATION_MARKS.start() {
        0 => 0.0,
        steps => (SHORTEST_MS * GROWTH.powi(i32::from(steps) - 1) * 1000.0).round() / 1000.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fastrand::Rng;

    fn random_report(rng: &mut Rng) -> Vec<Attempt> {
        let outcomes: &[Outcome] = if rng.bool() { Outcome::ALL } else { &[Outcome::Pass, Outcome::Skip] };
        let tests = rng.usize(1..400);
        let attempt = |_| {
            let test = TestId::new("test_a.py", &format!("test_{}", rng.usize(..tests)));
            let mut attempt = Attempt::new(test, *rng.choice(outcomes).unwrap(), 7).explained("no".into(), None);
            attempt.source.kind = SourceKind::Report;
            attempt.number = rng.u32(1..3);
            attempt.duration_ms = 10_f64.powf(rng.f64() * 7.0 - 1.0);
            attempt
        };
        (0..tests).map(attempt).collect()
    }

    fn pack(attempts: &[Attempt]) -> (PackedAttempts, Parts) {
        let packer = Packer { root: Path::new("/shop"), secrets: &Secrets::default(), identities: &HashMap::new() };
        let mut files = Vec::new();
        let packed = packer.pack(attempts, &mut files).unwrap();
        let mut parts = Parts::default();
        for file in files {
            parts.add(PartName::at(&file.path).unwrap(), file.content);
        }
        (packed, parts)
    }

    fn unpack(packed: &PackedAttempts, parts: &mut Parts) -> Result<Vec<Attempt>> {
        let mut attempts = Vec::new();
        let keep = |test: &SharedTest, attempt: &mut Attempt| {
            attempts.push(Attempt { test: test.id.clone(), ..attempt.clone() });
            Ok(())
        };
        packed.unpack(7, parts, &|_| true)?.each(keep)?;
        Ok(attempts)
    }

    #[test]
    fn attempts_come_back_with_their_results_and_nearly_their_durations() {
        for seed in 0..60 {
            let mut sent = random_report(&mut Rng::with_seed(seed));
            let (packed, mut parts) = pack(&sent);
            let received = unpack(&packed, &mut parts).unwrap();
            if !sent.iter().any(|attempt| attempt.outcome.failed()) {
                sent.sort_by_key(|attempt| attempt.test.clone());
            }
            assert_eq!(sent.len(), received.len());
            for (sent, received) in sent.iter().zip(&received) {
                assert_eq!(
                    (&sent.test, sent.outcome, sent.number),
                    (&received.test, received.outcome, received.number)
                );
                assert_eq!(sent.failure, received.failure);
                assert!((received.duration_ms / sent.duration_ms - 1.0).abs() < 0.11, "{sent:?} {received:?}");
            }
        }
    }

    #[test]
    fn a_changed_digit_is_refused_or_read_and_never_panics() {
        let mut rng = Rng::with_seed(3);
        let mut refused = 0;
        for _ in 0..300 {
            let (packed, mut parts) = pack(&random_report(&mut rng)[..1]);
            let mut text = serde_json::to_vec(&packed).unwrap();
            let digits: Vec<usize> = (0..text.len()).filter(|&index| text[index].is_ascii_digit()).collect();
            text[*rng.choice(&digits).unwrap()] = rng.u8(b'0'..=b'9');
            if let Ok(changed) = serde_json::from_slice::<PackedAttempts>(&text) {
                refused += u32::from(unpack(&changed, &mut parts).is_err());
            }
        }
        assert!(refused > 50, "{refused}");
    }

    #[test]
    fn a_new_test_changes_one_part_of_the_list() {
        let pass = |number: usize| Attempt::new(TestId::new("test_a.py", &format!("test_{number}")), Outcome::Pass, 7);
        let (before, _) = pack(&Vec::from_iter((0..3000).map(pass)));
        let (after, _) = pack(&Vec::from_iter((0..3001).map(pass)));
        assert!(before.tests.len() > 10);
        assert_eq!(before.tests.iter().filter(|part| !after.tests.contains(part)).count(), 1);
    }
}
