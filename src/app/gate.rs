//! Joins reports that were made elsewhere into one run.

use super::App;
use super::import::{Batch, Imported, Imports};
use super::runs::{GateOptions, RunReport};
use crate::model::time::now;
use crate::model::{Extent, Origin, Run, RunTest, Shard, Stop, Try, text};
use crate::store::{Store, new_uuid};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct GateRequest {
    pub files: Vec<PathBuf>,
    pub origin: Origin,
    /// The reports are not of the whole suite.
    pub partial: bool,
    /// How many reports there should be, since other tools' reports do not know of each other.
    pub expect: Option<usize>,
    pub judging: GateOptions,
}

/// An export may hold a whole history, of which the gate wants the latest run with its sister shards.
fn latest(mut batches: Vec<Batch>) -> Vec<Batch> {
    if !batches.iter().any(|batch| batch.in_run) {
        return batches;
    }
    batches.retain(|batch| batch.in_run);
    batches.sort_by_key(|batch| std::cmp::Reverse(batch.seal.as_ref().map_or(i64::MAX, |seal| seal.started_at)));
    let kin = |batch: &Batch| (batch.origin.commit.clone(), batch.shard().map(|it| it.count));
    let (newest, mut seen) = (kin(&batches[0]), HashSet::new());
    batches.retain(|batch| {
        kin(batch) == newest && seen.insert((batch.shard().map(|it| it.index), batch.origin.platform.clone()))
    });
    batches
}

fn gaps_of_file(file: &Imported) -> Vec<String> {
    let incomplete = file.incomplete_because.iter().map(|why| format!("it is incomplete: {why}"));
    let count = file.passed + file.failed + file.skipped + file.unobserved;
    let is_bare =
        count == 0 && file.batches.is_empty() && file.error.is_none() && !file.incomplete && file.run_errors.is_empty();
    let gaps = file.error.iter().cloned().chain(incomplete).chain(file.run_errors.clone());
    gaps.chain(is_bare.then(|| "it holds no result".into())).map(|gap| format!("{}: {gap}", file.path)).collect()
}

fn gaps_of_batch(batch: &Batch) -> Vec<String> {
    let (count, cut_off) = (batch.tries.len() as u32, || vec!["its events are cut off".to_owned()]);
    match (&batch.seal, &batch.campaign) {
        (Some(seal), _) if seal.events == count => seal.extent.gaps.clone(),
        _ if batch.in_run => cut_off(),
        (_, Some(campaign)) if campaign.tally.runs() != count => cut_off(),
        (_, Some(campaign)) if matches!(campaign.stop, None | Some(Stop::Cancelled | Stop::InputsChanged)) => {
            vec![format!("the campaign on {} did not reach its end", campaign.test)]
        }
        _ => Vec::from_iter(
            batch
                .ended_in
                .iter()
                .map(|test| format!("a test process ended in {test}, so later tests may not have run")),
        ),
    }
}

fn missing_shards(batches: &[Batch]) -> Vec<String> {
    let mut present: BTreeMap<_, BTreeSet<u32>> = BTreeMap::new();
    for (batch, Shard { index, count }) in batches.iter().filter_map(|batch| Some((batch, batch.shard()?))) {
        let of = batch.campaign.as_ref().map(|it| it.test.to_string()).or(batch.origin.platform.clone());
        present.entry((of, count)).or_default().insert(index);
    }
    let missing = present.into_iter().flat_map(|((of, count), present)| {
        let of = of.map(|of| format!(" of {of}")).unwrap_or_default();
        (1..=count)
            .filter(move |index| !present.contains(index))
            .map(move |index| format!("shard {index}/{count}{of} is missing"))
    });
    missing.collect()
}

