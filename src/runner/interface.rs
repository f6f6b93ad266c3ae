//! What every runner provides.

use super::abilities::{BuiltLauncher, DetectsRaces, Forks, OrderFreedom, Orders};
use super::builder::Builder;
use super::delays;
use super::reading::Reading;
use super::suite::{SuiteOutline, SuiteRequest, SuiteStep};
use super::target::Target;
use super::unsupported::Unsupported;
use super::version::ToolVersion;
use crate::model::conditions::{Condition, Twice};
use crate::model::{Attempt, Conditions, TestId};
use crate::report::Case;
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// One attempt, ready to be started.
pub struct Launch {
    pub job: Job,
    /// Follows the job's output, and gives the report afterwards.
    pub reading: Box<dyn Reading>,
    /// A file that appears when the test itself starts, if the runner has one. Load can wait for it, and so spare
    /// the runner's start-up.
    pub start_signal: Option<PathBuf>,
}

impl Launch {
    /// A launch without a start signal.
    pub fn new(job: Job, reading: impl Reading + 'static) -> Self {
        Self { job, reading: Box::new(reading), start_signal: None }
    }
}

/// Where the copies of a test wait for each other, so that they start it together.
#[derive(Clone, Copy, Debug)]
pub struct Meeting<'a> {
    /// An empty folder that every copy can write to.
    pub folder: &'a Path,
    pub copies: u32,
    /// Which copy this is. Number 0 is the one that is judged.
    pub number: u32,
}

/// Runs one test, or the suite of its project. The methods without a body are required.
pub trait Runner: Send + Sync {
    /// The name that people read. It is also part of approval keys, so a released name never changes.
    fn name(&self) -> &'static str;

    /// The folder to run in, relative to the repository's root.
    fn folder(&self) -> &Path;

    /// The command as a person would type it in that folder.
    fn command(&self) -> Vec<String>;

    /// Does the work that attempts can share. Nothing before this may run the repository's code.
    fn build(&mut self, builder: &mut Builder) -> Result<()>;

    /// Whether an attempt can be made under a condition. It may be asked before the build.
    ///
    /// Answer for the conditions that this runner applies or obstructs, and leave the rest to [`usual_support`].
    fn supports(&self, condition: &Condition) -> Result<(), Unsupported>;

    /// Prepares one attempt, and applies the conditions that act inside the runner: other tests, their order,
    /// a repeat in one process, seeds, GOMAXPROCS and the race detector. The session applies the others.
    ///
    /// It begins with [`Runner::supports_all`], so the error may be an [`Unsupported`].
    fn launch(&self, paths: &JobPaths, conditions: &Conditions) -> Result<Launch>;

    /// The cases of a report that are the test or its parameters. Filters match too much, so this goes by identity.
    fn pick<'a>(&self, paths: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case>;

    /// Builds what a whole run needs, and gives its processes. No two of them write to the same report.
    ///
    /// [`Runner::build`] is not called first. The runner's target is any one test or file of the project.
    fn suite(&mut self, builder: &mut Builder, paths: &JobPaths, request: &SuiteRequest) -> Result<Vec<SuiteStep>>;

    /// The command for the whole suite, as a person would type it. The user agrees to it before a run, and `doctor`
    /// looks for its first word.
    fn suite_command(&self) -> Vec<String>;

    /// The versions of the tools that it depends on. It runs none of the repository's code.
    ///
    /// `doctor` shows them, and one that is out of its range is named as the reason for a missing result.
    fn versions(&self) -> Vec<ToolVersion>;

    /// The folder of a suite that is shared with other runners, as one `npm test` may start several frameworks.
    /// All the tests that name the same folder are one project, and the runner of any of them runs it whole.
    fn shared_suite_folder(&self) -> Option<PathBuf> {
        None
    }

    /// All that the suite of these tests runs, if that may be more than [`Runner::suite_command`]. It runs nothing.
    fn suite_outline(&self, _tests: &[TestId]) -> Option<SuiteOutline> {
        None
    }

    /// Takes another test for its own, if what it has built serves that one too, and says whether it has.
    /// Only a runner whose build is slow needs this.
    fn turn_to(&mut self, _target: &Target) -> bool {
        false
    }

    fn supports_all(&self, conditions: &Conditions) -> Result<(), Unsupported> {
        conditions.iter().try_for_each(|condition| self.supports(condition))
    }

    /// The ability to run chosen tests in one process.
    fn ordering(&self) -> Option<&dyn Orders> {
        None
    }

    /// The ability to fork attempts from a process that has already loaded the test.
    fn warm(&self) -> Option<&dyn Forks> {
        None
    }

    /// Is called before [`Runner::build`] if there will be enough attempts for a launcher to pay.
    fn prepare_launcher(&mut self) {}

    /// The launcher that the build was to prepare, or why it could not.
    fn launcher(&self) -> Option<&BuiltLauncher> {
        None
    }

    fn race_detector(&self) -> Option<&dyn DetectsRaces> {
        None
    }

    /// Builds what it takes to trace lines and to pause at them. Call it after [`Runner::build`], and before the first
    /// launch under such a condition. One build serves every plan.
    fn build_for_delays(&mut self, _builder: &mut Builder) -> Result<()> {
        Ok(())
    }

