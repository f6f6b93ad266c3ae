//! Runs one project's tests, goes on after a crash, and retries failures.

use super::Project;
use super::execute::{Progress, Results, SuitePlan};
use super::results::{self, Namesakes};
use crate::model::{Attempt, Outcome, Tally, TestId};
use crate::runner::{Launch, SuiteRequest, SuiteStep};
use crate::session::Session;
use anyhow::{Result, ensure};
use std::collections::{BTreeMap, HashSet};

/// Keeps the user informed across all the projects of a run.
pub struct Reporter<'a> {
    progress: Progress<'a>,
    activity: String,
    tally: Tally,
}

impl<'a> Reporter<'a> {
    pub fn new(progress: Progress<'a>) -> Self {
        Self { progress, activity: String::new(), tally: Tally::default() }
    }

    pub fn begin(&mut self, activity: String) {
        self.activity = activity;
        self.show_with(Tally::default());
    }

    /// Shows the results so far, together with those of a process that is still running.
    fn show_with(&mut self, running: Tally) {
        (self.progress)(&self.activity, self.tally + running);
    }
}

/// What is known of a suite whose process may die before the end, and is then started again.
#[derive(Default)]
struct Resumption {
    finished: HashSet<TestId>,
    /// The latest attempt of each test that a crash cut off. It stands if the test never gets another turn.
    interrupted: BTreeMap<TestId, Attempt>,
    /// The crashes of the latest round.
    crashes: Vec<String>,
    /// The crashes for which no test has been found to blame.
    unexplained: Vec<String>,
    is_resuming: bool,
}

pub struct ProjectRun<'a, 'progress> {
    session: Session<'a>,
    plan: &'a SuitePlan<'a>,
    reporter: &'a mut Reporter<'progress>,
    results: Results,
}

impl<'a, 'progress> ProjectRun<'a, 'progress> {
    pub fn new(session: Session<'a>, plan: &'a SuitePlan, reporter: &'a mut Reporter<'progress>) -> Self {
        Self { session, plan, reporter, results: Results::default() }
    }

    pub fn run(mut self, project: &Project, request: SuiteRequest) -> Results {
        let inputs = self.session.inputs();
        // A command from the settings knows how to run one test, and no more.
        let ran = if project.target.settings.command.is_some() {
            self.run_one_by_one(&request)
        } else {
            self.run_suite(request).and_then(|()| self.look_behind_failures())
        };
        if let Err(error) = ran {
            self.results.gaps.push(format!("{error:#}"));
        }
        for _ in 0..self.plan.retries {
            self.retry_failures();
        }

        for attempt in &mut self.results.attempts {
            attempt.inputs = Some(inputs.clone());
        }
        self.results.notes.extend(self.session.take_notes());
        self.results.gaps.sort();
        self.results.gaps.dedup();
        if let Some(gap) = self.results.gaps.first_mut() {
            *gap = self.session.explain(gap);
        }
        self.results
    }

    fn keep(&mut self, attempt: Attempt) {
        if attempt.outcome != Outcome::Skip {
            self.reporter.tally.count(attempt.outcome, 1);
        }
        self.results.attempts.push(attempt);
    }

    fn run_one_by_one(&mut self, request: &SuiteRequest) -> Result<()> {
        // A bare path is a file in which no test was recognised.
        let tests: Vec<&TestId> = request.known.iter().filter(|test| !test.is_only_a_path()).collect();
        for &test in &tests {
            let is_inside_another = tests.iter().any(|&other| other != test && other.covers(test));
            if !is_inside_another && request.admits(test) {
                let attempt = self.run_alone(test)?;
                self.keep(attempt);
                self.reporter.show_with(Tally::default());
            }
        }
        Ok(())
    }

    fn run_alone(&mut self, test: &TestId) -> Result<Attempt> {
        ensure!(!self.session.is_stopped(), "cancelled");
        self.session.run_single_test((self.plan.target_for)(test)?)
    }

