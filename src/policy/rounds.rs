//! A test's history in *rounds*: what one run, report, campaign or replay saw of it in one set of circumstances.
//! The quarantine reasons in rounds, since the attempts within one tend to pass or fail together.

use super::jobs;
use crate::model::{Attempt, Campaign, Conditions, FailureGroup, Inputs, Millis, Origin, Outage, Outcome, RunTest};
use crate::model::{Company, Source, SourceId, SourceKind, Tally, TestId, Verdict, commit, stats};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// The state of the code in a round.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    /// The digest of the inputs, else the commit.
    Named(String),
    /// Nothing names it, so only this report is known to have run on it.
    OfReport(SourceId),
    /// The tree was changing while this source ran.
    Changing(SourceId),
}

/// All that must be equal for two results to be compared.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Circumstances {
    pub code: Code,
    pub platform: Option<String>,
    pub target: Option<String>,
    pub variant: Option<String>,
    /// Which job of a matrix it was. For any other job this is empty.
    pub job: String,
    pub conditions: Conditions,
}

impl Circumstances {
    pub fn of_code(code: Code) -> Self {
        Self { code, platform: None, target: None, variant: None, job: String::new(), conditions: Conditions::none() }
    }

    /// Where the test ran, whatever the code.
    fn place(&self) -> ([&Option<String>; 3], &str) {
        ([&self.platform, &self.target, &self.variant], &self.job)
    }

    pub fn is_placed_as(&self, other: &Self) -> bool {
        self.place() == other.place()
    }

    fn of(attempt: &Attempt) -> Self {
        let code = match (&attempt.inputs, &attempt.origin.commit) {
            (Some(inputs), _) if !inputs.held_still() => Code::Changing(attempt.source.id),
            (Some(inputs), _) => Code::Named(inputs.to_string()),
            (None, Some(commit)) => Code::Named(commit.clone()),
            (None, None) => Code::OfReport(attempt.source.id),
        };
        Self {
            code,
            platform: attempt.origin.platform.clone(),
            target: attempt.origin.target.clone(),
            variant: attempt.variant.clone(),
            job: jobs::variant(&attempt.origin),
            conditions: attempt.conditions.clone(),
        }
    }
}

/// The names that the working tree has today.
pub struct CurrentCode {
    /// Its name in our own results.
    pub inputs: Inputs,
    /// Its name in reports from CI, if nothing has been changed since that commit.
    pub commit: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Round {
    pub test: TestId,
    pub at: Millis,
    /// Where its first attempt is kept.
    pub source: Source,
    pub origin: Arc<Origin>,
    pub circumstances: Circumstances,
    /// It comes from `verify` or `provoke`. It shows how the test can fail, but not how often it does.
    pub is_experiment: bool,
    /// Its attempts are failures that many tests had at once.
    pub outage: Option<Outage>,
    /// It failed in a job of a matrix whose jobs have one name, and passed in another.
    pub is_of_unnamed_job: bool,
    /// Its failure is one of those that make the test suspect. Only a person's decision takes that into account.
    pub is_lone_failure: bool,
    pub tally: Tally,
    /// The passes that count as evidence. Forks of one process count as one.
    pub independent_passes: u32,
    pub failures: Vec<FailureGroup>,
    /// The fewest other tests among which it failed.
    pub failed_among: Option<Company>,
    /// The most other tests among which it passed.
    pub passed_among: Option<Company>,
}

/// Runs and reports do not record the company. Their attempts are in the suite, but a retry in a run is either ours,
/// which is alone, or the runner's own. So it is taken for the one that proves less: a pass alone, or a failure in the
/// suite.
fn company_of(attempt: &Attempt) -> Company {
    match attempt.source.kind {
        SourceKind::Run if attempt.number > 1 && !attempt.outcome.failed() => Company::Alone,
        SourceKind::Run | SourceKind::Report => Company::Suite,
        SourceKind::Campaign | SourceKind::Experiment(_) => attempt.setting.company,
    }
}

impl Round {
    pub fn new(test: TestId, at: Millis, circumstances: Circumstances) -> Self {
        Self {
            test,
            at,
            source: Source::default(),
            origin: Origin::unknown(),
            circumstances,
            is_experiment: false,
            outage: None,
            is_of_unnamed_job: false,
            is_lone_failure: false,
            tally: Tally::default(),
            independent_passes: 0,
            failures: Vec::new(),
            failed_among: None,
            passed_among: None,
        }
    }