    /// Where the threads of an attempt under delays were when it was stopped, unless its output shows that.
    fn stacks_of_hang(&self, paths: &JobPaths) -> String {
        delays::read_stacks(paths)
    }

    /// Must be called before [`Runner::build`] if any attempt will have a condition other than a shuffle seed.
    /// Plain reruns do without it, and so without the helpers that it adds.
    fn prepare_for_conditions(&mut self) {}

    /// [`Runner::command`] with the conditions that the runner applies, or `None` if no command line can express
    /// them. Variables come first, after `env`. The conditions that the session applies are not looked at.
    fn command_under(&self, conditions: &Conditions) -> Option<Vec<String>> {
        let is_plain = !conditions.iter().any(is_applied_by_runner);
        is_plain.then(|| self.command())
    }

    /// Whether [`Runner::suite`] can leave out the tests that have finished, and so go on after a crash.
    fn can_resume(&self) -> bool {
        false
    }

    /// Whether no two tests of a suite share an ID. One that comes again has then been repeated, as by `-count=2`.
    fn has_unique_ids(&self) -> bool {
        false
    }

    /// Whether failed tests alone can give a process of a suite this exit code, which is not 0.
    fn is_failure_code(&self, _code: i32) -> bool {
        true
    }

    /// For a runner whose process ends alike whether or not something besides its tests has failed: the processes
    /// that made these attempts and may hide such a thing, without their failed tests.
    fn without_failures(&self, _paths: &JobPaths, _attempts: &[Attempt]) -> Result<Vec<Launch>> {
        Ok(Vec::new())
    }

    /// Whether there is no report, so that the exit code is the only evidence.
    fn judged_by_exit_code(&self) -> bool {
        false
    }

    /// Whether each fresh process draws its own hash seed. It does not if the project has pinned one.
    fn has_random_hash_seed(&self) -> bool {
        false
    }

    /// Whether [`Runner::launch`] applies a clock, because libfaketime cannot reach the test.
    fn sets_clock_itself(&self) -> bool {
        false
    }

    /// Whether `TZ` must name a zone file, because the test does not understand a POSIX zone such as `FLK-3:00:00`.
    fn needs_zone_file(&self) -> bool {
        false
    }

    /// Whether the attempt that last used these paths drew from the generator that a random seed pins.
    fn has_drawn(&self, _paths: &JobPaths) -> bool {
        false
    }

    /// Makes a copy's job wait for the other copies, where the runner's start-up would scatter them.
    fn meet_copies(&self, job: Job, _meeting: Meeting) -> Job {
        job
    }

    /// Removes what the session's attempts have left where no sandbox reaches, such as databases on a server. The
    /// job runs in the real working tree, once the last attempt has ended.
    fn clean_up(&self) -> Option<Job> {
        None
    }
}

/// Whether it takes the runner to apply a condition. The session applies the others from outside.
pub fn is_applied_by_runner(condition: &Condition) -> bool {
    match condition {
        Condition::After(_)
        | Condition::ShuffleSeed(_)
        | Condition::Twice(Twice::Process)
        | Condition::HashSeed(_)
        | Condition::RandomSeed(_)
        | Condition::Procs(_)
        | Condition::RaceDetector(_)
        | Condition::Beside(_)
        | Condition::Loading(_)
        | Condition::CompareState(_)
        | Condition::Restore(_)
        | Condition::Delays(_)
        | Condition::TraceLines(_) => true,
        Condition::Twice(Twice::Sandbox)
        | Condition::Zone(_)
        | Condition::LocalTime(_)
        | Condition::Clock(_)
        | Condition::Load(_)
        | Condition::Copies(_)
        | Condition::Idle(_) => false,
    }
}

/// Accepts the conditions that the session applies and those that the runner's abilities promise, and refuses all
/// others. A runner that has never heard of a condition therefore cannot drop it.
pub fn usual_support(runner: &dyn Runner, condition: &Condition) -> Result<(), Unsupported> {
    let freedom = runner.ordering().map(Orders::freedom);
    let can_shuffle = matches!(freedom, Some(OrderFreedom::Seeded | OrderFreedom::Exact));
    let lack = match condition {
        _ if !is_applied_by_runner(condition) => return Ok(()),
        Condition::After(_) if freedom.is_some() => return Ok(()),
        Condition::ShuffleSeed(_) if can_shuffle => return Ok(()),
        Condition::RaceDetector(_) if runner.race_detector().is_some() => return Ok(()),
        Condition::After(_) => "runs one test at a time",
        Condition::ShuffleSeed(_) => "cannot shuffle tests",
        Condition::Twice(_) => "cannot repeat a test in one process",
        Condition::HashSeed(_) => "has no hash seed to set",
        Condition::RandomSeed(_) => "has no global generator that flakelab can seed",
        Condition::Procs(_) => "does not read GOMAXPROCS",
        Condition::RaceDetector(_) => "has no race detector",
        Condition::Beside(_) => "runs no two tests at the same time in one process",
        Condition::Loading(_) => "does not load test files into one process",
        Condition::CompareState(_) | Condition::Restore(_) => "cannot look into the state of a test's process",
        Condition::Delays(_) | Condition::TraceLines(_) => "gives flakelab no way to pause at a line",
        _ => "cannot apply that condition",
    };
    Err(Unsupported::new(condition, format!("{} {lack}", runner.name())))
}
