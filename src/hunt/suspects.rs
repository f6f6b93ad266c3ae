//! Settles each test that has failed in a sweep: as flaky, as broken, or as a lead that proved nothing.

use super::clues::{Context, clue_among, clues_to};
use super::ground::{Launching, Sweep};
use super::hunter::Hunter;
use super::orders::reversed;
use crate::diagnose::{Clue, Trail, chance_of_so_many_failures, is_obstacle_to};
use crate::model::conditions::{Clock, TraceLines};
use crate::model::diagnosis::{Cause, Diagnosis, Proof};
use crate::model::hunt::{Failed, Flake};
use crate::model::{Conditions, Outcome, Tally, TestId, text};
use crate::runner::OrderFreedom;
use anyhow::Result;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::time::Duration;

/// A suspect's diagnosis may take this long, or a multiple of the time of all its neighbours.
const TIME_FOR_A_SUSPECT: Duration = Duration::from_secs(40);
const USUAL_SWEEPS_FOR_A_SUSPECT: u32 = 8;
const TIME_FOR_PAUSES: Duration = Duration::from_secs(15);
/// A machine's own hiccups may fail any test this often, and in a large suite they would fail some.
const HICCUP_RATE: f64 = 0.001;
/// The chance that a hunt takes hiccups for a flake. With that of a false cause, it makes 1%.
const ALPHA_FOR_HICCUPS: f64 = 0.002;

#[derive(Clone)]
struct Suspect {
    test: TestId,
    tally: Tally,
}

