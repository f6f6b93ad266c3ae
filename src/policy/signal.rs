//! From a test's reported attempts to its summary and signal.

use crate::model::{FailureGroup, Millis, Outcome, Sighting, Signal, Summary};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// The runs over which the flip rate is taken.
pub const WINDOW: usize = 30;
const MOST_FAILURE_KINDS: usize = 20;
const MOST_PROOF: usize = 3;

/// A report's own digest, else its commit, else the report itself, whose retries at least ran on one thing.
fn inputs(it: &Sighting) -> (Option<&str>, i64) {
    let named = it.attempt.inputs.as_deref().or(it.origin.commit.as_deref());
    (named, if named.is_some() { 0 } else { it.report })
}

fn platform(it: &Sighting) -> (Option<&str>, Option<&str>) {
    (it.origin.platform.as_deref(), it.attempt.variant.as_deref().or(it.origin.target.as_deref()))
}

fn failed(it: &Sighting) -> bool {
    it.attempt.outcome.failed()
}

/// `all` is oldest first.
pub fn summarise(all: &[Sighting]) -> Summary {
    let mut summary = Summary::default();
    let mut runs: HashMap<i64, (Millis, usize, bool)> = HashMap::new();
    let mut kinds: BTreeMap<&str, FailureGroup> = BTreeMap::new();
    for (order, it) in all.iter().enumerate() {
        let attempt = &it.attempt;
        match attempt.outcome {
            _ if attempt.execution.is_replay() => summary.replays += 1,
            Outcome::Skip => summary.skips += 1,
            outcome => {
                summary.tally.count(outcome, 1);
                if outcome != Outcome::Pass || attempt.attempt > 1 {
                    summary.time_lost_ms += attempt.duration_ms;
                }
                if outcome.observed() {
                    runs.entry(it.report).or_insert((attempt.at, order, false)).2 |= outcome.failed();
                }
                if let Some(signature) = &attempt.signature {
                    let new =
                        || FailureGroup { signature: signature.clone(), count: 0, message: attempt.message.clone() };
                    kinds.entry(signature).or_insert_with(new).count += 1;
                }
            }
        }
    }
    let mut runs = Vec::from_iter(runs.into_values());
    runs.sort_unstable();
    summary.runs = runs[runs.len().saturating_sub(WINDOW)..].iter().map(|&(at, _, failed)| (at, failed)).collect();
    summary.failures = kinds.into_values().collect();
    summary.failures.sort_by_key(|kind| std::cmp::Reverse(kind.count));
    summary.failures.truncate(MOST_FAILURE_KINDS);
    summary.branches =
        BTreeSet::from_iter(all.iter().filter_map(|it| it.origin.branch.as_ref())).into_iter().cloned().collect();
    if let Some(last) = all.last() {
        (summary.last_at, summary.status) = (last.attempt.at, last.attempt.status.clone());
    }
    if let Some((signal, proof)) =
        signal(&all.iter().filter(|it| !it.attempt.execution.is_replay()).collect::<Vec<_>>())
    {
        (summary.signal, summary.proof) = (Some(signal), proof.into_iter().cloned().collect());
    }
    summary
}

type Proof<'a> = Vec<&'a Sighting>;

fn signal<'a>(trials: &[&'a Sighting]) -> Option<(Signal, Proof<'a>)> {
    if !trials.iter().any(|it| matches!(it.attempt.outcome, Outcome::Fail | Outcome::Fatal)) {
        let troubled =
            trials.iter().rev().filter(|it| matches!(it.attempt.outcome, Outcome::InfraFailure | Outcome::Timeout));
        let proof: Proof = troubled.take(MOST_PROOF).copied().collect();
        return (!proof.is_empty()).then_some((Signal::Infrastructure, proof));
    }
    let observed: Proof = trials.iter().copied().filter(|it| it.attempt.outcome.observed()).collect();
    let (fails, passes): (Proof, Proof) = observed.iter().partition(|it| failed(it));
    let (last_fail, last_pass) = (*fails.last()?, *passes.last()?);

    if let Some(proof) = break_beyond_chance(&observed) {
        return Some((Signal::Broken, proof));
    }

    let conditions = |it: &'a Sighting| (inputs(it), platform(it), it.attempt.execution.is_remote());
    let failed_in: HashMap<_, _> = fails.iter().map(|&it| (conditions(it), it)).collect();
    if let Some(proof) = passes.iter().rev().find_map(|&pass| Some(vec![*failed_in.get(&conditions(pass))?, pass])) {
        return Some((Signal::StrongFlake, proof));
    }

    let failed_on: HashSet<_> = fails.iter().map(|it| inputs(it)).collect();
    let is_remote = |it: &Sighting| it.attempt.execution.is_remote();
    let on_platform = |it: &Sighting| platform(it) == platform(last_fail) || platform(it) == (None, None);
    for is_there in [&is_remote as &dyn Fn(&Sighting) -> bool, &on_platform] {
        // One failure shows it only beside a pass on the same inputs elsewhere.
        let never_passes = fails.len() > 1 && !passes.iter().any(|it| is_there(it));
        let elsewhere = passes.iter().rfind(|it| !is_there(it) && (never_passes || failed_on.contains(&inputs(it))));
        if let Some(pass) = elsewhere.filter(|_| fails.iter().all(|it| is_there(it))) {
            return Some((Signal::Environment, vec![last_fail, pass]));
        }
    }
    if let Some(pass) = passes.iter().rfind(|it| failed_on.contains(&inputs(it))) {
        return Some((Signal::StrongFlake, vec![fails.iter().rfind(|it| inputs(it) == inputs(pass))?, pass]));
    }

    // A lone failure after a lone pass is only a difference.
    let since = &observed[observed.iter().rposition(|it| !failed(it))? + 1..];
    let is_lasting = since.len() > 1 || (since.len() == fails.len() && passes.len() > 1);
    match since.first().filter(|first| is_lasting && first.origin.commit.is_some()) {
        Some(first) => {
            Some((Signal::Broken, [last_pass, first].into_iter().chain(since[1..].last().copied()).collect()))
        }
        None => Some((Signal::InputsChanged, vec![last_fail, last_pass])),
    }
}

