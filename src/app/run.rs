//! Proposes a run of the whole suite or of a part, runs it here, and has it judged.

use super::early_stop::CommandBy;
use super::judge::CoverageInput;
use super::{App, GateOptions, OwnCommandRequest, RunReport, origin};
use crate::config::approvals;
use crate::config::quarantine::Quarantine;
use crate::model::time::now;
use crate::model::{
    Attempt, Company, Extent, Gate, Origin, Run, RunAttempt, RunEnd, RunTest, Shard, Tally, TestId, TestIndex, text,
};
use crate::runner;
use crate::sandbox::Cancel;
use crate::store::{Store, new_uuid};
use crate::suite::own_command::OwnCommand;
use crate::suite::{self, Progress, Project, Results, Select, Selection, SuitePlan};
use anyhow::Result;
use std::time::Duration;

/// How long one test may take, unless the user says otherwise.
const USUAL_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Clone, Debug, Default)]
pub struct RunRequest {
    pub own: OwnCommandRequest,
    /// `None` runs every test.
    pub select: Option<Select>,
    /// The revision that `select` compares with.
    pub base: Option<String>,
    pub shard: Option<Shard>,
    pub retries: Option<u32>,
    pub timeout: Option<Duration>,
    pub judging: GateOptions,
}

/// What a run would start, so that the user can agree to it. Making a proposal runs nothing.
#[derive(Clone, Debug, Default)]
pub struct RunProposal {
    pub request: RunRequest,
    /// The team's own command. If there is one, there are no projects.
    pub own_command: Option<OwnCommand>,
    pub projects: Vec<Project>,
    pub selection: Selection,
    pub notes: Vec<String>,
    /// Files that were selected, and that no runner claims.
    unrunnable: Vec<String>,
}

impl RunProposal {
    /// The keys under which the user's consent is kept, one for each project.
    fn approvals(&self) -> impl Iterator<Item = String> {
        let of_command = self.own_command.iter().map(|command| format!("command {:?}", command.argv));
        of_command.chain(self.projects.iter().map(|project| {
            let key = format!("suite {project} with {}", project.target.settings.digest());
            // Consent to start a runner is not consent to the other commands of a test script.
            if project.steps.len() > 1 { format!("{key} as {}", project.digest_of_steps()) } else { key }
        }))
    }

    /// What the run covered, given how it went.
    fn extent(&self, attempts: &[Attempt], gaps: Vec<String>) -> Extent {
        let is_selection = self.selection.chosen.is_some();
        let is_only_a_part = is_selection || self.request.shard.is_some_and(|shard| shard.count > 1);
        let has_no_result = attempts.iter().all(|attempt| !attempt.outcome.observed());
        Extent {
            selection: self.request.select.as_ref().filter(|_| is_selection).map(Select::to_string),
            shard: self.request.shard,
            nothing_to_do: is_only_a_part && has_no_result && !self.projects.is_empty(),
            gaps,
        }
    }
}

impl App {
    pub fn propose_run(&self, request: RunRequest) -> Result<RunProposal> {
        // If the quarantine is damaged, it is better to learn that before the run than after it.
        Quarantine::load(&self.repo.root)?;
        match self.own_command(&request, &self.config()?.run)? {
            Some(command) => Ok(RunProposal { request, own_command: Some(command), ..RunProposal::default() }),
            None => self.propose_built_in_runners(request),
        }
    }

    pub(super) fn propose_built_in_runners(&self, request: RunRequest) -> Result<RunProposal> {
        let config = self.config()?;
        let tests = self.tests_and_test_files()?;
        let (projects, unclaimed) = suite::projects(&self.repo.root, &config, &tests);
        let selection = match &request.select {
            Some(select) => {
                let last_green = self.last_green_commit(&request.judging)?;
                suite::select(&self.repo, &config, &tests, select, request.base.as_deref(), last_green)?
            }
            None => Selection::default(),
        };

        let mut notes = Vec::from_iter(selection.note.clone());
        if config.run.command.is_some() && request.select.is_some() {
            notes.push("run.command cannot select tests, so the built-in runners are used.".into());
        }
        if let Some(first) = unclaimed.first() {
            let files = text::count(unclaimed.len(), "test file");
            notes.push(format!(
                "No runner was found for {files}, such as {first}. Set runner.use, runner.command or run.exclude."
            ));
        }
        let is_selected = |file: &String| selection.chosen.iter().flatten().any(|(test, _)| test.path() == file);
        let unrunnable = unclaimed.into_iter().filter(is_selected).collect();
        Ok(RunProposal { request, own_command: None, projects, selection, notes, unrunnable })
    }

    /// The tests that the source shows, and the path of each file that may hold more of them.
    fn tests_and_test_files(&self) -> Result<Vec<TestId>> {
        let root = &self.repo.root;
        let mut tests: Vec<TestId> = self.tests()?.into_iter().map(|site| site.id).collect();
        for path in self.repo.files()? {
            if runner::may_hide_tests(root, &path) && root.join(&path).is_file() && !self.is_generated(&path) {
                tests.push(TestId::from(path));
            }
        }
        Ok(tests)
    }

    /// The commit of the latest whole run on this branch that was green.
    fn last_green_commit(&self, judging: &GateOptions) -> Result<Option<String>> {
        let branch = self.repo.head()?.branch;
        let is_green_here = |run: &Run| {
            let is_on_this_branch = branch.is_none() || run.branch == branch;
            let is_green = run.is_complete() && run.gate == Gate::Green && run.may_be_relied_on();
            is_green && run.series == judging.project && is_on_this_branch
        };
        Ok(self.runs()?.all.into_iter().find(is_green_here).and_then(|run| run.commit))
    }

