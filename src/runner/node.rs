//! node:test. Each file has a process of its own, so a suite is no more company than a file.

use super::js::{self, Project};
use super::reading::{Files, Reading};
use super::{Abilities, Builder, Ordering, Runner, Step, Target, Wanted};
use crate::config::RunnerKind;
use crate::model::Company;
use crate::model::TestId;
use crate::model::diagnosis::Trigger;
use crate::report::{Case, journal};
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;
use std::path::Path;

struct Node(Project);

pub fn new(target: &Target) -> Result<Box<dyn Runner>> {
    anyhow::ensure!(target.company != Company::Shuffled, "node:test cannot shuffle. Use --with file");
    Ok(Box::new(Node(Project::new(target, RunnerKind::Node)?)))
}

impl Runner for Node {
    fn name(&self) -> &'static str {
        "node:test"
    }

    fn folder(&self) -> &Path {
        &self.0.folder
    }

    fn command(&self) -> Vec<String> {
        self.argv(&["--test".into()])
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        let helpers = [
            ("node_start.cjs", include_str!("helpers/node_start.cjs")),
            ("node_report.mjs", include_str!("helpers/node_report.mjs")),
        ];
        self.0.install(builder, &helpers)
    }

    fn attempt(&self, place: &JobPaths, trigger: &Trigger) -> (Job, Box<dyn Reading>) {
        let (report, file) = (place.reports.join("report"), place.root.join(self.0.target.path()));
        // Without `--test`, which would only start this process from another.
        let argv = Self(self.0.among(trigger)).argv(&[
            format!("--require={}", self.0.helper("node_start.cjs")),
            format!("--test-reporter={}", self.0.helper("node_report.mjs")),
            format!("--test-reporter-destination={}", report.display()),
        ]);
        let job = self.0.job(place, argv).env("FLAKELAB_FILE", &file).env("FLAKELAB_TEST_FILE", &file);
        Files::official(place, &report, journal::read).with(job)
    }

    fn suite(&mut self, builder: &mut Builder, place: &JobPaths, wanted: &Wanted) -> Result<Vec<Step>> {
        self.build(builder)?;
        let step = |(index, file): (usize, String)| {
            let place = JobPaths { reports: place.reports.join(index.to_string()), ..place.clone() };
            std::fs::create_dir(&place.reports)?;
            self.0.target.test = file.into();
            Ok(self.0.step(self.attempt(&place, &Trigger::default()), wanted))
        };
        wanted.files().into_iter().enumerate().map(step).collect()
    }

    fn suite_command(&self) -> Vec<String> {
        self.0.argv(&["--test"])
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
        // The start hook has only a full name, which it splits wherever a title holds ` > `.
        let name = self.0.target.test.name();
        self.0.pick(place, cases, |case| {
            if case.open && case.names.join("::") == name.replace(" > ", "::") {
                vec![name.into()]
            } else {
                js::joined(case)
            }
        })
    }
}

impl Node {
    fn argv(&self, options: &[String]) -> Vec<String> {
        let target = &self.0.target;
        let name = target.test.name();
        // Node 20 matches one title at a time, and runs a subtest only if its parent matches too.
        let ends = name
            .match_indices("::")
            .map(|(at, _)| at)
            .filter(|&at| target.file_tests.iter().any(|test| *test == name[..at]));
        let tests = ends.chain([name.len()]).map(|end| &name[..end]).filter(|_| target.company == Company::Alone);
        let patterns = tests.chain(self.0.after.iter().map(TestId::name)).map(|test| {
            let endings = [0]
                .into_iter()
                .chain(test.match_indices("::").map(|(at, _)| at + 2))
                .map(|start| self.0.pattern_of(&test[start..]));
            format!("--test-name-pattern=^(?:{})$", endings.collect::<Vec<_>>().join("|"))
        });
        [self.0.argv(&[]), options.to_vec(), patterns.collect(), vec![target.file_from(&self.0.folder)]].concat()
    }
}
