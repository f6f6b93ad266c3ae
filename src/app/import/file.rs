//! Imports one file: turns its cases into attempts, and stores them wholly or not at all.

use super::matching::SourceTests;
use super::naming::Namer;
use crate::model::diagnosis::Investigation;
use crate::model::time::now;
use crate::model::{
    Attempt, Failure, Inputs, Millis, Origin, Outcome, RunEnd, Source, SourceId, SourceKind, TestId, text,
};
use crate::policy::join::Batch;
use crate::report::events::Extra;
use crate::report::{self, Case, Input, Sink};
use crate::signature::{Signer, Version};
use crate::store::{Import, Store};
use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

const MOST_RUN_ERRORS: usize = 20;

/// A report's times and durations are untrusted. Those outside these ranges would overflow when they are added.
const PLAUSIBLE_TIMES: Range<Millis> = 1..1 << 48;
const PLAUSIBLE_DURATIONS: Range<f64> = 0.0..1e15;

/// What became of one file. The counts are of attempts, as the report records them.
#[derive(Clone, Debug, Default)]
pub struct Imported {
    pub path: String,
    pub format: Option<&'static str>,
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    pub unobserved: u64,
    pub cached: u64,
    /// The attempts that the store did not have yet.
    pub added: u64,
    /// Events of kinds that we do not know.
    pub passed_over: u64,
    pub incomplete: bool,
    pub incomplete_because: Option<String>,
    /// Trouble outside any test, such as a target that did not build.
    pub run_errors: Vec<String>,
    /// Why the file was refused, in which case nothing of it was stored.
    pub error: Option<String>,
    /// Its attempts, if it was read for a gate.
    pub(in crate::app) batches: Vec<Batch>,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::app) enum Purpose {
    History,
    /// The attempts are also kept in memory, to be judged.
    Gate,
}

/// What the store keeps of a file.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::app) enum Keeping {
    Everything,
    /// Only the names of its tests, since the attempts are going to be stored as those of a run.
    Names,
    Nothing,
}

/// What all the files of one import share.
pub(super) struct Intake<'a> {
    pub store: &'a Store,
    pub source_tests: &'a SourceTests<'a>,
    pub signer: Signer,
    pub origin: &'a Origin,
    /// The state of the source that the reports' lines refer to.
    pub version: Version<'a>,
    /// The time of results that have none of their own.
    pub at: Millis,
    pub purpose: Purpose,
    pub keeping: Keeping,
}

impl Intake<'_> {
    pub fn read(&self, path: &str, mut input: Input) -> Result<Imported> {
        let mut importer = FileImporter {
            intake: self,
            import: self.store.import()?,
            namer: Namer::new(self.source_tests),
            file: Imported { path: path.into(), ..Imported::default() },
            batches: BTreeMap::new(),
            invocations: HashMap::new(),
            own_report: None,
            own_attempts: 0,
            failure: None,
        };
        importer.file.format = Some(report::read(&mut input, &mut importer)?);
        importer.finish(&mut input)
    }
}

struct FileImporter<'a> {
    intake: &'a Intake<'a>,
    import: Import<'a>,
    namer: Namer<'a>,
    file: Imported,
    /// By their invocations. A file that is one report has none.
    batches: BTreeMap<Option<String>, Batch>,
    /// The reports of a stream of events, which names its own.
    invocations: HashMap<String, SourceId>,
    /// The report of any other file, once it has an attempt.
    own_report: Option<SourceId>,
    own_attempts: u32,
    /// The first error, which refuses the file. A sink cannot stop its reader, so this waits for the end.
    failure: Option<anyhow::Error>,
}

