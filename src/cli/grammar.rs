//! The global options and the list of commands. Each command's own options are in `args`.

use super::args::diagnose::{BlameArgs, DiagnoseArgs, ProvokeArgs, VerifyArgs};
use super::args::findings::ScanArgs;
use super::args::history::{HistoryArgs, SyncArgs};
use super::args::hunt::HuntArgs;
use super::args::quarantine::QuarantineCommand;
use super::args::reports::{ExportArgs, ImportArgs};
use super::args::rerun::RerunArgs;
use super::args::runs::{GateArgs, RunArgs, RunsArgs};
use super::args::setup::{CiCommand, InitArgs};
use super::args::{BaselineCommand, Format, one_of};
use crate::model::Lang;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use std::path::PathBuf;

/// The text that ends a command's `--help`. A test checks that every example parses.
macro_rules! examples {
    ($($example:literal),+ $(,)?) => {
        concat!("Examples:" $(, "\n  ", $example)+)
    };
}

/// A terminal workbench for flaky tests. With no command, opens the workbench.
#[derive(Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = concat!(
        examples!["flakelab", "flakelab rerun test_settles", "flakelab diagnose test_settles"],
        "\n\nExit codes: 0 fine, 1 something is red, 2 bad usage or input, 3 could not find out."
    )
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// How to print the answer. Every command has text and json; `scan`, `hunt`, `run`, `gate`, `runs`, `rules` and
    /// `diagnose` have more
    #[arg(long, global = true, default_value = "text", value_parser = one_of!(Format), display_order = 100)]
    pub format: Format,
    /// The language of findings and verdicts [default: from config, else the locale]
    #[arg(long, global = true, value_parser = one_of!(Lang), display_order = 102)]
    pub lang: Option<Lang>,
    /// The folder that holds the history [default: flakelab/ in git's own folder]
    #[arg(
        long,
        global = true,
        env = "FLAKELAB_STORE",
        hide_env_values = true,
        value_name = "FOLDER",
        display_order = 101
    )]
    pub store: Option<PathBuf>,
    /// The workbench's theme: default, dark, light, high-contrast, colour-blind-safe, or one of your own
    #[arg(
        long,
        global = true,
        env = "FLAKELAB_THEME",
        hide_env_values = true,
        value_name = "NAME",
        display_order = 103
    )]
    pub theme: Option<String>,
    /// Draw with plain ASCII
    #[arg(long, global = true, display_order = 104)]
    pub ascii: bool,
    /// Log each command that is started and each decision, on stderr; FLAKELAB_LOG takes a finer filter
    #[arg(long, global = true, display_order = 105)]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// List risky test code on added lines; by default in all uncommitted work, untracked files included
    #[command(after_help = examples![
        "flakelab scan",
        "flakelab scan --staged --fail-on medium",
        "flakelab scan --base origin/main --rerun=20 --format github",
    ])]
    Scan(ScanArgs),
    /// Find flaky tests that nobody has named, by running the suite in other orders and under other conditions
    #[command(after_help = examples![
        "flakelab hunt",
        "flakelab hunt --select changed --format github",
        "flakelab hunt tests/api --budget 30m --shard 2/3",
    ])]
    Hunt(HuntArgs),
    /// Rerun one test in isolation until there is a verdict
    #[command(after_help = examples![
        "flakelab rerun tests/test_pay.py::test_settles",
        "flakelab rerun pkg/queue_test.go:42 --with file",
        "flakelab rerun settles --runs 1000 --no-early-exit",
    ])]
    Rerun(RerunArgs),
    /// Experiment on a test until its cause can be named, and give a reproducer
    #[command(after_help = examples![
        "flakelab diagnose test_settles",
        "flakelab diagnose TestDrain --budget 10m --format markdown > bug.md",
    ])]
    Diagnose(DiagnoseArgs),
    /// Run a test under given conditions, and exit with 1 if it fails. This is what a reproducer calls
    #[command(after_help = examples![
        "flakelab provoke test_total --after test_switch_currency",
        "flakelab provoke test_receipt --zone Pacific/Kiritimati",
    ])]
    Provoke(ProvokeArgs),
    /// Replay a test's known trigger until its earlier failure rate is ruled out
    #[command(after_help = examples!["flakelab verify test_settles", "flakelab verify test_settles --watch"])]
    Verify(VerifyArgs),
    /// Find out whether the work since a base has made a test fail, and which commit did
    #[command(after_help = examples!["flakelab blame test_settles", "flakelab blame TestDrain --base v2.1 --budget 30m"])]
    Blame(BlameArgs),
    /// Show what campaigns and imported reports say of each test
    #[command(after_help = examples![
        "flakelab history --signal strong_flake --since 7d",
        "flakelab history test_settles",
        "flakelab history prune --older-than 90d",
    ])]
    History(HistoryArgs),
    /// Share the history with the team, through refs of its own on a git remote. No log is sent
    #[command(after_help = examples!["flakelab sync", "flakelab sync upstream --pull-only"])]
    Sync(SyncArgs),
    /// Read test reports into the history
    #[command(after_help = examples![
        "flakelab import artifacts.zip --commit 4f2a9c1 --branch main",
        "go test -json ./... | flakelab import -",
    ])]
    Import(ImportArgs),
    /// Write the history as bsmr.build.v1.BuildEvent JSON Lines
    #[command(after_help = examples!["flakelab export --out history.jsonl", "flakelab export --run latest"])]
    Export(ExportArgs),
    /// Run the repository's tests, compare them with the baseline run, and say whether the build may pass
    #[command(after_help = examples![
        "flakelab run",
        "flakelab run --report junit.xml -- make test",
        "flakelab run --select changed",
        "flakelab run --shard 2/3 --events shard-2.jsonl",
    ])]
    Run(RunArgs),
    /// Judge reports that were made elsewhere, as one run
    #[command(after_help = examples![
        "flakelab gate junit.xml --coverage lcov.info",
        "flakelab gate shard-*.jsonl --format markdown",
    ])]
    Gate(GateArgs),
    /// List the stored runs, show one, or compare two
    #[command(after_help = examples!["flakelab runs", "flakelab runs latest --against 4f2a9c1e"])]
    Runs(RunsArgs),
    /// List or change the flaky tests whose known failures do not fail the build
    #[command(after_help = examples![
        "flakelab quarantine list",
        "flakelab quarantine add test_settles --reason 'races the gateway'",
        "flakelab quarantine add test_pay --reason 'flaky in CI' --match busy --owner @pay --until 6w",
        "flakelab quarantine release --ready",
    ])]
    Quarantine {
        #[command(subcommand)]
        command: Option<QuarantineCommand>,
    },
    /// Accept today's findings, or choose the run that later runs are compared with
    #[command(subcommand, after_help = examples!["flakelab baseline findings", "flakelab baseline run 4f2a9c1e"])]
    Baseline(BaselineCommand),
    /// List the rules, or explain one
    #[command(after_help = examples!["flakelab rules", "flakelab rules hard-sleep"])]
    Rules {
        /// The rule to explain
        id: Option<String>,
    },
    /// Let `scan.rerun` in config run this repository's tests, until its runner settings change
    #[command(after_help = examples!["flakelab trust", "flakelab trust --revoke"])]
    Trust {
        /// Withdraw it, and every command approved in the workbench
        #[arg(long)]
        revoke: bool,
    },
    /// Open the workbench on a throwaway project with flaky, broken and sound tests
    #[command(after_help = examples!["flakelab demo"])]
    Demo,
    /// Show the runners that were found, and write a commented config
    #[command(after_help = examples!["flakelab init", "flakelab init --github"])]
    Init(InitArgs),
    /// Check the runners, the isolation, the store and the rest, and say how to mend each
    #[command(after_help = examples!["flakelab doctor"])]
    Doctor,
    /// Write a static page of the runs, the flakes, the quarantine and coverage
    #[command(after_help = examples!["flakelab dashboard --out public"])]
    Dashboard {
        /// The folder for index.html
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Do the steps of the generated workflows that talk to GitHub, through gh
    #[command(subcommand, after_help = examples![
        "flakelab ci history --branch main",
        "flakelab ci propose quarantine.yml --branch main",
    ])]
    Ci(CiCommand),
    /// Serve what is stored to an agent, over the Model Context Protocol on stdio. It runs nothing
    #[command(after_help = examples!["flakelab mcp"])]
    Mcp,
    /// Print a shell's completions
    #[command(after_help = examples![
        "flakelab completions bash > ~/.local/share/bash-completion/completions/flakelab",
    ])]
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    #[command(after_help = examples!["flakelab man | man -l -", "flakelab man --out ~/.local/share/man/man1"])]
    Man {
        /// Write a page for each command to this folder instead
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
}