    /// Runs the suite. After a crash it goes on with the tests that were not reached, for as long as that helps.
    fn run_suite(&mut self, mut request: SuiteRequest) -> Result<()> {
        let mut resumption = Resumption::default();
        loop {
            let finished_before = resumption.finished.len();
            let mut namesakes = Namesakes::under(self.session.runner());
            for step in self.session.plan_suite(&request)? {
                let is_prerequisite = step.reading.is_prerequisite();
                let gaps_before = self.results.gaps.len();
                self.run_step(step, &mut namesakes, &mut resumption)?;
                if is_prerequisite && self.results.gaps.len() > gaps_before {
                    break;
                }
            }
            let is_stuck = resumption.is_resuming && resumption.finished.len() == finished_before;
            if resumption.crashes.is_empty() || is_stuck || self.session.is_stopped() {
                break;
            }
            resumption.crashes.clear();
            resumption.is_resuming = true;
            request.finished = Some(resumption.finished.clone());
        }

        self.results.gaps.extend(resumption.crashes);
        self.results.gaps.extend(resumption.unexplained);
        for (test, attempt) in resumption.interrupted {
            if !resumption.finished.contains(&test) {
                self.keep(attempt);
            }
        }
        Ok(())
    }

    fn run_step(&mut self, step: SuiteStep, namesakes: &mut Namesakes, resumption: &mut Resumption) -> Result<()> {
        let launch = Launch { job: step.job, reading: step.reading, start_signal: None };
        let mut result = self.session.run_suite_process(launch, &mut |running| self.reporter.show_with(running))?;
        results::settle_open_cases(&mut result);

        if let Some(gap) = results::gap(&result, self.session.runner()) {
            let last_cases: Vec<_> = result.report.cases.iter().filter(|case| case.was_last()).collect();
            if last_cases.is_empty() || !self.session.runner().can_resume() {
                self.results.gaps.push(gap);
            } else {
                resumption.note_crash(gap, last_cases.iter().any(|case| case.outcome.failed()));
            }
        }
        self.results.gaps.extend(result.report.errors.iter().cloned());

        for tested in results::attempts(&result, &step.identify, namesakes, self.session.signer()) {
            let test = tested.attempt.test.clone();
            if tested.was_interrupted {
                resumption.interrupted.insert(test, tested.attempt);
            } else {
                resumption.finished.insert(test);
                self.keep(tested.attempt);
            }
        }
        Ok(())
    }

    /// A failed test can hide that its process would have failed without it. Where the gate might be green, this runs
    /// such processes again without their failed tests. Only how they end counts, and no attempt is kept.
    fn look_behind_failures(&mut self) -> Result<()> {
        let mut failures = self.results.attempts.iter().filter(|attempt| attempt.outcome.failed()).peekable();
        let may_be_green =
            failures.peek().is_some() && failures.all(|failure| (self.plan.may_be_excused)(&failure.test));
        if !may_be_green || !self.results.gaps.is_empty() {
            return Ok(());
        }
        for launch in self.session.plan_without_failures(&self.results.attempts)? {
            self.reporter.begin("checking what the failures may hide".into());
            let result = self.session.run_suite_process(launch, &mut |_| {})?;
            let failed = result.report.cases.iter().find(|case| case.outcome.failed());
            let trouble = (result.report.errors.first().cloned())
                .or_else(|| failed.map(|case| format!("{} failed", case.name())))
                .or_else(|| results::gap(&result, self.session.runner()));
            self.results.gaps.extend(trouble.map(|trouble| format!("run again without its failed tests, {trouble}")));
        }
        Ok(())
    }

    /// Gives one more attempt to each test that has failed and not passed.
    fn retry_failures(&mut self) {
        let mut tallies: BTreeMap<(TestId, Option<String>), Tally> = BTreeMap::new();
        for attempt in &self.results.attempts {
            tallies.entry((attempt.test.clone(), attempt.variant.clone())).or_default().count(attempt.outcome, 1);
        }
        tallies.retain(|_, tally| tally.fails > 0 && tally.passes == 0);
        for ((test, variant), tally) in tallies {
            self.reporter.begin(format!("retrying {}", test.leaf()));
            let why_not = match self.run_alone(&test) {
                Ok(attempt) if attempt.outcome.observed() => {
                    self.keep(Attempt { number: tally.runs() + 1, variant, ..attempt });
                    continue;
                }
                _ if self.session.is_stopped() => return,
                Ok(attempt) => attempt.message().to_owned(),
                Err(error) => format!("{error:#}"),
            };
            self.results.notes.push(format!("{test} could not be retried: {why_not}"));
        }
    }
}

impl Resumption {
    /// `has_culprit` says whether the crash is known to be one test's doing.
    fn note_crash(&mut self, gap: String, has_culprit: bool) {
        if !has_culprit {
            self.unexplained.push(gap.clone());
        } else if self.is_resuming {
            // Tests now run one at a time, so this one also accounts for an earlier crash among several.
            self.unexplained.pop();
        }
        self.crashes.push(gap);
    }
}