impl FileImporter<'_> {
    fn finish(mut self, input: &mut Input) -> Result<Imported> {
        if let Some(error) = self.failure {
            return Err(error);
        }
        if self.intake.keeping != Keeping::Everything {
            if self.intake.keeping == Keeping::Names {
                self.import.commit()?;
            }
            return Ok(Imported { batches: self.batches.into_values().collect(), ..self.file });
        }
        for batch in self.batches.values() {
            if let Some(end) = &batch.end {
                let report = self.import.report(batch.invocation.as_deref(), &batch.origin)?;
                self.import.end_run(report, end)?;
            }
        }
        self.file.added = match self.own_report {
            None => self.import.commit()?,
            Some(report) => {
                let stored = self.import.commit_file(report, &input.digest(), self.intake.origin)?;
                // A file that was known already has its attempts under the earlier report.
                for attempt in self.batches.get_mut(&None).into_iter().flat_map(|batch| &mut batch.attempts) {
                    attempt.source.id = stored.source;
                }
                stored.added
            }
        };
        Ok(Imported { batches: self.batches.into_values().collect(), ..self.file })
    }

    fn add(&mut self, mut case: Case) -> Result<()> {
        let took_its_process = case.was_last();
        let test = self.namer.test_of(&mut case, &mut self.import)?;
        let record = case.record.take();
        let extra = record.as_ref().and_then(|record| record.extra.as_deref());
        let invocation = record.as_ref().map(|record| record.invocation.as_str());
        let origin = extra.and_then(|extra| extra.origin.as_ref()).unwrap_or(self.intake.origin);

        // A failure in one of our own exports has its signature already.
        let accounts = (case.outcome.failed() && extra.is_none()).then(|| case.accounts());
        let mut attempt = attempt_of(case, test.id, extra, self.intake.at);
        if let Some(accounts) = accounts {
            self.intake.signer.sign(&mut attempt, &accounts, self.intake.version);
        }
        match &record {
            _ if self.intake.keeping != Keeping::Everything => {}
            Some(record) if extra.is_some_and(Extra::is_of_a_campaign) => {
                let campaign =
                    self.import.campaign(&record.invocation, extra.and_then(|extra| extra.campaign.as_ref()))?;
                let id = campaign.context("an exported campaign lacks its first event")?;
                attempt.source = Source { kind: SourceKind::Campaign, id, position: record.sequence };
                self.import.add_to_campaign(&attempt)?;
            }
            Some(record) => {
                let id = self.report_of_invocation(&record.invocation, origin)?;
                attempt.source = Source { kind: SourceKind::Report, id, position: record.sequence };
                self.import.add_to_report(test.key, &attempt)?;
            }
            None => {
                attempt.source = self.next_in_own_report()?;
                self.import.add_to_report(test.key, &attempt)?;
            }
        }

        if self.intake.purpose == Purpose::Gate {
            let batch = self.batch(invocation, origin);
            if let Some(extra) = extra {
                batch.is_own_run |= extra.in_run;
                batch.campaign = batch.campaign.take().or_else(|| extra.campaign.clone());
            }
            if took_its_process {
                batch.crashed_in.get_or_insert_with(|| attempt.test.clone());
            }
            attempt.origin =
                batch.attempts.last().map_or_else(|| Arc::new(origin.clone()), |last| Arc::clone(&last.origin));
            batch.attempts.push(attempt);
        }
        Ok(())
    }

    fn report_of_invocation(&mut self, invocation: &str, origin: &Origin) -> Result<SourceId> {
        if let Some(&report) = self.invocations.get(invocation) {
            return Ok(report);
        }
        let report = self.import.report(Some(invocation), origin)?;
        self.invocations.insert(invocation.into(), report);
        Ok(report)
    }

    fn next_in_own_report(&mut self) -> Result<Source> {
        let id = match self.own_report {
            Some(report) => report,
            None => *self.own_report.insert(self.import.report(None, self.intake.origin)?),
        };
        self.own_attempts += 1;
        Ok(Source { kind: SourceKind::Report, id, position: self.own_attempts })
    }

    fn batch(&mut self, invocation: Option<&str>, origin: &Origin) -> &mut Batch {
        self.batches.entry(invocation.map(Into::into)).or_insert_with_key(|invocation| Batch {
            path: self.file.path.clone(),
            invocation: invocation.clone(),
            origin: origin.clone(),
            ..Batch::default()
        })
    }

    fn unless_failed(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) {
        if self.failure.is_none() {
            self.failure = work(self).err();
        }
    }
}

impl Sink for FileImporter<'_> {
    fn case(&mut self, case: Case) {
        match case.outcome {
            Outcome::Pass => self.file.passed += 1,
            Outcome::Fail | Outcome::Timeout | Outcome::Fatal => self.file.failed += 1,
            Outcome::Skip => self.file.skipped += 1,
            Outcome::InfraFailure | Outcome::Unknown => self.file.unobserved += 1,
        }
        self.file.cached += u64::from(case.execution.is_replay());
        self.unless_failed(|importer| importer.add(case));
    }

    fn error(&mut self, message: String) {
        if self.file.run_errors.len() < MOST_RUN_ERRORS {
            self.file.run_errors.push(text::headline(&message));
        }
    }

    fn incomplete(&mut self, why: String) {
        self.file.incomplete = true;
        self.file.incomplete_because.get_or_insert(why);
    }

    fn passed_over(&mut self) {
        self.file.passed_over += 1;
    }

    fn seal(&mut self, invocation: &str, end: RunEnd, origin: Origin) {
        let batch = self.batch(Some(invocation), &origin);
        batch.is_own_run = true;
        batch.end = Some(end);
    }

    fn investigation(&mut self, invocation: &str, investigation: &Investigation) {
        self.unless_failed(|importer| importer.import.add_investigation(invocation, investigation).map(drop));
    }

    fn experiment(&mut self, invocation: &str, attempt: &Attempt) {
        self.unless_failed(|importer| {
            let is_known = importer.import.add_experiment(invocation, attempt)?;
            ensure!(is_known, "an exported investigation lacks its first event");
            Ok(())
        });
    }
}

/// The attempt that a case stands for. `extra` is what our own export added to it.
fn attempt_of(case: Case, test: TestId, extra: Option<&Extra>, default_time: Millis) -> Attempt {
    // A result that was dated in the future would stay the latest, and hide all that came after it.
    let now = now();
    let at = case.at.filter(|at| PLAUSIBLE_TIMES.contains(at) && *at <= now).unwrap_or(default_time.min(now));
    let mut attempt = Attempt {
        number: case.attempt,
        inputs: case.inputs.as_deref().map(Inputs::named),
        variant: case.variant,
        execution: case.execution,
        status: case.status,
        duration_ms: case.duration_ms,
        peak_memory_bytes: case.peak_memory_bytes,
        ..Attempt::new(test, case.outcome, at)
    };
    if let Some(extra) = extra {
        attempt = extra.restore(attempt, case.message);
    } else if case.outcome != Outcome::Pass {
        let message = text::headline(&case.message);
        attempt.failure = Failure::new(case.outcome, &case.place, &message, &case.detail);
        match &mut attempt.failure {
            Some(failure) => failure.kind = case.failure_kind.unwrap_or(failure.kind),
            None => attempt.reason = (!message.is_empty()).then_some(message),
        }
        attempt.output = case.detail;
    }
    if !PLAUSIBLE_DURATIONS.contains(&attempt.duration_ms) {
        attempt.duration_ms = 0.0;
    }
    attempt
}
