//! What is sent of a diagnosis, a verification or a provocation. No command is sent: a reproducer is rebuilt from the
//! conditions.

use super::checks::{self, MayRun};
use super::{Packer, is_default};
use crate::model::diagnosis::{Cause, Diagnosis, Edit, Progress, Proof, ProvenCause, Race, Replay, ReplayResult};
use crate::model::secrets::mask_credentials;
use crate::model::{Attempt, Conditions, Inputs, Leak, Millis, StateName, Tally, TestId, text};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

const PLAUSIBLE_SECONDS: RangeInclusive<f64> = 0.001..=86_400.0;
const MADE_ELSEWHERE: &str = "It was made on another machine, and its output stayed there.";

#[derive(Debug, Serialize, Deserialize)]
pub struct SharedDiagnosis {
    test: TestId,
    started_at: Millis,
    inputs: Inputs,
    commit: Option<String>,
    cause: Cause,
    causes: Vec<SharedCause>,
    natural: Tally,
    unfinished: Vec<Cause>,
    cut_short: bool,
    has_host_network: bool,
}

#[derive(Debug, Serialize, Deserialize)]
struct SharedCause {
    cause: Cause,
    trigger: Conditions,
    with_trigger: Tally,
    control: Option<Conditions>,
    with_control: Tally,
    signature: String,
    message: String,
    failed_first: Vec<TestId>,
    hang_seconds: Option<f64>,
    is_other_failure: bool,
    /// Their values stay at home.
    leaks: Vec<StateName>,
    are_leaks_proven: bool,
    cleaner: Option<TestId>,
    #[serde(default, skip_serializing_if = "is_default")]
    race: Option<Race>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct SharedReplay {
    test: TestId,
    started_at: Millis,
    inputs: Inputs,
    trigger: Conditions,
    tally: Tally,
    needed: u32,
    exact: u32,
    earlier_rate: Option<f64>,
    result: ReplayResult,
    fix: Vec<Edit>,
    message: String,
}

/// The attempts that a diagnosis's proofs rest on. Those of its search can name thousands of tests each.
pub fn proving_attempts(diagnosis: &Diagnosis, mut attempts: Vec<Attempt>) -> Vec<Attempt> {
    let causes = diagnosis.every_cause();
    let proves = |attempt: &Attempt, proof: &Proof| {
        attempt.conditions == proof.trigger || Some(&attempt.conditions) == proof.control.as_ref()
    };
    attempts.retain(|attempt| causes.iter().any(|proven| proves(attempt, &proven.proof)));
    attempts
}

/// A conclusion has a failure's message as the test wrote it. The attempts have it without the secrets of that time.
fn message_among(attempts: &[Attempt], is_wanted: impl Fn(&str) -> bool, packer: &Packer) -> String {
    let failure =
        attempts.iter().filter_map(|attempt| attempt.failure.as_ref()).find(|failure| is_wanted(&failure.signature));
    failure.map(|failure| packer.fit_to_send(&failure.message)).unwrap_or_default()
}

impl SharedDiagnosis {
    /// `attempts` are all that the test has, since a diagnosis may go on from an earlier one.
    pub fn of(diagnosis: &Diagnosis, attempts: &[Attempt], packer: &Packer) -> Self {
        let causes = diagnosis.every_cause().into_iter().map(|proven| SharedCause::of(proven, attempts, packer));
        Self {
            test: diagnosis.test.clone(),
            started_at: diagnosis.at,
            inputs: diagnosis.inputs.clone(),
            commit: diagnosis.commit.clone(),
            cause: diagnosis.cause,
            causes: causes.collect(),
            natural: diagnosis.natural,
            unfinished: diagnosis.unfinished.clone(),
            cut_short: diagnosis.cut_short,
            has_host_network: diagnosis.has_host_network(),
        }
    }

