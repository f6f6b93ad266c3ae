//! The `rerun` command.

use super::args::rerun::RerunArgs;
use super::console::{self, Console, OpeningNotes};
use super::status::Status;
use crate::app::{App, CampaignResult, Proposal};
use crate::json;
use crate::output::{self, phrases};
use crate::sandbox::Cancel;
use anyhow::Result;

pub fn rerun(app: &App, console: &Console, args: &RerunArgs) -> Result<Status> {
    let cancel = console::cancel_on_signal()?;
    let test = app.find_test(&args.test)?;
    let proposal = app.propose(&test, &args.plan())?;
    console::notice(&format!("Running {}", phrases::command_in_folder(&proposal.command, &proposal.folder)));
    let result = run_with_progress(app, console, &proposal, &cancel)?;
    console.answer(
        || output::rerun::result(console.look, &result),
        || json::campaign::Rerun::new(console.look.lang, &result),
    )?;
    Ok(result.campaign.verdict().into())
}

/// Runs a campaign, and shows its progress on one line of the terminal.
pub fn run_with_progress(app: &App, console: &Console, proposal: &Proposal, cancel: &Cancel) -> Result<CampaignResult> {
    let mut opening_notes = OpeningNotes::default();
    let result = app.rerun(proposal, cancel, &mut |phase, campaign| {
        opening_notes.show_once(&campaign.notes);
        console::progress(&output::rerun::progress(console.look.lang, phase, campaign));
    });
    console::progress("");
    let mut result = result?;
    opening_notes.avoid_repeats(console, &mut result.campaign.notes);
    Ok(result)
}
