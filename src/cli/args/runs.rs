//! The options of `run`, `gate`, `runs` and `baseline run`.

use super::reports::OriginArgs;
use crate::app::{GateOptions, GateRequest, OwnCommandRequest, RunRequest};
use crate::campaign::Plan;
use crate::model::Shard;
use crate::suite::Select;
use clap::Args;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct RunArgs {
    /// Where COMMAND writes its reports: files, folders, or globs in quotes
    #[arg(long, value_name = "PATH", num_args = 1..)]
    report: Vec<PathBuf>,
    /// An exit code with which COMMAND says that tests failed and nothing else did; may be given several times
    #[arg(long, value_name = "CODE", value_parser = clap::value_parser!(u8).range(1..))]
    failure_code: Vec<u8>,
    /// COMMAND runs only a part of the suite, so no test counts as dropped
    #[arg(long)]
    partial: bool,
    /// `changed` for the tests that the diff can affect, or `covers:ID` for a key of `covers` in config
    #[arg(long, value_name = "WHICH")]
    select: Option<Select>,
    /// For `--select changed`: since the merge base with REV [default: the default branch]
    #[arg(long, value_name = "REV", requires = "select")]
    base: Option<String>,
    /// Run one of N shares of the tests
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Rerun each failed test alone, up to N times [default: from config, else 0]
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    /// How long a runner may go without a test starting or ending [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = Plan::parse_seconds)]
    timeout: Option<Duration>,
    /// Write the run's events, so that `gate` can join them with those of other shards
    #[arg(long, value_name = "FILE")]
    pub events: Option<PathBuf>,
    /// Say what would run and why, and run nothing
    #[arg(long)]
    pub dry_run: bool,
    /// The branch to file the run under [default: the one checked out, else the CI's]
    #[arg(long)]
    branch: Option<String>,
    #[command(flatten)]
    pub judging: JudgingArgs,
    /// Your own test command, in place of the built-in runners [default: run.command in config, if it is set]
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

impl RunArgs {
    pub fn request(&self) -> RunRequest {
        RunRequest {
            own: OwnCommandRequest {
                argv: self.command.clone(),
                reports: self.report.clone(),
                failure_codes: self.failure_code.clone(),
                is_partial: self.partial,
            },
            select: self.select.clone(),
            base: self.base.clone(),
            shard: self.shard,
            retries: self.retries,
            timeout: self.timeout,
            judging: self.judging.options(self.branch.clone()),
        }
    }

    /// The files that the run writes. They are not inputs of its tests.
    pub fn written_files(&self) -> impl Iterator<Item = &PathBuf> {
        let reports = [&self.events, &self.judging.junit, &self.judging.summary];
        self.judging.coverage.iter().chain(reports.into_iter().flatten())
    }
}

#[derive(Args)]
pub struct GateArgs {
    /// Reports, folders, .gz or .zip files, or - for standard input
    files: Vec<PathBuf>,
    /// The reports cover only a part of the suite, so no test counts as dropped
    #[arg(long)]
    partial: bool,
    /// How many reports there must be. Events from `flakelab run --shard` say so themselves
    #[arg(long, value_name = "N")]
    expect: Option<usize>,
    #[command(flatten)]
    pub judging: JudgingArgs,
    #[command(flatten)]
    origin: OriginArgs,
}

impl GateArgs {
    pub fn request(&self) -> GateRequest {
        GateRequest {
            files: self.files.clone(),
            origin: self.origin.origin(),
            partial: self.partial,
            expect: self.expect,
            judging: self.judging.options(self.origin.branch.clone()),
        }
    }
}

// `run` and `gate` share these options. A doc comment here would replace their descriptions in `--help`.
#[derive(Args)]
pub struct JudgingArgs {
    /// Let a test through that failed in the baseline too
    #[arg(long)]
    allow_still_failing: bool,
    /// An LCOV, Cobertura, JaCoCo or Go coverage report; may be given several times
    #[arg(long, value_name = "FILE")]
    coverage: Vec<PathBuf>,
    /// Also write the run as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Also append the run as Markdown, such as to a job's summary
    #[arg(long, value_name = "FILE")]
    pub summary: Option<PathBuf>,
    /// A name under which runs have baselines of their own [default: the repository's]
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// The deployment that was tested, for the record
    #[arg(long, value_name = "URL")]
    target_url: Option<String>,
    /// Leave the quarantine file as it is
    #[arg(long)]
    no_auto_quarantine: bool,
}

impl JudgingArgs {
    fn options(&self, branch: Option<String>) -> GateOptions {
        GateOptions {
            project: self.project.clone(),
            branch,
            target_url: self.target_url.clone(),
            coverage: self.coverage.clone(),
            allow_still_failing: self.allow_still_failing,
            no_auto_quarantine: self.no_auto_quarantine,
        }
    }
}

#[derive(Args)]
pub struct RunsArgs {
    /// The start of a run's ID, or `latest`
    pub run: Option<String>,
    /// Compare with this run instead of the baseline
    #[arg(long, value_name = "RUN")]
    pub against: Option<String>,
}

#[derive(Args)]
pub struct PinArgs {
    /// The start of a run's ID
    #[arg(default_value = "latest")]
    pub run: String,
    /// Take the pin away
    #[arg(long, conflicts_with = "run")]
    pub clear: bool,
}
