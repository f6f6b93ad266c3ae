//! Jest.

use super::js::{self, Project};
use super::reading::{ANY_FORMAT, Files, Reading};
use super::{Builder, Runner, Target};
use crate::config::RunnerKind;
use crate::report::Case;
use crate::sandbox::{Job, Place};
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

    fn attempt(&self, place: &Place, shuffle_seed: Option<u32>) -> (Job, Box<dyn Reading>) {
        let report = place.reports.join("report.json");
        let job = (self.0.job(place, self.command()))
            .args(["--json", "--coverage=false", "--watchman=false", "--bail=0", "--forceExit", "--reporters=default"])
            .args([format!("--reporters={}", self.0.helper("jest.cjs")), format!("--outputFile={}", report.display())])
            // Compiled sources only, and kept across the worker's attempts.
            .args([format!("--cacheDirectory={}", place.cache.display())])
            .args(shuffle_seed.into_iter().flat_map(|seed| ["--randomize".into(), format!("--seed={seed}")]));
        Files::official(place, &report, ANY_FORMAT).with(job)
    }

    fn pick<'a>(&self, place: &Place, cases: &'a [Case]) -> Vec<&'a Case> {
        self.0.pick(place, cases, js::joined)
    }
}
