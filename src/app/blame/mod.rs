//! Finds out whether the work since a base has made a test fail, and which commit did.
//!
//! Every attempt runs in a copy beside the working tree, even those "here". A difference between the two places could
//! otherwise pass for one between two commits.

mod past;
mod range;
mod trigger;

use super::{App, Proposal};
use crate::blame::{Obstacle, Search};
use crate::checkout::Checkout;
use crate::model::blame::{Blame, BlameResult};
use crate::model::diagnosis::Investigation;
use crate::model::time::now;
use crate::model::{
    Attempt, Company, Conditions, InvestigationKind, KnownTrigger, Outcome, Tally, TestId, Verdict, stats, text,
};
use crate::sandbox::Cancel;
use crate::store::Store;
use anyhow::Result;
use past::{Commits, Stage};
use range::Range;
use std::time::{Duration, Instant};

const BUDGET: Duration = Duration::from_secs(600);

const WHAT_COPIES_LACK: &str = "Copies lack ignored folders and edits inside submodules";

/// Without a known rate, a failure is not reproduced once this rate is ruled out.
const RAREST_FAILURE: f64 = 0.01;
/// A trigger is given up once this rate is ruled out, or its own if that is lower.
const HIGHEST_RATE_OF_A_TRIGGER: f64 = 0.2;

const MOST_DIFF_LINES: usize = 2000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BlameRequest {
    pub base: Option<String>,
    /// Builds count too.
    pub budget: Option<Duration>,
}

impl App {
    /// `show` is given the blame so far whenever it changes.
    pub fn blame(
        &self,
        proposal: &Proposal,
        request: &BlameRequest,
        cancel: &Cancel,
        show: &mut dyn FnMut(&Blame),
    ) -> Result<Blame> {
        let (began, at, test) = (Instant::now(), now(), proposal.test());
        let store = Store::open(&self.store)?;
        let mut range = Range::before_checkout(self, &store, test, request.base.as_deref())?;
        let mut blame = Blame { test: test.clone(), at, activity: "laying out the code".into(), ..Blame::default() };
        show(&blame);
        let (mut here, has_uncommitted_work) = Checkout::copy_of_working_tree(&self.repo)?;
        range.end_with_uncommitted_work(has_uncommitted_work);

        let id = store.begin_investigation(InvestigationKind::Blame, test, at)?;
        let budget = request.budget.unwrap_or(BUDGET);
        let stage = Stage { app: self, proposal, store: &store, id, cancel, began, budget };
        let mut commits = Commits::new(&stage, &range, here.repo().root.clone());
        let known = self.trigger_to_blame_under(&store, test)?;
        if let Some(known) = &known {
            commits.search(&mut here, &known.conditions, passes_to_give_up(known), &mut blame, show)?;
        }
        if known.is_none() || (is_trigger_of_no_use(&blame) && !stage.is_over()) {
            let note = known.map(|known| format!("Its known trigger settled nothing: {}.", known.conditions));
            let mut plain = Blame { test: test.clone(), at, notes: Vec::from_iter(note), ..Blame::default() };
            let enough_passes = stats::passes_to_rule_out(RAREST_FAILURE);
            commits.search(&mut here, &Conditions::none(), enough_passes, &mut plain, show)?;
            // A victim of another test always passes alone, so those passes cannot clear it.
            let may_need_its_trigger = !blame.trigger.is_empty() && blame.result != BlameResult::NotReproduced;
            if plain.result != BlameResult::NotReproduced || !may_need_its_trigger {
                blame = plain;
            }
        }

        if range.is_cut_short && blame.result == BlameResult::AlreadyThere {
            blame.take_back(
                "it fails at the oldest commit of this shallow clone. `git fetch --unshallow` gets the others",
            );
        }
        self.doubt_failing_copies(&store, &mut blame)?;
        self.doubt_passing_copies(&store, &mut blame)?;
        blame.diff = self.diff_of_culprit(&blame, &here)?;
        blame.elapsed_ms = began.elapsed().as_millis() as u64;
        if blame.result != BlameResult::NotEnoughEvidence {
            store.end_investigation(id, &Investigation::Blame(Box::new(blame.clone())))?;
        }
        Ok(blame)
    }

    /// A pause can fail many a sound test. So it is used only for a failure that the test has also had by itself.
    fn trigger_to_blame_under(&self, store: &Store, test: &TestId) -> Result<Option<KnownTrigger>> {
        let Some(known) = self.known_trigger(test)?.filter(|known| !known.conditions.is_empty()) else {
            return Ok(None);
        };
        let is_natural =
            |attempt: &Attempt| attempt.conditions.is_empty() && attempt.signature() == Some(&known.signature);
        let is_wanted = !known.is_advice || store.all_attempts(test)?.iter().any(is_natural);
        Ok(is_wanted.then_some(known))
    }

    /// A test that never passes in the copies may only lack something that git ignores.
    fn doubt_failing_copies(&self, store: &Store, blame: &mut Blame) -> Result<()> {
        let has_never_passed = blame.revisions.iter().all(|revision| revision.tally.passes == 0);
        if blame.result != BlameResult::AlreadyThere || !has_never_passed || !blame.trigger.is_empty() {
            return Ok(());
        }
        let (today, base) = (self.today()?.inputs(&blame.test), blame.base().and_then(|base| base.commit.clone()));
        let mut passes =
            store.all_attempts(&blame.test)?.into_iter().filter(|attempt| attempt.outcome == Outcome::Pass);
        if passes.any(|pass| pass.inputs.as_ref() == Some(&today) || pass.origin.commit == base) {
            let doubt = "it failed every time, though it has passed on this code before. It may need a folder that git \
                ignores, which the copies lack, or something outside the repository has changed";
            blame.take_back(doubt);
        } else {
            blame.notes.push("It never passed. If it needs a folder that git ignores, the copies lacked that.".into());
        }
        Ok(())
    }

