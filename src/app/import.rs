//! Reports in.

use super::App;
use super::matching::Sources;
use crate::model::diagnosis::Investigation;
use crate::model::time::now;
use crate::model::{
    Campaign, Identity, Millis, Origin, Outcome, Reported, RunEnd, Shard, TestId, Try, signature, text,
};
use crate::policy::signal;
use crate::report::{self, Case, Input, Sink, Unrecognised, archive};
use crate::report::{coverage::Lines, events::Extra};
use crate::store::{Import, ReportKey, Store, TestKey};
use anyhow::Result;
use serde::Serialize;
use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

const MOST_ERRORS: usize = 20;

/// What became of one file. The counts are attempts as the report records them.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Imported {
    pub path: String,
    pub format: Option<&'static str>,
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    pub unobserved: u64,
    pub cached: u64,
    /// Attempts that the store did not have yet.
    pub added: u64,
    /// Events of kinds that we do not know.
    pub passed_over: u64,
    pub incomplete: bool,
    pub incomplete_because: Option<String>,
    /// Trouble outside any test, such as a target that did not build.
    pub run_errors: Vec<String>,
    /// Why the file was refused, in which case nothing of it was stored.
    pub error: Option<String>,
    #[serde(skip)]
    pub(super) batches: Vec<Batch>,
}

/// The attempts of one file, or of one invocation in a stream of events.
#[derive(Clone, Debug, Default)]
pub(super) struct Batch {
    pub invocation: String,
    pub origin: Origin,
    /// Each with its number, test and variant.
    pub tries: Vec<(u32, TestId, Option<String>, Try)>,
    /// It is one of our own runs, which ends with a seal.
    pub in_run: bool,
    pub seal: Option<RunEnd>,
    pub campaign: Option<Campaign>,
    /// A test that took its process with it.
    pub ended_in: Option<TestId>,
}

