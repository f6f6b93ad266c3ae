//! Mocha.

use super::js::{self, Project};
use super::reading::{ANY_FORMAT, Files, Reading};
use super::{Builder, Runner, Step, Target, Wanted};
use crate::config::RunnerKind;
use crate::report::Case;
use crate::sandbox::{Job, Place};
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
        argv.extend(self.0.file().map_or_else(|| js::script_files(&self.0, RunnerKind::Mocha), |file| vec![file]));
        argv.extend(self.0.title_pattern().map(|pattern| format!("--grep=^{pattern}$")));
        argv
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        self.0.install(builder, &[("mocha.cjs", include_str!("helpers/mocha.cjs"))])
    }

    fn attempt(&self, place: &Place, shuffle_seed: Option<u32>) -> (Job, Box<dyn Reading>) {
        let seed = shuffle_seed.map(|seed| seed.to_string()).unwrap_or_default();
        self.reported(self.0.job(place, self.command()).args(["--retries=0"]).env("FLAKELAB_SEED", seed), place)
    }

    fn suite(&mut self, builder: &mut Builder, place: &Place, wanted: &Wanted) -> Result<Vec<Step>> {
        self.build(builder)?;
        let Some(files) = self.0.files(wanted) else { return Ok(Vec::new()) };
        let job = self.0.job(place, if files.is_empty() { self.command() } else { self.0.argv(&[]) }).args(files);
        Ok(vec![self.0.step(self.reported(job, place), wanted)])
    }

    fn pick<'a>(&self, place: &Place, cases: &'a [Case]) -> Vec<&'a Case> {
        // The report joins the outer titles with spaces, so ours are put in their place where they read the same.
        let outer = self.0.target.test.name().rsplit_once("::").map_or("", |(outer, _)| outer);
        self.0.pick(place, cases, |case| match &case.names[..] {
            [flat, title] if *flat == outer.replace("::", " ") => vec![format!("{outer}::{title}")],
            _ => js::joined(case),
        })
    }
}

impl Mocha {
    fn reported(&self, job: Job, place: &Place) -> (Job, Box<dyn Reading>) {
        let report = place.reports.join("report.json");
        let job = job.args(["--exit", "--no-bail", "--no-parallel", "--no-watch", "--reporter=json"]).args([
            format!("--reporter-option=output={}", report.display()),
            format!("--require={}", self.0.helper("mocha.cjs")),
        ]);
        Files::official(place, &report, ANY_FORMAT).with(job)
    }
}
