//! The commands about runs of the whole suite: `run`, `gate`, `runs` and `baseline run`.

use super::args::Format;
use super::args::runs::{GateArgs, JudgingArgs, PinArgs, RunArgs, RunsArgs};
use super::console::{self, Console};
use super::reports;
use super::status::Status;
use crate::app::{App, RunProposal, RunReport};
use crate::json;
use crate::model::{text, time};
use crate::output::{self, phrases};
use crate::suite::own_command::{OwnCommand, Stream};
use anyhow::{Context, Result};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

pub fn run(app: App, console: &Console, args: &RunArgs) -> Result<Status> {
    let app = app.writing(args.written_files());
    let proposal = app.propose_run(args.request())?;
    if args.dry_run {
        console.answer(|| output::runs::dry_run(&proposal), || json::runs::DryRun::from(&proposal))?;
        return Ok(Status::Fine);
    }

    let report = match &proposal.own_command {
        Some(command) => run_own_command(&app, console, &proposal, command)?,
        None => run_built_in_runners(&app, &proposal)?,
    };
    print_report(console, &report)?;
    write_report_files(&app, &args.judging, &report)?;
    if let Some(path) = &args.events {
        reports::export_to_file(&app, path, Some(&report.run.id))?;
    }
    Ok(report.run.gate.into())
}

fn run_built_in_runners(app: &App, proposal: &RunProposal) -> Result<RunReport> {
    let report = app.run(proposal, &console::cancel_on_signal()?, &mut |activity, tally| {
        console::progress(&text::one_line(&format!("{}  {activity}", phrases::counters(tally))));
    });
    console::progress("");
    report
}

/// A program reads most formats from stdout, and then all that the command prints goes to stderr.
fn run_own_command(app: &App, console: &Console, proposal: &RunProposal, command: &OwnCommand) -> Result<RunReport> {
    let shares_stdout = matches!(console.format, Format::Text | Format::Github);
    let mut last_on_stdout = None;
    let report = app.run_own_command(proposal, command, &console::pass_signals_on()?, &mut |stream, bytes| {
        // The run goes on if nobody reads its output any more.
        let _ = if stream == Stream::Output && shares_stdout {
            last_on_stdout = bytes.last().copied().or(last_on_stdout);
            io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())
        } else {
            io::stderr().write_all(bytes)
        };
    });
    if let Some(byte) = last_on_stdout {
        console::print(if byte == b'\n' { "\n" } else { "\n\n" })?;
    }
    report
}

pub fn gate(app: &App, console: &Console, args: &GateArgs) -> Result<Status> {
    let mut request = args.request();
    request.origin = app.with_commit_resolved(request.origin);
    let report = app.gate(&request)?;
    print_report(console, &report)?;
    write_report_files(app, &args.judging, &report)?;
    Ok(report.run.gate.into())
}

/// Lists the runs, or shows one. A format that has no list shows the latest run.
pub fn runs(app: &App, console: &Console, args: &RunsArgs) -> Result<Status> {
    let names_a_run = args.run.is_some() || args.against.is_some();
    let format_has_a_list = matches!(console.format, Format::Text | Format::Json);
    if names_a_run || !format_has_a_list {
        let report = app.run_report(args.run.as_deref().unwrap_or("latest"), args.against.as_deref())?;
        print_report(console, &report)?;
    } else {
        let runs = app.runs()?;
        console.answer(|| output::runs::list(console.look, &runs, time::now()), || json::runs::List::from(&runs))?;
    }
    Ok(Status::Fine)
}

pub fn pin(app: &App, console: &Console, args: &PinArgs) -> Result<Status> {
    if args.clear {
        app.unpin(None)?;
        console.answer(
            || "No run is pinned, so the baseline is the latest complete one.\n".into(),
            || json::runs::Pinned { pinned: None },
        )?;
        return Ok(Status::Fine);
    }

    let run = app.pin(&args.run)?;
    let warning = if run.is_complete() { "" } else { " It is not complete, so the tests that it lacks will be new." };
    console.answer(
        || format!("Pinned run {} as the baseline.{warning}\n", run.short_id()),
        || json::runs::Pinned { pinned: Some(run.id.clone()) },
    )?;
    Ok(Status::Fine)
}

fn print_report(console: &Console, report: &RunReport) -> Result<()> {
    let text = match console.format {
        Format::Json => json::document(json::runs::Report::from(report)),
        Format::Markdown => output::markdown::run(report),
        Format::Junit => output::junit::run(report),
        Format::Github => output::github::run(report),
        Format::Text | Format::Cards | Format::Sarif => output::runs::report(console.look, report),
    };
    console::print(&text)
}

fn write_report_files(app: &App, args: &JudgingArgs, report: &RunReport) -> Result<()> {
    if let Some(path) = &args.junit {
        fs::write(path, output::junit::run(report)).with_context(|| format!("cannot write {}", path.display()))?;
    }
    if let Some(path) = &args.summary {
        append_to_summary(path, &output::job_summary::markdown(report, &app.overview()?))?;
    }
    Ok(())
}

/// All steps of a job share its summary, so this adds to the file.
pub(super) fn append_to_summary(path: &Path, markdown: &str) -> Result<()> {
    let file = File::options().create(true).append(true).open(path);
    file.and_then(|mut file| file.write_all(markdown.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}