impl Batch {
    pub fn shard(&self) -> Option<Shard> {
        self.seal.as_ref().and_then(|seal| seal.extent.shard).or_else(|| self.campaign.as_ref()?.shard)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Imports {
    pub files: Vec<Imported>,
    /// Files in folders and archives that are no reports.
    pub ignored: Vec<String>,
    /// From the files that lie in a folder named `coverage` in those.
    pub(super) coverage: Lines,
}

impl App {
    /// `at` dates results whose report has no time. An error means that the store cannot be used.
    pub fn import(&self, paths: &[PathBuf], origin: &Origin, at: Option<Millis>) -> Result<Imports> {
        self.take_in(paths, origin, at, false)
    }

    /// With `keeps`, each file's attempts are also returned.
    pub(super) fn take_in(
        &self,
        paths: &[PathBuf],
        origin: &Origin,
        at: Option<Millis>,
        keeps: bool,
    ) -> Result<Imports> {
        let (store, sources) = (Store::open(&self.store)?, LazyCell::new(|| Sources::read(self)));
        let mut imports = Imports::default();
        for path in paths {
            let (before, base) = (imports.files.len(), format!("{}/", self.folder.display()));
            archive::each(&if path.as_os_str() == "-" { path.clone() } else { self.folder.join(path) }, &mut |found| {
                let name =
                    found.name.strip_prefix(&base).filter(|_| path.is_relative()).unwrap_or(found.name).to_owned();
                let mut input = found.content.and_then(Input::new);
                let may_be_coverage =
                    keeps && !found.is_named && name.split(['/', '!']).rev().nth(1) == Some("coverage");
                if let Some(input) = input.as_mut().ok().filter(|it| may_be_coverage && Lines::fits(&it.head)) {
                    let mut lines = imports.coverage.clone();
                    if lines.read(input).is_ok() {
                        imports.coverage = lines;
                    }
                    return imports.ignored.push(name);
                }
                // To a gate, a file with a report's name that is not even XML is a report that was lost.
                let is_lost = |error: &anyhow::Error| {
                    keeps
                        && [".xml", ".trx", ".tap"].iter().any(|it| name.ends_with(it))
                        && !error.to_string().starts_with("XML with")
                };
                match input
                    .and_then(|content| import_file(&store, &|case| sources.find(case), origin, (at, keeps), content))
                {
                    Ok(file) if found.is_cut_off.get() => imports.files.push(Imported {
                        path: name,
                        incomplete: true,
                        incomplete_because: Some("its gzip data is cut off".into()),
                        ..file
                    }),
                    Ok(file)
                        if file.format == Some("empty")
                            && !found.is_named
                            && !name.contains(".xml")
                            && !name.contains(".json") =>
                    {
                        imports.ignored.push(name)
                    }
                    Ok(file) => imports.files.push(Imported { path: name, ..file }),
                    Err(error) if error.is::<Unrecognised>() && !found.is_named && !is_lost(&error) => {
                        imports.ignored.push(name)
                    }
                    Err(error) => imports.files.push(Imported {
                        path: name,
                        error: Some(format!("{error:#}")),
                        ..Imported::default()
                    }),
                }
            });
            if imports.files.len() == before {
                let error = Some("it holds no test report. docs/formats.md lists the formats".into());
                imports.files.push(Imported { path: path.to_string_lossy().into(), error, ..Imported::default() });
            }
        }
        // Now, so that the next look at the history is quick.
        store.summaries(signal::summarise)?;
        store.announce();
        Ok(imports)
    }
}

type Finder<'a> = &'a dyn Fn(&Case) -> Option<TestId>;

fn import_file(
    store: &Store,
    find: Finder,
    origin: &Origin,
    (at, keeps): (Option<Millis>, bool),
    mut input: Input,
) -> Result<Imported> {
    let (file, tests, taken, invocations, listed, own, sequence, failure) = Default::default();
    let at = at.unwrap_or_else(now);
    let mut writer = Writer {
        import: store.import()?,
        find,
        origin,
        at,
        keeps,
        batches: BTreeMap::new(),
        file,
        tests,
        taken,
        invocations,
        listed,
        own,
        sequence,
        failure,
    };
    let format = report::read(&mut input, &mut writer)?;
    writer.failure.map_or(Ok(()), Err)?;
    for batch in writer.batches.values() {
        let Some(seal) = &batch.seal else { continue };
        writer.import.seal(writer.import.report(Some(&batch.invocation), &batch.origin)?, seal)?;
    }
    let added = match writer.own {
        Some(report) => writer.import.commit_report(report, &input.digest(), origin)?,
        None => writer.import.commit()?,
    };
    Ok(Imported { format: Some(format), added, batches: writer.batches.into_values().collect(), ..writer.file })
}

struct Writer<'a> {
    import: Import<'a>,
    find: Finder<'a>,
    origin: &'a Origin,
    at: Millis,
    keeps: bool,
    batches: BTreeMap<String, Batch>,
    file: Imported,
    tests: HashMap<Identity, TestKey>,
    /// The source tests already spoken for in this file, each under its variant.
    taken: HashSet<(TestId, Option<String>)>,
    invocations: HashMap<String, ReportKey>,
    /// How often each name has been listed, in formats where that means another test.
    listed: HashMap<Identity, u32>,
    /// The file's own report, unless it is a stream of events, which name theirs.
    own: Option<ReportKey>,
    sequence: u32,
    /// The store's first error, which refuses the file.
    failure: Option<anyhow::Error>,
}

fn identity(case: &Case) -> Identity {
    let (name, outer) = case.names.split_last().map_or(("", &[][..]), |(name, outer)| (name, outer));
    // Names of the whole run, and paths on the CI's disk, say nothing about the test.
    let outer = outer
        .iter()
        .map(String::as_str)
        .filter(|it| *it != "pytest" && !it.starts_with('/') && !case.suite.starts_with(it));
    let file = case.file.as_deref().filter(|_| case.suite.is_empty()).unwrap_or_default();
    let suite = outer.chain([&*case.suite]).filter(|it| !it.is_empty()).collect::<Vec<_>>().join("::");
    Identity { target: file.into(), suite, case: name.into(), variant: case.variant.clone(), ..Identity::default() }
}

impl Writer<'_> {
    fn test(&mut self, case: &mut Case) -> Result<TestKey> {
        let is_given = case.identity.is_some();
        let mut identity = case.identity.take().unwrap_or_else(|| identity(case));
        let mut is_namesake = false;
        if case.listed_once {
            let count = self.listed.entry(identity.clone()).or_default();
            *count += u32::from(case.attempt == 1);
            is_namesake = *count > 1;
            identity.case.extend(is_namesake.then(|| format!(" #{count}")));
        }
        if let Some(extra) = case.record.as_ref().and_then(|record| record.extra.as_ref()) {
            // An export's made-up identities are not all distinct, but its IDs are.
            let key = Identity { case: extra.test.to_string(), ..Identity::default() };
            let blank = |part: String| if part == "-" { String::new() } else { part };
            let Identity { target, configuration, suite, case, variant } = identity;
            let identity = Identity {
                target: blank(target),
                configuration: blank(configuration),
                suite: blank(suite),
                case: blank(case),
                variant,
            };
            let test = self
                .tests
                .get(&key)
                .copied()
                .map_or_else(|| self.import.test(&extra.test, Some(&identity).filter(|_| !extra.is_source)), Ok)?;
            return Ok(*self.tests.entry(key).or_insert(test));
        }
        if let Some(test) = self.tests.get(&identity) {
            return Ok(*test);
        }
        let source = (!is_given && !is_namesake).then(|| (self.find)(case)).flatten();
        let test = match source.filter(|test| self.taken.insert((test.clone(), case.variant.clone()))) {
            Some(source) => self.import.test(&source, None)?,
            None => self.import.test(&identity.name().into(), Some(&identity))?,
        };
        Ok(*self.tests.entry(identity).or_insert(test))
    }

