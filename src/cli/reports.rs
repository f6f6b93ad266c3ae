//! The commands that move results into and out of the history: `import` and `export`.

use super::args::Format;
use super::args::reports::{ExportArgs, ImportArgs};
use super::console::{self, Console};
use super::status::Status;
use crate::app::App;
use crate::model::text;
use crate::{json, output};
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::Path;

pub fn import(app: &App, console: &Console, args: &ImportArgs) -> Result<Status> {
    let would_wait_for_typing = args.files == [Path::new("-")] && io::stdin().is_terminal();
    ensure!(!would_wait_for_typing, "name a report, a folder or an archive, or pipe a report in");

    let origin = app.with_commit_resolved(args.origin.origin());
    let imports = app.import(&args.files, &origin, args.at)?;
    console.answer(|| output::imports::summary(&imports), || json::reports::Import::new(&imports, &origin))?;

    // A person who has just read the answer on a terminal need not be told twice.
    let answer_was_read = console.format != Format::Json && console::has_terminal();
    let mut status = Status::Fine;
    for file in &imports.files {
        let Some(error) = &file.error else { continue };
        status = Status::Refused;
        if !answer_was_read {
            console::notice(&text::one_line(&format!("flakelab: {}: {error}", file.path)));
        }
    }
    Ok(status)
}

pub fn export(app: &App, console: &Console, args: &ExportArgs) -> Result<Status> {
    let run_id = match &args.run {
        Some(typed) => Some(app.runs()?.find(typed)?.id.clone()),
        None => None,
    };
    let run_id = run_id.as_deref();
    if let Some(path) = &args.out {
        let count = export_to_file(app, path, run_id)?;
        console.answer(
            || format!("Wrote {} to {}.\n", text::count(count, "event"), path.display()),
            || json::reports::ExportedFile { count, path: path.display().to_string() },
        )?;
    } else if console.format == Format::Json {
        export_as_one_object(app, run_id)?;
    } else {
        export_to_stdout(app, run_id)?;
    }
    Ok(Status::Fine)
}

/// Writes the events of one run, or of the whole history, and returns how many there were.
pub fn export_to_file(app: &App, path: &Path, run_id: Option<&str>) -> Result<u64> {
    let export = || {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        write_events(app, File::create(path)?, run_id)
    };
    export().with_context(|| format!("cannot export to {}", path.display()))
}

fn export_as_one_object(app: &App, run_id: Option<&str>) -> Result<()> {
    let mut lines = Vec::new();
    let count = write_events(app, &mut lines, run_id)?;
    let events = serde_json::Deserializer::from_slice(&lines).into_iter().collect::<Result<_, _>>()?;
    console::print(&json::document(json::reports::ExportedEvents { count, events }))
}

/// It is not an error if the reader has seen enough and gone, as `head` does.
fn export_to_stdout(app: &App, run_id: Option<&str>) -> Result<()> {
    let Err(error) = write_events(app, io::stdout().lock(), run_id) else { return Ok(()) };
    let reader_has_gone = error.downcast_ref::<io::Error>().is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe);
    if reader_has_gone { Ok(()) } else { Err(error) }
}

fn write_events(app: &App, destination: impl Write, run_id: Option<&str>) -> Result<u64> {
    let mut buffered = BufWriter::new(destination);
    let count = app.export(&mut buffered, run_id)?;
    buffered.flush()?;
    Ok(count)
}
