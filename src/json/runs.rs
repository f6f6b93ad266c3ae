//! The answers of `run`, `gate`, `runs`, `baseline run` and `ci history`.

use super::counts::Tally;
use super::quarantine::Entry;
use crate::app::{self, RunProposal};
use crate::model::{self, Millis};
use crate::suite;
use crate::suite::own_command::OwnCommand;
use serde::{Serialize, Serializer};

/// One run with its tests: the answer of `run`, `gate` and `runs RUN`.
#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    run: Run,
    complete: bool,
    /// The run against which the tests' classes stand.
    against: Option<String>,
    /// The entries that this run added to the quarantine.
    quarantined: Vec<Entry>,
    /// The entries that have expired, or will within a week.
    expiring: Vec<Entry>,
    tests: Vec<Test>,
}

impl From<&app::RunReport> for Report {
    fn from(report: &app::RunReport) -> Self {
        Self {
            run: Run::from(&report.run),
            complete: report.run.is_complete(),
            against: report.against.as_ref().map(|run| run.id.clone()),
            expiring: report.expiring.iter().map(Entry::from).collect(),
            quarantined: report.quarantined.iter().map(Entry::from).collect(),
            tests: report.tests.iter().map(Test::from).collect(),
        }
    }
}

/// The answer of `runs` without a run.
#[derive(Serialize)]
pub struct List {
    runs: Vec<ListedRun>,
}

#[derive(Serialize)]
struct ListedRun {
    #[serde(flatten)]
    run: Run,
    complete: bool,
    pinned: bool,
}

impl From<&app::Runs> for List {
    fn from(runs: &app::Runs) -> Self {
        let listed = |run: &model::Run| ListedRun {
            run: Run::from(run),
            complete: run.is_complete(),
            pinned: runs.pinned.contains(&run.id),
        };
        Self { runs: runs.all.iter().map(listed).collect() }
    }
}

#[derive(Serialize)]
pub struct Run {
    id: String,
    project: String,
    series: Option<String>,
    commit: Option<String>,
    branch: Option<String>,
    started_at: Millis,
    elapsed_ms: u64,
    target_url: Option<String>,
    selection: Option<String>,
    shard: Option<String>,
    nothing_to_do: bool,
    gaps: Vec<String>,
    parts: Vec<String>,
    baseline: Option<String>,
    gate: &'static str,
    totals: Totals,
    coverage: Option<Coverage>,
    notes: Vec<String>,
}

impl From<&model::Run> for Run {
    fn from(run: &model::Run) -> Self {
        Self {
            id: run.id.clone(),
            project: run.project.clone(),
            series: run.series.clone(),
            commit: run.commit.clone(),
            branch: run.branch.clone(),
            started_at: run.started_at,
            elapsed_ms: run.elapsed_ms,
            target_url: run.target_url.clone(),
            selection: run.extent.selection.clone(),
            shard: run.extent.shard.map(|shard| shard.to_string()),
            nothing_to_do: run.extent.nothing_to_do,
            gaps: run.extent.gaps.clone(),
            parts: run.parts.clone(),
            baseline: run.baseline.clone(),
            gate: run.gate.as_str(),
            totals: Totals::from(&run.totals),
            coverage: run.coverage.map(Coverage::from),
            notes: run.notes.clone(),
        }
    }
}

/// A JSON object whose keys are data. They are written in the order given.
struct OrderedObject<Key, Value>(Vec<(Key, Value)>);

