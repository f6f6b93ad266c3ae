//! Finds and proves the other victims of a polluter all at once, since one often has dozens.

use super::ground::{Sweep, Swept};
use super::hunter::Hunter;
use super::plan::sweeps_after;
use super::tracks::Record;
use crate::diagnose::SharedPolluters;
use crate::model::conditions::After;
use crate::model::diagnosis::{Cause, Comparison};
use crate::model::{Conditions, Outcome, TestId, text};
use crate::runner::OrderFreedom;
use anyhow::Result;
use std::collections::{BTreeSet, HashMap, HashSet};

/// A single suspect is as quick to prove by itself.
const FEWEST_TO_COMPARE_TOGETHER: usize = 2;

impl Hunter<'_> {
    /// Each run of tests that is proved to fail another test with no further condition.
    pub(super) fn polluters(&self) -> BTreeSet<Vec<TestId>> {
        let hunted = self.hunted_tests();
        let has_exact_orders = self.ground.order_freedom() == Some(OrderFreedom::Exact);
        let flakes = self.progress.hunt.flakes.iter().filter(|flake| has_exact_orders && hunted.contains(&flake.test));
        let triggers = flakes.filter(|flake| flake.cause == Cause::Polluted).map(|flake| &flake.proof.trigger);
        triggers
            .filter(|&trigger| trigger.clone().without::<After>().is_empty())
            .map(|trigger| trigger.tests_before().to_vec())
            .collect()
    }

    /// Shows the victims that a cleaner has shielded in every sweep so far, and says whether it has made any sweeps.
    pub(super) fn sweep_after(&mut self, culprits: &[TestId]) -> Result<bool> {
        let tracks = &self.progress.tracks;
        let is_due = self.is_small() && !tracks.swept_after.contains(culprits);
        let Some(survey) = tracks.survey.as_ref().filter(|_| is_due) else { return Ok(false) };
        let sweeps = sweeps_after(culprits, &survey.tests);
        self.tell(format!("the tests of other files after {}", culprits[0]));
        if self.make_batch(sweeps)? {
            self.progress.tracks.swept_after.insert(culprits.to_vec());
        }
        Ok(true)
    }

    /// Gives the `suspects` that fail after these culprits and pass without them, every time and beyond chance.
    pub(super) fn find_other_victims(
        &mut self,
        culprits: &[TestId],
        suspects: &HashSet<&TestId>,
    ) -> Result<HashMap<TestId, SharedPolluters>> {
        let company = self.failed_after(culprits, suspects);
        if company.len() < FEWEST_TO_COMPARE_TOGETHER {
            return Ok(HashMap::new());
        }
        self.tell(format!("{} after {}", text::count(company.len(), "suspect"), culprits[0]));
        // The first pair only chooses whom to compare, so it is not counted.
        let mut victims = self.upset_by(culprits, &company)?;
        let mut comparison = Comparison::new(self.progress.failed_proofs + 1, 1.0);
        while victims.len() >= FEWEST_TO_COMPARE_TOGETHER && !comparison.is_significant() {
            let upset_again = self.upset_by(culprits, &company)?;
            if self.is_out_of_time() {
                return Ok(HashMap::new());
            }
            self.progress.failed_proofs += victims.difference(&upset_again).count() as u32;
            victims.retain(|victim| upset_again.contains(victim));
            comparison.add_pair(Outcome::Fail, Outcome::Pass);
        }
        let shared = SharedPolluters { culprits: culprits.to_vec(), comparison };
        let proven = victims.into_iter().filter(|_| comparison.is_significant());
        Ok(proven.map(|victim| (victim, shared.clone())).collect())
    }

    /// The suspects that have failed in some sweep after all the culprits, in their usual order.
    fn failed_after(&self, culprits: &[TestId], suspects: &HashSet<&TestId>) -> Vec<TestId> {
        let tracks = &self.progress.tracks;
        let has_failed_after_them = |test: &TestId, record: &Record| {
            let before = record.tests_before(test).unwrap_or_default();
            record.failures.contains_key(test) && culprits.iter().all(|culprit| before.contains(culprit))
        };
        let hunted = tracks.survey.iter().flat_map(|survey| &survey.tests);
        hunted
            .filter(|test| suspects.contains(test) && !tracks.stoppers.contains(test))
            .filter(|test| tracks.records.iter().any(|record| has_failed_after_them(test, record)))
            .cloned()
            .collect()
    }

    /// Runs `company` after the culprits and without them, and gives those that fail only after them.
    fn upset_by(&mut self, culprits: &[TestId], company: &[TestId]) -> Result<HashSet<TestId>> {
        let orders = [[culprits, company].concat(), company.to_vec()];
        let sweeps = orders.map(|order| Sweep::of(order, Conditions::none()));
        let anchor = self.anchor().unwrap_or(&company[0]).clone();
        let Some([after, without]) =
            self.sweep_at(&anchor, &sweeps)?.and_then(|pair| <[Swept; 2]>::try_from(pair).ok())
        else {
            return Ok(HashSet::new());
        };
        let has = |swept: &Swept, test: &TestId, outcome: Outcome| {
            swept.ends.iter().any(|end| end.test == *test && end.outcome == outcome)
        };
        let is_upset = |test: &&TestId| has(&after, test, Outcome::Fail) && has(&without, test, Outcome::Pass);
        Ok(company.iter().filter(is_upset).cloned().collect())
    }
}
