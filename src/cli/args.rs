//! The command line's grammar.

use super::diagnose::{DiagnoseArgs, ProvokeArgs, VerifyArgs};
use super::run_args::{GateArgs, QuarantineCommand, RunArgs, RunsArgs};
use super::setup::{Ci, InitArgs};
use crate::app::{Order, origin};
use crate::campaign::Plan;
use crate::git::Scope;
use crate::model::{Company, Isolation, Lang, Millis, Origin, Shard, Signal, Threshold, string_enum, time};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use std::path::PathBuf;
use std::time::Duration;

string_enum! {
    Format {
        Text = "text",
        Json = "json",
 Cards = "cards",
 Markdown = "markdown",
 Sarif = "sarif",
 Github = "github",
        Junit = "junit",
    }
}

/// A parser for a `string_enum!` enum, whose spellings `--help` then lists.
macro_rules! one_of {
    ($words:ty) => {
        PossibleValuesParser::new(<$words>::ALL.iter().map(|word| word.as_str())).try_map(|word| word.parse::<$words>())
    };
}

pub(super) use one_of;

/// A terminal workbench for flaky tests. With no command, opens the workbench.
#[derive(Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "Examples:\n  flakelab\n  flakelab rerun test_settles\n  flakelab diagnose test_settles\n\nExit codes: 0 fine, 1 something is red, 2 bad usage or input, 3 could not find out."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// How to print the answer; beyond text and json, these are for `scan`, `run`, `gate`, `runs` and `diagnose`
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
    #[command(
        after_help = "Examples:\n  flakelab scan\n  flakelab scan --staged --fail-on medium\n  flakelab scan --base origin/main --rerun=20 --format github"
    )]
    Scan(ScanArgs),
    /// Rerun one test in isolation until there is a verdict
    #[command(
        after_help = "Examples:\n  flakelab rerun tests/test_pay.py::test_settles\n  flakelab rerun pkg/queue_test.go:42 --with file\n  flakelab rerun settles --runs 1000 --no-early-exit"
    )]
    Rerun(RerunArgs),
    /// Experiment on a test until its cause can be named, and give a reproducer
    #[command(
        after_help = "Examples:\n  flakelab diagnose test_settles\n  flakelab diagnose TestDrain --budget 10m --format markdown > bug.md"
    )]
    Diagnose(DiagnoseArgs),
    /// Run a test under given conditions, and exit with 1 if it fails. This is what a reproducer calls
    #[command(
        after_help = "Examples:\n  flakelab provoke test_total --after test_switch_currency\n  flakelab provoke test_receipt --zone Pacific/Kiritimati"
    )]
    Provoke(ProvokeArgs),
    /// Replay a test's known trigger until its earlier failure rate is ruled out
    #[command(after_help = "Examples:\n  flakelab verify test_settles\n  flakelab verify test_settles --watch")]
    Verify(VerifyArgs),
    /// Show what campaigns and imported reports say of each test
    #[command(
        after_help = "Examples:\n  flakelab history --signal strong_flake --since 7d\n  flakelab history test_settles\n  flakelab history prune --older-than 90d"
    )]
    History(HistoryArgs),
    /// Read test reports into the history
    #[command(
        after_help = "Examples:\n  flakelab import artifacts.zip --commit 4f2a9c1 --branch main\n  go test -json ./... | flakelab import -"
    )]
    Import(ImportArgs),
    /// Write the history as bsmr.build.v1.BuildEvent JSON Lines
    #[command(after_help = "Examples:\n  flakelab export --out history.jsonl\n  flakelab export --run latest")]
    Export {
        /// A file to write [default: standard output]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// Only this run: the start of its ID, or `latest`
        #[arg(long)]
        run: Option<String>,
    },
    /// Run the repository's tests, hold them against the baseline run, and gate
    #[command(
        after_help = "Examples:\n  flakelab run\n  flakelab run --select changed\n  flakelab run --shard 2/3 --events shard-2.jsonl"
    )]
    Run(RunArgs),
    /// Judge reports that were made elsewhere, as one run
    #[command(
        after_help = "Examples:\n  flakelab gate junit.xml --coverage lcov.info\n  flakelab gate shard-*.jsonl --format markdown"
    )]
    Gate(GateArgs),
    /// List the stored runs, show one, or compare two
    #[command(after_help = "Examples:\n  flakelab runs\n  flakelab runs latest --against 4f2a9c1e")]
    Runs(RunsArgs),
    /// The flaky tests whose known failures the gate tolerates
    #[command(
        after_help = "Examples:\n  flakelab quarantine list\n  flakelab quarantine add test_settles --reason 'races the gateway'"
    )]
    Quarantine {
        #[command(subcommand)]
        command: Option<QuarantineCommand>,
    },
    /// Accept today's findings, or pin a run
    #[command(subcommand, after_help = "Examples:\n  flakelab baseline findings\n  flakelab baseline run 4f2a9c1e")]
    Baseline(Baseline),
    /// List the rules, or explain one
    #[command(after_help = "Examples:\n  flakelab rules\n  flakelab rules hard-sleep")]
    Rules { id: Option<String> },
    /// Let `scan.rerun` in config run this repository's tests, until its runner settings change
    #[command(after_help = "Examples:\n  flakelab trust\n  flakelab trust --revoke")]
    Trust {
        /// Withdraw it, and every command approved in the workbench
        #[arg(long)]
        revoke: bool,
    },
    /// Open the workbench on a throwaway project with flaky, broken and sound tests
    #[command(after_help = "Examples:\n  flakelab demo")]
    Demo,
    /// Show the runners that were found, and write a commented config
    #[command(after_help = "Examples:\n  flakelab init\n  flakelab init --github")]
    Init(InitArgs),
    /// Check the runners, the isolation, the store and the rest, and say how to mend each
    #[command(after_help = "Examples:\n  flakelab doctor")]
    Doctor,
    /// Write a static page of the runs, the flakes, the quarantine and coverage
    #[command(after_help = "Examples:\n  flakelab dashboard --out public")]
    Dashboard {
        /// The folder for index.html
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// The steps of the GitHub workflows that talk to GitHub, through gh
    #[command(
        subcommand,
        after_help = "Examples:\n  flakelab ci history --branch main\n  flakelab ci propose quarantine.yml --branch main"
    )]
    Ci(Ci),
    /// Serve what is stored to an agent, over the Model Context Protocol on stdio. It runs nothing
    #[command(after_help = "Examples:\n  flakelab mcp")]
    Mcp,
    /// Print a shell's completions
    #[command(
        after_help = "Examples:\n  flakelab completions bash > ~/.local/share/bash-completion/completions/flakelab"
    )]
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    #[command(after_help = "Examples:\n  flakelab man | man -l -\n  flakelab man --out ~/.local/share/man/man1")]
    Man {
        /// Write a page for each command to this folder instead
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
}

