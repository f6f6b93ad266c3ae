//! The commands that a CI job calls besides `run` and `gate`: `dashboard`, `ci history` and `ci propose`.

use super::args::setup::CiCommand;
use super::console::Console;
use super::status::Status;
use crate::app::{App, propose_quarantine};
use crate::config::file;
use crate::model::{Millis, text};
use crate::{json, output};
use anyhow::Result;
use std::path::Path;

pub fn dashboard(app: &App, console: &Console, folder: &Path) -> Result<Status> {
    let path = folder.join("index.html");
    let overview = app.overview()?;
    let page = output::dashboard::page(&overview, &app.latest_reports(&overview.runs)?);
    file::write_atomically(&path, page.as_bytes())?;
    console.answer(|| format!("Wrote {}.\n", path.display()), || json::setup::Written::from(path.as_path()))?;
    Ok(Status::Fine)
}

/// `ci propose` works without `app`, so that the job that may write to the repository need not check it out.
pub fn step(app: Result<App>, console: &Console, command: &CiCommand) -> Result<Status> {
    match command {
        CiCommand::History { branch, since } => rebuild_history(&app?, console, branch, *since)?,
        CiCommand::Propose { file, branch } => propose(console, file, branch)?,
    }
    Ok(Status::Fine)
}

fn rebuild_history(app: &App, console: &Console, branch: &str, span: Millis) -> Result<()> {
    let rebuilt = app.rebuild(branch, span)?;
    let text = || {
        let mut lines = String::new();
        for run in &rebuilt.runs {
            lines += &format!("{}  {}\n", output::runs::place(run), output::runs::headline(run));
        }
        let runs = text::count(rebuilt.runs.len(), "run");
        let expired = text::count(rebuilt.expired, "expired artifact");
        format!("{lines}Rebuilt {runs}. Left out {expired}, and {} from forks or other branches.\n", rebuilt.foreign)
    };
    console.answer(text, || json::runs::Rebuilt {
        runs: rebuilt.runs.iter().map(json::runs::Run::from).collect(),
        expired: rebuilt.expired,
        foreign: rebuilt.foreign,
    })
}

fn propose(console: &Console, file: &Path, branch: &str) -> Result<()> {
    let url = propose_quarantine(file, branch)?;
    let sentence = match &url {
        Some(url) => format!("Proposed in {}\n", text::one_line(url)),
        None => "The quarantine is as it was.\n".into(),
    };
    console.answer(|| sentence, || json::quarantine::Proposed { url })
}