impl Hunter<'_> {
    /// The tests with failures that nobody has looked into, those with the most first.
    fn suspects(&self) -> Vec<Suspect> {
        let (hunt, tracks) = (&self.progress.hunt, &self.progress.tracks);
        let is_settled = |test: &TestId, tally: Tally| {
            let was_followed = tracks.followed.get(test).is_some_and(|then| match then.passes {
                0 => tally.passes == 0,
                _ => tally.fails == then.fails,
            });
            was_followed || hunt.flakes.iter().any(|flake| flake.test == *test)
        };
        let failed = tracks.tallies().into_iter().filter(|&(test, tally)| tally.fails > 0 && !is_settled(test, tally));
        let mut suspects: Vec<Suspect> = failed.map(|(test, tally)| Suspect { test: test.clone(), tally }).collect();
        suspects.sort_by_key(|suspect| (Reverse(suspect.tally.fails), suspect.test.clone()));
        suspects
    }

    fn hunted_tests(&self) -> HashSet<&TestId> {
        self.progress.tracks.survey.iter().flat_map(|survey| &survey.tests).collect()
    }

    /// Has a diagnosis follow each test that has both passed and failed.
    pub(super) fn follow_suspects(&mut self) -> Result<()> {
        let suspects = self.suspects().into_iter().filter(|suspect| suspect.tally.passes > 0);
        self.follow_each(suspects.collect())
    }

    fn follow_each(&mut self, suspects: Vec<Suspect>) -> Result<()> {
        for (number, suspect) in (1..).zip(&suspects) {
            if self.is_out_of_time() {
                break;
            }
            self.tell(format!("suspect {number} of {}: {}", suspects.len(), suspect.test));
            self.follow(suspect)?;
        }
        Ok(())
    }

    fn follow(&mut self, Suspect { test, tally }: &Suspect) -> Result<()> {
        let is_hunted = self.hunted_tests().contains(test);
        let usual_time = self.progress.tracks.survey.as_ref().map_or(Duration::ZERO, |survey| survey.duration);
        let budget = TIME_FOR_A_SUSPECT.max(USUAL_SWEEPS_FOR_A_SUSPECT * usual_time);
        let clues = self.clues_to(test, is_hunted);
        let diagnosis = if clues.is_empty() { None } else { Some(self.diagnose(test, clues, budget)?) };
        let is_flaky = diagnosis.as_ref().is_some_and(|diagnosis| self.list_flake(diagnosis, is_hunted));
        if !is_flaky && self.is_out_of_time() {
            return Ok(());
        }

        self.progress.tracks.followed.insert(test.clone(), *tally);
        let hunt = &mut self.progress.hunt;
        hunt.leads.retain(|lead| lead.test != *test);
        hunt.broken.retain(|broken| broken.test != *test);
        if let Some(diagnosis) = diagnosis.filter(|_| !is_flaky && is_hunted) {
            if self.is_failed_by_faking(&diagnosis) {
                self.progress.tracks.spared_dates.insert(test.clone());
                return Ok(());
            }
            if diagnosis.cut_short {
                self.progress.hunt.note_gap(format!(
                    "{test} has failed, and its diagnosis needs more time. `flakelab diagnose` goes on"
                ));
            }
            self.progress.cleared_suspects += 1;
            let lead = self.failed(test, *tally);
            self.progress.hunt.leads.push(lead);
        }
        Ok(())
    }

    /// Whether the test has failed only on faked dates, and has turned out not to bear the faking.
    fn is_failed_by_faking(&self, diagnosis: &Diagnosis) -> bool {
        let mut failed =
            self.progress.tracks.records.iter().filter(|record| record.failures.contains_key(&diagnosis.test));
        failed.all(|record| record.conditions.has::<Clock>())
            && diagnosis
                .progress
                .iter()
                .flat_map(|progress| &progress.obstacles)
                .any(|obstacle| is_obstacle_to(Cause::Clock, obstacle))
    }

    /// A test that is not itself hunted matters only as the victim of one that is.
    fn clues_to(&self, test: &TestId, is_hunted: bool) -> Vec<Clue> {
        let records = &self.progress.tracks.records;
        let has_exact_orders = self.ground.order_freedom() == Some(OrderFreedom::Exact);
        if is_hunted {
            let culprits = self.progress.hunt.flakes.iter().flat_map(|flake| flake.culprits.clone()).collect();
            return clues_to(test, records, &Context { culprits: &culprits, has_exact_orders });
        }
        let clue = clue_among(&self.hunted_tests(), test, records);
        Vec::from_iter(clue.map(|clue| if has_exact_orders { clue } else { Clue::SomeOrder }))
    }

    fn diagnose(&mut self, test: &TestId, clues: Vec<Clue>, budget: Duration) -> Result<Diagnosis> {
        let neighbours = self.neighbourhood.tests.len().max(self.neighbourhood.with_unchanged.len());
        let trail = Trail { clues, neighbours, failed_proofs: self.progress.failed_proofs };
        let diagnosis = self.ground.follow(test, &trail, budget.min(self.ground.time_left()))?;
        let comparisons = diagnosis.progress.as_ref().map_or(0, |progress| progress.confirmations);
        let proofs = diagnosis.causes.iter().filter(|proven| proven.proof.control.is_some()).count() as u32;
        self.progress.failed_proofs = trail.failed_proofs.max(comparisons.saturating_sub(proofs));
        Ok(diagnosis)
    }

    /// Lists what a diagnosis has proved, and says whether that is a flake which the hunt is after.
    fn list_flake(&mut self, diagnosis: &Diagnosis, is_hunted: bool) -> bool {
        let hunted = self.hunted_tests();
        let is_changed = |culprit: &&TestId| hunted.iter().any(|test| culprit.overlaps(test));
        let blamed = if is_hunted { Some(&diagnosis.test) } else { diagnosis.culprits.iter().find(is_changed) };
        let Some(place) = blamed.map(|blamed| self.ground.place_of(blamed)) else { return false };
        let flake = |cause: Cause, proof: &Proof| Flake {
            test: diagnosis.test.clone(),
            cause,
            culprits: proof.culprits(),
            proof: Proof { output: String::new(), ..proof.clone() },
            reproducer: diagnosis.reproducer_for(proof),
            place: place.clone(),
        };

        let is_flaky = diagnosis.has_proven_cause()
            || (diagnosis.cause == Cause::Unexplained && self.is_beyond_hiccups(diagnosis.natural));
        let hunt = &mut self.progress.hunt;
        hunt.advice.retain(|advice| advice.test != diagnosis.test);
        if is_flaky {
            hunt.flakes.extend(diagnosis.proof.as_ref().map(|proof| flake(diagnosis.cause, proof)));
            (self.show)(hunt);
        } else if let Some(fragile) = diagnosis.causes.iter().find(|proven| proven.cause == Cause::Fragile) {
            hunt.advice.push(flake(Cause::Fragile, &fragile.proof));
        }
        is_flaky
    }

    /// The kth suspect that might be cleared gets 1/(k(k+1)) of α, and those shares add up to less than 1.
    fn is_beyond_hiccups(&self, by_itself: Tally) -> bool {
        let number = f64::from(self.progress.cleared_suspects + 1);
        chance_of_so_many_failures(by_itself, HICCUP_RATE) < ALPHA_FOR_HICCUPS / (number * (number + 1.0))
    }

    /// Looks into the tests that have never passed, a file at a time. One that passes apart from the rest is a suspect.
    pub(super) fn sort_out_broken_tests(&mut self) -> Result<()> {
        let hunted = self.hunted_tests();
        let mut never_passed = self.suspects();
        never_passed.retain(|suspect| suspect.tally.passes == 0 && hunted.contains(&suspect.test));
        never_passed.sort_by(|one, other| one.test.cmp(&other.test));
        for of_one_file in never_passed.chunk_by(|one, other| one.test.path() == other.test.path()) {
            self.tell(format!("the tests of {} that have never passed", of_one_file[0].test.path()));
            self.sort_out_file(of_one_file)?;
        }
        Ok(())
    }

    fn sort_out_file(&mut self, never_passed: &[Suspect]) -> Result<()> {
        let tracks = &self.progress.tracks;
        let has_hung = |suspect: &&Suspect| {
            tracks.first_failure(&suspect.test).is_some_and(|failure| failure.outcome == Outcome::Timeout)
        };
        let (hung, failed): (Vec<&Suspect>, Vec<&Suspect>) = never_passed.iter().partition(has_hung);
        let tests: Vec<TestId> = failed.iter().map(|suspect| suspect.test.clone()).collect();
        // A test that crashes keeps the others from running, so each of those runs by itself.
        let crashing = tests.iter().skip(1).filter(|test| tracks.stoppers.contains(test));
        let mut orders: Vec<Vec<TestId>> =
            tests.first().into_iter().chain(crashing).map(|test| vec![test.clone()]).collect();
        if tests.len() > 1 {
            orders.extend([tests.clone(), reversed(&tests)]);
        }
        let seconds = self.settings.timeout.as_secs_f64();
        self.leave_out(&hung, &format!("took more than {seconds} s. --timeout allows more"));
        let Some(anchor) = tests.first() else { return Ok(()) };

        let plain = |order| Sweep { launching: Launching::Plain, ..Sweep::of(order, Conditions::none()) };
        let sweeps: Vec<Sweep> = orders.into_iter().map(plain).collect();
        let Some(results) = self.sweep_at(anchor, &sweeps)? else { return Ok(()) };
        let ends = || results.iter().flat_map(|swept| &swept.ends);
        let has = |test: &TestId, is_wanted: fn(Outcome) -> bool| {
            ends().any(|end| end.test == *test && is_wanted(end.outcome))
        };
        let fails_again = |test: &TestId| has(test, Outcome::failed) && !has(test, |outcome| outcome == Outcome::Pass);
        let (broken, suspects): (Vec<&Suspect>, Vec<&Suspect>) =
            failed.into_iter().partition(|suspect| fails_again(&suspect.test));

        if results.iter().any(|swept| swept.reached_out) {
            self.leave_out(
                &broken,
                "failed on a private network and reached for another. --host-network lets it through",
            );
        } else {
            for Suspect { test, tally } in broken {
                self.progress.tracks.followed.insert(test.clone(), *tally);
                let broken = self.failed(test, *tally);
                self.progress.hunt.leads.retain(|lead| lead.test != *test);
                self.progress.hunt.broken.push(broken);
            }
        }
        self.follow_each(suspects.into_iter().cloned().collect())
    }

    /// Gives up on tests that flakelab's own limits may have failed. `why` completes "each of them …".
    fn leave_out(&mut self, suspects: &[&Suspect], why: &str) {
        let Some(first) = suspects.first() else { return };
        let what = match suspects.len() - 1 {
            0 => format!("{}, which {why}", first.test),
            others => format!("{} and {}, each of which {why}", first.test, text::count(others, "other test")),
        };
        self.progress.tracks.followed.extend(suspects.iter().map(|suspect| (suspect.test.clone(), suspect.tally)));
        // A check of a few new tests must not pass without them.
        let hunt = &mut self.progress.hunt;
        if hunt.is_of_changes { hunt.note_gap(what) } else { hunt.note_not_tried(what) }
    }

    /// Searches the tests whose source has to do with timing for a race, for as long as there is spare time.
    pub(super) fn try_pauses(&mut self, tests: &[TestId]) -> Result<()> {
        if self.ground.supports(&TraceLines.into()).is_err() {
            return Ok(());
        }
        for test in tests {
            let tracks = &self.progress.tracks;
            let is_own = self.settings.shard.is_none_or(|shard| shard.owns(test.as_str()));
            let is_due = is_own && !tracks.paused.contains(test) && tracks.first_failure(test).is_none();
            if !is_due || self.is_out_of_time() || !self.ground.depends_on_timing(test) {
                continue;
            }
            if self.progress.spare_seconds <= 0.0 {
                let what = "timing: there was time to pause only some of the tests that sleep or wait";
                self.progress.hunt.note_not_tried(what.into());
                break;
            }
            self.tell(format!("pausing {test}"));
            // This is only worth part of what is left, as it seldom gives more than advice.
            let budget = TIME_FOR_PAUSES.min(self.ground.time_left() / 2);
            let diagnosis = self.spending_spare_time(|hunter| hunter.diagnose(test, vec![Clue::Pauses], budget))?;
            self.list_flake(&diagnosis, true);
            if !self.is_out_of_time() {
                self.progress.tracks.paused.insert(test.clone());
            }
        }
        Ok(())
    }

    /// A hunt that is stopped still says which tests it has seen fail.
    pub(super) fn list_unfollowed_suspects(&mut self) {
        for Suspect { test, tally } in self.suspects() {
            let hunt = &self.progress.hunt;
            let is_listed = hunt.leads.iter().chain(&hunt.broken).any(|listed| listed.test == test);
            if !is_listed && self.hunted_tests().contains(&test) {
                let lead = self.failed(&test, tally);
                self.progress.hunt.leads.push(lead);
            }
        }
    }

    fn failed(&mut self, test: &TestId, tally: Tally) -> Failed {
        let message = self.progress.tracks.first_failure(test).map(|failure| failure.message.clone());
        Failed { test: test.clone(), tally, message: message.unwrap_or_default(), place: self.ground.place_of(test) }
    }
}