impl App {
    pub fn gate(&self, request: &GateRequest) -> Result<RunReport> {
        let (origin, mut named) =
            (Origin { target: request.judging.target(), ..request.origin.clone() }, HashSet::new());
        let paths: Vec<PathBuf> = request
            .files
            .iter()
            .filter(|path| named.insert(self.folder.join(path).canonicalize().unwrap_or_else(|_| path.into())))
            .cloned()
            .collect();
        let Imports { files, coverage, .. } = self.take_in(&paths, &origin, None, true)?;
        let mut gaps = Vec::from_iter(files.is_empty().then(|| "no report was given".to_owned()));
        gaps.extend(
            request
                .expect
                .filter(|&count| files.len() < count)
                .map(|count| format!("{} came, of {count}", text::count(files.len(), "report"))),
        );
        gaps.extend(files.iter().flat_map(gaps_of_file));
        let mut found: Vec<_> = files
            .into_iter()
            .flat_map(|file| {
                latest(file.batches)
                    .into_iter()
                    .enumerate()
                    .map(move |(at, it)| (at > 0 && it.in_run, file.path.clone(), it))
            })
            .collect();
        found.sort_by_key(|(is_sister, ..)| *is_sister);
        let mut batches: Vec<Batch> = Vec::new();
        for (is_sister, path, batch) in found {
            // A sister only stands in for a shard that has no file of its own.
            let is_same = |it: &Batch| {
                (!it.invocation.is_empty() && it.invocation == batch.invocation)
                    || (is_sister && (it.shard(), &it.origin.platform) == (batch.shard(), &batch.origin.platform))
            };
            if !batches.iter().any(is_same) {
                gaps.extend(gaps_of_batch(&batch).into_iter().map(|gap| format!("{path}: {gap}")));
                batches.push(batch);
            }
        }
        gaps.extend(missing_shards(&batches));
        let all = |part: fn(&Origin) -> &Option<String>| {
            BTreeSet::from_iter(batches.iter().filter_map(|it| part(&it.origin).clone()))
        };
        let (commits, platforms) = (all(|it| &it.commit), all(|it| &it.platform));
        if commits.len() > 1 {
            gaps.push(format!("the reports are from {} different commits", commits.len()));
        }

        let seals = || batches.iter().filter_map(|batch| batch.seal.as_ref());
        let is_campaign = !batches.is_empty() && batches.iter().all(|batch| batch.campaign.is_some());
        let selection = (seals().find_map(|seal| seal.extent.selection.clone()))
            .or(is_campaign.then(|| "campaigns".into()))
            .or(request.partial.then(|| "partial".into()));
        let extent = Extent {
            nothing_to_do: selection.is_some()
                && seals().count() == batches.len().max(1)
                && seals().all(|seal| seal.extent.nothing_to_do),
            shard: request
                .origin
                .shard
                .as_ref()
                .and_then(|shard| shard.parse().ok())
                .filter(|_| seals().next().is_none()),
            selection,
            gaps,
        };
        let run = Run {
            id: new_uuid(),
            commit: commits.into_iter().next().or(request.origin.commit.clone()),
            branch: request
                .judging
                .branch
                .clone()
                .or(all(|it| &it.branch).pop_first())
                .or(request.origin.branch.clone()),
            started_at: seals().map(|seal| seal.started_at).max().unwrap_or_else(now),
            target_url: seals().find_map(|seal| seal.target_url.clone()),
            parts: batches.iter().filter(|it| it.in_run).map(|it| it.invocation.clone()).collect(),
            extent,
            ..Run::default()
        };
        let attempts = batches.into_iter().zip(0..).flat_map(|(Batch { mut tries, origin, .. }, part)| {
            tries.sort_by_key(|(number, ..)| *number);
            // A failure on one platform is not undone by a pass on another.
            let platform = origin.platform.filter(|_| platforms.len() > 1);
            tries.into_iter().map(move |(_, id, variant, attempt)| {
                let variant =
                    [variant, platform.clone()].into_iter().flatten().reduce(|all, more| format!("{all}, {more}"));
                (id, variant, Try { part, ..attempt })
            })
        });
        self.judge(&Store::open(&self.store)?, run, RunTest::gather(attempts), &request.judging, coverage, None)
    }
}
