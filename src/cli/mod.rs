//! The command line. Each command calls one action of `app`, prints its answer and chooses an exit code.
//!
//! `grammar` and `args` say what can be typed, and `dispatch` below leads from there to the file of each command.

mod args;
mod ci;
mod console;
mod demo;
mod diagnose;
mod findings;
mod grammar;
mod help;
mod history;
mod hunt;
mod logging;
mod manual;
mod quarantine;
mod reports;
mod rerun;
mod runs;
mod setup;
mod status;
mod sync;

use crate::app::App;
use crate::json;
use crate::model::Lang;
use crate::output::Opening;
use anyhow::{Result, ensure};
use args::{BaselineCommand, Format};
use clap::FromArgMatches;
use console::Console;
use grammar::{Cli, Command};
use logging::Log;
use status::Status;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

/// The other front ends. The command line starts them, but does not import them.
#[derive(Clone, Copy)]
pub struct Others {
    pub screen: fn(Opening) -> Result<()>,
    pub mcp: fn(App) -> Result<()>,
}

pub fn main(args: Vec<OsString>, others: Others) -> ExitCode {
    let cli = Cli::from_arg_matches(&help::grammar().get_matches_from(args)).unwrap_or_else(|error| error.exit());
    match run(&cli, others) {
        Ok(status) => status.into(),
        Err(error) => {
            if cli.format == Format::Json {
                // The error may be that stdout cannot be written, and it is about to go to stderr in any case.
                let _ = console::print(&json::document(json::Refusal::from(&error)));
            }
            fail(&error)
        }
    }
}

/// Reports an error, and gives the exit code for it.
pub fn fail(error: &anyhow::Error) -> ExitCode {
    console::notice(&format!("flakelab: {error:#}"));
    Status::Refused.into()
}

fn run(cli: &Cli, others: Others) -> Result<Status> {
    check_usage(cli)?;
    let log_notice = start_log(cli)?;
    let opening = Opening {
        folder: ".".into(),
        store: cli.store.clone(),
        lang: cli.lang,
        greeting: log_notice,
        tour: None,
        theme: cli.theme.clone(),
        ascii: cli.ascii,
    };
    let Some(command) = &cli.command else {
        // The workbench draws first, and then opens the repository in the background.
        return (others.screen)(opening).map(|()| Status::Fine);
    };
    // Some commands work outside a repository, so an error here is raised only by those that need one.
    let app = open_app(cli);
    let lang = cli.lang.or_else(|| configured_lang(app.as_ref().ok()?)).unwrap_or_else(Lang::of_locale);
    if cli.ascii && matches!(cli.format, Format::Text | Format::Cards) {
        console::use_ascii();
    }
    dispatch(command, app, &Console::new(cli.format, lang), others, opening)
}

fn check_usage(cli: &Cli) -> Result<()> {
    ensure!(
        cli.command.is_some() || console::has_terminal(),
        "the workbench needs a terminal. Run `flakelab scan`, `flakelab rerun TEST` or `flakelab history` instead"
    );
    let extra_formats = cli.command.as_ref().map(Command::extra_formats).unwrap_or_default();
    ensure!(
        matches!(cli.format, Format::Text | Format::Json) || extra_formats.contains(&cli.format),
        "this command has no {} format. Use text or json",
        cli.format
    );
    Ok(())
}

/// Starts the log, if one is wanted. On stderr it would be drawn over the workbench, so there it goes to a file, and
/// the sentence that is returned says which.
fn start_log(cli: &Cli) -> Result<Option<String>> {
    let Some(log) = Log::requested(cli.verbose)? else { return Ok(None) };
    let opens_workbench = matches!(cli.command, None | Some(Command::Demo)) && console::has_terminal();
    if !opens_workbench {
        log.start_on_stderr();
        return Ok(None);
    }
    let notice = format!("The log is in {}", log.start_in_file()?.display());
    console::notice(&notice);
    Ok(Some(notice))
}

fn open_app(cli: &Cli) -> Result<App> {
    let app = App::open(Path::new("."), cli.store.as_deref())?;
    tracing::debug!(version = env!("CARGO_PKG_VERSION"), root = %app.repo.root.display(), "opened the repository");
    Ok(app)
}

/// A config that cannot be read is passed over here. The command that needs the rest of it reports the error.
fn configured_lang(app: &App) -> Option<Lang> {
    app.config().ok()?.lang
}

fn dispatch(
    command: &Command,
    app: Result<App>,
    console: &Console,
    others: Others,
    opening: Opening,
) -> Result<Status> {
    match command {
        Command::Scan(args) => findings::scan(&app?, console, args),
        Command::Rerun(args) => rerun::rerun(&app?, console, args),
        Command::Diagnose(args) => diagnose::diagnose(&app?, console, args),
        Command::Hunt(args) => hunt::hunt(app?, console, args),
        Command::Provoke(args) => diagnose::provoke(&app?, console, args),
        Command::Verify(args) => diagnose::verify(&app?, console, args),
        Command::Blame(args) => diagnose::blame(&app?, console, args),
        Command::History(args) => history::history(&app?, console, args),
        Command::Sync(args) => sync::sync(&app?, console, args),
        Command::Import(args) => reports::import(&app?, console, args),
        Command::Export(args) => reports::export(&app?, console, args),
        Command::Run(args) => runs::run(app?, console, args),
        Command::Gate(args) => runs::gate(&app?, console, args),
        Command::Runs(args) => runs::runs(&app?, console, args),
        Command::Quarantine { command } => quarantine::quarantine(&app?, console, command.as_ref()),
        Command::Baseline(BaselineCommand::Findings(args)) => findings::baseline(&app?, console, args),
        Command::Baseline(BaselineCommand::Run(args)) => runs::pin(&app?, console, args),
        Command::Rules { id } => findings::rules(app.as_ref().ok(), console, id.as_deref()),
        Command::Trust { revoke: false } => setup::trust(&app?, console),
        Command::Trust { revoke: true } => setup::revoke_trust(&app?, console),
        Command::Demo => demo::demo(console, others.screen, opening),
        Command::Init(args) => setup::init(&app?, console, args),
        Command::Doctor => setup::doctor(&app?, console),
        Command::Dashboard { out } => ci::dashboard(&app?, console, out),
        Command::Ci(command) => ci::step(app, console, command),
        Command::Mcp => (others.mcp)(app?).map(|()| Status::Fine),
        Command::Completions { shell } => manual::completions(console, *shell),
        Command::Man { out: None } => manual::print_page(console),
        Command::Man { out: Some(folder) } => manual::write_pages(console, folder),
    }
}
