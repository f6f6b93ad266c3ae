//! Joins results from several files into one run, and finds what they leave unaccounted for.

mod choice;

use super::jobs;
use crate::model::commit;
use crate::model::{Attempt, Campaign, Extent, Millis, Origin, Run, RunAttempt, RunEnd, RunTest, Shard, Stop, TestId};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The attempts of one report, or of one invocation in a stream of events.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The file that it came in, as the user named it.
    pub path: String,
    /// The invocation's UUID. A file that is one report has none.
    pub invocation: Option<String>,
    pub origin: Origin,
    pub attempts: Vec<Attempt>,
    /// It is one of our own runs, and so must have an `end`.
    pub is_own_run: bool,
    pub end: Option<RunEnd>,
    pub campaign: Option<Campaign>,
    /// A test that took its process with it.
    pub crashed_in: Option<TestId>,
}

impl Batch {
    fn shard(&self) -> Option<Shard> {
        self.end.as_ref().and_then(|end| end.extent.shard).or_else(|| self.campaign.as_ref()?.shard)
    }

    /// Which part of a whole run it is. Two batches that agree in this ran the same tests in the same way.
    fn share(&self) -> (Option<Shard>, Option<String>, String) {
        (self.shard(), self.origin.platform.clone(), jobs::variant(&self.origin))
    }

    fn gaps(&self) -> Vec<String> {
        let count = self.attempts.len() as u32;
        if let Some(end) = self.end.as_ref().filter(|end| end.events == count) {
            return end.extent.gaps.clone();
        }
        if self.is_own_run || self.campaign.as_ref().is_some_and(|campaign| campaign.tally.runs() != count) {
            return vec!["its events are cut off".into()];
        }
        if let Some(campaign) = &self.campaign
            && matches!(campaign.stop, None | Some(Stop::Cancelled | Stop::InputsChanged))
        {
            return vec![format!("the campaign on {} did not reach its end", campaign.test)];
        }
        let crash = |test| format!("a test process ended in {test}, so later tests may not have run");
        self.crashed_in.iter().map(crash).collect()
    }
}

/// The batches that make up one run.
pub struct Joined {
    batches: Vec<Batch>,
}

impl Joined {
    /// `files` has the batches of each file.
    pub fn of(files: Vec<Vec<Batch>>) -> Self {
        Self { batches: choice::batches_to_judge(files) }
    }

    /// The run that the batches make, before it is judged. `given` is what the user said of their origin, and
    /// `gaps` are those of the files that they came in.
    pub fn run(&self, given: &Origin, is_partial: bool, mut gaps: Vec<String>, now: Millis) -> Run {
        gaps.extend(self.gaps());
        let selection = self.selection().or_else(|| is_partial.then(|| "partial".into()));
        let all_had_nothing_to_do = !self.batches.is_empty()
            && self.batches.iter().all(|batch| batch.end.as_ref().is_some_and(|end| end.extent.nothing_to_do));
        // Our own runs name their shards, and together they make the whole suite.
        let has_own_runs = self.ends().next().is_some();
        let shard = if has_own_runs { None } else { given.shard.as_ref().and_then(|shard| shard.parse().ok()) };
        let own_runs = self.batches.iter().filter(|batch| batch.is_own_run);
        Run {
            commit: self.commits().into_iter().next().or_else(|| given.commit.clone()),
            branch: self.distinct(|origin| &origin.branch).pop_first().or_else(|| given.branch.clone()),
            started_at: self.ends().map(|end| end.started_at).max().map_or(now, |latest| latest.min(now)),
            target_url: self.ends().find_map(|end| end.target_url.clone()),
            parts: own_runs.filter_map(|batch| batch.invocation.clone()).collect(),
            extent: Extent { nothing_to_do: selection.is_some() && all_had_nothing_to_do, selection, shard, gaps },
            ..Run::default()
        }
    }

