//! The commands about runs: `run`, `gate`, `runs`, `baseline run` and `quarantine`.

use super::args::Format;
use super::console::{self, Console};
use super::run_args::{GateArgs, JudgingArgs, QuarantineCommand, RunArgs, RunsArgs};
use super::{Status, history};
use crate::app::{App, GateRequest, RunProposal, RunReport, RunRequest};
use crate::config;
use crate::json;
use crate::model::quarantine::QuarantineChange;
use crate::model::time::now;
use crate::model::{Gate, text};
use crate::output::{github, junit, markdown, phrases, quarantine as cards, runs as pages};
use anyhow::{Context, Result};
use std::io::Write;

fn render(console: &Console, format: Format, report: &RunReport) -> String {
    match format {
        Format::Json => json::document(json::runs::Report::from(report)),
        Format::Markdown => markdown::run(report),
        Format::Junit => junit::run(report),
        Format::Github => github::run(report),
        _ => pages::report(console.look, report),
    }
}

fn conclude(console: &Console, args: &JudgingArgs, report: &RunReport) -> Result<Status> {
    console::print(&render(console, console.format, report))?;
    for (path, format) in [(&args.junit, Format::Junit), (&args.summary, Format::Markdown)] {
        let Some(path) = path else { continue };
        // A job's summary is shared by its steps.
        let file = std::fs::File::options()
            .create(true)
            .write(true)
            .append(format == Format::Markdown)
            .truncate(format != Format::Markdown)
            .open(path);
        file.and_then(|mut file| file.write_all(render(console, format, report).as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(match report.run.gate {
        Gate::Green => Status::Fine,
        Gate::Red => Status::Red,
        Gate::Unknown => Status::Unknown,
    })
}

pub fn run(app: App, console: &Console, args: &RunArgs) -> Result<Status> {
    let judging = &args.judging;
    let app = app.writing(judging.coverage.iter().chain(&args.events).chain(&judging.junit).chain(&judging.summary));
    let (cancel, &RunArgs { shard, retries, timeout, .. }) = (console::cancel_on_signal()?, args);
    let request = RunRequest {
        select: args.select.clone(),
        base: args.base.clone(),
        shard,
        retries,
        timeout,
        judging: judging.judging(args.branch.clone()),
    };
    let proposal = app.propose_run(request)?;
    if args.dry_run {
        return explain(console, &proposal);
    }
    let report = app.run(&proposal, &cancel, &mut |doing, tally| {
        console::progress(&text::one_line(&format!("{}  {doing}", phrases::counters(tally))));
    });
    console::progress("");
    let report = report?;
    let status = conclude(console, judging, &report)?;
    if let Some(path) = &args.events {
        history::export_to(&app, path, Some(&report.run.id))?;
    }
    Ok(status)
}

fn explain(console: &Console, proposal: &RunProposal) -> Result<Status> {
    let RunProposal { projects, selection, notes, .. } = proposal;
    let text = || {
        let commands = projects
            .iter()
            .map(|it| format!("`{}` {}", phrases::command(&it.command), phrases::folder(&it.folder.to_string_lossy())));
        let chosen = selection.chosen.iter().flatten().map(|(test, why)| format!("  {test}: {why}"));
        let nothing = (projects.is_empty() || selection.chosen.as_ref().is_some_and(|it| it.is_empty()))
            .then(|| "No test would run.".into());
        commands.chain(chosen).chain(nothing).chain(notes.clone()).map(|line| text::one_line(&line) + "\n").collect()
    };
    console.answer(text, || json::runs::DryRun::from(proposal))?;
    Ok(Status::Fine)
}

pub fn gate(app: &App, console: &Console, args: &GateArgs) -> Result<Status> {
    let (origin, judging) = (args.origin.origin(), args.judging.judging(args.origin.branch.clone()));
    let request =
        GateRequest { files: args.files.clone(), origin, partial: args.partial, expect: args.expect, judging };
    conclude(console, &args.judging, &app.gate(&request)?)
}

pub fn runs(app: &App, console: &Console, args: &RunsArgs) -> Result<Status> {
    match (&args.run, console.format) {
        (None, Format::Text | Format::Json) if args.against.is_none() => {
            let runs = app.runs()?;
            console.answer(|| pages::list(console.look, &runs, now()), || json::runs::List::from(&runs))?;
        }
        (run, format) => {
            let report = app.run_report(run.as_deref().unwrap_or("latest"), args.against.as_deref())?;
            console::print(&render(console, format, &report))?;
        }
    }
    Ok(Status::Fine)
}

pub fn pin(app: &App, console: &Console, run: Option<&str>) -> Result<Status> {
    let run = match run {
        Some(typed) => Some(app.pin(typed)?),
        None => app.unpin(None).map(|()| None)?,
    };
    let text = || match &run {
        Some(run) if run.is_complete() => format!("Pinned run {} as the baseline.\n", run.short_id()),
        Some(run) => format!(
            "Pinned run {} as the baseline. It is not complete, so the tests that it lacks will be new.\n",
            run.short_id()
        ),
        None => "No run is pinned, so the baseline is the latest complete one.\n".into(),
    };
    console.answer(text, || json::runs::Pinned { pinned: run.as_ref().map(|run| run.id.clone()) })?;
    Ok(Status::Fine)
}

pub fn quarantine(app: &App, console: &Console, command: Option<&QuarantineCommand>) -> Result<Status> {
    let (deed, args) = match command {
        Some(QuarantineCommand::Add(args)) => (QuarantineChange::Add, args),
        Some(QuarantineCommand::Renew(args)) => (QuarantineChange::Renew, args),
        Some(QuarantineCommand::Release(args)) => (QuarantineChange::Release, args),
        Some(QuarantineCommand::List | QuarantineCommand::Log) | None => {
            let ward = app.quarantine_status()?;
            let text = || match command {
                Some(QuarantineCommand::Log) => cards::log(&ward),
                _ => cards::list(console.look, &ward),
            };
            return console.answer(text, || json::quarantine::Quarantine::from(&ward)).map(|()| Status::Fine);
        }
    };
    let standing = app.decide(deed, &app.find_for(deed, &args.test)?, args.reason.as_deref().unwrap_or_default())?;
    let text =
        || format!("{}\n{}. Commit {}.\n", cards::card(console.look, &standing), deed.done(), config::quarantine::PATH);
    let ward = app.quarantine_status()?;
    console.answer(text, || json::quarantine::Changed::new(deed, &standing, &ward))?;
    Ok(Status::Fine)
}