impl Command {
    /// The formats that the command can print, besides text and JSON.
    pub fn extra_formats(&self) -> &'static [Format] {
        match self {
            Self::Scan(_) => &[Format::Cards, Format::Markdown, Format::Sarif, Format::Github],
            Self::Run(_) | Self::Gate(_) | Self::Runs(_) => &[Format::Markdown, Format::Github, Format::Junit],
            Self::Hunt(_) => &[Format::Markdown, Format::Github],
            Self::Rules { .. } | Self::Diagnose(_) => &[Format::Markdown],
            _ => &[],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::CommandFactory;

    #[test]
    fn the_manual_lists_every_command() {
        let mut table = String::new();
        for command in Cli::command().get_subcommands() {
            table += &format!("| `{}` | {} |\n", command.get_name(), command.get_about().unwrap());
        }
        let manual = include_str!("../../docs/commands.md");
        assert!(manual.contains(&format!("--- |\n{table}\n")), "docs/commands.md should have:\n{table}");
    }

    #[test]
    fn every_command_has_examples_that_parse() {
        for command in Cli::command().get_subcommands() {
            let help = command.get_after_help().unwrap_or_else(|| panic!("{command} has no examples")).to_string();
            let shell_commands = help.lines().flat_map(|line| line.split(['|', '>']));
            for example in shell_commands.filter(|words| words.trim().starts_with("flakelab")) {
                assert!(Cli::try_parse_from(shell_words::split(example).unwrap()).is_ok(), "{example}");
            }
        }
    }
}
