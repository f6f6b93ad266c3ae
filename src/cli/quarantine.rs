//! The `quarantine` command.

use super::args::quarantine::QuarantineCommand;
use super::console::Console;
use super::status::Status;
use crate::app::{App, Group};
use crate::model::list::add_once;
use crate::model::quarantine::{Choices, Decision, QuarantineChange};
use crate::{json, output};
use anyhow::Result;

pub fn quarantine(app: &App, console: &Console, command: Option<&QuarantineCommand>) -> Result<Status> {
    let decision = |change, reason: &Option<String>, choices| Decision {
        change,
        tests: Vec::new(),
        reason: reason.clone().unwrap_or_default(),
        choices,
    };
    match command {
        None | Some(QuarantineCommand::List) => list(app, console)?,
        Some(QuarantineCommand::Log) => log(app, console)?,
        Some(QuarantineCommand::Merge) => merge(app, console)?,
        Some(QuarantineCommand::Add(args)) => {
            let addition = decision(QuarantineChange::Add, &args.terms.reason, args.choices());
            apply(app, console, addition, &args.tests, &[])?;
        }
        Some(QuarantineCommand::Renew(args)) => {
            let renewal = decision(QuarantineChange::Renew, &args.terms.reason, args.terms.choices());
            apply(app, console, renewal, &args.tests, &args.groups())?;
        }
        Some(QuarantineCommand::HandOver(args)) => {
            let handing_over = decision(QuarantineChange::HandOver, &args.reason, args.choices());
            apply(app, console, handing_over, &args.tests, &args.groups())?;
        }
        Some(QuarantineCommand::Release(args)) => {
            let release = decision(QuarantineChange::Release, &args.reason, Choices::default());
            apply(app, console, release, &args.tests, &args.groups())?;
        }
    }
    Ok(Status::Fine)
}

fn list(app: &App, console: &Console) -> Result<()> {
    let status = app.quarantine_status()?;
    console.answer(|| output::quarantine::list(console.look, &status), || json::quarantine::Quarantine::from(&status))
}

fn log(app: &App, console: &Console) -> Result<()> {
    let status = app.quarantine_status()?;
    console.answer(|| output::quarantine::log(&status), || json::quarantine::Quarantine::from(&status))
}

fn merge(app: &App, console: &Console) -> Result<()> {
    let had_conflicts = app.merge_quarantine()?;
    let status = app.quarantine_status()?;
    console.answer(
        || output::quarantine::merged(had_conflicts) + "\n",
        || json::quarantine::Merged::new(had_conflicts, &status),
    )
}

/// The decision is for the `typed` tests, and for those in the `groups`.
fn apply(app: &App, console: &Console, mut decision: Decision, typed: &[String], groups: &[Group]) -> Result<()> {
    for name in typed {
        add_once(&mut decision.tests, app.find_for(decision.change, name)?);
    }
    if !groups.is_empty() {
        let status = app.quarantine_status()?;
        for row in groups.iter().flat_map(|group| status.rows_in(group)) {
            add_once(&mut decision.tests, row.entry.id.clone());
        }
    }
    let rows = app.decide(&decision)?;
    let status = app.quarantine_status()?;
    console.answer(
        || output::quarantine::changed(console.look, decision.change, &rows),
        || json::quarantine::Changed::new(decision.change, &rows, &status),
    )
}