#[derive(Args, Default)]
#[command(disable_help_subcommand = true)]
pub struct HistoryArgs {
    /// One test, with its timeline
    pub test: Option<String>,
    /// Only tests with this signal
    #[arg(long, value_parser = one_of!(Signal))]
    pub signal: Option<Signal>,
    /// Only tests that have run on this branch
    #[arg(long)]
    pub branch: Option<String>,
    /// Only tests that have run within this span, such as 7d
    #[arg(long, value_name = "SPAN", value_parser = time::parse_span)]
    pub since: Option<Millis>,
    #[arg(long, default_value = "worst", value_parser = one_of!(Order))]
    pub sort: Order,
    #[command(subcommand)]
    pub prune: Option<Prune>,
}

#[derive(Subcommand)]
pub enum Prune {
    /// Delete old attempts. Nothing else deletes
    Prune {
        /// A span, such as 90d
        #[arg(long, value_name = "SPAN", value_parser = time::parse_span)]
        older_than: Millis,
    },
}

#[derive(Args)]
pub struct ImportArgs {
    /// Reports, folders, .gz or .zip files, or - for standard input
    #[arg(default_value = "-")]
    pub files: Vec<PathBuf>,
    /// When the tests ran, for a report that does not say [default: now]
    #[arg(long, value_name = "TIME", value_parser = |text: &str| time::parse(text).ok_or("give a time such as 2026-01-31T12:00:00Z"))]
    pub at: Option<Millis>,
    #[command(flatten)]
    pub origin: OriginArgs,
}

#[derive(Args)]
pub struct OriginArgs {
    /// The commit that was tested. This and the next six default to the CI's variables, never to HEAD
    #[arg(long)]
    pub commit: Option<String>,
    #[arg(long)]
    pub branch: Option<String>,
    #[arg(long)]
    pub workflow: Option<String>,
    #[arg(long)]
    pub job: Option<String>,
    #[arg(long, value_name = "I/N")]
    pub shard: Option<String>,
    #[arg(long)]
    pub platform: Option<String>,
    /// The CI's ID for this run of the job
    #[arg(long, value_name = "ID")]
    pub run: Option<String>,
    /// Ignore the CI's variables: the reports were downloaded from another run
    #[arg(long)]
    pub no_ci_variables: bool,
}

impl OriginArgs {
    pub fn origin(&self) -> Origin {
        let ci = origin::from_ci(|name| std::env::var(name).ok().filter(|_| !self.no_ci_variables));
        let or = |given: &Option<String>, usual| given.clone().or(usual);
        Origin {
            commit: or(&self.commit, ci.commit),
            branch: or(&self.branch, ci.branch),
            workflow: or(&self.workflow, ci.workflow),
            job: or(&self.job, ci.job),
            shard: or(&self.shard, ci.shard),
            platform: or(&self.platform, ci.platform),
            run: or(&self.run, ci.run),
            target: None,
        }
    }
}

