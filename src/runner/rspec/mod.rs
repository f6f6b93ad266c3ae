//! RSpec, started by a script of ours that takes the same arguments.

mod names;
mod project;

pub use names::ExampleNames;

use super::builder::Helper;
use super::descriptor::Descriptor;
use super::files::file_argument;
use super::plugin::{Framework, Load, PluginRunner, file_of, helpers};
use super::suite::{Identify, SuiteOutline, SuiteRequest};
use super::target::Target;
use super::version::{Tool, ToolVersion, Version};
use super::words::{split_off_number, words};
use crate::model::{Company, TestId};
use crate::report::Case;
use crate::sandbox::{Job, JobPaths};
use std::path::{Path, PathBuf};

pub const DESCRIPTOR: Descriptor = Descriptor {
    config_name: "rspec",
    endings: &["rb"],
    claims: project::claims,
    new: |target| Ok(PluginRunner::boxed(RSpec::new(target))),
    may_hide_tests: project::is_spec,
    skips_nested_projects: false,
    can_run_with_other_tests: true,
    litter: &[".rspec_status/"],
    ci_setup: project::ci_setup,
    check_program: |_| None,
};

const RSPEC: Tool = Tool { name: "RSpec", oldest: &[3, 12], newest: &[3] };
const RUBY: Tool = Tool { name: "Ruby", oldest: &[2, 7], newest: &[4] };

const START: &str = "flakelab_rspec.rb";
const HELPERS: &[Helper] = helpers!["ruby":
    "flakelab_attempt.rb",
    "flakelab_coverage.rb",
    "flakelab_examples.rb",
    "flakelab_fork.rb",
    "flakelab_journal.rb",
    "flakelab_json.rb",
    "flakelab_lineup.rb",
    "flakelab_order.rb",
    "flakelab_request.rb",
    "flakelab_rspec.rb",
    "flakelab_seeds.rb",
    "flakelab_target.rb",
    "flakelab_whole_run.rb",
];

struct RSpec {
    target: Target,
    folder: PathBuf,
    /// Present if the project runs under Bundler.
    lock_file: Option<PathBuf>,
}

impl RSpec {
    fn new(target: &Target) -> Self {
        let folder = project::folder_of(target);
        Self { target: target.clone(), lock_file: project::lock_file(target, &folder), folder }
    }

    /// The line of the test itself. For an example that the source does not show, the target has a neighbour's.
    fn own_line(&self) -> Option<u32> {
        let name = self.target.test.name();
        let is_in_source = |name: &str| self.target.file_tests.iter().any(|test| test == name);
        self.target.line.filter(|_| is_in_source(name) || is_in_source(split_off_number(name).0))
    }

    fn typed(&self, selection: Vec<String>) -> Vec<String> {
        let program: &[&str] = if self.lock_file.is_some() { &["bundle", "exec", "rspec"] } else { &["rspec"] };
        [words(program), self.target.settings.args.clone(), selection].concat()
    }
}

impl Framework for RSpec {
    const NAME: &'static str = "RSpec";
    const ENDING: &'static str = "_spec.rb";
    const HASH_SEED: Option<&'static str> = None;
    const CAN_RESUME: bool = false;
    const HAS_UNIQUE_IDS: bool = false;
    const CAN_COMPARE_STATE: bool = false;
    const CAN_PAUSE: bool = false;

    fn helpers() -> Vec<Helper<'static>> {
        HELPERS.to_vec()
    }

    fn target(&self) -> &Target {
        &self.target
    }

    fn folder(&self) -> &Path {
        &self.folder
    }

    fn command(&self) -> Vec<String> {
        let file = self.target.file_argument(&self.folder);
        let by_description = words(&["--example", split_off_number(self.target.test.leaf()).0]);
        self.typed(match (self.target.company, self.own_line()) {
            (Company::Suite | Company::Shuffled, _) => Vec::new(),
            _ if !project::is_spec(self.target.file()) => by_description,
            (Company::File, _) => vec![file],
            (Company::Alone, Some(line)) => vec![format!("{file}:{line}")],
            (Company::Alone, None) => [vec![file], by_description].concat(),
        })
    }

    /// RSpec keeps its own order, whatever the order of its arguments.
    fn command_after(&self, _: &[TestId]) -> Option<Vec<String>> {
        None
    }

    fn command_loading(&self, files: &[TestId]) -> Option<Vec<String>> {
        let line = self.own_line().filter(|_| project::is_spec(self.target.file()))?;
        let arguments = files.iter().map(|file| {
            let argument = file_argument(file.path(), &self.folder);
            // Positions count from 1, so `[0]` selects no example.
            if file.path() == self.target.test.path() { format!("{argument}:{line}") } else { format!("{argument}[0]") }
        });
        Some(self.typed(arguments.collect()))
    }

    fn job(&self, paths: &JobPaths, helpers: &Path, load: Load) -> Job {
        let files = match load {
            // Any spec may include the shared examples of a support file.
            _ if !project::is_spec(self.target.file()) => Vec::new(),
            Load::Test => vec![self.target.file_argument(&self.folder)],
            Load::Files(files) => files,
            Load::Suite => Vec::new(),
        };
        // This is what `bundle exec` does, without starting Ruby twice.
        let bundler = self.lock_file.as_ref().map(|_| "-rbundler/setup");
        let job = self.target.job(["ruby"], &paths.root.join(&self.folder)).args(bundler);
        let job = job.args([helpers.join(START).to_string_lossy()]).args(&self.target.settings.args).args(files);
        match self.own_line() {
            Some(line) => job.env("FLAKELAB_LINE", line.to_string()),
            None => job,
        }
    }

    fn suite_outline(&self, _: &[TestId]) -> Option<SuiteOutline> {
        Some(SuiteOutline {
            runner: Self::NAME,
            command: self.typed(Vec::new()),
            steps: Vec::new(),
            checks_coverage: project::has_coverage_threshold(&self.target.root.join(&self.folder)),
            notes: Vec::new(),
        })
    }

    fn identify(&self, paths: &JobPaths, request: &SuiteRequest) -> Identify {
        let (root, names) = (paths.root.clone(), ExampleNames::new(&request.known));
        Box::new(move |case| Some(names.id_of(&file_of(&root, case), case.name())))
    }

    /// The helper puts RSpec's own ID, such as `./cart_spec.rb[1:2]`, before the name of each other example.
    fn name_in_attempt(case: &Case) -> &str {
        let with_id = case.name().split_once("] ").filter(|(id, _)| id.contains(".rb["));
        with_id.map_or(case.name(), |(_, name)| name)
    }

    fn versions(&self) -> Vec<ToolVersion> {
        let rspec = match &self.lock_file {
            Some(lock_file) => project::locked_version(lock_file),
            None => Version::of_program("rspec", &["--version"]),
        };
        vec![RSPEC.at(rspec), RUBY.at(Version::of_program("ruby", &["--version"]))]
    }
}