    pub fn into_tests(self) -> Vec<RunTest> {
        // A failure on one platform or in one job is not undone by a pass elsewhere, so each is a variant of its own.
        let has_several_platforms = self.distinct(|origin| &origin.platform).len() > 1;
        let is_matrix = self.is_matrix();
        let mut attempts = Vec::new();
        for (mut batch, part) in self.batches.into_iter().zip(0..) {
            batch.attempts.sort_by_key(|attempt| attempt.number);
            let platform = batch.origin.platform.as_deref().filter(|_| has_several_platforms);
            let job = if is_matrix { jobs::variant(&batch.origin) } else { String::new() };
            for mut attempt in batch.attempts {
                if has_several_platforms || is_matrix {
                    attempt.variant = jobs::variant_in_run(attempt.variant.as_deref(), platform, &job);
                }
                attempts.push(RunAttempt { part, attempt });
            }
        }
        RunTest::gather(attempts)
    }

    /// Whether jobs of different variants ran the same test. Jobs that share the tests out are no matrix.
    fn is_matrix(&self) -> bool {
        let variants: Vec<String> = self.batches.iter().map(|batch| jobs::variant(&batch.origin)).collect();
        if variants.iter().all(|variant| *variant == variants[0]) {
            return false;
        }
        let mut first_run_in = HashMap::new();
        self.batches.iter().zip(&variants).any(|(batch, variant)| {
            batch.attempts.iter().any(|attempt| *first_run_in.entry(&attempt.test).or_insert(variant) != variant)
        })
    }

    /// The commits that the batches name, each by its fullest name.
    fn commits(&self) -> Vec<String> {
        let mut names = Vec::from_iter(self.distinct(|origin| &origin.commit));
        names.sort_by_key(|name| Reverse(name.len()));
        let mut commits: Vec<String> = Vec::new();
        for name in names {
            if !commits.iter().any(|known| commit::is_same(known, &name)) {
                commits.push(name);
            }
        }
        commits
    }

    fn ends(&self) -> impl Iterator<Item = &RunEnd> {
        self.batches.iter().filter_map(|batch| batch.end.as_ref())
    }

    fn distinct(&self, field: fn(&Origin) -> &Option<String>) -> BTreeSet<String> {
        self.batches.iter().filter_map(|batch| field(&batch.origin).clone()).collect()
    }

    fn selection(&self) -> Option<String> {
        let are_campaigns = !self.batches.is_empty() && self.batches.iter().all(|batch| batch.campaign.is_some());
        self.ends().find_map(|end| end.extent.selection.clone()).or_else(|| are_campaigns.then(|| "campaigns".into()))
    }

    fn gaps(&self) -> Vec<String> {
        let mut gaps = Vec::new();
        for batch in &self.batches {
            gaps.extend(batch.gaps().iter().map(|gap| format!("{}: {gap}", batch.path)));
        }
        gaps.extend(self.missing_shards());
        let commits = self.commits().len();
        if commits > 1 {
            gaps.push(format!("the reports are from {commits} different commits"));
        }
        gaps
    }

    /// Each campaign, and each platform's or job's run, must have all its shards.
    fn missing_shards(&self) -> Vec<String> {
        let mut present: BTreeMap<(Option<String>, u32), BTreeSet<u32>> = BTreeMap::new();
        let is_matrix = self.is_matrix();
        for batch in &self.batches {
            let Some(shard) = batch.shard() else { continue };
            let test = batch.campaign.as_ref().map(|campaign| campaign.test.to_string());
            let job = if is_matrix { jobs::variant(&batch.origin) } else { String::new() };
            let whole = test.or_else(|| jobs::variant_in_run(None, batch.origin.platform.as_deref(), &job));
            present.entry((whole, shard.count)).or_default().insert(shard.index);
        }
        let mut gaps = Vec::new();
        for ((whole, count), indexes) in present {
            let of_whole = whole.map(|whole| format!(" of {whole}")).unwrap_or_default();
            for index in (1..=count).filter(|index| !indexes.contains(index)) {
                gaps.push(format!("shard {index}/{count}{of_whole} is missing"));
            }
        }
        gaps
    }
}