#[derive(Subcommand)]
pub enum Baseline {
    /// Hide today's findings, in every test file unless a scope is given, so that only new ones show
    Findings(BaselineArgs),
    /// Pin a run as the one that later runs are held against
    Run {
        /// The start of a run's ID
        #[arg(default_value = "latest")]
        run: String,
        /// Take the pin away
        #[arg(long, conflicts_with = "run")]
        clear: bool,
    },
}

#[derive(Args)]
pub struct BaselineArgs {
    #[command(flatten)]
    pub scope: ScopeArgs,
    /// Accept nothing, and remove the entries that no longer match a finding
    #[arg(long, conflicts_with = "ScopeArgs")]
    pub prune: bool,
}

#[derive(Args)]
#[group(multiple = false)]
pub struct ScopeArgs {
    /// Only what is staged
    #[arg(long)]
    staged: bool,
    /// Everything since the merge base with REV
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Every line of every test file
    #[arg(long)]
    all: bool,
}

impl ScopeArgs {
    pub fn scope(&self) -> Option<Scope> {
        self.base.clone().map(Scope::Base).or(self.staged.then_some(Scope::Staged)).or(self.all.then_some(Scope::All))
    }
}

#[derive(Args)]
pub struct ScanArgs {
    #[command(flatten)]
    pub scope: ScopeArgs,
    /// Exit with 1 if a finding that is not hidden is this severe or worse [default: from config, else none]
    #[arg(long, value_name = "SEVERITY", value_parser = one_of!(Threshold))]
    pub fail_on: Option<Threshold>,
    /// Rerun each flagged test N times against the working tree, and fold the verdict into its findings
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "5")]
    pub rerun: Option<u32>,
    /// Also list the findings that the baseline or a comment hides
    #[arg(long)]
    pub show_hidden: bool,
    /// Also copy the answer to the clipboard
    #[arg(long)]
    pub copy: bool,
}

#[derive(Args)]
pub struct RerunArgs {
    /// A test ID (PATH::NAME), PATH:LINE, or a part of a name that only one test has
    pub test: String,
    /// Attempts to make [default: until 299 passes, 30 attempts without one, or 60 s]
    #[arg(long, value_name = "N")]
    runs: Option<u32>,
    /// Attempts at once, where they cannot collide [default: one per core]
    #[arg(long, value_name = "J", value_parser = Plan::parse_jobs)]
    jobs: Option<u32>,
    /// How long the test may take in one attempt [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = Plan::parse_seconds)]
    timeout: Option<Duration>,
    /// How long the build may take [default: 1800]
    #[arg(long, value_name = "SECONDS", value_parser = Plan::parse_seconds)]
    build_timeout: Option<Duration>,
    /// The tests to run it among; only the named one is judged
    #[arg(long, value_name = "COMPANY", default_value = "alone", value_parser = one_of!(Company))]
    with: Company,
    /// Go on after a mixed result, to measure the failure rate
    #[arg(long)]
    no_early_exit: bool,
    /// How attempts are kept apart [default: namespace where it works, else copy]
    #[arg(long, value_name = "LEVEL", value_parser = one_of!(Isolation))]
    isolation: Option<Isolation>,
    /// Start a fresh process for every attempt, and never fork one
    #[arg(long)]
    fresh: bool,
    /// Make one of N shares of the attempts; `gate` joins their exports
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

impl RerunArgs {
    pub fn plan(&self) -> Plan {
        let usual = Plan::default();
        Plan {
            runs: self.shard.map(|shard| shard.share(self.runs.unwrap_or(usual.planned())).max(1)).or(self.runs),
            shard: self.shard,
            jobs: self.jobs,
            timeout: self.timeout.unwrap_or(usual.timeout),
            build_timeout: self.build_timeout.unwrap_or(usual.build_timeout),
            early_exit: !self.no_early_exit,
            company: self.with,
            isolation: self.isolation,
            fresh: self.fresh,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::CommandFactory;
    #[test]
    fn the_manual_lists_every_command_and_each_has_examples_that_parse() {
        let cli = Cli::command();
        let table: String = cli
            .get_subcommands()
            .map(|it| format!("| `{}` | {} |\n", it.get_name(), it.get_about().unwrap()))
            .collect();
        assert!(
            include_str!("../../docs/commands.md").contains(&format!("--- |\n{table}\n")),
            "docs/commands.md should have:\n{table}"
        );
        for command in cli.get_subcommands() {
            let examples = command.get_after_help().unwrap_or_else(|| panic!("{command} has no examples")).to_string();
            for example in examples
                .lines()
                .skip(1)
                .flat_map(|line| line.split(['|', '>']))
                .filter(|it| it.trim().starts_with("flakelab"))
            {
                assert!(Cli::try_parse_from(shell_words::split(example).unwrap()).is_ok(), "{example}");
            }
        }
    }
}
