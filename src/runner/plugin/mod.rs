//! The runner for frameworks that a helper of ours steers from inside: pytest, unittest, Django and RSpec.
//!
//! The helper picks the tests, puts them in order, writes the journal and forks attempts. All four helpers are told
//! what to do in the same way, so each framework only says how it is started.

mod framework;
mod instructions;
#[cfg(test)]
mod tests;

pub use framework::{Framework, Load, file_of};

use self::framework::{files_to_load, with_own_file};
use super::abilities::{Forks, LoadScope, OrderFreedom, Orders};
use super::builder::Builder;
use super::interface::{Launch, Meeting, Runner, usual_support};
use super::suite::{SuiteOutline, SuiteRequest, SuiteStep};
use super::target::Target;
use super::unsupported::Unsupported;
use super::version::ToolVersion;
use super::words::with_variable;
use crate::model::conditions::{Condition, HashSeed, Loading, RandomSeed, ShuffleSeed, Twice};
use crate::model::{Company, Conditions, TestId};
use crate::report::Case;
use crate::sandbox::{Job, JobPaths};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};

/// The [`Helper`](super::builder::Helper)s with these names, from one folder of `helpers`.
macro_rules! helpers {
    ($folder:literal: $($name:literal),* $(,)?) => {
        &[$(Helper { file_name: $name, source: include_str!(concat!("../helpers/", $folder, "/", $name)) }),*]
    };
}
pub(super) use helpers;

/// The file in the cache folder to which a warm process lists its tests.
const LISTING: &str = "listing";

pub struct PluginRunner<F> {
    framework: F,
    /// The folder of our helpers, once they are installed.
    helpers: PathBuf,
    /// Whether the helper is to read each attempt's conditions from a file.
    reads_conditions: bool,
}

impl<F: Framework> PluginRunner<F> {
    pub fn boxed(framework: F) -> Box<dyn Runner> {
        Box::new(Self { framework, helpers: PathBuf::new(), reads_conditions: false })
    }

    fn target(&self) -> &Target {
        self.framework.target()
    }

    fn is_file_of_project(&self, file: &str) -> bool {
        Path::new(file).starts_with(self.framework.folder()) && self.target().root.join(file).is_file()
    }

    /// Tells the helper the conditions in a file, because each fork of a warm process must read them anew.
    fn pass_conditions(&self, job: Job, paths: &JobPaths, conditions: &Conditions) -> Result<Job> {
        if self.reads_conditions {
            let file = paths.cache.join("conditions.json");
            instructions::write_conditions(&file, paths, conditions)?;
            return Ok(job.env("FLAKELAB_CONDITIONS", file));
        }
        ensure!(!conditions.iter().any(needs_conditions_file), "{} was not prepared for conditions", F::NAME);
        Ok(match conditions.get() {
            Some(ShuffleSeed(seed)) => job.env("FLAKELAB_SEED", seed.to_string()),
            None => job,
        })
    }
}

fn can_be_forked(condition: &Condition) -> bool {
    matches!(condition, Condition::After(_) | Condition::Twice(Twice::Process) | Condition::RandomSeed(_))
        || is_about_lines(condition)
}

fn is_about_lines(condition: &Condition) -> bool {
    matches!(condition, Condition::Delays(_) | Condition::TraceLines(_))
}

fn is_about_state(condition: &Condition) -> bool {
    matches!(condition, Condition::CompareState(_) | Condition::Restore(_))
}

fn needs_conditions_file(condition: &Condition) -> bool {
    can_be_forked(condition) || is_about_state(condition) || matches!(condition, Condition::Loading(_))
}

