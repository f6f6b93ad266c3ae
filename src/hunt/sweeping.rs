//! Makes sweeps, goes on after a test that stops its process, and records what they show.

use super::ground::{Sweep, Swept};
use super::hunter::Hunter;
use super::plan::Planner;
use super::tracks::{Failure, Record, Stage, Survey, unusual_part};
use crate::model::conditions::{Beside, Clock, Load};
use crate::model::{Conditions, Outcome, TestId, text};
use crate::runner::OrderFreedom;
use crate::session::TestEnd;
use anyhow::Result;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

/// A sweep goes on after so many tests that hang or crash. In the usual order it goes on after all of them.
const MOST_RESTARTS: usize = 4;
/// Once the tests have run, one is taken to hang after this long plus a multiple of the time of them all.
const HANG_AFTER: Duration = Duration::from_secs(10);
const USUAL_SWEEPS_BEFORE_A_HANG: u32 = 3;
/// Load makes tests a dozen times slower, so it gets tests that take this share of the time of them all.
const SHARE_UNDER_LOAD: f64 = 0.2;
/// Tests that take so few milliseconds together can always be afforded.
const AFFORDABLE_UNDER_LOAD_MS: f64 = 600.0;

impl Hunter<'_> {
    /// Runs the tests in their usual order, and beside that with today's date faked. `None` if the time ran out.
    pub(super) fn survey(&mut self) -> Result<Option<Survey>> {
        let tests = &self.neighbourhood.tests;
        self.tell(format!("{}: {} in their usual order", self.neighbourhood.name, text::count(tests.len(), "test")));
        let mut planner = Planner::new(self.ground, !self.progress.seed);
        let today = Clock::control(self.progress.began);
        let mut sweeps = vec![planner.seeded(tests.clone(), Conditions::none())];
        if self.ground.supports(&today.into()).is_ok() {
            sweeps.push(Sweep { conditions: sweeps[0].conditions.clone().with(today), ..sweeps[0].clone() });
        }
        let Some(mut results) = self.sweep_at(&tests[0], &sweeps)? else { return Ok(None) };
        let on_faked_date = results.split_off(1).pop();

        let (mut sweep, mut swept) = (sweeps.remove(0), results.remove(0));
        let mut survey = Survey::default();
        let mut ends = Vec::new();
        loop {
            survey.duration += swept.duration;
            // A runner may name tests otherwise than the source does, as when it fills in a title's placeholders.
            let is_new = |end: &&TestEnd| ends.is_empty() || sweep.tests.contains(&end.test);
            let new_ends =
                Vec::from_iter(swept.ends.iter().filter(is_new).filter(|end| end.outcome.observed()).cloned());
            self.record(&sweep.conditions, &new_ends);
            ends.extend(new_ends);
            let Some(rest) = self.rest_of(sweep, &swept) else { break };
            let Some(mut results) = self.sweep_at(&rest.tests[0], std::slice::from_ref(&rest))? else {
                return Ok(None);
            };
            (sweep, swept) = (rest, results.remove(0));
        }

        survey.tests = ends.iter().map(|end| end.test.clone()).collect();
        survey.can_fake_dates = on_faked_date.is_some_and(|swept| self.learn_who_bears_faking(&ends, &swept));
        survey.under_load = self.choose_for_load(&ends);
        Ok(Some(survey))
    }

    /// Spares the tests that the faking alone has failed, and says whether most tests bear it.
    fn learn_who_bears_faking(&mut self, usual: &[TestEnd], on_faked_date: &Swept) -> bool {
        let passing: HashSet<&TestId> = usual.iter().filter(|end| !end.outcome.failed()).map(|end| &end.test).collect();
        let ends = on_faked_date.ends.iter().filter(|end| passing.contains(&end.test));
        let (failed, passed): (Vec<&TestEnd>, _) = ends.partition(|end| end.outcome.failed());
        if 2 * passed.len() < passing.len() {
            let name = &self.neighbourhood.name;
            self.progress.hunt.note_not_tried(format!("other dates for {name}: its tests cannot bear a faked clock"));
            return false;
        }
        self.progress.tracks.spared_dates.extend(failed.into_iter().map(|end| end.test.clone()));
        true
    }

    /// All the tests if they are quick, and otherwise the quickest of those whose source has to do with timing.
    fn choose_for_load(&mut self, ends: &[TestEnd]) -> Vec<TestId> {
        let total_ms: f64 = ends.iter().map(|end| end.duration_ms).sum();
        let mut ms_left = AFFORDABLE_UNDER_LOAD_MS.max(SHARE_UNDER_LOAD * total_ms);
        let takes_all = total_ms <= ms_left && ends.len() as f64 <= AFFORDABLE_UNDER_LOAD_MS;
        let mut candidates: Vec<&TestEnd> = ends.iter().filter(|end| end.outcome == Outcome::Pass).collect();
        let passing = candidates.len();
        candidates.retain(|end| takes_all || self.ground.depends_on_timing(&end.test));
        candidates.sort_by(|one, other| one.duration_ms.total_cmp(&other.duration_ms));
        let is_affordable = |end: &&TestEnd| {
            let has_time = ms_left > 0.0;
            ms_left -= end.duration_ms;
            has_time
        };
        let chosen: HashSet<&TestId> = candidates.into_iter().take_while(is_affordable).map(|end| &end.test).collect();
        if chosen.len() < passing {
            self.progress.hunt.note_not_tried("cpu-load: slow tests, and those that neither sleep nor wait".into());
        }
        ends.iter().map(|end| &end.test).filter(|test| chosen.contains(test)).cloned().collect()
    }

    /// Makes a stage's sweeps. Suspects do not wait for its end once half of the time is gone.
    pub(super) fn make_all(&mut self, stage: Stage, sweeps: Vec<Sweep>) -> Result<()> {
        while !self.make(stage, sweeps.clone(), self.ground.time_left() / 2)? && !self.is_out_of_time() {
            self.follow_suspects()?;
        }
        Ok(())
    }

    /// Makes this shard's sweeps of a stage for about the `allowed` time, and says whether all are made.
    pub(super) fn make(&mut self, stage: Stage, sweeps: Vec<Sweep>, allowed: Duration) -> Result<bool> {
        let sweeps = self.own_share(sweeps);
        let end = self.ground.time_left().saturating_sub(allowed);
        let mut made = self.progress.tracks.made.get(&stage).copied().unwrap_or_default();
        while made < sweeps.len() && self.ground.time_left() > end {
            let batch = &sweeps[made..sweeps.len().min(made + self.ground.at_once())];
            let name = &self.neighbourhood.name;
            self.tell(format!("{name}: sweep {} of {}, {}", made + 1, sweeps.len(), describe(stage, &batch[0])));
            if !self.make_batch(batch.to_vec())? {
                break;
            }
            made += batch.len();
            self.progress.tracks.made.insert(stage, made);
        }
        Ok(made >= sweeps.len())
    }

    /// Shards share out the sweeps and not the tests, so that every pair of tests still meets.
    fn own_share(&self, sweeps: Vec<Sweep>) -> Vec<Sweep> {
        let Some(shard) = self.settings.shard else { return sweeps };
        let numbers = (1..=shard.count).cycle();
        sweeps.into_iter().zip(numbers).filter(|(_, number)| *number == shard.index).map(|(sweep, _)| sweep).collect()
    }

    /// Says whether the sweeps have come to their end.
    pub(super) fn make_batch(&mut self, mut sweeps: Vec<Sweep>) -> Result<bool> {
        for _ in 0..=MOST_RESTARTS {
            let tracks = &self.progress.tracks;
            for Sweep { tests, conditions, .. } in &mut sweeps {
                tests.retain(|test| !tracks.spares(test, conditions));
            }
            sweeps.retain(|sweep| !sweep.tests.is_empty());
            let Some(first) = sweeps.first() else { return Ok(true) };
            let anchor = self.anchor().unwrap_or(&first.tests[0]).clone();
            let Some(results) = self.sweep_at(&anchor, &sweeps)? else { return Ok(false) };
            sweeps = sweeps.into_iter().zip(results).filter_map(|(sweep, swept)| self.take_in(sweep, &swept)).collect();
        }
        for sweep in sweeps {
            self.note_missing(&sweep, sweep.tests.len(), "too many tests hung or crashed before them");
        }
        Ok(true)
    }

    /// The test whose attempts the sweeps are. It runs in each of them, so it should be one that never gives trouble.
    pub(super) fn anchor(&self) -> Option<&TestId> {
        let tracks = &self.progress.tracks;
        let is_harmless = |test: &&TestId| tracks.first_failure(test).is_none() && !tracks.spared_dates.contains(test);
        // Django runs no test of a later kind before an earlier one, so only its last test can take all others along.
        tracks.survey.as_ref()?.tests.iter().rfind(is_harmless)
    }

    /// `None` if any of the sweeps was cut off.
    pub(super) fn sweep_at(&mut self, anchor: &TestId, sweeps: &[Sweep]) -> Result<Option<Vec<Swept>>> {
        let is_under_load = sweeps.iter().any(|sweep| sweep.conditions.has::<Load>());
        let survey = self
            .progress
            .tracks
            .survey
            .as_ref()
            .filter(|_| !is_under_load && self.neighbourhood.with_unchanged.is_empty());
        let hang_after =
            survey.map_or(Duration::MAX, |survey| HANG_AFTER + USUAL_SWEEPS_BEFORE_A_HANG * survey.duration);
        let results = self.ground.sweep(anchor, sweeps, self.settings.timeout.min(hang_after))?;
        self.progress.hunt.sweeps += results.iter().flatten().count() as u32;
        Ok(results.into_iter().collect())
    }

    /// Records a sweep, and gives the rest of it if a test has stopped its process.
    fn take_in(&mut self, sweep: Sweep, swept: &Swept) -> Option<Sweep> {
        let positions: HashMap<&TestId, usize> = sweep.tests.iter().zip(0..).collect();
        let is_hung_by_load = |end: &TestEnd| end.outcome == Outcome::Timeout && sweep.conditions.has::<Load>();
        let mut ends = swept.ends.clone();
        ends.retain(|end| end.outcome.observed() && positions.contains_key(&end.test) && !is_hung_by_load(end));
        // Some runners report in the usual order, whichever they have followed.
        if self.ground.order_freedom() == Some(OrderFreedom::Exact) {
            ends.sort_by_key(|end| positions[&end.test]);
        }
        self.record(&sweep.conditions, &ends);
        self.rest_of(sweep, swept)
    }

    fn record(&mut self, conditions: &Conditions, ends: &[TestEnd]) {
        let tracks = &mut self.progress.tracks;
        let stoppers = if conditions.has::<Clock>() { &mut tracks.spared_dates } else { &mut tracks.stoppers };
        stoppers.extend(ends.iter().filter(|end| end.was_last).map(|end| end.test.clone()));

        let failure_of =
            |end: &TestEnd| (end.test.clone(), Failure { outcome: end.outcome, message: end.message.clone() });
        tracks.records.push(Record {
            conditions: conditions.clone(),
            order: ends.iter().map(|end| end.test.clone()).collect(),
            failures: ends.iter().filter(|end| end.outcome.failed()).map(failure_of).collect(),
        });
    }

    /// The tests that a hang or a crash has kept from running. Those that are missing for another reason are noted.
    fn rest_of(&mut self, mut sweep: Sweep, swept: &Swept) -> Option<Sweep> {
        let asked_for = sweep.tests.len();
        let has_ended = |end: &&TestEnd| end.outcome.observed() || end.outcome == Outcome::Skip;
        let ended: HashSet<&TestId> = swept.ends.iter().filter(has_ended).map(|end| &end.test).collect();
        sweep.tests.retain(|test| !ended.contains(test));
        // Only the tests that can run at the same time have results in such a sweep.
        if sweep.tests.is_empty() || sweep.conditions.has::<Beside>() {
            return None;
        }
        if swept.ends.iter().any(|end| end.was_last) && sweep.tests.len() < asked_for {
            return Some(sweep);
        }
        // A title with placeholders has results under other names.
        self.note_missing(&sweep, asked_for.saturating_sub(ended.len()), &swept.trouble);
        None
    }

    fn note_missing(&mut self, sweep: &Sweep, missing: usize, why: &str) {
        if missing == 0 {
            return;
        }
        let what = format!("{} gave no result, such as {}", text::count(missing, "test"), sweep.tests[0]);
        let why = if why.is_empty() { String::new() } else { format!(": {why}") };
        let is_survey = self.progress.tracks.survey.is_none();
        let hunt = &mut self.progress.hunt;
        if is_survey && missing == self.neighbourhood.tests.len() {
            hunt.note_gap(format!("{what}{why}"));
        } else if is_survey {
            hunt.note_not_tried(format!("{what}{why}"));
        } else {
            // One line for each sweep would bury the rest.
            let start = format!("some tests of {} gave no result in some sweeps", self.neighbourhood.name);
            if !hunt.not_tried.iter().any(|line| line.starts_with(&start)) {
                hunt.note_not_tried(format!("{start}, such as {}{why}", sweep.tests[0]));
            }
        }
    }
}

/// What a sweep is about, for a line of progress.
fn describe(stage: Stage, sweep: &Sweep) -> String {
    let unusual = unusual_part(&sweep.conditions);
    match stage {
        Stage::Main if unusual.is_empty() => "in another order".into(),
        Stage::Main | Stage::Straining => unusual.to_string(),
        Stage::AmongOwnFiles => "among the other tests of their files".into(),
        Stage::AmongAll => "among all the other tests".into(),
        Stage::Adjacent => "each test right after another".into(),
        Stage::Lone => "each test alone".into(),
        Stage::FurtherSeeds => "with further seeds".into(),
    }
}