    /// Groups attempts, which come oldest first, by their source and their circumstances.
    pub fn gather(attempts: Vec<Attempt>) -> Vec<Self> {
        let unnamed_job = jobs::failed_in_unnamed_job(&attempts);
        let mut rounds: Vec<Self> = Vec::with_capacity(attempts.len());
        let mut indexes = HashMap::with_capacity(attempts.len());
        for attempt in attempts.into_iter().filter(Attempt::is_trial) {
            let key = (attempt.source.id, attempt.outage.is_some(), Circumstances::of(&attempt));
            let index = *indexes.entry(key).or_insert_with_key(|(_, _, circumstances)| {
                rounds.push(Self {
                    source: attempt.source,
                    origin: Arc::clone(&attempt.origin),
                    is_experiment: matches!(attempt.source.kind, SourceKind::Experiment(_)),
                    outage: attempt.outage,
                    is_of_unnamed_job: attempt.outcome.failed() && unnamed_job.contains(&attempt.source.id),
                    ..Self::new(attempt.test.clone(), attempt.at, circumstances.clone())
                });
                rounds.len() - 1
            });
            rounds[index].count(attempt);
        }
        rounds
    }

    /// A campaign's round, unless it observed nothing or its tree changed under it.
    pub fn of_campaign(campaign: &Campaign, failures: Vec<FailureGroup>) -> Option<Self> {
        if campaign.tally.observed() == 0 || !campaign.inputs.held_still() {
            return None;
        }
        let circumstances = Circumstances::of_code(Code::Named(campaign.inputs.to_string()));
        Some(Self {
            origin: Arc::new(Origin { branch: campaign.branch.clone(), ..Origin::default() }),
            tally: campaign.tally,
            independent_passes: campaign.tally.passes.min(campaign.independent_trials()),
            failures,
            failed_among: (campaign.tally.fails > 0).then_some(campaign.company),
            passed_among: (campaign.tally.passes > 0).then_some(campaign.company),
            ..Self::new(campaign.test.clone(), campaign.started_at, circumstances)
        })
    }

    fn count(&mut self, attempt: Attempt) {
        self.tally.count(attempt.outcome, 1);
        self.independent_passes += u32::from(attempt.outcome == Outcome::Pass);
        let company = company_of(&attempt);
        if attempt.outcome == Outcome::Pass {
            self.passed_among = self.passed_among.max(Some(company));
        } else if attempt.outcome.failed() {
            self.failed_among = Some(self.failed_among.map_or(company, |earlier| earlier.min(company)));
        }
        if let Some(failure) = attempt.failure {
            self.failures.push(FailureGroup { signature: failure.signature, count: 1, message: failure.message });
        }
    }

    /// Whether it shows how often the test fails by itself.
    pub fn is_natural(&self) -> bool {
        !self.is_experiment && self.outage.is_none() && !self.is_of_unnamed_job
    }

    pub fn has_passed(&self) -> bool {
        self.tally.passes > 0
    }

    pub fn has_failed(&self) -> bool {
        self.tally.fails > 0
    }

    /// Whether it ran on today's code, on whatever platform.
    pub fn is_on(&self, current: &CurrentCode) -> bool {
        let Code::Named(name) = &self.circumstances.code else { return false };
        name == current.inputs.as_str() || current.commit.as_ref().is_some_and(|today| commit::is_same(today, name))
    }

    /// Whether it is of the same variant as a test in a run. A run of several platforms or jobs has those in its
    /// variants.
    pub fn is_of_variant(&self, test: &RunTest) -> bool {
        let Circumstances { variant, platform, job, .. } = &self.circumstances;
        let is_named = |platform, job| jobs::variant_in_run(variant.as_deref(), platform, job) == test.variant;
        let is_named_on = |platform| is_named(platform, "") || is_named(platform, job);
        test.variant.is_none() || is_named_on(None) || is_named_on(platform.as_deref())
    }
}

/// The rounds in which nothing was provoked or replayed, and nothing but the test itself made it fail.
pub fn natural(rounds: &[Round]) -> impl DoubleEndedIterator<Item = &Round> + Clone {
    rounds.iter().filter(|round| round.is_natural())
}

pub fn total<'a>(rounds: impl IntoIterator<Item = &'a Round>) -> Tally {
    rounds.into_iter().map(|round| round.tally).sum()
}

/// The flip rate over the last `window` of these rounds.
pub fn flip_rate(rounds: &[&Round], window: usize) -> f64 {
    let latest = &rounds[rounds.len().saturating_sub(window)..];
    stats::flip_rate(latest.iter().map(|round| (round.circumstances.place(), round.has_failed())))
}

