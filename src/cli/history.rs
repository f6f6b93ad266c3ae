//! The `history` command.

use super::args::history::{HistoryArgs, HistoryCommand};
use super::console::Console;
use super::status::Status;
use crate::app::App;
use crate::model::{Millis, text, time};
use crate::{json, output};
use anyhow::Result;

pub fn history(app: &App, console: &Console, args: &HistoryArgs) -> Result<Status> {
    match args.command {
        Some(HistoryCommand::Prune { older_than }) => prune(app, console, older_than)?,
        None => show(app, console, args)?,
    }
    Ok(Status::Fine)
}

fn show(app: &App, console: &Console, args: &HistoryArgs) -> Result<()> {
    let mut lookup = app.look_up(args.test.as_deref(), &args.filter(time::now()), args.sort)?;
    if lookup.test.is_none() {
        lookup.history.group(args.group);
    }
    console.answer(
        || output::history::lookup(console.look, &lookup, time::now()),
        || json::history::History::new(console.look.lang, &lookup),
    )
}

fn prune(app: &App, console: &Console, older_than: Millis) -> Result<()> {
    let cutoff = time::now() - older_than;
    let pruned = app.prune(cutoff)?;
    let (attempts, cutoff) = (text::count(pruned, "attempt"), output::phrases::date_and_time(cutoff));
    console.answer(|| format!("Deleted {attempts} from before {cutoff} UTC.\n"), || json::history::Pruned { pruned })
}
