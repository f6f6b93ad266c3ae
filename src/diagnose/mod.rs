//! From experiments to a cause. docs/diagnose.md has the method.
//!
//! The experiments know only a [`Lab`], so that they can be held against simulated tests.

mod bench;
mod chance;
mod evidence;
mod inquest;
mod lab;
mod order;
mod replay;
mod scene;
#[cfg(test)]
mod simulation;
mod stress;
mod time;

pub use lab::RealLab;
pub use replay::{attempts_to_show, replay, verification};
pub use scene::libfaketime;

use crate::model::diagnosis::{Cause, Diagnosis, Proof, Trigger};
use crate::model::{Millis, Outcome, TestId};
use crate::runner::Abilities;
use inquest::Inquest;

/// What one provoked attempt showed.
#[derive(Clone, Debug)]
pub struct Seen {
    pub outcome: Outcome,
    pub signature: String,
    /// The same for failures in one place, whatever values their messages hold.
    pub kind: String,
    pub message: String,
    pub output: String,
    pub left_behind: Vec<String>,
    /// Those of a few tests that ran first and failed themselves.
    pub failed_first: Vec<TestId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    Fresh,
    /// Forked, where that is possible.
    Quick,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    File,
    Suite,
}

pub trait Lab {
    fn abilities(&self) -> Abilities;
    /// One attempt for each trigger, side by side where they allow it. Once it is over, outcomes are unknown.
    fn run(&mut self, triggers: &[Trigger], pace: Pace) -> Vec<Seen>;
    /// The other tests that can run before it in one process, in their usual order.
    fn neighbours(&mut self, reach: Reach) -> Vec<TestId>;
    /// Whether a quick attempt is other than a fresh one.
    fn forks(&self) -> bool;
    fn stop_forking(&mut self);
    /// The share of the budget that has gone: 1 or more once it is over.
    fn spent(&self) -> f64;
    /// Why an attempt cannot be given another date, if so.
    fn clock_obstacle(&self) -> Option<String>;
}

/// What is known of the test beforehand.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// The causes that its findings and history point to.
    pub suspects: Vec<Cause>,
    /// The tests that ran before it in a report in which it failed.
    pub failing_order: Vec<TestId>,
    /// The kinds of failure in its history.
    pub signatures: Vec<String>,
    pub now: Millis,
    /// This machine's, in seconds east of UTC.
    pub zone_offset: i64,
    pub seed: u64,
}

type Found = Option<(Cause, Proof)>;
type Experiment = fn(&mut Inquest) -> Found;

/// Cheapest first. A hint moves a row up only if it names its cause.
const EXPERIMENTS: &[(Option<Cause>, Experiment)] = &[
    (Some(Cause::NotRepeatable), stress::twice_in_a_process),
    (Some(Cause::Polluted), order::polluter),
    (Some(Cause::RandomSeed), chance::seeds),
    (Some(Cause::NotRepeatable), stress::twice_in_a_sandbox),
    (Some(Cause::Clock), time::clock),
    (Some(Cause::Clock), time::zone),
    (Some(Cause::CpuLoad), stress::load),
    // Copies also load the machine, so they never come before load has been ruled out.
    (Some(Cause::CpuLoad), stress::copies),
    (Some(Cause::DataRace), stress::race),
    (None, chance::more_seeds),
    (None, order::hidden_polluter),
    (None, order::shared_generator),
    (None, chance::rare_seeds),
];

/// For a test that has only failed: what makes it pass.
const CURES: &[Experiment] = &[order::setter, time::kinder_zone, chance::seeds];

/// Fills `diagnosis` in, and shows it as it goes.
pub fn investigate(
    lab: &mut dyn Lab,
    hints: &Hints,
    diagnosis: Diagnosis,
    show: &mut dyn FnMut(&Diagnosis),
) -> Diagnosis {
    let mut inquest = Inquest::new(lab, hints, diagnosis, show);
    let found = search(&mut inquest);
    inquest.conclude(found)
}

fn search(inquest: &mut Inquest) -> Found {
    chance::first_look(inquest);
    if inquest.diagnosis.natural.observed() == 0 {
        return None;
    }
    if inquest.has_only_failed() {
        let cured =
            CURES.iter().find_map(|cure| (inquest.has_only_failed() && !inquest.is_over()).then(|| cure(inquest))?);
        if cured.is_some() || inquest.has_only_failed() {
            return cured;
        }
    }
    let mut experiments = EXPERIMENTS.to_vec();
    experiments.sort_by_key(|(cause, _)| !cause.is_some_and(|cause| inquest.hints.suspects.contains(&cause)));
    // Once it has failed unprovoked, chance is the likeliest cause, and the noise in every other experiment.
    let mut step = |experiment: Experiment| {
        (!inquest.is_over()).then(|| chance::follow_up(inquest).or_else(|| experiment(inquest)))?
    };
    experiments.into_iter().find_map(|(_, experiment)| step(experiment)).or_else(|| step(|_| None))
}