    /// A test that never fails in the copies may fail for something that only the working tree has.
    fn doubt_passing_copies(&self, store: &Store, blame: &mut Blame) -> Result<()> {
        if blame.result != BlameResult::NotReproduced {
            return Ok(());
        }
        let today = self.today()?.inputs(&blame.test);
        let campaigns = store.campaigns(Some(&blame.test))?.into_iter().map(|(_, campaign)| campaign);
        let alone_today = campaigns.filter(|campaign| campaign.inputs == today && campaign.company == Company::Alone);
        if alone_today.map(|campaign| campaign.tally).sum::<Tally>().verdict() == Verdict::RealFailure {
            blame.take_back(format!("it always fails in the working tree, and never in a copy. {WHAT_COPIES_LACK}"));
        } else {
            blame.notes.push(format!("It ran in a copy. {WHAT_COPIES_LACK}, which `flakelab rerun` has."));
        }
        Ok(())
    }

    fn diff_of_culprit(&self, blame: &Blame, here: &Checkout) -> Result<String> {
        let Some(culprit) = blame.culprit() else { return Ok(String::new()) };
        let diff = match &culprit.commit {
            Some(commit) => self.repo.diff_of(commit)?,
            None => here.repo().stage_and_diff()?,
        };
        let ordered = nearest_files_first(&diff, blame.test.path());
        let mut lines: Vec<String> = ordered.into_iter().take(MOST_DIFF_LINES).map(text::clean).collect();
        if let Some(more @ 1..) = diff.lines().count().checked_sub(MOST_DIFF_LINES) {
            lines.push(format!("and {}", text::count(more, "more line")));
        }
        Ok(lines.join("\n"))
    }
}

/// The lines of a diff, with the test's own file first and then the others in its language. A commit's README would
/// otherwise fill the screen.
fn nearest_files_first<'a>(diff: &'a str, test_file: &str) -> Vec<&'a str> {
    let extension = test_file.rfind('.').map_or(test_file, |dot| &test_file[dot..]);
    let lines: Vec<&str> = diff.lines().collect();
    let mut files: Vec<&[&str]> = lines.chunk_by(|_, next| !next.starts_with("diff --git ")).collect();
    files.sort_by_key(|file| (!file[0].ends_with(test_file), !file[0].ends_with(extension)));
    files.concat()
}

fn passes_to_give_up(known: &KnownTrigger) -> u32 {
    let rate = known.tally.failure_rate().map_or(0.0, |rate| rate.low);
    stats::passes_to_rule_out(rate.clamp(RAREST_FAILURE, HIGHEST_RATE_OF_A_TRIGGER))
}

/// The trigger no longer fails the test, or cannot be applied at one of the ends. The test may still fail by itself.
fn is_trigger_of_no_use(blame: &Blame) -> bool {
    let has_useless_end = blame.base().into_iter().chain(blame.here()).any(|end| end.skipped.is_some());
    blame.result == BlameResult::NotReproduced || (blame.result == BlameResult::NotEnoughEvidence && has_useless_end)
}

impl Commits<'_> {
    /// Makes one search, in which every attempt is under `trigger`.
    fn search(
        &mut self,
        here: &mut Checkout,
        trigger: &Conditions,
        enough_passes: u32,
        blame: &mut Blame,
        show: &mut dyn FnMut(&Blame),
    ) -> Result<()> {
        let (stage, range) = (self.stage, self.range);
        self.trigger = trigger.clone();
        blame.trigger = trigger.clone();
        blame.revisions = range.revisions();
        blame.inputs = here.inputs(&stage.proposal.target.settings);
        blame.activity = "building".into();
        show(blame);

        let priors = range.priors(stage.store, stage.proposal.test())?;
        let folder = here.repo().root.clone();
        let visited = stage.try_in(here, &folder, trigger, &mut |here| {
            Search::new(blame, &range.lineage(), &priors, enough_passes, show).run(here, self);
        })?;
        match visited {
            Ok(visit) => blame.notes.extend(visit.notes),
            Err(Obstacle::OutOfTime) => {
                blame.obstacle = Some("the time ran out in the build. --budget gives it more".into())
            }
            Err(Obstacle::LacksTheTest) => blame.obstacle = Some("git ignores the test's file".into()),
            Err(Obstacle::Unusable(why)) => {
                blame.obstacle = Some(format!("here, {why}"));
                blame.revisions.last_mut().into_iter().for_each(|here| here.skipped = Some(why.clone()));
            }
        }
        blame.activity.clear();
        self.take_error()
    }
}

#[cfg(test)]
mod tests {
    use super::nearest_files_first;

    #[test]
    fn the_tests_file_comes_first_and_documents_last() {
        let part = |path: &str| format!("diff --git a/{path} b/{path}\n+in {path}\n");
        let diff = ["README.md", "shop/cart.py", "tests/test_cart.py"].map(part).concat();
        let lines = nearest_files_first(&diff, "tests/test_cart.py");
        let added: Vec<&str> = lines.into_iter().filter(|line| line.starts_with('+')).collect();
        assert_eq!(added, ["+in tests/test_cart.py", "+in shop/cart.py", "+in README.md"]);
    }
}
