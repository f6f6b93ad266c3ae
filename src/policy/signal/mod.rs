//! Reads what a test's attempts in runs and reports suggest, and picks the attempts that prove it.
//!
//! Where several passes would do as proof, the earliest is taken. A proof therefore stays the same as more passes
//! come in, which is what `precedent` relies on.

mod circumstances;
mod precedent;
mod set_aside;

pub use precedent::is_unmoved_by;

use crate::model::{Attempt, Outcome, Precedent, Signal};
use circumstances::{Code, Platform, code, code_and_place, place};
use set_aside::Sorted;
use std::collections::{HashMap, HashSet};

/// How many timeouts and infrastructure failures are shown as proof.
const MOST_TROUBLES: usize = 3;

/// A run of failures that is less likely than this for a flake is taken as a break.
const BEYOND_CHANCE: f64 = 0.01;

pub struct Reading {
    pub signal: Option<Signal>,
    pub proof: Vec<Attempt>,
    pub precedent: Precedent,
}

struct Proven<'a> {
    signal: Signal,
    proof: Vec<&'a Attempt>,
}

/// `attempts` are all that the test has, oldest first.
pub fn read(attempts: &[Attempt]) -> Reading {
    let executed: Vec<&Attempt> = attempts.iter().filter(|attempt| !attempt.execution.is_replay()).collect();
    if !has_failed_by_itself(&executed) {
        return Reading::new(infrastructure(&executed), Precedent::NeverFailed);
    }
    let trials: Vec<&Attempt> = executed.iter().copied().filter(|attempt| attempt.outcome.observed()).collect();
    let sorted = Sorted::of(&trials);
    let proven = if has_failed_by_itself(&sorted.own) {
        Mixed::of(&sorted.own).map(|mixed| mixed.signal())
    } else {
        sorted.difference_of_jobs().or_else(|| infrastructure(&executed))
    };
    let precedent = precedent::after_failure(&trials, proven.as_ref().map_or(&[], |proven| &proven.proof));
    Reading::new(proven, precedent)
}

/// A timeout may be the machine's doing.
fn has_failed_by_itself(attempts: &[&Attempt]) -> bool {
    attempts.iter().any(|attempt| matches!(attempt.outcome, Outcome::Fail | Outcome::Fatal))
}

impl Reading {
    fn new(proven: Option<Proven>, precedent: Precedent) -> Self {
        match proven {
            Some(Proven { signal, proof }) => {
                Self { signal: Some(signal), proof: proof.into_iter().cloned().collect(), precedent }
            }
            None => Self { signal: None, proof: Vec::new(), precedent },
        }
    }
}

fn infrastructure<'a>(executed: &[&'a Attempt]) -> Option<Proven<'a>> {
    let is_trouble = |attempt: &&Attempt| {
        attempt.outage.is_some() || matches!(attempt.outcome, Outcome::InfraFailure | Outcome::Timeout)
    };
    let proof: Vec<&Attempt> = executed.iter().rev().copied().filter(is_trouble).take(MOST_TROUBLES).collect();
    (!proof.is_empty()).then_some(Proven { signal: Signal::Infrastructure, proof })
}

/// A history that has both passes and failures. Each list is oldest first.
struct Mixed<'a, 'list> {
    trials: &'list [&'a Attempt],
    passes: Vec<&'a Attempt>,
    fails: Vec<&'a Attempt>,
    last_pass: &'a Attempt,
    last_fail: &'a Attempt,
}

