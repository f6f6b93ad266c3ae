//! The subcommands. Each calls the workbench and prints its answer.

mod args;
mod console;
mod diagnose;
mod findings;
mod history;
mod logging;
mod run_args;
mod runs;
mod setup;

use crate::app::demo::Demo;
use crate::app::{App, CampaignResult, Proposal};
use crate::json;
use crate::model::{Lang, Verdict};
use crate::output::{Opening, phrases, plain};
use crate::sandbox::Cancel;
use anyhow::{Result, bail};
use args::{Baseline, Cli, Command, Format, RerunArgs};
use clap::Parser;
use console::Console;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

/// The other front ends, which this one starts.
#[derive(Clone, Copy)]
pub struct Others {
    pub screen: fn(App, Opening) -> Result<()>,
    pub mcp: fn(App) -> Result<()>,
}

#[derive(Clone, Copy)]
enum Status {
    Fine = 0,
    Red = 1,
    Refused = 2,
    Unknown = 3,
}

pub fn main(args: Vec<OsString>, others: Others) -> ExitCode {
    let cli = Cli::parse_from(args);
    match run(&cli, others) {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) => {
            if cli.format == Format::Json {
                let _ = console::print(&json::document(json::Refusal::from(&error)));
            }
            fail(&error)
        }
    }
}

pub fn fail(error: &anyhow::Error) -> ExitCode {
    console::notice(&format!("flakelab: {error:#}"));
    ExitCode::from(Status::Refused as u8)
}

fn run(cli: &Cli, others: Others) -> Result<Status> {
    match (&cli.command, cli.format) {
        (None, _) if !console::has_terminal() => {
            bail!(
                "the workbench needs a terminal. Run `flakelab scan`, `flakelab rerun TEST` or `flakelab history` instead"
            )
        }
        (Some(Command::Scan(_)), Format::Cards | Format::Markdown | Format::Sarif | Format::Github)
        | (
            Some(Command::Run(_) | Command::Gate(_) | Command::Runs(_)),
            Format::Markdown | Format::Github | Format::Junit,
        )
        | (Some(Command::Rules { .. } | Command::Diagnose(_)), Format::Markdown)
        | (_, Format::Text | Format::Json) => {}
        (_, format) => bail!("this command has no {format} format. Use text or json"),
    }
    let greeting = start_log(cli)?;
    let app = App::open(Path::new("."), cli.store.as_deref());
    if let Ok(app) = &app {
        tracing::debug!(version = env!("CARGO_PKG_VERSION"), root = %app.repo.root.display(), "opened the repository");
    }
    // A broken config is reported by whatever needs the rest of it.
    let configured = app.as_ref().ok().and_then(|app| app.config().ok()?.lang);
    let console = Console::new(cli.format, cli.lang.or(configured).unwrap_or_else(Lang::of_locale));
    let opening = Opening { lang: console.look.lang, greeting, theme: cli.theme.clone(), ascii: cli.ascii };
    console::set_ascii(cli.ascii && matches!(cli.format, Format::Text | Format::Cards));
    match &cli.command {
        None => (others.screen)(app?, opening).map(|()| Status::Fine),
        Some(Command::Scan(args)) => findings::scan(&app?, &console, args),
        Some(Command::Rerun(args)) => rerun(&app?, &console, args),
        Some(Command::History(args)) => history::history(&app?, &console, args),
        Some(Command::Import(args)) => history::import(&app?, &console, args),
        Some(Command::Export { out, run }) => history::export(&app?, &console, out.as_deref(), run.as_deref()),
        Some(Command::Run(args)) => runs::run(app?, &console, args),
        Some(Command::Gate(args)) => runs::gate(&app?, &console, args),
        Some(Command::Runs(args)) => runs::runs(&app?, &console, args),
        Some(Command::Quarantine { command }) => runs::quarantine(&app?, &console, command.as_ref()),
        Some(Command::Baseline(Baseline::Run { run, clear })) => {
            runs::pin(&app?, &console, Some(&**run).filter(|_| !clear))
        }
        Some(Command::Baseline(Baseline::Findings(args))) => findings::baseline(&app?, &console, args),
        Some(Command::Rules { id }) => {
            let config = app.ok().map(|app| app.config()).transpose()?.unwrap_or_default();
            findings::rules(&config.scan, &console, id.as_deref())
        }
        Some(Command::Trust { revoke }) => findings::trust(&app?, &console, !revoke),
        Some(Command::Diagnose(args)) => diagnose::diagnose(&app?, &console, args),
        Some(Command::Provoke(args)) => diagnose::provoke(&app?, &console, args),
        Some(Command::Verify(args)) => diagnose::verify(&app?, &console, args),
        Some(Command::Init(args)) => setup::init(&app?, &console, args),
        Some(Command::Doctor) => setup::doctor(&app?, &console),
        Some(Command::Dashboard { out }) => setup::dashboard(&app?, &console, out),
        Some(Command::Ci(command)) => setup::ci(app, &console, command),
        Some(Command::Mcp) => (others.mcp)(app?).map(|()| Status::Fine),
        Some(Command::Completions { shell }) => setup::completions(&console, *shell),
        Some(Command::Man { out }) => setup::man(&console, out.as_deref()),
        Some(Command::Demo) => demo(&console, others, opening),
    }
}