    fn batch(&mut self, invocation: &str, origin: &Origin) -> &mut Batch {
        self.batches.entry(invocation.into()).or_insert_with(|| Batch {
            invocation: invocation.into(),
            origin: origin.clone(),
            ..Batch::default()
        })
    }

    fn write(&mut self, mut case: Case) -> Result<()> {
        let (test, was_last) = (self.test(&mut case)?, case.was_last());
        let Case {
            outcome,
            execution,
            attempt,
            inputs,
            variant,
            status,
            peak_memory_bytes,
            message,
            place,
            detail,
            record,
            ..
        } = case;
        let at = case.at.filter(|at| (1..1 << 48).contains(at)).unwrap_or(self.at);
        let duration_ms = Some(case.duration_ms).filter(|it| (0.0..1e15).contains(it)).unwrap_or(0.0);
        let mut attempt = Reported {
            at,
            attempt,
            outcome,
            execution,
            duration_ms,
            inputs,
            variant,
            status,
            message,
            signature: None,
            peak_memory_bytes,
        };
        let (id, extra) = record.map(|record| ((record.invocation, record.sequence), record.extra)).unzip();
        let extra = match extra.flatten() {
            Some(extra) => {
                attempt.inputs.take_if(|_| extra.has_no_digest);
                let Extra { duration_ms, variant, status, signature, .. } = (*extra).clone();
                attempt = Reported { duration_ms, variant, status, signature, ..attempt };
                *extra
            }
            None => {
                attempt.message =
                    if outcome == Outcome::Pass { String::new() } else { text::headline(&attempt.message) };
                attempt.signature = signature::of(outcome, &place, &attempt.message);
                Extra { output: detail, ..Extra::default() }
            }
        };
        let (output, origin) = (&extra.output, extra.origin.as_ref().unwrap_or(self.origin));
        if self.keeps {
            let (name, batch) =
                (self.import.name(test)?, self.batch(id.as_ref().map_or("", |(invocation, _)| invocation), origin));
            batch.in_run |= extra.in_run;
            batch.campaign = batch.campaign.take().or(extra.campaign.clone());
            batch.ended_in = batch.ended_in.take().or(was_last.then(|| name.clone()));
            batch.tries.push((attempt.attempt, name, attempt.variant.clone(), Try::of(&attempt, output)));
        }
        if let Some((conditions, (invocation, number))) = extra.conditions.zip(id.as_ref()) {
            return self.import.add_to_campaign(
                (invocation, *number),
                extra.campaign.as_ref(),
                conditions,
                &attempt,
                output,
            );
        }
        self.sequence += 1;
        let place = match (id, self.own) {
            (Some((invocation, sequence)), _) => match self.invocations.get(&invocation) {
                Some(report) => (*report, sequence),
                None => {
                    let report = self.import.report(Some(&invocation), origin)?;
                    (*self.invocations.entry(invocation).or_insert(report), sequence)
                }
            },
            (None, Some(own)) => (own, self.sequence),
            (None, None) => (*self.own.insert(self.import.report(None, origin)?), self.sequence),
        };
        self.import.add(place, test, &attempt, output)
    }
}

impl Sink for Writer<'_> {
    fn case(&mut self, case: Case) {
        let file = &mut self.file;
        *match case.outcome {
            Outcome::Pass => &mut file.passed,
            Outcome::Skip => &mut file.skipped,
            outcome if outcome.failed() => &mut file.failed,
            _ => &mut file.unobserved,
        } += 1;
        file.cached += u64::from(case.execution.is_replay());
        if self.failure.is_none() {
            self.failure = self.write(case).err();
        }
    }

    fn error(&mut self, message: String) {
        if self.file.run_errors.len() < MOST_ERRORS {
            self.file.run_errors.push(text::headline(&message));
        }
    }

    fn incomplete(&mut self, why: String) {
        self.file.incomplete = true;
        self.file.incomplete_because.get_or_insert(why);
    }

    fn seal(&mut self, invocation: &str, seal: RunEnd, origin: Origin) {
        let batch = self.batch(invocation, &origin);
        (batch.in_run, batch.seal) = (true, Some(seal));
    }

    fn inquiry(&mut self, invocation: &str, inquiry: &Investigation) {
        self.failure = self.failure.take().or_else(|| self.import.inquiry(invocation, inquiry).err());
    }

    fn passed_over(&mut self) {
        self.file.passed_over += 1;
    }
}
