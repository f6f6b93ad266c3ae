//! The commands about what is stored: `history`, `import` and `export`.

use super::Status;
use super::args::{Format, HistoryArgs, ImportArgs, Prune};
use super::console::{self, Console};
use crate::app::{App, Filter, HistoryLookup};
use crate::json;
use crate::model::text;
use crate::model::time::now;
use crate::output::history as pages;
use anyhow::{Context, Result};
use std::io::{self, BufWriter, Write};
use std::path::Path;

pub fn history(app: &App, console: &Console, args: &HistoryArgs) -> Result<Status> {
    if let Some(Prune::Prune { older_than }) = args.prune {
        let pruned = app.prune(now() - older_than)?;
        console
            .answer(|| format!("Deleted {}.\n", text::count(pruned, "attempt")), || json::history::Pruned { pruned })?;
        return Ok(Status::Fine);
    }
    let filter =
        Filter { signal: args.signal, branch: args.branch.clone(), since: args.since.map(|span| now() - span) };
    let lookup = app.look_up(args.test.as_deref(), &filter, args.sort)?;
    let HistoryLookup { test, history, timelines } = &lookup;
    let text = || match &test {
        None => pages::table(console.look, history, now()),
        Some(test) if history.tests.is_empty() => {
            text::clean(&format!("Nothing is stored for {test}. `flakelab rerun` runs it.\n"))
        }
        Some(_) => history
            .tests
            .iter()
            .zip(timelines)
            .map(|(test, seen)| pages::timeline(console.look, test, seen, now()))
            .collect::<Vec<_>>()
            .join("\n"),
    };
    console.answer(text, || json::history::History::new(console.look.lang, &lookup))?;
    Ok(Status::Fine)
}

pub fn import(app: &App, console: &Console, args: &ImportArgs) -> Result<Status> {
    let waits_for_typing = args.files == [Path::new("-")] && io::IsTerminal::is_terminal(&io::stdin());
    anyhow::ensure!(!waits_for_typing, "name a report, a folder or an archive, or pipe a report in");
    let origin = args.origin.origin();
    let imports = app.import(&args.files, &origin, args.at)?;
    console.answer(|| crate::output::imports::summary(&imports), || json::reports::Import::new(&imports, &origin))?;
    let refused: Vec<_> = imports.files.iter().filter_map(|file| Some((&file.path, file.error.as_ref()?))).collect();
    if console.format == Format::Json || !console::has_terminal() {
        refused
            .iter()
            .for_each(|(path, error)| console::notice(&text::one_line(&format!("flakelab: {path}: {error}"))));
    }
    Ok(if refused.is_empty() { Status::Fine } else { Status::Refused })
}

/// With `--format json` and no file, the events are a list inside the one object.
pub fn export(app: &App, console: &Console, out: Option<&Path>, run: Option<&str>) -> Result<Status> {
    let run = run.map(|typed| app.runs()?.find(typed).map(|run| run.id.clone())).transpose()?;
    let write = |to: &mut dyn Write| write_events(app, to, run.as_deref());
    match out {
        Some(path) => {
            let count = export_to(app, path, run.as_deref())?;
            console.answer(
                || format!("Wrote {} to {}.\n", text::count(count, "event"), path.display()),
                || json::reports::ExportedFile { count, path: path.display().to_string() },
            )?;
        }
        None if console.format == Format::Json => {
            let mut lines = Vec::new();
            let count = write(&mut lines)?;
            let events = serde_json::Deserializer::from_slice(&lines)
                .into_iter()
                .collect::<Result<Vec<serde_json::Value>, _>>()?;
            console.answer(String::new, || json::reports::ExportedEvents { count, events })?;
        }
        None => match write(&mut io::stdout().lock()) {
            Err(error)
                if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) => {}
            written => _ = written?,
        },
    }
    Ok(Status::Fine)
}

fn write_events(app: &App, to: &mut dyn Write, run: Option<&str>) -> Result<u64> {
    let mut to = BufWriter::new(to);
    app.export(&mut to, run).and_then(|count| Ok(to.flush().map(|()| count)?))
}

pub fn export_to(app: &App, path: &Path, run: Option<&str>) -> Result<u64> {
    let file = std::fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| std::fs::File::create(path));
    file.map_err(Into::into)
        .and_then(|mut file| write_events(app, &mut file, run))
        .with_context(|| format!("cannot export to {}", path.display()))
}
