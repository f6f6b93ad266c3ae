//! The command that shares the history with the team: `sync`.

use super::args::history::SyncArgs;
use super::console::Console;
use super::status::Status;
use crate::app::{App, SyncRequest};
use crate::git::Prompts;
use crate::{json, output};
use anyhow::Result;

pub fn sync(app: &App, console: &Console, args: &SyncArgs) -> Result<Status> {
    let request = SyncRequest { remote: args.remote.clone(), pull_only: args.pull_only, prompts: Prompts::Allowed };
    let synced = app.sync(&request)?;
    console.answer(|| output::sync::text(&synced), || json::sync::Synced::from(&synced))?;
    Ok(if synced.unread.is_empty() { Status::Fine } else { Status::Unknown })
}