    pub fn is_run_approved(&self, proposal: &RunProposal) -> Result<bool> {
        for key in proposal.approvals() {
            if !approvals::contains(&self.repo.common_dir, &key)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn approve_run(&self, proposal: &RunProposal) -> Result<()> {
        approvals::update(&self.repo.common_dir, |keys| keys.extend(proposal.approvals()))
    }

    pub fn run(&self, proposal: &RunProposal, cancel: &Cancel, progress: Progress) -> Result<RunReport> {
        if let Some(command) = &proposal.own_command {
            return self.run_own_command(proposal, command, cancel, &mut |_, output| show_last_line(output, progress));
        }
        let store = Store::open(&self.store)?;
        let origin = self.origin_of_run(&proposal.request)?;
        let has_edits = self.repo.has_edits()?;
        let started_at = now();
        let Results { attempts, gaps, notes } = self.execute_suite(proposal, cancel, progress)?;
        let run = Run {
            id: new_uuid(),
            series: proposal.request.judging.project.clone(),
            commit: origin.commit.clone(),
            has_edits,
            branch: origin.branch.clone(),
            started_at,
            elapsed_ms: now().saturating_sub(started_at) as u64,
            extent: proposal.extent(&attempts, gaps),
            notes: [proposal.notes.clone(), notes].concat(),
            ..Run::default()
        };

        self.conclude_run(&store, run, &origin, RunTest::gather(attempts), proposal, CommandBy::Flakelab)
    }

    /// Stores the attempts of a run that was made here, and has it judged.
    pub(super) fn conclude_run(
        &self,
        store: &Store,
        mut run: Run,
        origin: &Origin,
        tests: Vec<RunTest>,
        proposal: &RunProposal,
        by: CommandBy,
    ) -> Result<RunReport> {
        let judging = &proposal.request.judging;
        // The run's events carry its gaps to a `gate` elsewhere, so this one has to be found before they are stored.
        let stop = self.early_stop(store, &run, &tests, by)?;
        run.extent.gaps.extend(stop);

        let run_attempts = tests.into_iter().flat_map(|test| test.attempts);
        let (parts, mut attempts): (Vec<u32>, Vec<Attempt>) =
            run_attempts.map(|RunAttempt { part, attempt }| (part, attempt)).unzip();
        let end = RunEnd {
            events: attempts.len() as u32,
            extent: run.extent.clone(),
            started_at: run.started_at,
            target_url: judging.target_url.clone(),
            is_exported_alone: false,
        };
        store.add_run_attempts(&run.id, origin, &mut attempts, &end)?;

        let mut tests =
            RunTest::gather(parts.into_iter().zip(attempts).map(|(part, attempt)| RunAttempt { part, attempt }));
        for test in &mut tests {
            test.selected_because = proposal.selection.why(&test.id).cloned();
        }
        self.judge(store, run, tests, judging, CoverageInput::written_since(end.started_at))
    }

    pub(super) fn origin_of_run(&self, request: &RunRequest) -> Result<Origin> {
        let head = self.repo.head()?;
        let ci = origin::from_ci(|name| std::env::var(name).ok());
        Ok(Origin {
            commit: head.commit,
            branch: request.judging.branch.clone().or(head.branch).or(ci.branch.clone()),
            shard: request.shard.map(String::from),
            target: request.judging.target(),
            ..ci
        })
    }

    fn execute_suite(&self, proposal: &RunProposal, cancel: &Cancel, progress: Progress) -> Result<Results> {
        let RunProposal { request, projects, selection, unrunnable, .. } = proposal;
        let timeout = request.timeout.unwrap_or(USUAL_TIMEOUT);
        let config = self.config()?;
        let entries = Quarantine::load(&self.repo.root)?.tests;
        let quarantined: TestIndex<()> = entries.into_iter().map(|entry| (entry.id, ())).collect();
        let may_excuse_any = config.gate.may_excuse_failures() || request.judging.allow_still_failing;
        let plan = SuitePlan {
            projects,
            selection,
            shard: request.shard,
            retries: request.retries.unwrap_or(config.run.retries),
            timeout,
            target_for: &|test| self.target(test, Company::Alone, timeout),
            may_be_excused: &|test| may_excuse_any || quarantined.overlaps(test),
            remember_reports: &|checkout, reports| self.remember_reports(checkout, reports),
        };
        let mut results = suite::execute(&self.repo, &plan, cancel, progress)?;
        for file in unrunnable {
            results.gaps.push(format!("{file} was selected, and no runner was found for it"));
        }
        let has_selected_tests = selection.chosen.as_ref().is_some_and(|chosen| !chosen.is_empty());
        if has_selected_tests && results.attempts.is_empty() && request.shard.is_none() {
            let note = "Tests were selected, but their runner found none to run. Its own settings may leave them out.";
            results.notes.push(note.into());
        }
        Ok(results)
    }
}

/// A command's results are known only at its end, so until then its output shows that it is alive.
fn show_last_line(output: &[u8], progress: Progress) {
    if let Some(line) = text::clean(&String::from_utf8_lossy(output)).lines().rfind(|line| !line.trim().is_empty()) {
        progress(&text::headline(line), Tally::default());
    }
}
