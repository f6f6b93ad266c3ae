//! Jest.

use super::js::{self, Project};
use super::reading::{ANY_FORMAT, Files, Reading};
use super::{Abilities, Builder, Ordering, Runner, Step, Target, Wanted};
use crate::config::RunnerKind;
use crate::model::TestId;
use crate::model::diagnosis::Trigger;
use crate::report::Case;
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;
use std::path::Path;

struct Jest(Project);

pub fn new(target: &Target) -> Result<Box<dyn Runner>> {
    Ok(Box::new(Jest(Project::new(target, RunnerKind::Jest)?)))
}

impl Runner for Jest {
    fn name(&self) -> &'static str {
        "jest"
    }

    fn folder(&self) -> &Path {
        &self.0.folder
    }

    fn command(&self) -> Vec<String> {
        let mut argv = self.0.argv(&[]);
        argv.push("--runInBand".into());
        argv.extend(self.0.title_pattern().map(|pattern| format!("--testNamePattern=^{pattern}$")));
        argv.extend(self.0.file().into_iter().flat_map(|file| ["--runTestsByPath".into(), file]));
        argv
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        self.0.install(builder, &[("jest.cjs", include_str!("helpers/jest.cjs"))])
    }

    fn attempt(&self, place: &JobPaths, trigger: &Trigger) -> (Job, Box<dyn Reading>) {
        let job = self
            .0
            .job(place, Self(self.0.among(trigger)).command())
            .args(["--coverage=false"])
            // Compiled sources only, and kept across the worker's attempts.
            .args([format!("--cacheDirectory={}", place.cache.display())])
            .args(trigger.shuffle_seed.into_iter().flat_map(|seed| ["--randomize".into(), format!("--seed={seed}")]));
        self.reported(job, place)
    }

    fn suite(&mut self, builder: &mut Builder, place: &JobPaths, wanted: &Wanted) -> Result<Vec<Step>> {
        self.build(builder)?;
        let Some(files) = self.0.files(wanted) else { return Ok(Vec::new()) };
        let job = self
            .0
            .job(place, self.0.argv(&[]))
            .args(["--passWithNoTests"])
            .args((!files.is_empty()).then_some("--runTestsByPath"))
            .args(files);
        Ok(vec![self.0.step(self.reported(job, place), wanted)])
    }

    fn suite_command(&self) -> Vec<String> {
        self.0.argv(&[])
    }

    fn abilities(&self) -> Abilities {
        Abilities { ordering: Ordering::Seeded, keeps_shuffle: true, has_journal: true, ..Abilities::default() }
    }

    fn neighbours(&self, known: &[TestId]) -> Vec<TestId> {
        self.0.in_file(known)
    }

    fn command_for(&self, trigger: &Trigger) -> Option<Vec<String>> {
        trigger.shuffle_seed.is_none().then(|| Self(self.0.among(trigger)).command())
    }

    fn pick<'a>(&self, place: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        self.0.pick(place, cases, js::joined)
    }
}

impl Jest {
    fn reported(&self, job: Job, place: &JobPaths) -> (Job, Box<dyn Reading>) {
        let report = place.reports.join("report.json");
        let job = job
            .args(["--json", "--watchman=false", "--bail=0", "--forceExit", "--reporters=default"])
            .args([format!("--reporters={}", self.0.helper("jest.cjs")), format!("--outputFile={}", report.display())]);
        Files::official(place, &report, ANY_FORMAT).with(job)
    }
}