/// The rounds that failed in circumstances in which the test has also passed. Only these are surely flakes.
pub fn flakes(rounds: &[Round]) -> impl Iterator<Item = &Round> {
    let comparable = natural(rounds).filter(|round| !matches!(round.circumstances.code, Code::Changing(_)));
    let passed_in: HashSet<_> = comparable
        .clone()
        .filter(|round| round.has_passed())
        .map(|round| (&round.test, &round.circumstances))
        .collect();
    comparable.filter(move |round| round.has_failed() && passed_in.contains(&(&round.test, &round.circumstances)))
}

/// The least company in which it has failed, unless it has also passed in that company on the same code.
pub fn company_that_fails_it(rounds: &[Round]) -> Option<Company> {
    let natural = natural(rounds);
    let company = natural.clone().filter_map(|round| round.failed_among).min()?;
    let passing = natural.clone().filter(|round| round.passed_among >= Some(company));
    let passed_in: HashSet<_> = passing.map(|round| &round.circumstances).collect();
    let flakes_there = natural.filter(|round| round.has_failed()).any(|round| passed_in.contains(&round.circumstances));
    (!flakes_there).then_some(company)
}

/// The test's passes, with the failures that were surely flakes. It is `None` if there were no such failures.
pub fn flaky_record(rounds: &[Round]) -> Option<Tally> {
    let fails = total(flakes(rounds)).fails;
    if fails == 0 {
        return None;
    }
    // Passes alone would make a test that always fails in its suite seem to fail rarely.
    let company = company_that_fails_it(rounds).unwrap_or(Company::Alone);
    let could_have_failed = |round: &&Round| round.has_failed() || round.passed_among.is_none_or(|its| its >= company);
    Some(Tally { fails, ..total(natural(rounds).filter(could_have_failed)) })
}

/// Whether, with nothing provoked, it has failed on today's code and never passed there.
pub fn is_real_failure(rounds: &[Round], current: &CurrentCode) -> bool {
    let lacked_a_service = |round: &Round| round.outage.is_some_and(|outage| outage.names_a_service);
    let plain = rounds.iter().filter(|round| round.circumstances.conditions.is_empty() && !lacked_a_service(round));
    total(plain.filter(|round| round.is_on(current) && !round.is_lone_failure)).verdict() == Verdict::RealFailure
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::conditions::HashSeed;
    use crate::policy::samples::rounds;

    #[test]
    fn a_provoked_failure_is_neither_a_real_failure_nor_part_of_the_record() {
        let mut rounds = rounds("P1 F1 F2");
        let current = CurrentCode { inputs: Inputs::named("2"), commit: None };
        assert!(is_real_failure(&rounds, &current));

        for round in &mut rounds[1..] {
            round.is_experiment = true;
            round.circumstances.conditions = Conditions::of(HashSeed(1));
        }
        assert!(!is_real_failure(&rounds, &current));
        assert_eq!(flaky_record(&rounds), None);
    }

    #[test]
    fn passes_alone_do_not_thin_out_the_record_of_a_test_that_always_fails_in_its_suite() {
        let mut rounds = rounds("F1 F1 P1");
        rounds[2].passed_among = Some(Company::Alone);
        for (failed_among, passes) in [(Company::Alone, 1), (Company::Suite, 0)] {
            rounds[..2].iter_mut().for_each(|round| round.failed_among = Some(failed_among));
            assert_eq!(flaky_record(&rounds), Some(Tally { passes, fails: 2, errors: 0 }));
        }
    }

    #[test]
    fn a_failed_retry_in_a_run_may_be_the_runners_own_and_so_shows_no_failure_alone() {
        let round_with_retry = |outcome| {
            let source = Source { kind: SourceKind::Run, ..Source::default() };
            let first = Attempt { source, ..Attempt::new(TestId::default(), Outcome::Fail, 0) };
            Round::gather(vec![first.clone(), Attempt { number: 2, outcome, ..first }]).remove(0)
        };
        assert_eq!(round_with_retry(Outcome::Fail).failed_among, Some(Company::Suite));
        assert_eq!(round_with_retry(Outcome::Pass).passed_among, Some(Company::Alone));
    }

    #[test]
    fn the_forks_of_one_process_are_one_pass() {
        let tally = Tally { passes: 100, ..Tally::default() };
        let campaign = Campaign { tally, forked: 98, fresh_processes: 3, ..Campaign::default() };
        assert_eq!(Round::of_campaign(&campaign, Vec::new()).unwrap().independent_passes, 3);
    }
}
