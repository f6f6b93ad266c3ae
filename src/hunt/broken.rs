//! Tells the tests that always fail from those that have only never had the right company.

use super::ground::{Launching, Sweep};
use super::hunter::Hunter;
use super::orders::reversed;
use super::suspects::Suspect;
use crate::model::{Conditions, Outcome, TestId, text};
use anyhow::Result;

impl Hunter<'_> {
    /// Looks into the tests that have never passed, a file at a time. One that passes apart from the rest is a suspect.
    pub(super) fn sort_out_broken_tests(&mut self) -> Result<()> {
        let hunted = self.hunted_tests();
        let mut never_passed = self.suspects();
        never_passed.retain(|suspect| suspect.tally.passes == 0 && hunted.contains(&suspect.test));
        never_passed.sort_by(|one, other| one.test.cmp(&other.test));
        for of_one_file in never_passed.chunk_by(|one, other| one.test.path() == other.test.path()) {
            if self.is_out_of_time() {
                break;
            }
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
        let mut sweeps: Vec<Sweep> = orders.into_iter().map(plain).collect();
        // Only the usual sandbox notices a test that reaches for the network.
        sweeps.push(Sweep::of(tests.clone(), Conditions::none()));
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
        if hunt.quarry.is_chosen() { hunt.note_gap(what) } else { hunt.note_not_tried(what) }
    }
}
