//! Running the suite here.

use super::judge::CoverageInput;
use super::{App, GateOptions, RunReport, origin};
use crate::config::approvals;
use crate::config::quarantine::Quarantine;
use crate::model::time::now;
use crate::model::{Company, Extent, Gate, Origin, Run, RunEnd, RunTest, Shard, TestId, text};
use crate::runner;
use crate::sandbox::Cancel;
use crate::store::{Store, new_uuid};
use crate::suite::{self, Options, Progress, Project, Select, Selection};
use anyhow::Result;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct RunRequest {
    pub select: Option<Select>,
    pub base: Option<String>,
    pub shard: Option<Shard>,
    pub retries: Option<u32>,
    pub timeout: Option<Duration>,
    pub judging: GateOptions,
}

/// What a run would start. Making one runs nothing.
#[derive(Clone, Debug, Default)]
pub struct RunProposal {
    pub request: RunRequest,
    pub projects: Vec<Project>,
    pub selection: Selection,
    pub notes: Vec<String>,
    /// Files that were selected, and that no runner claims.
    unrunnable: Vec<String>,
}

impl RunProposal {
    fn approvals(&self) -> impl Iterator<Item = String> {
        self.projects.iter().map(|it| format!("suite {it} with {}", it.target.settings.digest()))
    }
}

impl App {
    pub fn propose_run(&self, request: RunRequest) -> Result<RunProposal> {
        let (config, root) = (self.config()?, &self.repo.root);
        // Found now, a damaged file costs no run.
        Quarantine::load(root)?;
        let mut tests: Vec<TestId> = self.tests()?.into_iter().map(|site| site.id).collect();
        let files = self.repo.files()?.into_iter().filter(|path| runner::may_hide_tests(root, path));
        tests.extend(files.filter(|path| root.join(path).is_file() && !self.is_generated(path)).map(TestId::from));
        let (projects, unclaimed) = suite::projects(root, &config, &tests);
        let branch = self.repo.head()?.branch;
        let is_green = |run: &Run| {
            run.is_complete()
                && run.gate == Gate::Green
                && run.series == request.judging.project
                && (branch.is_none() || run.branch == branch)
        };
        let last_green = || self.runs().ok()?.all.into_iter().find(is_green)?.commit;
        let select = |select| suite::select(&self.repo, &config, &tests, select, request.base.as_deref(), last_green());
        let selection = request.select.as_ref().map(select).transpose()?.unwrap_or_default();
        let left_out = unclaimed.first().map(|first| {
            let count = text::count(unclaimed.len(), "test file");
            format!("No runner was found for {count}, such as {first}. Set runner.use, runner.command or run.exclude.")
        });
        let is_chosen = |file: &String| selection.chosen.iter().flatten().any(|(test, _)| test.path() == file);
        Ok(RunProposal {
            unrunnable: unclaimed.iter().filter(|file| is_chosen(file)).cloned().collect(),
            notes: selection.note.iter().cloned().chain(left_out).collect(),
            request,
            projects,
            selection,
        })
    }

    pub fn is_run_approved(&self, proposal: &RunProposal) -> Result<bool> {
        proposal.approvals().try_fold(true, |all, key| Ok(all && approvals::contains(&self.repo.common_dir, &key)?))
    }

    pub fn approve_run(&self, proposal: &RunProposal) -> Result<()> {
        approvals::update(&self.repo.common_dir, |keys| keys.extend(proposal.approvals()))
    }

    pub fn run(&self, proposal: &RunProposal, cancel: &Cancel, progress: Progress) -> Result<RunReport> {
        let RunProposal { request, projects, selection, notes, unrunnable } = proposal;
        let (store, head, started_at) = (Store::open(&self.store)?, self.repo.head()?, now());
        let retries = request.retries.unwrap_or(self.config()?.run.retries);
        let options =
            Options { shard: request.shard, retries, timeout: request.timeout.unwrap_or(Duration::from_secs(600)) };
        let alone = |test: &TestId| self.target(test, Company::Alone, options.timeout);
        let mut results = suite::execute(&self.repo, (projects, selection), &options, &alone, cancel, progress)?;
        results
            .gaps
            .extend(unrunnable.iter().map(|file| format!("{file} was selected, and no runner was found for it")));
        let is_left_out = results.seen.is_empty()
            && request.shard.is_none()
            && selection.chosen.as_ref().is_some_and(|it| !it.is_empty());
        results.notes.extend(is_left_out.then(|| {
            "Tests were selected, but their runner found none to run. Its own settings may leave them out.".into()
        }));

        let ci = origin::from_ci(|name| std::env::var(name).ok());
        let branch = request.judging.branch.clone().or(head.branch).or(ci.branch.clone());
        let origin = Origin {
            commit: head.commit,
            branch,
            shard: request.shard.map(String::from),
            target: request.judging.target(),
            ..ci
        };
        let selected = request.select.as_ref().filter(|_| selection.chosen.is_some());
        let is_left_nothing = selection.chosen.is_some() || request.shard.is_some_and(|it| it.count > 1);
        let nothing_to_do =
            is_left_nothing && !projects.is_empty() && results.seen.iter().all(|it| !it.attempt.outcome.observed());
        let extent = Extent {
            selection: selected.map(Select::to_string),
            shard: request.shard,
            nothing_to_do,
            gaps: results.gaps,
        };
        let run = Run {
            id: new_uuid(),
            commit: origin.commit.clone(),
            branch: origin.branch.clone(),
            started_at,
            elapsed_ms: now().saturating_sub(started_at) as u64,
            extent: extent.clone(),
            notes: [notes.clone(), results.notes].concat(),
            ..Run::default()
        };

        let mut attempts: Vec<_> = results.seen.into_iter().map(|seen| seen.attempt).collect();
        let target_url = request.judging.target_url.clone();
        let end = RunEnd { events: attempts.len() as u32, extent, started_at, target_url };
        store.add_run_attempts(&run.id, &origin, &mut attempts, &end)?;

        let mut tests = RunTest::gather(attempts);
        tests.iter_mut().for_each(|test| test.selected_because = selection.why(&test.id).cloned());
        self.judge(&store, run, tests, &request.judging, CoverageInput::written_since(started_at))
    }
}
