//! A test that undoes a polluter's work. Its code is usually the fix.

use crate::diagnose::diagnoser::Diagnoser;
use crate::diagnose::executor::Pace;
use crate::model::conditions::{After, ShuffleSeed};
use crate::model::diagnosis::{Cause, ExperimentResult, Proof};
use crate::model::{Conditions, TestId};
use crate::runner::LoadScope;
use crate::session::Observation;

const SHARE_OF_BUDGET: f64 = 0.08;
const BATCH: usize = 4;
/// So many tests of the two files are tried one at a time, where attempts are cheap.
const MOST_SINGLES: usize = 24;
const MOST_DEAR_SINGLES: usize = 4;
const PASSES_TO_PROVE: u32 = 4;

pub fn find(diagnoser: &mut Diagnoser, proof: &Proof) -> Option<TestId> {
    let profile = diagnoser.profile();
    // A pass would say nothing if the polluter fails only now and then, or if one more test can move it to the back.
    let may_reorder = proof.trigger.has::<ShuffleSeed>() && !profile.keeps_shuffle;
    if proof.with_trigger.passes > 0 || may_reorder {
        return None;
    }
    let culprits = proof.culprits();
    let own_file = diagnoser.diagnosis.test.file();
    let is_within_file = culprits.iter().all(|culprit| own_file.covers(culprit));
    let mut candidates = diagnoser.neighbours(if is_within_file { LoadScope::File } else { LoadScope::Suite });
    candidates.retain(|test| !culprits.contains(test));
    let is_near = |test: &TestId| own_file.covers(test) || culprits.iter().any(|culprit| culprit.path() == test.path());
    let (near, far): (Vec<TestId>, Vec<TestId>) = candidates.into_iter().partition(is_near);

    let deadline = diagnoser.deadline_after(SHARE_OF_BUDGET);
    diagnoser.begin_row(Cause::Polluted, "with a test in between that may clean up");
    let mut search = CleanerSearch { diagnoser, trigger: &proof.trigger, deadline };
    let most_singles = if profile.forks || profile.is_cheap { MOST_SINGLES } else { MOST_DEAR_SINGLES };
    let (singles, rest) = near.split_at(near.len().min(most_singles));
    let mut groups: Vec<&[TestId]> = singles.chunks(1).collect();
    groups.extend([rest, &far].into_iter().filter(|group| !group.is_empty()));

    let cleaner = search.first_that_cleans(&groups).and_then(|group| search.narrow_down(group));
    let cleaner = cleaner.filter(|cleaner| search.always_cleans(cleaner));
    let is_late = diagnoser.is_past(deadline);
    diagnoser.end_row(match cleaner {
        Some(_) => ExperimentResult::Cured,
        None if is_late => ExperimentResult::CutShort,
        None => ExperimentResult::Nothing,
    });
    cleaner
}

struct CleanerSearch<'search, 'diagnosis> {
    diagnoser: &'search mut Diagnoser<'diagnosis>,
    trigger: &'search Conditions,
    deadline: f64,
}

impl CleanerSearch<'_, '_> {
    fn with_in_between(&self, tests: &[TestId]) -> Conditions {
        self.trigger.clone().with(After([self.trigger.tests_before(), tests].concat()))
    }

    fn first_that_cleans<'t>(&mut self, groups: &[&'t [TestId]]) -> Option<&'t [TestId]> {
        for batch in groups.chunks(BATCH) {
            if self.diagnoser.is_past(self.deadline) {
                break;
            }
            let orders: Vec<Conditions> = batch.iter().map(|group| self.with_in_between(group)).collect();
            if let Some(position) = self.diagnoser.run(&orders, Pace::Quick).iter().position(Observation::passed) {
                return Some(batch[position]);
            }
        }
        None
    }

    fn narrow_down(&mut self, mut group: &[TestId]) -> Option<TestId> {
        while group.len() > 1 {
            let (first_half, second_half) = group.split_at(group.len() / 2);
            group = self.first_that_cleans(&[second_half, first_half])?;
        }
        group.first().cloned()
    }

    fn always_cleans(&mut self, cleaner: &TestId) -> bool {
        let order = self.with_in_between(std::slice::from_ref(cleaner));
        self.diagnoser.repeat(&order, PASSES_TO_PROVE as usize, Pace::Fresh).passes == PASSES_TO_PROVE
    }
}
