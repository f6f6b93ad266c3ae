//! The options of `diagnose`, `provoke`, `verify` and `blame`.

use super::conditions::ConditionArgs;
use super::one_of;
use crate::app::DiagnosisRequest;
use crate::campaign::Plan;
use crate::model::diagnosis::Cause;
use crate::model::{Isolation, time};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use std::time::Duration;

/// The test, and how its attempts run. All these commands take these.
#[derive(Args)]
pub struct ExperimentArgs {
    /// A test ID (PATH::NAME), PATH:LINE, the name that CI printed, or a part of a name that only one test has
    pub test: String,
    #[command(flatten)]
    pub attempts: AttemptArgs,
}

// How attempts run under conditions. A doc comment here would replace a command's description in `--help`.
#[derive(Args)]
pub struct AttemptArgs {
    /// Attempts at once, where they cannot collide [default: one per core]
    #[arg(long, value_name = "J", value_parser = Plan::parse_jobs)]
    jobs: Option<u32>,
    /// How long a test may take in one attempt [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = Plan::parse_seconds)]
    timeout: Option<Duration>,
    /// How attempts are kept apart [default: namespace where it works, else copy]
    #[arg(long, value_name = "LEVEL", value_parser = one_of!(Isolation))]
    isolation: Option<Isolation>,
    /// Let attempts use this machine's network, one at a time, in place of a private one
    #[arg(long)]
    host_network: bool,
}

impl AttemptArgs {
    pub fn plan(&self) -> Plan {
        let default = Plan::for_experiments();
        Plan {
            jobs: self.jobs,
            timeout: self.timeout.unwrap_or(default.timeout),
            isolation: self.isolation,
            host_network: self.host_network,
            ..default
        }
    }
}

#[derive(Args)]
pub struct DiagnoseArgs {
    #[command(flatten)]
    pub experiment: ExperimentArgs,
    /// How long to experiment, after the build: seconds, or a span such as 10m [default: 2m]
    #[arg(long, value_name = "TIME", value_parser = parse_budget)]
    pub budget: Option<Duration>,
    /// Look only for these causes
    #[arg(long, value_name = "CAUSE,…", value_delimiter = ',', value_parser = sought_cause())]
    only: Vec<Cause>,
    /// Do not look for these causes
    #[arg(long, value_name = "CAUSE,…", value_delimiter = ',', value_parser = sought_cause(), hide_possible_values = true)]
    skip: Vec<Cause>,
    /// Start anew, rather than go on from earlier diagnoses of the same code
    #[arg(long)]
    restart: bool,
    /// Run and load no other test
    #[arg(long)]
    alone: bool,
    /// Also copy the answer to the clipboard, as a Markdown bug report
    #[arg(long)]
    pub copy: bool,
}

impl DiagnoseArgs {
    pub fn request(&self) -> DiagnosisRequest {
        DiagnosisRequest {
            only: self.only.clone(),
            skip: self.skip.clone(),
            restart: self.restart,
            is_alone: self.alone,
            host_network: self.experiment.attempts.host_network,
        }
    }
}

fn sought_cause() -> impl TypedValueParser<Value = Cause> {
    // One search finds both `timing` and `fragile`.
    let alias_of = |cause| (cause == Cause::Timing).then_some(Cause::Fragile.as_str());
    let values = Cause::SOUGHT.iter().map(|&cause| PossibleValue::new(cause.as_str()).aliases(alias_of(cause)));
    let sought = |cause| if cause == Cause::Fragile { Cause::Timing } else { cause };
    PossibleValuesParser::new(values).try_map(move |word| word.parse::<Cause>().map(sought))
}

#[derive(Args)]
pub struct VerifyArgs {
    #[command(flatten)]
    pub experiment: ExperimentArgs,
    /// How long to go on, after the build [default: 2m]
    #[arg(long, value_name = "TIME", value_parser = parse_budget)]
    pub budget: Option<Duration>,
    /// Verify again on every save, until Ctrl-C
    #[arg(long)]
    pub watch: bool,
}

#[derive(Args)]
pub struct BlameArgs {
    #[command(flatten)]
    pub experiment: ExperimentArgs,
    /// Look at the work since the merge base with REV [default: the default branch; on that branch with nothing
    /// uncommitted, 30 commits before the test's first stored failure]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// How long to go on, builds included: seconds, or a span such as 30m [default: 10m]
    #[arg(long, value_name = "TIME", value_parser = parse_budget)]
    pub budget: Option<Duration>,
}

#[derive(Args)]
pub struct ProvokeArgs {
    #[command(flatten)]
    pub experiment: ExperimentArgs,
    /// The most attempts; it stops at the first failure
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    pub runs: u32,
    #[command(flatten)]
    pub conditions: ConditionArgs,
}

pub(super) fn parse_budget(typed: &str) -> Result<Duration, String> {
    if let Ok(seconds) = Plan::parse_seconds(typed) {
        return Ok(seconds);
    }
    let millis = time::parse_span(typed)?;
    Ok(Duration::from_millis(millis.max(1) as u64))
}
