//! What a gate made of some reports. It lists only the tests that stood out, and the reports give all the others.

use super::sources::SharedExtent;
use super::{Packer, checks, is_default};
use crate::model::{Class, Coverage, Gate, Millis, Provenance, Run, RunTest, Tally, TestId, Totals};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

#[derive(Debug, Serialize, Deserialize)]
pub struct Judgement {
    /// The UUIDs of the reports that hold its attempts.
    pub reports: Vec<String>,
    pub attempts: u32,
    pub project: Option<String>,
    pub branch: Option<String>,
    pub is_from_ci: bool,
    commit: Option<String>,
    extent: SharedExtent,
    /// The UUIDs of the jobs' own runs that it joins.
    jobs: Vec<String>,
    baseline: Option<String>,
    gate: Gate,
    coverage: Option<Coverage>,
    /// The class of the tests that have a result and are not listed.
    usual_class: Class,
    exceptions: Vec<Exception>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Exception {
    test: TestId,
    #[serde(default, skip_serializing_if = "is_default")]
    variant: Option<String>,
    class: Class,
    #[serde(default, skip_serializing_if = "is_default")]
    blocks: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    reason: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    flaked_before: Option<Tally>,
}

fn class_unless_listed(test: &RunTest, usual_class: Class) -> Class {
    if test.tally().observed() == 0 { Class::Unobserved } else { usual_class }
}

impl Judgement {
    pub fn of(run: &Run, tests: &[RunTest], reports: Vec<String>, packer: &Packer) -> Self {
        let count_of = |class| run.totals.classes.get(&class).copied().unwrap_or_default();
        let usual_class =
            if count_of(Class::New) > count_of(Class::StablePass) { Class::New } else { Class::StablePass };
        let stands_out = |test: &&RunTest| {
            let is_plain = !test.blocks && test.reason.is_none() && !test.attempts.is_empty();
            !is_plain || test.class != class_unless_listed(test, usual_class)
        };
        let exception = |test: &RunTest| Exception {
            test: test.id.clone(),
            variant: test.variant.clone(),
            class: test.class,
            blocks: test.blocks,
            // The reason of a test without a result may be a line of a build's log.
            reason: test.reason.as_deref().filter(|_| test.has_failed()).map(|reason| packer.fit_to_send(reason)),
            flaked_before: test.flaked_before,
        };
        Self {
            reports,
            attempts: run.totals.attempts,
            project: run.series.clone(),
            branch: run.branch.clone(),
            is_from_ci: tests.iter().flat_map(RunTest::each_attempt).any(|attempt| attempt.origin.run.is_some()),
            commit: run.commit.clone(),
            extent: SharedExtent::of(&run.extent, run.started_at),
            jobs: run.parts.clone(),
            baseline: run.baseline.clone(),
            gate: run.gate,
            coverage: run.coverage,
            usual_class,
            exceptions: tests.iter().filter(stands_out).map(exception).collect(),
        }
    }

    /// Whether it is of the whole suite, with nothing unaccounted for.
    pub fn is_complete(&self) -> bool {
        Run { extent: self.extent.restored(), ..Run::default() }.is_complete()
    }

    /// `tests` are those of its reports, not yet classed. `repository` names a run that has no project of its own.
    pub fn restored(
        &self,
        id: &str,
        ended_at: Millis,
        repository: &str,
        mut tests: Vec<RunTest>,
    ) -> Result<(Run, Vec<RunTest>)> {
        checks::tallies(self.exceptions.iter().filter_map(|exception| exception.flaked_before))?;
        self.classify(&mut tests);
        let totals = Totals::of(&tests);
        ensure!(totals.attempts == self.attempts, "its reports are not all here");

        let started_at = self.extent.started_at(ended_at);
        let run = Run {
            id: id.into(),
            project: self.project.clone().unwrap_or_else(|| repository.into()),
            series: self.project.clone(),
            commit: self.commit.clone(),
            branch: self.branch.clone(),
            started_at,
            elapsed_ms: ended_at.abs_diff(started_at),
            extent: self.extent.restored(),
            parts: self.jobs.clone(),
            baseline: self.baseline.clone(),
            gate: self.gate,
            totals,
            coverage: self.coverage,
            provenance: if self.is_from_ci { Provenance::Ci } else { Provenance::Teammate },
            ..Run::default()
        };
        Ok((run, tests))
    }

    fn classify(&self, tests: &mut Vec<RunTest>) {
        let key_of = |exception: &Exception| (exception.test.clone(), exception.variant.clone());
        let mut unused: HashMap<_, _> =
            self.exceptions.iter().map(|exception| (key_of(exception), exception)).collect();
        for test in tests.iter_mut() {
            match unused.remove(&(test.id.clone(), test.variant.clone())) {
                Some(exception) => exception.apply_to(test),
                None => test.class = class_unless_listed(test, self.usual_class),
            }
        }
        // These are the tests that only the baseline had.
        for ((id, variant), exception) in unused {
            let mut test = RunTest { id, variant, ..RunTest::default() };
            exception.apply_to(&mut test);
            tests.push(test);
        }
        tests.sort_by(|one, other| (one.class, &one.id, &one.variant).cmp(&(other.class, &other.id, &other.variant)));
    }
}

impl Exception {
    fn apply_to(&self, test: &mut RunTest) {
        test.class = self.class;
        test.blocks = self.blocks;
        test.reason.clone_from(&self.reason);
        test.flaked_before = self.flaked_before;
    }
}
