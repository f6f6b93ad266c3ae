//! Proposes a hunt, and takes it through one neighbourhood after another.

mod changed;
mod ground;
mod neighbourhoods;
mod saved;

use super::App;
use crate::campaign::Plan;
use crate::config::approvals;
use crate::model::hunt::{Hunt, Quarry};
use crate::model::{Shard, TestId, TestIndex, text};
use crate::sandbox::Cancel;
use crate::suite::{self, Project};
use anyhow::{Context, Result, ensure};
use neighbourhoods::Course;
use std::time::Duration;

const BUDGET_FOR_CHOSEN_TESTS: Duration = Duration::from_secs(60);
const BUDGET_FOR_THE_SUITE: Duration = Duration::from_secs(600);

#[derive(Clone, Debug, PartialEq)]
pub struct HuntRequest {
    /// Files and folders as the user has typed them. None stands for the whole repository.
    pub paths: Vec<String>,
    pub quarry: Quarry,
    /// The revision that the diff is against.
    pub base: Option<String>,
    pub budget: Option<Duration>,
    pub shard: Option<Shard>,
    /// Leave aside what an unfinished hunt and earlier diagnoses of the same code have found.
    pub restart: bool,
    /// How attempts run.
    pub plan: Plan,
}

impl HuntRequest {
    pub fn new(quarry: Quarry) -> Self {
        Self {
            paths: Vec::new(),
            quarry,
            base: None,
            budget: None,
            shard: None,
            restart: false,
            plan: Plan::for_experiments(),
        }
    }

    pub fn budget(&self) -> Duration {
        self.budget.unwrap_or(if self.quarry.is_chosen() { BUDGET_FOR_CHOSEN_TESTS } else { BUDGET_FOR_THE_SUITE })
    }
}

/// What a hunt would run, so that the user can agree to it. Making a proposal runs nothing.
#[derive(Clone, Debug)]
pub struct HuntProposal {
    pub request: HuntRequest,
    /// The projects that have any of its tests.
    pub projects: Vec<Project>,
    /// The tests that it is after, as the source shows them.
    pub tests: Vec<TestId>,
    /// The request's paths, from the repository's root.
    within: Vec<TestId>,
    not_tried: Vec<String>,
    /// The files with tests that it is after, and that no runner claims.
    unrunnable: Vec<String>,
}

impl HuntProposal {
    /// The keys under which the user's consent is kept, one for each project.
    fn approvals(&self) -> impl Iterator<Item = String> {
        self.projects.iter().map(|project| format!("hunt {project} with {}", project.target.settings.digest()))
    }

    fn is_within_paths(&self, test: &TestId) -> bool {
        self.within.is_empty() || self.within.iter().any(|path| path.covers(test))
    }

    #[cfg(test)]
    pub fn sample(request: HuntRequest, tests: Vec<TestId>) -> Self {
        Self { request, projects: Vec::new(), tests, within: Vec::new(), not_tried: Vec::new(), unrunnable: Vec::new() }
    }
}

impl App {
    pub fn propose_hunt(&self, request: HuntRequest) -> Result<HuntProposal> {
        let config = self.config()?;
        let all_tests: Vec<TestId> = self.tests()?.into_iter().map(|site| site.id).collect();
        let (projects, unrunnable) = suite::projects(&self.repo.root, &config, &all_tests);
        let mut within =
            request.paths.iter().map(|typed| self.path_of_tests(typed, &all_tests)).collect::<Result<Vec<_>>>()?;
        // The root covers no ID, and stands for all of them.
        if within.iter().any(|path| path.as_str().is_empty()) {
            within.clear();
        }
        let mut proposal =
            HuntProposal { request, projects, tests: all_tests, within, not_tried: Vec::new(), unrunnable };

        let mut tests = std::mem::take(&mut proposal.tests);
        match &proposal.request.quarry {
            Quarry::Suite => {}
            Quarry::Changes => {
                let changes = self.changed_tests(&config, proposal.request.base.as_deref(), &tests)?;
                tests = changes.tests;
                proposal.not_tried = changes.not_tried;
            }
            Quarry::Test(test) => tests = changed::as_they_run(test, &tests),
        }
        tests.retain(|test| proposal.is_within_paths(test) && !config.run.exclude.matches(test.path()));
        proposal.unrunnable.retain(|file| tests.iter().any(|test| test.path() == file));

        let wanted: TestIndex<()> = tests.into_iter().map(|test| (test, ())).collect();
        proposal.projects.retain(|project| project.tests.iter().any(|test| wanted.overlaps(test)));
        // A subtest runs with the test around it.
        let is_outermost = |test: &&TestId| wanted.is_outermost(test);
        proposal.tests =
            proposal.projects.iter().flat_map(|project| &project.tests).filter(is_outermost).cloned().collect();
        ensure!(
            proposal.request.quarry == Quarry::Changes || !proposal.tests.is_empty(),
            "no test was found here that a runner can run. `flakelab doctor` shows the runners, and docs/runners.md how to add one"
        );
        Ok(proposal)
    }

    /// A typed file or folder from the repository's root. It must hold some of the `tests`.
    fn path_of_tests(&self, typed: &str, tests: &[TestId]) -> Result<TestId> {
        let found =
            [&self.folder, &self.repo.root].into_iter().find_map(|folder| folder.join(typed).canonicalize().ok());
        let inside = found.as_deref().and_then(|path| path.strip_prefix(&self.repo.root).ok());
        let path = inside.with_context(|| {
            format!("there is no file or folder {} in this repository. For one test, use --test", text::one_line(typed))
        })?;
        let path = TestId::parse(&path.to_string_lossy());
        let has_tests = path.as_str().is_empty() || tests.iter().any(|test| path.covers(test));
        ensure!(has_tests, "{path} holds no test that flakelab knows of");
        Ok(path)
    }

    pub fn is_hunt_approved(&self, proposal: &HuntProposal) -> Result<bool> {
        for key in proposal.approvals() {
            if !approvals::contains(&self.repo.common_dir, &key)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn approve_hunt(&self, proposal: &HuntProposal) -> Result<()> {
        approvals::update(&self.repo.common_dir, |keys| keys.extend(proposal.approvals()))
    }

    /// `show` is given the hunt so far whenever it changes.
    pub fn hunt(&self, proposal: &HuntProposal, cancel: &Cancel, show: &mut dyn FnMut(&Hunt)) -> Result<Hunt> {
        Course::begin(self, proposal, cancel, show)?.run()
    }
}