impl<'a, 'list> Mixed<'a, 'list> {
    fn of(trials: &'list [&'a Attempt]) -> Option<Self> {
        let (fails, passes): (Vec<&Attempt>, Vec<&Attempt>) = trials.iter().partition(|trial| trial.outcome.failed());
        Some(Self { trials, last_pass: passes.last()?, last_fail: fails.last()?, passes, fails })
    }

    /// The first explanation that fits.
    fn signal(&self) -> Proven<'a> {
        self.break_beyond_chance()
            .or_else(|| self.flake_in_one_place())
            .or_else(|| self.fails_only_where(|attempt| place(attempt).is_remote))
            .or_else(|| self.fails_only_on_one_platform())
            .or_else(|| self.difference_between_places())
            .or_else(|| self.lasting_break())
            .unwrap_or_else(|| self.difference())
    }

    /// The latest failure on the same inputs and in the same place as a pass, and the first such pass.
    fn flake_in_one_place(&self) -> Option<Proven<'a>> {
        let mut first_passes = HashMap::new();
        for &pass in &self.passes {
            first_passes.entry(code_and_place(pass)).or_insert(pass);
        }
        let mut latest_first = self.fails.iter().rev();
        let proof = latest_first.find_map(|&fail| Some(vec![fail, *first_passes.get(&code_and_place(fail))?]))?;
        Some(Proven { signal: Signal::StrongFlake, proof })
    }

    /// It has failed in one place and passed in another, on the same inputs. That is a flake only if the two may be one
    /// platform, or if they have also done the opposite.
    fn difference_between_places(&self) -> Option<Proven<'a>> {
        let mut seen = HashSet::new();
        let mut first_passes: HashMap<Code, Vec<&Attempt>> = HashMap::new();
        for &pass in self.passes.iter().filter(|pass| seen.insert(code_and_place(pass))) {
            first_passes.entry(code(pass)).or_default().push(pass);
        }
        let mut pairs = Vec::new();
        for &fail in self.fails.iter().rev() {
            pairs.extend(first_passes.get(&code(fail)).into_iter().flatten().map(|&pass| [fail, pass]));
        }
        let platforms = |pair: &[&'a Attempt; 2]| pair.map(|attempt| place(attempt).platform);
        let disagreements: HashSet<[Platform; 2]> = pairs.iter().map(platforms).collect();
        let is_flake = |pair: &&[&'a Attempt; 2]| {
            let [failed_on, passed_on] = platforms(pair);
            pair[0].outage.is_none() && (failed_on.may_be(passed_on) || disagreements.contains(&[passed_on, failed_on]))
        };
        match pairs.iter().find(is_flake) {
            Some(pair) => Some(Proven { signal: Signal::StrongFlake, proof: pair.to_vec() }),
            None => Some(Proven { signal: Signal::Environment, proof: pairs.first()?.to_vec() }),
        }
    }

    fn fails_only_on_one_platform(&self) -> Option<Proven<'a>> {
        // An attempt that names no platform may have run on this one.
        let suspects = [place(self.last_fail).platform, Platform::default()];
        self.fails_only_where(|attempt| suspects.contains(&place(attempt).platform))
    }

    fn fails_only_where(&self, is_there: impl Fn(&Attempt) -> bool) -> Option<Proven<'a>> {
        if !self.fails.iter().all(|fail| is_there(fail)) {
            return None;
        }
        // Failing there every time is enough. Otherwise it takes a pass elsewhere on inputs on which it failed.
        let always_fails_there = self.fails.len() > 1 && !self.passes.iter().any(|pass| is_there(pass));
        let failed_on: HashSet<Code> = self.fails.iter().map(|fail| code(fail)).collect();
        let mut elsewhere = self.passes.iter().filter(|pass| !is_there(pass));
        let pass = elsewhere.find(|pass| always_fails_there || failed_on.contains(&code(pass)))?;
        Some(Proven { signal: Signal::Environment, proof: vec![self.last_fail, pass] })
    }

    /// It passed until a known commit, and has failed ever since.
    fn lasting_break(&self) -> Option<Proven<'a>> {
        let streak = self.after_last(|trial| trial.outcome == Outcome::Pass);
        let (&first, later) = streak.split_first()?;
        // A lone failure is a break only in a test that had passed several times and never failed.
        let is_lasting = !later.is_empty() || (self.fails.len() == 1 && self.passes.len() > 1);
        if !is_lasting || first.origin.commit.is_none() {
            return None;
        }
        let mut proof = vec![self.last_pass, first];
        proof.extend(later.last());
        Some(Proven { signal: Signal::Broken, proof })
    }

    /// A test that once flaked can still break, and its past must not excuse that.
    fn break_beyond_chance(&self) -> Option<Proven<'a>> {
        if !self.trials.last()?.outcome.failed() {
            return None;
        }
        let passed_on: HashSet<Code> = self.passes.iter().map(|pass| code(pass)).collect();
        let streak = self.after_last(|trial| passed_on.contains(&code(trial)));
        let before = &self.trials[..self.trials.len() - streak.len()];
        let first = *streak.first()?;
        let last = *streak.last()?;
        if first.source.id == last.source.id || first.origin.commit.is_none() {
            return None;
        }

        let failed = |trial: &Attempt| trial.outcome.failed();
        let fails_before = self.reports_where_it_last_passed(before, failed) as f64;
        let runs_before = self.reports_where_it_last_passed(before, |_| true) as f64;
        // This is Laplace's rule of succession, applied to each failure of the streak in turn.
        let mut chance = 1.0;
        for earlier_fails in 0..self.reports_where_it_last_passed(streak, failed) {
            chance *= (fails_before + 1.0 + earlier_fails as f64) / (runs_before + 2.0 + earlier_fails as f64);
        }
        (chance < BEYOND_CHANCE).then(|| Proven { signal: Signal::Broken, proof: vec![self.last_pass, first, last] })
    }

    /// Counts reports rather than attempts, since the retries within one fail together.
    fn reports_where_it_last_passed(&self, trials: &[&Attempt], counts: impl Fn(&Attempt) -> bool) -> usize {
        let there = trials.iter().filter(|trial| place(trial) == place(self.last_pass) && counts(trial));
        there.map(|trial| trial.source.id).collect::<HashSet<_>>().len()
    }

    /// Its outcomes differ, but never on the same inputs.
    fn difference(&self) -> Proven<'a> {
        let recovery = self.after_last(|trial| trial.outcome.failed()).first().copied();
        Proven { signal: Signal::InputsChanged, proof: vec![self.last_fail, recovery.unwrap_or(self.last_pass)] }
    }

    /// The trials that come after the last one that `fits`.
    fn after_last(&self, fits: impl Fn(&Attempt) -> bool) -> &'list [&'a Attempt] {
        let start = self.trials.iter().rposition(|trial| fits(trial)).map_or(0, |last| last + 1);
        &self.trials[start..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Inputs;
    use crate::model::Signal::*;
    use crate::policy::samples::reported;

    #[test]
    fn each_history_gets_its_signal() {
        for (history, expected) in [
            ("P1 P2", None),
            ("F1 F2", None),
            ("F1 P1c S1", None),
            ("F1 P1", Some(StrongFlake)),
            ("F1win P1win P1mac", Some(StrongFlake)),
            ("F1win P1mac F2mac P2win", Some(StrongFlake)),
            ("F1r P1", Some(Environment)),
            ("P1mac F2win F3win", Some(Environment)),
            ("P1win P1mac F2win P2mac", Some(Environment)),
            ("F1@py2 P1@py3 F2@py2 P2@py3", Some(Environment)),
            ("F1@py2 F1@pypy P1@py3 F2@py2 F2@pypy P2@py3", Some(Environment)),
            ("F1@py2 F1@py3 F2@py2 P2@py3", Some(Environment)),
            ("F1@nightly P1@pull-request", Some(StrongFlake)),
            ("F1@test-1 P1@test-2", Some(StrongFlake)),
            ("F1# P1# F2# P2#", Some(Environment)),
            ("F1# P1# P2# P2#", Some(StrongFlake)),
            ("O1 P1", Some(Infrastructure)),
            ("M1 P1", Some(Infrastructure)),
            ("O1 P1 F2 P2", Some(StrongFlake)),
            ("P1 P2 O3 O4", Some(Infrastructure)),
            ("P1 P2 O3 O4 O5", Some(Broken)),
            ("P1 P2 O3 O4 O5 P6", Some(Infrastructure)),
            ("P1 P2 M3", Some(Broken)),
            ("P1 M2 M3 P4", Some(InputsChanged)),
            ("M1win P1mac", Some(Environment)),
            ("P1 T1 I2", Some(Infrastructure)),
            ("T1 F2 P3", Some(InputsChanged)),
            ("F1 P2", Some(InputsChanged)),
            ("P F F", Some(InputsChanged)),
            ("P1 F2 S3 F4", Some(Broken)),
            ("P1win P1mac F2win F3win", Some(Broken)),
            ("F1 P1 P2 P3 P4 P5 P6 P6 F7 F8", Some(StrongFlake)),
            ("F1 P1 P2 P3 P4 P5 P6 P6 F7 F8 F8 F9 F9 F9", Some(Broken)),
            ("F1 P1 P2 P3 P4 P5 P6 P6 F6 F6 F6 F6 F6 F6", Some(StrongFlake)),
            ("F1 P1 F2 P2 F3 P3 F4 P4 F7 F8 F8 F9 F9 F9", Some(StrongFlake)),
            ("P1mac P2mac P3mac P4mac P5mac P6mac F7win F8win F9win F9win", Some(Environment)),
        ] {
            assert_eq!(read(&reported(history)).signal, expected, "{history}");
        }
    }

    #[test]
    fn a_break_is_proved_by_the_last_pass_and_the_first_failure() {
        let proof = read(&reported("P1 P2 F3 F4 F5")).proof;
        let commits: Vec<_> = proof.iter().map(|attempt| attempt.origin.commit.clone().unwrap()).collect();
        assert_eq!(commits, ["2", "3", "5"]);
    }

    #[test]
    fn a_pass_and_a_failure_on_a_changing_tree_are_no_flake() {
        let mut attempts = reported("F1 P1");
        let inputs = Inputs::changed_midway();
        for attempt in &mut attempts {
            attempt.inputs = Some(inputs.clone());
        }
        assert_eq!(read(&attempts).signal, Some(InputsChanged));
    }
}
