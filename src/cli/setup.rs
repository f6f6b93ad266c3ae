//! The commands that set a machine or a team up: `init`, `doctor`, `dashboard`, `ci`, `completions` and `man`.

use super::Status;
use super::args::Cli;
use super::console::{self, Console};
use crate::app::{App, Check, Health, propose_quarantine};
use crate::config::file;
use crate::json;
use crate::model::{Millis, text, time};
use crate::output::{Tone, dashboard as page, phrases, runs};
use anyhow::{Context, Result};
use clap::{Args, CommandFactory, Subcommand};
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct InitArgs {
    /// Also add workflows for pull requests and for a nightly run
    #[arg(long)]
    github: bool,
    /// The git URL from which the workflows install flakelab [default: the repository variable FLAKELAB_SOURCE]
    #[arg(long, value_name = "URL", requires = "github")]
    source: Option<String>,
}

#[derive(Subcommand)]
pub enum Ci {
    /// Rebuild the history, the runs and the baseline from the nightly workflow's artifacts
    History {
        /// The only branch whose artifacts count
        #[arg(long)]
        branch: String,
        /// How far back to go
        #[arg(long, value_name = "SPAN", default_value = "45d", value_parser = time::parse_span)]
        since: Millis,
    },
    /// Open or update a pull request that puts this file in the quarantine's place
    Propose {
        file: PathBuf,
        /// The branch to merge into
        #[arg(long)]
        branch: String,
    },
}

pub fn init(app: &App, console: &Console, args: &InitArgs) -> Result<Status> {
    let done = app.init(args.github, args.source.as_deref())?;
    let text = || {
        let found = done.projects.iter().map(|it| {
            format!(
                "Found {} {}: `{}`",
                it.runner,
                phrases::folder(&it.folder.to_string_lossy()),
                phrases::command(&it.command)
            )
        });
        let none = done
            .projects
            .is_empty()
            .then(|| "Found no tests with a built-in runner. runner.command in the config runs any other.".into());
        let files = done
            .files
            .iter()
            .map(|(path, is_new)| if *is_new { format!("Wrote {path}") } else { format!("Kept {path}, which exists") });
        let next = match (args.github, &args.source) {
            (false, _) => "Next: `flakelab` opens the workbench, and `flakelab init --github` adds workflows.",
            (true, None) => {
                "Next: set the repository variable FLAKELAB_SOURCE to flakelab's git URL, check the workflows' set-up steps, and commit."
            }
            (true, Some(_)) => "Next: check the workflows' set-up steps, and commit.",
        };
        found.chain(none).chain(files).chain([next.into()]).map(|line| text::one_line(&line) + "\n").collect()
    };
    console.answer(text, || json::setup::Init::new(&done.projects, &done.files))?;
    Ok(Status::Fine)
}

pub fn doctor(app: &App, console: &Console) -> Result<Status> {
    let checks = app.doctor();
    let line = |it: &Check| {
        let (tone, mark) = [(Tone::Good, "✓"), (Tone::Warning, "!"), (Tone::Bad, "✗")][it.status as usize];
        let mend: String = it.mend.iter().map(|mend| format!("{:15}{mend}\n", "")).collect();
        format!("{} {:<13}{}\n{mend}", console.look.paint(tone, mark), it.name, text::one_line(&it.found))
    };
    console.answer(|| checks.iter().map(line).collect(), || json::setup::Doctor::new(&checks))?;
    Ok(if checks.iter().any(|it| it.status == Health::Broken) { Status::Red } else { Status::Fine })
}

pub fn dashboard(app: &App, console: &Console, out: &Path) -> Result<Status> {
    let path = out.join("index.html");
    file::write_atomically(&path, page::page(&app.overview()?).as_bytes())?;
    console.answer(|| format!("Wrote {}.\n", path.display()), || json::setup::Written::from(path.as_path()))?;
    Ok(Status::Fine)
}

/// A proposal needs no repository, so that its job need not check one out.
pub fn ci(app: Result<App>, console: &Console, command: &Ci) -> Result<Status> {
    match command {
        Ci::History { branch, since } => {
            let done = app?.rebuild(branch, *since)?;
            let each: String =
                done.runs.iter().map(|run| format!("{}  {}\n", runs::place(run), runs::headline(run))).collect();
            let (count, expired, foreign) =
                (text::count(done.runs.len(), "run"), text::count(done.expired, "expired artifact"), done.foreign);
            let text =
                || format!("{each}Rebuilt {count}. Left out {expired}, and {foreign} from forks or other branches.\n");
            console.answer(text, || json::runs::Rebuilt {
                runs: done.runs.iter().map(Into::into).collect(),
                expired: done.expired,
                foreign,
            })?;
        }
        Ci::Propose { file, branch } => {
            let url = propose_quarantine(file, branch)?;
            let text = || {
                url.as_ref().map_or("The quarantine is as it was.\n".into(), |url| {
                    format!("Proposed in {}\n", text::one_line(url))
                })
            };
            console.answer(text, || json::quarantine::Proposed { url: url.clone() })?;
        }
    }
    Ok(Status::Fine)
}

pub fn completions(console: &Console, shell: clap_complete::Shell) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "flakelab", &mut script);
    let script = String::from_utf8(script)?;
    console.answer(|| script.clone(), || json::setup::Completions { script: script.clone() })?;
    Ok(Status::Fine)
}

pub fn man(console: &Console, out: Option<&Path>) -> Result<Status> {
    if let Some(folder) = out {
        let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Cli::command(), folder));
        written.with_context(|| format!("cannot write to {}", folder.display()))?;
        console::notice(&format!("Wrote a page for each command to {}.", folder.display()));
        return console.answer(String::new, || json::setup::Written::from(folder)).map(|()| Status::Fine);
    }
    let mut page = Vec::new();
    clap_mangen::Man::new(Cli::command()).render(&mut page)?;
    let page = String::from_utf8(page)?;
    console.answer(|| page.clone(), || json::setup::Manual { page: page.clone() })?;
    Ok(Status::Fine)
}
