//! Mocha.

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

struct Mocha(Project);

pub fn new(target: &Target) -> Result<Box<dyn Runner>> {
    Ok(Box::new(Mocha(Project::new(target, RunnerKind::Mocha)?)))
}

impl Runner for Mocha {
    fn name(&self) -> &'static str {
        "mocha"
    }

    fn folder(&self) -> &Path {
        &self.0.folder
    }

    fn command(&self) -> Vec<String> {
        let mut argv = self.0.argv(&[]);
        argv.extend(self.0.target.other_files(&self.0.after, &self.0.folder));
        argv.extend(self.0.file().map_or_else(|| js::script_files(&self.0, RunnerKind::Mocha), |file| vec![file]));
        argv.extend(self.0.title_pattern().map(|pattern| format!("--grep=^{pattern}$")));
        argv
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        self.0.install(builder, &[("mocha.cjs", include_str!("helpers/mocha.cjs"))])
    }

    fn attempt(&self, place: &JobPaths, trigger: &Trigger) -> (Job, Box<dyn Reading>) {
        let seed = trigger.shuffle_seed.map(|seed| seed.to_string()).unwrap_or_default();
        self.reported(
            self.0.job(place, Self(self.0.among(trigger)).command()).args(["--retries=0"]).env("FLAKELAB_SEED", seed),
            place,
        )
    }

    fn suite(&mut self, builder: &mut Builder, place: &JobPaths, wanted: &Wanted) -> Result<Vec<Step>> {
        self.build(builder)?;
        let Some(files) = self.0.files(wanted) else { return Ok(Vec::new()) };
        let job = self.0.job(place, if files.is_empty() { self.command() } else { self.0.argv(&[]) }).args(files);
        Ok(vec![self.0.step(self.reported(job, place), wanted)])
    }

    fn abilities(&self) -> Abilities {
        Abilities { ordering: Ordering::Seeded, keeps_shuffle: true, has_journal: true, ..Abilities::default() }
    }

    fn neighbours(&self, known: &[TestId]) -> Vec<TestId> {
        let is_its = |test: &&TestId| {
            Path::new(test.path()).starts_with(&self.0.folder)
                && js::ENDINGS.iter().any(|it| test.path().ends_with(&format!(".{it}")))
        };
        let files: std::collections::BTreeSet<&str> = known.iter().filter(is_its).map(TestId::path).collect();
        let files: Vec<&str> = files
            .into_iter()
            .filter(|file| js::runner_of(&self.0.target.at(file)) == Some(RunnerKind::Mocha))
            .collect();
        known.iter().filter(|test| files.contains(&test.path())).cloned().collect()
    }

    fn command_for(&self, trigger: &Trigger) -> Option<Vec<String>> {
        trigger.shuffle_seed.is_none().then(|| Self(self.0.among(trigger)).command())
    }

    fn pick<'a>(&self, place: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        // The report joins the outer titles with spaces, so ours are put in their place where they read the same.
        let outer = self.0.target.test.name().rsplit_once("::").map_or("", |(outer, _)| outer);
        self.0.pick(place, cases, |case| match &case.names[..] {
            [flat, title] if *flat == outer.replace("::", " ") => vec![format!("{outer}::{title}")],
            _ => js::joined(case),
        })
    }
}

impl Mocha {
    fn reported(&self, job: Job, place: &JobPaths) -> (Job, Box<dyn Reading>) {
        let report = place.reports.join("report.json");
        let job = job.args(["--exit", "--no-bail", "--no-parallel", "--no-watch", "--reporter=json"]).args([
            format!("--reporter-option=output={}", report.display()),
            format!("--require={}", self.0.helper("mocha.cjs")),
        ]);
        Files::official(place, &report, ANY_FORMAT).with(job)
    }
}