impl<F: Framework> Runner for PluginRunner<F> {
    fn name(&self) -> &'static str {
        F::NAME
    }

    fn folder(&self) -> &Path {
        self.framework.folder()
    }

    fn command(&self) -> Vec<String> {
        self.framework.command()
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        self.helpers = builder.install(&F::helpers())?;
        Ok(())
    }

    fn supports(&self, condition: &Condition) -> Result<(), Unsupported> {
        if let Condition::Loading(Loading(files)) = condition
            && let Some(file) = files.iter().find(|file| !self.is_file_of_project(file))
        {
            return Err(Unsupported::new(condition, format!("{file} is no file of the test's project")));
        }
        let is_beyond_helper =
            (is_about_state(condition) && !F::CAN_COMPARE_STATE) || (is_about_lines(condition) && !F::CAN_PAUSE);
        if needs_conditions_file(condition) && !is_beyond_helper {
            self.target().require_no_other_tests(condition)
        } else if matches!(condition, Condition::HashSeed(_)) && F::HASH_SEED.is_some() {
            Ok(())
        } else {
            usual_support(self, condition)
        }
    }

    fn launch(&self, paths: &JobPaths, conditions: &Conditions) -> Result<Launch> {
        self.supports_all(conditions)?;
        let target = self.target();
        let file = paths.root.join(target.file());
        let load = Load::for_attempt(target, self.folder(), conditions);
        let mut job = (self.framework.job(paths, &self.helpers, load))
            .env("FLAKELAB_FILE", file.canonicalize().unwrap_or(file))
            .env("FLAKELAB_TEST", target.test.name())
            .env("FLAKELAB_COMPANY", target.company.as_str());
        if let (Some(variable), Some(HashSeed(seed))) = (F::HASH_SEED, conditions.get()) {
            job = job.env(variable, seed.to_string());
        }
        Ok(self.framework.launch(self.pass_conditions(job, paths, conditions)?, paths))
    }

    fn pick<'a>(&self, paths: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        let test = &self.target().test;
        let named = cases.iter().filter(|case| test.covers(&TestId::new(test.path(), case.name())));
        named.filter(|case| self.target().is_own_file(paths, case.file.as_deref())).collect()
    }

    fn versions(&self) -> Vec<ToolVersion> {
        self.framework.versions()
    }

    fn suite_command(&self) -> Vec<String> {
        self.command()
    }

    fn suite_outline(&self, tests: &[TestId]) -> Option<SuiteOutline> {
        self.framework.suite_outline(tests)
    }

    fn suite(&mut self, builder: &mut Builder, paths: &JobPaths, request: &SuiteRequest) -> Result<Vec<SuiteStep>> {
        self.build(builder)?;
        let selection = paths.reports.join("selection.json");
        instructions::write_selection(&selection, &paths.root, request)?;
        let mut steps = Vec::new();
        for (number, job) in self.framework.suite_jobs(paths, &self.helpers, request).into_iter().enumerate() {
            let paths = JobPaths { reports: paths.reports.join(number.to_string()), ..paths.clone() };
            fs::create_dir_all(&paths.reports).with_context(|| format!("cannot make {}", paths.reports.display()))?;
            let Launch { job, reading, .. } = self.framework.launch(job.env("FLAKELAB_SELECTION", &selection), &paths);
            steps.push(SuiteStep { job, reading, identify: self.framework.identify(&paths, request) });
        }
        Ok(steps)
    }

    fn ordering(&self) -> Option<&dyn Orders> {
        Some(self)
    }

    fn warm(&self) -> Option<&dyn Forks> {
        (self.target().company == Company::Alone).then_some(self)
    }

    fn prepare_for_conditions(&mut self) {
        self.reads_conditions = self.target().company == Company::Alone;
    }

    fn command_under(&self, conditions: &Conditions) -> Option<Vec<String>> {
        self.supports_all(conditions).ok()?;
        let repeats = conditions.get() == Some(&Twice::Process);
        if repeats || conditions.has::<RandomSeed>() || conditions.has::<ShuffleSeed>() {
            return None;
        }
        let command = match (conditions.tests_before(), files_to_load(conditions)) {
            _ if conditions.iter().any(is_about_state) => return None,
            ([], []) => self.command(),
            (tests_before, []) => self.framework.command_after(tests_before)?,
            ([], files) => {
                self.framework.command_loading(&with_own_file(self.target(), files.iter().map(String::as_str)))?
            }
            _ => return None,
        };
        Some(match (F::HASH_SEED, conditions.get()) {
            (Some(variable), Some(&HashSeed(seed))) => with_variable(variable, seed, command),
            _ => command,
        })
    }

    /// In a whole run the helper takes failed tests out of the exit code, so any that is left has another reason.
    fn is_failure_code(&self, _: i32) -> bool {
        false
    }

    fn can_resume(&self) -> bool {
        F::CAN_RESUME
    }

    fn has_unique_ids(&self) -> bool {
        F::HAS_UNIQUE_IDS
    }

    fn has_random_hash_seed(&self) -> bool {
        let is_random =
            |variable| self.target().variable(variable).is_none_or(|seed| seed.is_empty() || seed == "random");
        F::HASH_SEED.is_some_and(is_random)
    }

    fn has_drawn(&self, paths: &JobPaths) -> bool {
        paths.reports.join("journal.drawn").exists()
    }

    fn meet_copies(&self, job: Job, meeting: Meeting) -> Job {
        job.env("FLAKELAB_MEETING", format!("{} {} {}", meeting.number, meeting.copies, meeting.folder.display()))
    }

    fn clean_up(&self) -> Option<Job> {
        self.framework.clean_up(&self.helpers)
    }
}

impl<F: Framework> Orders for PluginRunner<F> {
    fn freedom(&self) -> OrderFreedom {
        OrderFreedom::Exact
    }

    fn keeps_shuffle(&self) -> bool {
        false
    }

    fn neighbours(&self, known: &[TestId]) -> Vec<TestId> {
        let is_in_project = |file: &str| file.ends_with(F::ENDING) && Path::new(file).starts_with(self.folder());
        known.iter().filter(|test| is_in_project(test.path())).cloned().collect()
    }

    fn tests_of(&self, paths: &JobPaths, cases: &[Case], _wanted: &[TestId]) -> Vec<Option<TestId>> {
        cases.iter().map(|case| Some(TestId::new(&file_of(&paths.root, case), F::name_in_attempt(case)))).collect()
    }
}

impl<F: Framework> Forks for PluginRunner<F> {
    fn can_apply(&self, conditions: &Conditions) -> bool {
        conditions.iter().all(|condition| self.reads_conditions && can_be_forked(condition))
    }

    fn loading(&self, job: Job, paths: &JobPaths, scope: LoadScope) -> Job {
        let load = match scope {
            LoadScope::File => Load::own_file(self.target(), self.folder()),
            LoadScope::Suite => Load::Suite,
        };
        // If the job fails to load, the listing of an earlier one must not answer for it.
        let listing = paths.cache.join(LISTING);
        let _ = fs::remove_file(&listing);
        Job { argv: self.framework.job(paths, &self.helpers, load).argv, ..job }.env("FLAKELAB_LISTING", listing)
    }

    fn listed(&self, paths: &JobPaths) -> Result<Vec<TestId>> {
        Ok(serde_json::from_slice(&fs::read(paths.cache.join(LISTING))?)?)
    }
}
