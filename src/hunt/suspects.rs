//! Settles each test that has failed in a sweep: as flaky, or as a lead that proved nothing.

use super::clues::{Context, clue_among, clues_to};
use super::hunter::Hunter;
use crate::diagnose::{Clue, SharedPolluters, Trail, chance_of_so_many_failures, is_obstacle_to};
use crate::model::conditions::TraceLines;
use crate::model::diagnosis::{Cause, Diagnosis, Proof};
use crate::model::hunt::{Failed, Flake};
use crate::model::{Tally, TestId, text};
use crate::runner::OrderFreedom;
use anyhow::Result;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

/// A suspect's diagnosis may take this long, or a multiple of the time of all its neighbours.
const TIME_FOR_A_SUSPECT: Duration = Duration::from_secs(60);
const USUAL_SWEEPS_FOR_A_SUSPECT: u32 = 8;
const TIME_FOR_PAUSES: Duration = Duration::from_secs(15);
/// A machine's own hiccups may fail any test this often, and in a large suite they would fail some.
const HICCUP_RATE: f64 = 0.001;
/// The chance that a hunt takes hiccups for a flake. With that of a false cause, it makes 1%.
const ALPHA_FOR_HICCUPS: f64 = 0.002;

#[derive(Clone)]
pub(super) struct Suspect {
    pub test: TestId,
    pub tally: Tally,
}

impl Hunter<'_> {
    /// The tests with failures that nobody has looked into, those with the most first.
    pub(super) fn suspects(&self) -> Vec<Suspect> {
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

    pub(super) fn hunted_tests(&self) -> HashSet<&TestId> {
        self.progress.tracks.survey.iter().flat_map(|survey| &survey.tests).collect()
    }

    /// Has a diagnosis follow each test that has both passed and failed.
    pub(super) fn follow_suspects(&mut self) -> Result<()> {
        self.follow_each(self.suspects_that_have_passed().collect())
    }

    fn suspects_that_have_passed(&self) -> impl Iterator<Item = Suspect> + use<> {
        self.suspects().into_iter().filter(|suspect| suspect.tally.passes > 0)
    }

    pub(super) fn follow_each(&mut self, mut waiting: Vec<Suspect>) -> Result<()> {
        let mut shared: HashMap<TestId, SharedPolluters> = HashMap::new();
        let mut tried_polluters = HashSet::new();
        while !self.is_out_of_time() {
            for culprits in self.polluters().into_iter().filter(|culprits| tried_polluters.insert(culprits.clone())) {
                if self.sweep_after(&culprits)? {
                    waiting.retain(|suspect| suspect.tally.passes == 0);
                    waiting.extend(self.suspects_that_have_passed());
                }
                let unexplained = waiting.iter().map(|suspect| &suspect.test).filter(|test| !shared.contains_key(test));
                let found = self.find_other_victims(&culprits, &unexplained.collect())?;
                shared.extend(found);
                // Their proofs are nearly made, so they go first.
                waiting.sort_by_key(|suspect| !shared.contains_key(&suspect.test));
            }
            if waiting.is_empty() {
                break;
            }
            let suspect = waiting.remove(0);
            self.tell(format!("{}: {}", text::count(waiting.len() + 1, "suspect"), suspect.test));
            self.follow(&suspect, shared.remove(&suspect.test))?;
        }
        Ok(())
    }

    fn follow(&mut self, Suspect { test, tally }: &Suspect, shared_polluters: Option<SharedPolluters>) -> Result<()> {
        let is_hunted = self.hunted_tests().contains(test);
        let usual_time = self.progress.tracks.survey.as_ref().map_or(Duration::ZERO, |survey| survey.duration);
        let budget = TIME_FOR_A_SUSPECT.max(USUAL_SWEEPS_FOR_A_SUSPECT * usual_time);
        let clues = self.clues_to(test, is_hunted);
        let trail = (!clues.is_empty()).then(|| Trail { shared_polluters, ..self.trail(test, clues) });
        let diagnosis = trail.map(|trail| self.diagnose(test, &trail, budget)).transpose()?;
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
        let mut obstacles = diagnosis.progress.iter().flat_map(|progress| &progress.obstacles);
        self.progress.tracks.has_failed_only_on_faked_dates(&diagnosis.test)
            && obstacles.any(|obstacle| is_obstacle_to(Cause::Clock, obstacle))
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

    fn trail(&self, test: &TestId, clues: Vec<Clue>) -> Trail {
        let neighbours = self.neighbourhood.tests.len().max(self.neighbourhood.with_unchanged.len());
        Trail {
            shared_polluters: None,
            clues,
            has_failed_only_on_faked_dates: self.progress.tracks.has_failed_only_on_faked_dates(test),
            neighbours,
            failed_proofs: self.progress.failed_proofs,
        }
    }

    fn diagnose(&mut self, test: &TestId, trail: &Trail, budget: Duration) -> Result<Diagnosis> {
        let diagnosis = self.ground.follow(test, trail, budget.min(self.ground.time_left()))?;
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
            let trail = self.trail(test, vec![Clue::Pauses]);
            let diagnosis = self.spending_spare_time(|hunter| hunter.diagnose(test, &trail, budget))?;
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

    pub(super) fn failed(&mut self, test: &TestId, tally: Tally) -> Failed {
        let message = self.progress.tracks.first_failure(test).map(|failure| failure.message.clone());
        Failed { test: test.clone(), tally, message: message.unwrap_or_default(), place: self.ground.place_of(test) }
    }
}
