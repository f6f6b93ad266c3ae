//! Takes a failing plan down to the fewest points, and finds the length at which it fails most surely.

use super::plans::{LONG_MS, LONGEST_MS, SHORT_MS};
use crate::diagnose::diagnoser::Diagnoser;
use crate::diagnose::executor::Pace;
use crate::model::Conditions;
use crate::model::conditions::{Delay, Delays};
use crate::session::Symptom;

/// A slower machine needs a longer pause for the same effect, so the shortest is stored times this.
const MARGIN: u32 = 4;
/// A test that fails more often by itself needs more failures to show that a plan has a part in them.
const QUIET_RATE: f64 = 0.1;

pub struct Shrinker<'a, 'diagnoser> {
    pub diagnoser: &'a mut Diagnoser<'diagnoser>,
    /// Only this failure counts.
    pub symptom: Symptom,
}

impl Shrinker<'_, '_> {
    /// Leaves out ever smaller parts of the plan, for as long as the rest still fails.
    pub fn fewest_points(&mut self, Delays(mut delays): Delays) -> Delays {
        let mut size = delays.len().div_ceil(2);
        while delays.len() > 1 && !self.diagnoser.is_out_of_time() {
            let without_part =
                |start: usize| [&delays[..start], delays.get(start + size..).unwrap_or_default()].concat();
            let mut rests = (0..delays.len()).step_by(size).map(without_part);
            match rests.find(|rest| self.can_fail(&Delays(rest.clone()))) {
                Some(rest) => delays = rest,
                None if size == 1 => break,
                None => size = size.div_ceil(2),
            }
            size = size.min(delays.len().div_ceil(2));
        }
        Delays(delays)
    }

    /// The same points with the length to store, if they fail nearly every time at some length.
    pub fn surest_length(&mut self, plan: &Delays) -> Option<Delays> {
        let mut lengths = [&SHORT_MS[..], &[LONG_MS / 2, LONG_MS]].concat();
        lengths.extend(Some(plan.longest_ms()).filter(|&ms| ms > LONG_MS));
        // A pause that is about as long as the sleep which it races fails the test only now and then.
        let longer = Some(2 * LONG_MS).filter(|&ms| ms > plan.longest_ms()).map(|ms| plan.lasting(ms));
        let mut candidates = lengths.into_iter().map(|ms| plan.lasting(ms)).chain([plan.clone()]).chain(longer);
        let shortest = candidates.find(|candidate| self.surely_fails(candidate))?;

        let lengthen = |delay: &Delay| Delay { ms: (MARGIN * delay.ms).min(LONGEST_MS).max(delay.ms), ..delay.clone() };
        let with_margin = Delays(shortest.0.iter().map(lengthen).collect());
        // A plan that names no hit is easier to read, and holds when the hits come in another order.
        let at_any_hit = Delays(with_margin.0.iter().map(|delay| Delay { hit: None, ..delay.clone() }).collect());
        let mut better = vec![at_any_hit, with_margin];
        better.dedup();
        Some(better.into_iter().find(|plan| self.surely_fails(plan)).unwrap_or(shortest))
    }

    fn can_fail(&mut self, plan: &Delays) -> bool {
        if self.is_noisy() { self.surely_fails(plan) } else { self.failures_in_two(plan) > 0 }
    }

    fn surely_fails(&mut self, plan: &Delays) -> bool {
        let rounds = if self.is_noisy() { 3 } else { 2 };
        (0..rounds).all(|_| self.failures_in_two(plan) == 2)
    }

    fn is_noisy(&self) -> bool {
        self.diagnoser.has_failed_by_itself() && self.diagnoser.natural_rate() > QUIET_RATE
    }

    fn failures_in_two(&mut self, plan: &Delays) -> usize {
        let observations = self.diagnoser.run(&vec![Conditions::of(plan.clone()); 2], Pace::Quick);
        observations.iter().filter(|observation| observation.symptom() == self.symptom).count()
    }
}
