//! Gathers from the store what the policies need to know about one test.

use super::App;
use crate::checkout::uncommitted::UncommittedWork;
use crate::checkout::{Snapshot, fix};
use crate::config::Config;
use crate::git::Repo;
use crate::model::diagnosis::Edit;
use crate::model::{
    Attempt, Campaign, Conditions, Inputs, InvestigationKind, KnownTrigger, Millis, Source, SourceId, TestId,
};
use crate::policy::investigations::{self, Investigations, Review};
use crate::policy::rounds::{CurrentCode, Round};
use crate::policy::{outage, summary};
use crate::store::{Store, SummaryRules};
use anyhow::Result;
use std::collections::HashMap;

pub(super) const SUMMARY_RULES: SummaryRules =
    SummaryRules { summarise: summary::summarise, extend: summary::extend, find_outages: outage::find };

/// The working tree and the config as they are now, against which stored evidence is current or stale.
pub(super) struct Today {
    repo: Repo,
    config: Config,
    snapshot: Snapshot,
    /// The commit that is checked out, if the tree has no edits.
    commit: Option<String>,
    /// How many files differ from the index.
    pub unstaged: usize,
}

impl Today {
    pub fn inputs(&self, test: &TestId) -> Inputs {
        self.snapshot.inputs(&self.config.runner_for(test.path()))
    }

    pub fn code(&self, test: &TestId) -> CurrentCode {
        CurrentCode { inputs: self.inputs(test), commit: self.commit.clone() }
    }
}

impl App {
    /// The edits that have been made since the test had the inputs `broken`, or none if they cannot be told.
    pub(super) fn fix_since(&self, today: &Today, test: &TestId, broken: &Inputs) -> Vec<Edit> {
        let settings = today.config.runner_for(test.path());
        let since_work = |work| fix::find_since(&work, &self.repo, &today.snapshot, &settings, broken);
        let edits = UncommittedWork::load(&self.store, broken).and_then(since_work);
        edits.or_else(|| fix::find(&self.repo, &today.snapshot, &settings, broken)).unwrap_or_default()
    }

    /// Called when a test has failed on `inputs`, so that `fix_since` can tell its fix later.
    pub(super) fn keep_uncommitted_work(&self, test: &TestId, inputs: &Inputs) {
        if UncommittedWork::load(&self.store, inputs).is_none()
            && let Ok(today) = self.today()
            && today.inputs(test) == *inputs
            && let Some(work) = UncommittedWork::take(&self.repo, &today.snapshot, inputs.clone())
        {
            work.save(&self.store);
        }
    }

    pub(super) fn today(&self) -> Result<Today> {
        let config = self.config()?;
        let snapshot = Snapshot::take(&self.repo)?;
        let commit = if snapshot.unstaged == 0 { self.repo.head()?.commit } else { None };
        Ok(Today { repo: self.repo.clone(), config, commit, unstaged: snapshot.unstaged, snapshot })
    }

    /// The best known way to make a test fail: what a diagnosis or `provoke` found, else the test alone if a
    /// campaign has seen it fail so. A trigger that `verify` has yet to prove fixed comes before one that it has.
    pub fn known_trigger(&self, test: &TestId) -> Result<Option<KnownTrigger>> {
        let Some(store) = Store::existing(&self.store)? else { return Ok(None) };
        // Today's code decides only which verification is shown, so the tree need not be read here.
        let investigations = review(&store, test, Review::new(Inputs::default(), &|_| false))?;
        let Some(mut trigger) = investigations.trigger else { return trigger_in_campaigns(&store, test) };
        if trigger.is_advice
            && let Some(natural) =
                trigger_in_campaigns(&store, test)?.filter(|natural| natural.inputs == trigger.inputs)
        {
            return Ok(Some(natural));
        }
        let plain = store.attempts_under(test, &trigger.inputs, &Conditions::none())?;
        investigations::add_natural_record(&mut trigger, &plain);
        Ok(Some(trigger))
    }
}

pub(super) fn trigger_in_campaigns(store: &Store, test: &TestId) -> Result<Option<KnownTrigger>> {
    let campaigns: Vec<Campaign> = store.campaigns(Some(test))?.into_iter().map(|(_, campaign)| campaign).collect();
    Ok(investigations::trigger_in_campaigns(&campaigns))
}

/// A test's rounds from runs, reports, campaigns, verifications and provocations, oldest first. A diagnosis is
/// left out, since its search can provoke failures that the test never has by itself.
pub(super) fn rounds(store: &Store, test: &TestId) -> Result<Vec<Round>> {
    rounds_with(store, test, store.reported_attempts(test)?)
}

/// Like `rounds`, but from only as many of the latest runs and reports as give about `enough` attempts.
pub(super) fn latest_rounds(store: &Store, test: &TestId, enough: usize) -> Result<Vec<Round>> {
    rounds_with(store, test, store.latest_reported_attempts(test, enough)?)
}

fn rounds_with(store: &Store, test: &TestId, reported: Vec<Attempt>) -> Result<Vec<Round>> {
    let mut rounds = Round::gather(reported);
    for (id, campaign) in store.campaigns(Some(test))? {
        let source = Source { id: SourceId(id.0), ..Source::default() };
        rounds.extend(Round::of_campaign(&campaign, store.failures_in(id)?).map(|round| Round { source, ..round }));
    }
    let mut replayed = store.experiments(test, &[InvestigationKind::Verification, InvestigationKind::Provocation])?;
    replayed.retain(|attempt| attempt.inputs.as_ref().is_some_and(Inputs::held_still));
    rounds.extend(Round::gather(replayed));
    rounds.sort_by_key(|round| round.at);
    Ok(rounds)
}

/// The rounds of a test, and those of each of its parameters and subtests.
pub(super) fn rounds_by_case(store: &Store, test: &TestId) -> Result<Vec<Vec<Round>>> {
    store.cases_of(test)?.iter().map(|case| rounds(store, case)).collect()
}

pub(super) fn investigations_of(store: &Store, test: &TestId, today: &Today) -> Result<Investigations> {
    review(store, test, Review::new(today.inputs(test), &|edits| fix::is_in_place(&today.repo, edits)))
}

/// When `verify` last proved the test fixed, on whatever code.
pub(super) fn fixed_at(store: &Store, test: &TestId) -> Result<Option<Millis>> {
    let investigations = review(store, test, Review::new(Inputs::default(), &|_| false))?;
    Ok(investigations.latest_fix().map(|fix| fix.at))
}

fn review(store: &Store, test: &TestId, mut review: Review) -> Result<Investigations> {
    store.each_investigation(Some(test), |_, investigation| {
        review.add(investigation);
        Ok(())
    })?;
    Ok(review.conclude(&store.experiments(test, &[InvestigationKind::Provocation])?))
}

/// The investigations of every test that has been diagnosed, verified, or provoked into failing.
pub(super) fn all_investigations(store: &Store, today: &Today) -> Result<HashMap<TestId, Investigations>> {
    let mut all = HashMap::new();
    for test in store.investigated_tests()? {
        let investigations = investigations_of(store, &test, today)?;
        if investigations.last_at().is_some() || investigations.verification.is_some() || investigations.blame.is_some()
        {
            all.insert(test, investigations);
        }
    }
    Ok(all)
}
