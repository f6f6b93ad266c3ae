//! The `quarantine` command.

use super::args::quarantine::{ChangeArgs, QuarantineCommand};
use super::console::Console;
use super::status::Status;
use crate::app::App;
use crate::model::quarantine::QuarantineChange;
use crate::{config, json, output};
use anyhow::Result;

pub fn quarantine(app: &App, console: &Console, command: Option<&QuarantineCommand>) -> Result<Status> {
    match command {
        None | Some(QuarantineCommand::List) => list(app, console)?,
        Some(QuarantineCommand::Log) => log(app, console)?,
        Some(QuarantineCommand::Add(args)) => apply(app, console, QuarantineChange::Add, args)?,
        Some(QuarantineCommand::Renew(args)) => apply(app, console, QuarantineChange::Renew, args)?,
        Some(QuarantineCommand::Release(args)) => apply(app, console, QuarantineChange::Release, args)?,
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

fn apply(app: &App, console: &Console, change: QuarantineChange, args: &ChangeArgs) -> Result<()> {
    let test = app.find_for(change, &args.test)?;
    let row = app.decide(change, &test, args.reason.as_deref().unwrap_or_default())?;
    let status = app.quarantine_status()?;
    let text = || {
        let card = output::quarantine::card(console.look, &row);
        let mut text = format!("{card}\n{}. Commit {}.\n", change.done(), config::quarantine::PATH);
        if change == QuarantineChange::Renew && row.entry.is_broad() {
            text += &format!("{}\n", output::quarantine::STILL_BROAD);
        }
        text
    };
    console.answer(text, || json::quarantine::Changed::new(change, &row, &status))
}
