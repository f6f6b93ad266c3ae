//! Playwright Test.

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

struct Playwright(Project);

pub fn new(target: &Target) -> Result<Box<dyn Runner>> {
    Ok(Box::new(Playwright(Project::new(target, RunnerKind::Playwright)?)))
}

fn file_pattern(file: &str) -> String {
    format!("{}$", super::escape_pattern(file.trim_start_matches("./")))
}

impl Runner for Playwright {
    fn name(&self) -> &'static str {
        "playwright"
    }

    fn folder(&self) -> &Path {
        &self.0.folder
    }

    fn command(&self) -> Vec<String> {
        let mut argv = self.0.argv(&["test"]);
        argv.extend(self.0.file().map(|file| file_pattern(&file)));
        // What it is matched against starts with the project and the file, and has tags after any title.
        let with_tags = |pattern: String| pattern.replace(' ', r"(?: @\S+)* ");
        argv.extend(self.0.title_pattern().map(|pattern| format!(r"--grep=/ {}(?: @\S+)*$/", with_tags(pattern))));
        argv
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        self.0.install(builder, &[("playwright.cjs", include_str!("helpers/playwright.cjs"))])
    }

    fn attempt(&self, place: &JobPaths, trigger: &Trigger) -> (Job, Box<dyn Reading>) {
        let job = self
            .0
            .job(place, Self(self.0.among(trigger)).command())
            .args(["--retries=0", "--workers=1"])
            .args([format!("--output={}", place.reports.join("output").display())])
            .args(
                trigger
                    .shuffle_seed
                    .into_iter()
                    .flat_map(|seed| ["--fully-parallel".into(), format!("--shuffle={seed}")]),
            )
            .env("PWTEST_CACHE_DIR", &place.cache);
        self.reported(job, place)
    }

    fn suite(&mut self, builder: &mut Builder, place: &JobPaths, wanted: &Wanted) -> Result<Vec<Step>> {
        self.build(builder)?;
        let Some(files) = self.0.files(wanted) else { return Ok(Vec::new()) };
        let job = self
            .0
            .job(place, self.command())
            .args(files.iter().map(|file| file_pattern(file)))
            .args(["--pass-with-no-tests"]);
        Ok(vec![self.0.step(self.reported(job, place), wanted)])
    }

    fn abilities(&self) -> Abilities {
        Abilities { ordering: Ordering::Fixed, has_journal: true, ..Abilities::default() }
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

impl Playwright {
    fn reported(&self, job: Job, place: &JobPaths) -> (Job, Box<dyn Reading>) {
        let report = place.reports.join("report.json");
        let job = job
            .args(["--repeat-each=1", "--max-failures=0"])
            .args([format!("--reporter=line,json,{}", self.0.helper("playwright.cjs"))])
            .env("PLAYWRIGHT_JSON_OUTPUT_FILE", &report);
        Files::official(place, &report, ANY_FORMAT).with(job)
    }
}
