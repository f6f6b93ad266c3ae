//! From attempts to a verdict.

mod drive;
mod ledger;
mod plan;
mod schedule;
mod shortcut;
mod turn;
mod worker;

pub use plan::Plan;
pub use turn::Turn;
pub use worker::left_behind;

use crate::config::RunnerSettings;
use crate::git::{Repo, Snapshot};
use crate::model::time::now;
use crate::model::{Campaign, Inputs, Isolation, Network, Setting, Stop};
use crate::runner::{BuildFailure, Builder, Runner, Target};
use crate::sandbox::{Cancel, Limits, Sandbox, SandboxFactory};
use crate::store::{CampaignId, Store};
use anyhow::{Result, bail};
use drive::Drive;
use ledger::Ledger;
use schedule::Schedule;

/// A build may itself write a lock file, so one that ends on other inputs than it began with is done again.
const MOST_BUILDS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Building,
    Running,
}

pub type Progress<'a> = &'a mut dyn FnMut(Phase, &Campaign);

/// What the workers of a campaign share.
struct Bench<'a> {
    repo: &'a Repo,
    target: &'a Target,
    runner: &'a dyn Runner,
    site: &'a SandboxFactory,
    files: Vec<String>,
}

/// The digest of what a test runs against: the tree, and how it is run.
pub fn inputs(tree: &str, settings: &RunnerSettings) -> Inputs {
    Inputs::of_tree(tree, &settings.digest())
}

/// Runs a campaign to its end. An error means that it could not be stored or was refused.
pub fn run(
    repo: &Repo,
    store: &Store,
    (target, mut runner): (&Target, Box<dyn Runner>),
    plan: &Plan,
    cancel: &Cancel,
    progress: Progress,
) -> Result<(CampaignId, Campaign)> {
    let head = repo.head()?;
    let mut campaign = Campaign {
        test: target.test.clone(),
        runner: runner.name().into(),
        command: runner.command(),
        folder: runner.folder().to_string_lossy().into(),
        commit: head.commit,
        branch: head.branch,
        company: plan.company,
        judged_by_exit_code: runner.judged_by_exit_code(),
        started_at: now(),
        planned: plan.planned(),
        shard: plan.shard,
        ..Campaign::default()
    };
    let site = SandboxFactory::new(&repo.root, &repo.common_dir)?;
    let first_sandbox = choose_level(&site, plan, &mut campaign)?;
    progress(Phase::Building, &campaign);
    let mut snapshot = Snapshot::take(repo)?;
    let built = build(repo, &site, &mut *runner, plan, cancel, &mut snapshot);
    campaign.inputs = inputs(&snapshot.digest, &target.settings);
    campaign.command = runner.command();
    let mut ledger = Ledger::begin(store, campaign)?;
    if let Err(error) = built {
        not_started(&mut ledger, error, cancel)?;
        return ledger.end();
    }

    let level = first_sandbox.as_ref().map_or((Isolation::Copy, Network::Host), |(level, _)| *level);
    let schedule =
        Schedule::new(plan, level.0, level.1 == Network::Private, runner.can_fork(), target.settings.has_hooks());
    let files = snapshot.files().map(Into::into).collect();
    let bench = Bench { repo, target, runner: &*runner, site: &site, files };
    progress(Phase::Running, &ledger.campaign);
    Drive { bench: &bench, plan, schedule, snapshot, first_sandbox, cancel, progress }.run(&mut ledger)?;
    ledger.end()
}

/// Tries the levels from the best down, and returns the sandbox that proved the namespace level.
pub fn choose_level(
    site: &SandboxFactory,
    plan: &Plan,
    campaign: &mut Campaign,
) -> Result<Option<((Isolation, Network), Sandbox)>> {
    campaign.isolation = Some(Isolation::Copy);
    if plan.isolation == Some(Isolation::Copy) {
        return Ok(None);
    }
    let try_level = |network| Ok(((Isolation::Namespace, network), site.sandbox(Isolation::Namespace, network, &[])?));
    match try_level(Network::Private).or_else(|_: anyhow::Error| try_level(Network::Host)) {
        Ok(sandbox) => {
            campaign.isolation = Some(Isolation::Namespace);
            for folder in site.uncovered() {
                campaign
                    .note(format!("Attempts shared the real {}: something is mounted inside it.", folder.display()));
            }
            Ok(Some(sandbox))
        }
        Err(why) if plan.isolation.is_some() => {
            bail!("namespace isolation does not work here: {why:#}. Use --isolation copy")
        }
        Err(why) => {
            campaign.note(format!("Namespaces do not work here ({why:#}), so attempts shared HOME and /tmp."));
            Ok(None)
        }
    }
}

pub fn build(
    repo: &Repo,
    site: &SandboxFactory,
    runner: &mut dyn Runner,
    plan: &Plan,
    cancel: &Cancel,
    snapshot: &mut Snapshot,
) -> Result<()> {
    if plan.runs == Some(0) {
        bail!("no attempts were asked for");
    }
    let limits = Limits { deadline: plan.build_timeout, cancels: [cancel, cancel] };
    let mut builder = Builder { shell: &mut site.shell()?, limits, scratch: &site.scratch };
    let mut edited = String::new();
    for _ in 0..MOST_BUILDS {
        runner.build(&mut builder)?;
        let Some(file) = snapshot.edited(repo)? else { return Ok(()) };
        (edited, *snapshot) = (file, Snapshot::take(repo)?);
    }
    bail!("{edited} changes with every build. Have git ignore it")
}

fn not_started(ledger: &mut Ledger, error: anyhow::Error, cancel: &Cancel) -> Result<()> {
    if cancel.is_cancelled() {
        ledger.campaign.stop = Some(Stop::Cancelled);
        return Ok(());
    }
    (ledger.campaign.stop, ledger.campaign.reason) = (Some(Stop::NotStarted), Some(format!("{error:#}")));
    // Stored as an errored attempt, so that the compiler's output is kept like any other.
    if let Ok(BuildFailure { reason, output }) = error.downcast() {
        let mut finished = worker::Finished::broken(Setting::default(), reason);
        finished.attempt.output = output;
        ledger.count(finished)?;
    }
    Ok(())
}