impl<Key: Serialize, Value: Serialize> Serialize for OrderedObject<Key, Value> {
    fn serialize<Output: Serializer>(&self, serializer: Output) -> Result<Output::Ok, Output::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

#[derive(Serialize)]
struct Totals {
    tests: u32,
    passed: u32,
    failed: u32,
    skipped: u32,
    no_result: u32,
    attempts: u32,
    /// The number of tests in each class, the most pressing class first.
    classes: OrderedObject<&'static str, u32>,
}

impl From<&model::Totals> for Totals {
    fn from(totals: &model::Totals) -> Self {
        Self {
            tests: totals.tests,
            passed: totals.passed,
            failed: totals.failed,
            skipped: totals.skipped,
            no_result: totals.no_result,
            attempts: totals.attempts,
            classes: OrderedObject(totals.classes.iter().map(|(class, &count)| (class.as_str(), count)).collect()),
        }
    }
}

#[derive(Serialize)]
struct Coverage {
    lines_covered: u64,
    lines_total: u64,
    /// For Go, the statements that were covered and all statements.
    statements: Option<(u64, u64)>,
    percent: f64,
    trailing: Option<f64>,
    dropped: bool,
}

impl From<model::Coverage> for Coverage {
    fn from(coverage: model::Coverage) -> Self {
        Self {
            lines_covered: coverage.lines_covered,
            lines_total: coverage.lines_total,
            statements: coverage.statements,
            percent: coverage.percent,
            trailing: coverage.trailing,
            dropped: coverage.dropped,
        }
    }
}

#[derive(Serialize)]
struct Test {
    id: String,
    variant: Option<String>,
    class: &'static str,
    attempts: Vec<Attempt>,
    blocks: bool,
    reason: Option<String>,
    flaked_before: Option<Tally>,
    selected_because: Option<String>,
}

impl From<&model::RunTest> for Test {
    fn from(test: &model::RunTest) -> Self {
        Self {
            id: test.id.to_string(),
            variant: test.variant.clone(),
            class: test.class.as_str(),
            attempts: test.attempts.iter().map(Attempt::from).collect(),
            blocks: test.blocks,
            reason: test.reason.clone(),
            flaked_before: test.flaked_before.map(Tally::from),
            selected_because: test.selected_because.clone(),
        }
    }
}

#[derive(Serialize)]
struct Attempt {
    outcome: &'static str,
    /// Which of the run's reports it came from, counted from 0.
    part: u32,
    duration_ms: f64,
    #[serde(skip_serializing_if = "String::is_empty")]
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    signature: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    output: String,
}

impl From<&model::RunAttempt> for Attempt {
    fn from(run_attempt: &model::RunAttempt) -> Self {
        let attempt = &run_attempt.attempt;
        Self {
            outcome: attempt.outcome.as_str(),
            part: run_attempt.part,
            duration_ms: attempt.duration_ms,
            message: attempt.message().into(),
            signature: attempt.signature().map(Into::into),
            output: if attempt.outcome.failed() { attempt.output.clone() } else { String::new() },
        }
    }
}

/// The answer of `run --dry-run`.
#[derive(Serialize)]
pub struct DryRun {
    projects: Vec<Project>,
    /// Each selected test or file, with the reason. Null if everything would run.
    selected: Option<OrderedObject<String, String>>,
    notes: Vec<String>,
}

impl From<&RunProposal> for DryRun {
    fn from(proposal: &RunProposal) -> Self {
        let selected = proposal.selection.chosen.as_ref().map(|chosen| {
            let reasons = chosen.iter().map(|(test, reason)| (test.to_string(), reason.clone()));
            OrderedObject(reasons.collect())
        });
        let own_command = proposal.own_command.iter().map(Project::from);
        Self {
            projects: own_command.chain(proposal.projects.iter().map(Project::from)).collect(),
            selected,
            notes: proposal.notes.clone(),
        }
    }
}

/// A runner, and how it would be started.
#[derive(Serialize)]
pub struct Project {
    runner: String,
    folder: String,
    command: Vec<String>,
    /// Every command that would run, for a project whose test script is followed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    steps: Vec<Step>,
    /// Where the team's own command writes its reports.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reports: Vec<String>,
}

#[derive(Serialize)]
struct Step {
    folder: String,
    /// Text for a shell.
    command: String,
}

impl From<&OwnCommand> for Project {
    fn from(command: &OwnCommand) -> Self {
        Self {
            runner: "command".into(),
            folder: command.folder_in_repository.clone(),
            command: command.argv.clone(),
            steps: Vec::new(),
            reports: command.report_paths(),
        }
    }
}

impl From<&suite::Project> for Project {
    fn from(project: &suite::Project) -> Self {
        Self {
            reports: Vec::new(),
            runner: project.runner.to_string(),
            folder: project.folder.display().to_string(),
            command: project.command.clone(),
            steps: project
                .steps
                .iter()
                .map(|step| Step { folder: step.folder.display().to_string(), command: step.command.clone() })
                .collect(),
        }
    }
}

/// The answer of `baseline run`.
#[derive(Serialize)]
pub struct Pinned {
    /// The ID of the run. Null once the pin has been taken away.
    pub pinned: Option<String>,
}

/// The answer of `ci history`.
#[derive(Serialize)]
pub struct Rebuilt {
    pub runs: Vec<Run>,
    pub expired: u32,
    /// How many artifacts came from forks or other branches.
    pub foreign: u32,
}