    pub fn restored(&self, ended_at: Millis, may_run: MayRun) -> Result<Diagnosis> {
        checks::path(self.test.path())?;
        checks::tallies([self.natural])?;
        let causes = self.causes.iter().map(|cause| cause.restored(may_run)).collect::<Result<Vec<_>>>()?;
        let proof = causes.first().map(|proven| proven.proof.clone());
        let at = checks::time(self.started_at, ended_at);
        let mut diagnosis = Diagnosis {
            test: self.test.clone(),
            at,
            elapsed_ms: ended_at.abs_diff(at),
            inputs: self.inputs.clone(),
            commit: self.commit.clone(),
            cause: self.cause,
            culprits: proof.as_ref().map(Proof::culprits).unwrap_or_default(),
            proof,
            causes,
            natural: self.natural,
            unfinished: self.unfinished.clone(),
            cut_short: self.cut_short,
            progress: Some(Progress { began: at, has_host_network: self.has_host_network, ..Progress::default() }),
            notes: vec![MADE_ELSEWHERE.into()],
            ..Diagnosis::default()
        };
        diagnosis.reproducer = diagnosis.proof.as_ref().map(|proof| diagnosis.reproducer_for(proof));
        Ok(diagnosis)
    }
}

impl SharedCause {
    fn of(proven: ProvenCause, attempts: &[Attempt], packer: &Packer) -> Self {
        let proof = proven.proof;
        Self {
            cause: proven.cause,
            message: message_among(attempts, |signature| signature == proof.signature, packer),
            trigger: proof.trigger,
            with_trigger: proof.with_trigger,
            control: proof.control,
            with_control: proof.with_control,
            signature: proof.signature,
            failed_first: proof.failed_first,
            hang_seconds: proof.hang_seconds,
            is_other_failure: proven.is_other_failure,
            leaks: proven.leaks.into_iter().map(|leak| leak.state).collect(),
            are_leaks_proven: proven.are_leaks_proven,
            cleaner: proven.cleaner,
            race: proven.race.map(without_credentials),
        }
    }

    fn restored(&self, may_run: MayRun) -> Result<ProvenCause> {
        checks::tallies([self.with_trigger, self.with_control])?;
        for conditions in self.control.iter().chain([&self.trigger]) {
            checks::conditions(conditions, may_run)?;
        }
        self.race.iter().try_for_each(check_race)?;
        let proof = Proof {
            trigger: self.trigger.clone(),
            with_trigger: self.with_trigger,
            control: self.control.clone(),
            with_control: self.with_control,
            signature: self.signature.clone(),
            message: text::headline(&self.message),
            output: String::new(),
            failed_first: self.failed_first.clone(),
            hang_seconds: self.hang_seconds.filter(|seconds| PLAUSIBLE_SECONDS.contains(seconds)),
        };
        let as_leak =
            |state: &StateName| Leak { state: state.clone(), value: None, is_removed: false, can_restore: false };
        Ok(ProvenCause {
            cause: self.cause,
            proof,
            is_other_failure: self.is_other_failure,
            leaks: self.leaks.iter().map(as_leak).collect(),
            are_leaks_proven: self.are_leaks_proven,
            cleaner: self.cleaner.clone(),
            race: self.race.clone(),
            ..ProvenCause::default()
        })
    }
}

fn without_credentials(mut race: Race) -> Race {
    let passages = race.pauses.iter_mut().map(|pause| &mut pause.source).chain(&mut race.failed_at);
    for line in passages.flat_map(|passage| &mut passage.lines) {
        *line = mask_credentials(line);
    }
    race
}

/// A verification pauses at these lines, and the workbench opens an editor at them.
fn check_race(race: &Race) -> Result<()> {
    let paused = race.pauses.iter().flat_map(|pause| [&pause.delay.place, &pause.source.place]);
    let others =
        race.failed_at.iter().map(|passage| &passage.place).chain(race.sleeps.iter().map(|sleep| &sleep.place));
    for place in paused.chain(others) {
        checks::path(&place.file)?;
        checks::counts([place.line])?;
    }
    checks::counts(race.sleeps.iter().map(|sleep| sleep.ms).chain(race.pauses.iter().map(|pause| pause.delay.ms)))
}

impl SharedReplay {
    pub fn of(replay: Replay, attempts: &[Attempt], packer: &Packer) -> Self {
        Self {
            test: replay.test,
            started_at: replay.at,
            inputs: replay.inputs,
            trigger: replay.trigger,
            tally: replay.tally,
            needed: replay.needed,
            exact: replay.exact,
            earlier_rate: replay.earlier_rate,
            result: replay.result,
            fix: replay.fix,
            message: message_among(attempts, |_| replay.tally.fails > 0, packer),
        }
    }

    pub fn restored(&self, ended_at: Millis, may_run: MayRun) -> Result<Replay> {
        checks::conditions(&self.trigger, may_run)?;
        checks::tallies([self.tally])?;
        checks::counts([self.needed, self.exact])?;
        for edit in &self.fix {
            checks::path(&edit.path)?;
            ensure!(edit.lines > 0, "an edit has no lines");
        }
        Ok(Replay {
            test: self.test.clone(),
            at: checks::time(self.started_at, ended_at),
            inputs: self.inputs.clone(),
            trigger: self.trigger.clone(),
            tally: self.tally,
            needed: self.needed,
            exact: self.exact,
            earlier_rate: self.earlier_rate.map(|rate| rate.clamp(0.0, 1.0)),
            result: self.result,
            fix: self.fix.clone(),
            message: text::headline(&self.message),
            notes: vec![MADE_ELSEWHERE.into()],
            ..Replay::default()
        })
    }
}