/// Returns a sentence that says where the log is, if it goes to a file.
fn start_log(cli: &Cli) -> Result<Option<String>> {
    let Some(log) = logging::Log::requested(cli.verbose)? else { return Ok(None) };
    let opens_workbench = matches!(cli.command, None | Some(Command::Demo)) && console::has_terminal();
    if !opens_workbench {
        log.start_on_stderr();
        return Ok(None);
    }
    let whereabouts = format!("The log is in {}", log.start_in_file()?.display());
    console::notice(&whereabouts);
    Ok(Some(whereabouts))
}

fn rerun(app: &App, console: &Console, args: &RerunArgs) -> Result<Status> {
    let cancel = console::cancel_on_signal()?;
    let proposal = app.propose(&app.find_test(&args.test)?, &args.plan())?;
    console::notice(&format!(
        "Running `{}` {}",
        phrases::command(&proposal.command),
        phrases::folder(&proposal.folder)
    ));
    let answer = campaign(app, console, &proposal, &cancel)?;
    console
        .answer(|| plain::answer(console.look, &answer), || json::campaign::Rerun::new(console.look.lang, &answer))?;
    Ok(match answer.campaign.verdict() {
        Verdict::Transient => Status::Fine,
        Verdict::Flaky | Verdict::RealFailure => Status::Red,
        Verdict::Inconclusive => Status::Unknown,
    })
}

fn campaign(app: &App, console: &Console, proposal: &Proposal, cancel: &Cancel) -> Result<CampaignResult> {
    let answer = app
        .rerun(proposal, cancel, &mut |phase, so_far| console::progress(&plain::progress(console.look, phase, so_far)));
    console::progress("");
    answer
}

fn demo(console: &Console, others: Others, opening: Opening) -> Result<Status> {
    let cancel = console::cancel_on_signal()?;
    let demo = Demo::create()?;
    let root = demo.app.repo.root.display();
    console::notice(&format!("Made a throwaway project in {root}. Running its tests…"));
    demo.run_tests(&cancel, |answer| {
        console::notice(&format!(
            "  {:<32}{}",
            answer.campaign.test.leaf(),
            console.look.lang.summary(&answer.campaign)
        ));
    })?;
    if !console::has_terminal() || console.format == Format::Json {
        return history::history(&demo.app, console, &Default::default());
    }
    (others.screen)(
        demo.app.clone(),
        Opening {
            greeting: Some(format!("Press r to rerun this test and d to diagnose it, or edit the project in {root}")),
            ..opening
        },
    )?;
    Ok(Status::Fine)
}
