//! Runs projects one after another, each in a session in the real working tree.

use super::project_run::{ProjectRun, Reporter};
use super::written_reports::reports_written_since;
use super::{Project, Selection};
use crate::checkout::Checkout;
use crate::git::Repo;
use crate::model::{Attempt, Inputs, Shard, Tally, TestId};
use crate::runner::{SuiteRequest, Target};
use crate::sandbox::Cancel;
use crate::session::Session;
use anyhow::Result;
use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

/// Is shown what is being done, and the results so far.
pub type Progress<'a> = &'a mut dyn FnMut(&str, Tally);

/// What to run, and how.
pub struct SuitePlan<'a> {
    pub projects: &'a [Project],
    pub selection: &'a Selection,
    pub shard: Option<Shard>,
    /// How often a test that has only failed is run again, by itself.
    pub retries: u32,
    /// How long one test may take.
    pub timeout: Duration,
    /// Gives the target for running one test by itself.
    pub target_for: &'a dyn Fn(&TestId) -> Result<Target>,
    /// Whether the gate might let a failure of this test through.
    pub may_be_excused: &'a dyn Fn(&TestId) -> bool,
    /// Takes reports out of the inputs, for this run and for later commands.
    pub remember_reports: &'a dyn Fn(&mut Checkout, &HashSet<PathBuf>) -> Result<()>,
}

#[derive(Default)]
pub struct Results {
    pub attempts: Vec<Attempt>,
    /// Why some tests may be missing from the attempts.
    pub gaps: Vec<String>,
    pub notes: Vec<String>,
}

pub fn execute(repo: &Repo, plan: &SuitePlan, cancel: &Cancel, progress: Progress) -> Result<Results> {
    let mut checkout = Checkout::working_tree(repo)?;
    let start = SystemTime::now();
    let mut reporter = Reporter::new(progress);
    let mut results = Results::default();
    for project in plan.projects {
        if cancel.is_cancelled() {
            break;
        }
        let Some(request) = request_for(project, plan) else { continue };
        if project.checks_coverage && (request.shard.is_some() || plan.selection.chosen.is_some()) {
            results.notes.push(format!("{project}: no coverage threshold was checked, since only a part of it ran."));
        }
        results.notes.extend(project.notes.iter().map(|note| format!("{project}: {note}")));
        reporter.begin(project.to_string());
        let target = Target { timeout: plan.timeout, ..project.target.clone() };
        let session = Session::in_real_tree(&mut checkout, &target, cancel)?;
        let of_project = ProjectRun::new(session, plan, &mut reporter).run(project, request);
        results.attempts.extend(of_project.attempts);
        results.notes.extend(of_project.notes);
        if !cancel.is_cancelled() {
            results.gaps.extend(of_project.gaps.iter().map(|gap| format!("{project}: {gap}")));
        }
    }
    if cancel.is_cancelled() {
        results.gaps.push("the run was cancelled".into());
    }
    leave_out_reports(&reports_written_since(repo, start)?, plan, &mut checkout, &mut results.attempts)?;
    // Results from a tree that was changing must not pass for results on either state of it.
    if let Some(file) = checkout.rewritten_file()? {
        results
            .notes
            .push(format!("{file} changed during the run, so its results count as being on inputs of their own."));
        let inputs = Inputs::changed_midway();
        for attempt in &mut results.attempts {
            attempt.inputs = Some(inputs.clone());
        }
    }
    Ok(results)
}

/// An older copy of a report may have been among the inputs when the attempts were made.
fn leave_out_reports(
    reports: &HashSet<PathBuf>,
    plan: &SuitePlan,
    checkout: &mut Checkout,
    attempts: &mut [Attempt],
) -> Result<()> {
    let inputs_of_projects = |checkout: &Checkout| -> Vec<Inputs> {
        plan.projects.iter().map(|project| checkout.inputs(&project.target.settings)).collect()
    };
    let with_reports = inputs_of_projects(checkout);
    (plan.remember_reports)(checkout, reports)?;
    for (old, new) in with_reports.iter().zip(inputs_of_projects(checkout)) {
        for attempt in attempts.iter_mut().filter(|attempt| attempt.inputs.as_ref() == Some(old)) {
            attempt.inputs = Some(new.clone());
        }
    }
    Ok(())
}

/// The part of a project that is to run, or `None` if none of it is.
fn request_for(project: &Project, plan: &SuitePlan) -> Option<SuiteRequest> {
    let own_files: BTreeSet<TestId> = project.tests.iter().map(TestId::file).collect();
    let mut request = SuiteRequest {
        known: project.tests.clone(),
        others: project.others.clone(),
        shard: plan.shard.filter(|shard| shard.count > 1),
        ..SuiteRequest::default()
    };
    if let Some(chosen) = &plan.selection.chosen {
        request.only = Some(chosen.keys().filter(|test| own_files.contains(&test.file())).cloned().collect());
    } else {
        request.only = (!project.others.is_empty()).then_some(own_files);
        request.excluded_files = Some(project.others.clone());
    }
    let is_empty = request.only.as_ref().is_some_and(BTreeSet::is_empty);
    (!is_empty).then_some(request)
}
