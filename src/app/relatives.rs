//! What a proven fix of one test says of its *relatives*: the same test with other parameters, or with none.

use super::{App, evidence};
use crate::model::{KnownTrigger, Millis, TestId};
use crate::policy::history::Facts;
use crate::store::Store;
use anyhow::Result;
use std::collections::HashMap;

/// The trigger of a relative, for a test that has none of its own.
pub(super) struct BorrowedTrigger {
    pub relative: TestId,
    pub trigger: KnownTrigger,
}

impl App {
    /// Finds a relative whose failure was the same as each of this test's, and has since been shown to be fixed. Its
    /// trigger must either have been found with this test running, or be a polluter that ran before this test's failure.
    pub(super) fn borrowed_trigger(&self, test: &TestId) -> Result<Option<BorrowedTrigger>> {
        let Some(store) = Store::existing(&self.store)? else { return Ok(None) };
        let mut failed = evidence::rounds(&store, test)?;
        failed.retain(|round| round.has_failed() && !round.is_experiment);
        let Some(last_failure) = failed.last().map(|round| round.at) else { return Ok(None) };
        // Nothing has been mended then, so passes would only show that the trigger is not this test's.
        let today = self.today()?.code(test);
        if failed.iter().any(|round| round.is_on(&today)) {
            return Ok(None);
        }
        let failures = Vec::from_iter(failed.iter().flat_map(|round| &round.failures));
        let ran_before = store.order_of_failure(test)?;
        for relative in store.investigated_tests()? {
            let is_related = relative.without_parameters() == test.without_parameters();
            if !is_related || evidence::fixed_at(&store, &relative)?.is_none_or(|at| at < last_failure) {
                continue;
            }
            let Some(trigger) = self.known_trigger(&relative)? else { continue };
            let polluters = trigger.conditions.tests_before();
            let was_exposed = !polluters.is_empty() && polluters.iter().all(|polluter| ran_before.contains(polluter));
            let failed_alike = !failures.is_empty() && failures.iter().all(|it| it.signature == trigger.signature);
            if failed_alike && (relative.covers(test) || was_exposed) {
                return Ok(Some(BorrowedTrigger { relative, trigger }));
            }
        }
        Ok(None)
    }
}

/// A suite reports each parameter by itself, whereas `verify` runs them all under the test's bare name.
/// So a proven fix holds for each parameter that has failed only in that way, and ends once any of them fails again.
pub(super) fn share_fixes_with_parameters(facts: &mut HashMap<TestId, Facts>) {
    for test in fixed_tests(facts) {
        let investigations = facts[&test].investigations.clone();
        let signature = investigations.trigger.as_ref().map(|trigger| &trigger.signature);
        let mut last_failure: Option<Millis> = None;
        for (_, case) in facts.iter_mut().filter(|(case, _)| **case != test && test.covers(case)) {
            last_failure = last_failure.max(case.last_failure());
            let is_investigated = case.investigations.last_at().is_some() || case.investigations.verification.is_some();
            if !is_investigated && signature.is_some_and(|signature| case.has_failed_only_with(signature)) {
                case.investigations = investigations.clone();
            }
        }
        facts.entry(test).and_modify(|facts| facts.last_failure_of_a_parameter = last_failure);
    }
}

/// The tests whose fix has been proved, on whatever code.
pub(super) fn fixed_tests(facts: &HashMap<TestId, Facts>) -> Vec<TestId> {
    let fixed = facts.iter().filter(|(_, facts)| facts.investigations.latest_fix().is_some());
    fixed.map(|(test, _)| test.clone()).collect()
}
