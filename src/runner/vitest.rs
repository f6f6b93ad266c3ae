//! Vitest, whose report has the shape of Jest's.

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

struct Vitest(Project);

pub fn new(target: &Target) -> Result<Box<dyn Runner>> {
    Ok(Box::new(Vitest(Project::new(target, RunnerKind::Vitest)?)))
}

impl Runner for Vitest {
    fn name(&self) -> &'static str {
        "vitest"
    }

    fn folder(&self) -> &Path {
        &self.0.folder
    }

    fn command(&self) -> Vec<String> {
        let mut argv = self.0.argv(&["run"]);
        argv.extend(self.0.file());
        // Vitest 1 and 2 put a space before the first title.
        argv.extend(self.0.title_pattern().map(|pattern| format!("--testNamePattern=^ ?{pattern}$")));
        argv
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        self.0.install(builder, &[("vitest.mjs", include_str!("helpers/vitest.mjs"))])
    }

    fn attempt(&self, place: &JobPaths, trigger: &Trigger) -> (Job, Box<dyn Reading>) {
        // The file is only a substring filter, which its namesakes in deeper folders would pass.
        let namesakes = self
            .0
            .file()
            .filter(|file| !file.contains(['*', '?', '[', '(', '{']))
            .map(|file| format!("--exclude=*/**/{file}"));
        let job = self
            .0
            .job(place, Self(self.0.among(trigger)).command())
            .args(["--retry=0", "--coverage.enabled=false"])
            .args(namesakes)
            .args(
                trigger
                    .shuffle_seed
                    .into_iter()
                    .flat_map(|seed| ["--sequence.shuffle.tests".into(), format!("--sequence.seed={seed}")]),
            );
        self.reported(job, place)
    }

    fn suite(&mut self, builder: &mut Builder, place: &JobPaths, wanted: &Wanted) -> Result<Vec<Step>> {
        self.build(builder)?;
        let Some(files) = self.0.files(wanted) else { return Ok(Vec::new()) };
        let job = self.0.job(place, self.command()).args(files).args(["--passWithNoTests"]);
        Ok(vec![self.0.step(self.reported(job, place), wanted)])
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

impl Vitest {
    fn reported(&self, job: Job, place: &JobPaths) -> (Job, Box<dyn Reading>) {
        let report = place.reports.join("report.json");
        let job = job.args(["--bail=0", "--reporter=default", "--reporter=json"]).args([
            format!("--reporter={}", self.0.helper("vitest.mjs")),
            format!("--outputFile.json={}", report.display()),
        ]);
        Files::official(place, &report, ANY_FORMAT).with(job)
    }
}