/// A test that once flaked can still break, and its past must not excuse that.
fn break_beyond_chance<'a>(observed: &[&'a Sighting]) -> Option<Proof<'a>> {
    let at = observed.iter().rposition(|it| !failed(it))?;
    let passed_on: HashSet<_> = observed.iter().filter(|it| !failed(it)).map(|it| inputs(it)).collect();
    let (before, since) = observed.split_at(observed.iter().rposition(|it| passed_on.contains(&inputs(it)))? + 1);
    let (last_pass, first, last) = (observed[at], *since.first()?, *since.last()?);
    let place = |it: &'a Sighting| (platform(it), it.attempt.execution.is_remote());
    // By reports, since the retries within one fail together, and only where it last passed.
    let runs = |all: &[&'a Sighting], keep: fn(&Sighting) -> bool| {
        let there = all.iter().filter(|it| place(it) == place(last_pass) && keep(it));
        there.map(|it| it.report).collect::<HashSet<_>>().len() as f64
    };
    // Laplace's rule of succession, applied to each failure in turn.
    let (fails, all) = (runs(before, failed), runs(before, |_| true));
    let chance: f64 =
        (0..runs(since, failed) as u32).map(f64::from).map(|n| (fails + 1.0 + n) / (all + 2.0 + n)).product();
    (chance < 0.01 && first.report != last.report && first.origin.commit.is_some())
        .then(|| vec![last_pass, first, last])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Execution, Origin, Reported};

    /// Each word is a report: an outcome's letter, a commit's digit, then `r` remote, `c` cached, or a platform.
    fn summary(history: &str) -> Summary {
        let sighting = |(word, at): (&str, i64)| {
            let outcome = [Outcome::Pass, Outcome::Fail, Outcome::Timeout, Outcome::InfraFailure, Outcome::Skip]
                ["PFTIS".find(&word[..1]).unwrap()];
            let (commit, mark) = (word.get(1..2).map(Into::into), word.get(2..).unwrap_or_default());
            let execution = [("r", Execution::Remote), ("c", Execution::ActionCache)]
                .iter()
                .find(|it| it.0 == mark)
                .map_or(Execution::Local, |it| it.1);
            let platform = (mark.len() > 1).then(|| mark.into());
            let (inputs, variant, status, message, signature, peak_memory_bytes) = Default::default();
            let attempt = Reported {
                at,
                attempt: 1,
                outcome,
                execution,
                duration_ms: 10.0,
                inputs,
                variant,
                status,
                message,
                signature,
                peak_memory_bytes,
            };
            Sighting { attempt, origin: Origin { commit, platform, ..Origin::default() }.into(), report: at }
        };
        summarise(&history.split(' ').zip(1..).map(sighting).collect::<Vec<_>>())
    }

    #[test]
    fn each_history_gets_its_signal() {
        use Signal::*;
        for (history, want) in [
            ("P1 P2", None),
            ("F1 F2", None),
            ("F1 P1c S1", None),
            ("F1 P1", Some(StrongFlake)),
            ("F1win P1win P1mac", Some(StrongFlake)),
            ("F1win P1mac F2mac P2win", Some(StrongFlake)),
            ("F1r P1", Some(Environment)),
            ("P1mac F2win F3win", Some(Environment)),
            ("P1win P1mac F2win P2mac", Some(Environment)),
            ("P1 T1 I2", Some(Infrastructure)),
            ("T1 F2 P3", Some(InputsChanged)),
            ("F1 P2", Some(InputsChanged)),
            ("P F F", Some(InputsChanged)),
            ("P1 F2 S3 F4", Some(Broken)),
            ("P1win P1mac F2win F3win", Some(Broken)),
            ("F1 P1 P2 P3 P4 P5 P6 P6 F7 F8", Some(StrongFlake)),
            ("F1 P1 P2 P3 P4 P5 P6 P6 F7 F8 F8 F9 F9 F9", Some(Broken)),
            ("F1 P1 P2 P3 P4 P5 P6 P6 F6 F6 F6 F6 F6 F6", Some(StrongFlake)),
            ("F1 P1 F2 P2 F3 P3 F4 P4 F7 F8 F8 F9 F9 F9", Some(StrongFlake)),
            ("P1mac P2mac P3mac P4mac P5mac P6mac F7win F8win F9win F9win", Some(Environment)),
        ] {
            assert_eq!(summary(history).signal, want, "{history}");
        }
    }

    #[test]
    fn a_break_is_proved_by_the_last_pass_and_the_first_failure() {
        let commits: Vec<_> =
            summary("P1 P2 F3 F4 F5").proof.iter().map(|it| it.origin.commit.clone().unwrap()).collect();
        assert_eq!(commits, ["2", "3", "5"]);
    }

    #[test]
    fn replays_and_skips_are_no_runs() {
        let summary = summary("P1 F1c S2 F3 I4");
        assert_eq!(
            (summary.runs, summary.replays, summary.skips, summary.time_lost_ms),
            (vec![(1, false), (4, true)], 1, 1, 20.0)
        );
    }
}
