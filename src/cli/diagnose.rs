//! The commands about causes: `diagnose`, `provoke` and `verify`.

use super::Status;
use super::args::{Format, one_of};
use super::console::{self, Console};
use crate::app::{App, BUDGET, Proposal, clipboard};
use crate::campaign::Plan;
use crate::model::diagnosis::{Replay, ReplayResult, Trigger, Twice};
use crate::model::time::Moment;
use crate::model::{Isolation, text, time};
use crate::output::{Look, diagnosis as pages, json, phrases};
use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use std::time::Duration;

#[derive(Args)]
pub struct Subject {
    /// A test ID (PATH::NAME), PATH:LINE, or a part of a name that only one test has
    test: String,
    /// Attempts at once, where they cannot collide [default: one per core]
    #[arg(long, value_name = "J", value_parser = Plan::parse_jobs)]
    jobs: Option<u32>,
    /// How long a test may take in one attempt [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = Plan::parse_seconds)]
    timeout: Option<Duration>,
    /// How attempts are kept apart [default: namespace where it works, else copy]
    #[arg(long, value_name = "LEVEL", value_parser = one_of!(Isolation))]
    isolation: Option<Isolation>,
}

fn parse_budget(typed: &str) -> Result<Duration, String> {
    Plan::parse_seconds(typed)
        .or_else(|_| time::parse_span(typed).map(|millis| Duration::from_millis(millis.max(1) as u64)))
}

#[derive(Args)]
pub struct DiagnoseArgs {
    #[command(flatten)]
    subject: Subject,
    /// How long to experiment, after the build: seconds, or a span such as 10m [default: 2m]
    #[arg(long, value_name = "TIME", value_parser = parse_budget)]
    budget: Option<Duration>,
    /// Also copy the answer to the clipboard, as a Markdown bug report
    #[arg(long)]
    copy: bool,
}

#[derive(Args)]
pub struct VerifyArgs {
    #[command(flatten)]
    subject: Subject,
    /// How long to go on, after the build [default: 2m]
    #[arg(long, value_name = "TIME", value_parser = parse_budget)]
    budget: Option<Duration>,
    /// Verify again on every save, until Ctrl-C
    #[arg(long)]
    watch: bool,
}

#[derive(Args)]
pub struct ProvokeArgs {
    #[command(flatten)]
    subject: Subject,
    /// The most attempts; it stops at the first failure
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    runs: u32,
    /// Run this test first, in the same process; may be given several times
    #[arg(long, value_name = "TEST")]
    after: Vec<String>,
    /// Have the runner shuffle those tests with this seed
    #[arg(long, value_name = "N")]
    shuffle_seed: Option<u32>,
    /// Run it twice in one process or one sandbox, and judge the second
    #[arg(long, value_name = "WHERE", value_parser = one_of!(Twice))]
    twice: Option<Twice>,
    /// Python's hash seed
    #[arg(long, value_name = "N")]
    hash_seed: Option<u32>,
    /// The seed of Python's, NumPy's or Go's global generator
    #[arg(long, value_name = "N")]
    random_seed: Option<u32>,
    /// The time zone, as for TZ
    #[arg(long, value_name = "ZONE")]
    zone: Option<String>,
    /// The time of day, reached through the zone's offset
    #[arg(long, value_name = "HH:MM:SS", conflicts_with = "zone", value_parser = |text: &str| time::parse(&format!("2000-01-01T{text}")).ok_or("give a time such as 23:59:00"))]
    local_time: Option<i64>,
    /// The date and time, through libfaketime
    #[arg(long, value_name = "TIME", value_parser = |text: &str| Moment::try_from(text.to_owned()))]
    clock: Option<Moment>,
    /// Keep it to one core, shared with so many busy loops
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=64))]
    load: Option<u32>,
    /// Make one attempt at a time
    #[arg(long)]
    idle: bool,
    /// Run so many copies at once in one sandbox
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(2..=32))]
    copies: Option<u32>,
    /// Build it with Go's race detector
    #[arg(long)]
    race: bool,
    /// Go's GOMAXPROCS
    #[arg(long, value_name = "N")]
    procs: Option<u32>,
}

impl Subject {
    fn propose(&self, app: &App) -> Result<Proposal> {
        let usual = Plan::for_experiments();
        let plan = Plan {
            jobs: self.jobs,
            timeout: self.timeout.unwrap_or(usual.timeout),
            isolation: self.isolation,
            ..usual
        };
        let proposal = app.propose(&app.find_test(&self.test)?, &plan)?;
        console::notice(&format!(
            "Running `{}` {}",
            phrases::command(&proposal.command),
            phrases::folder(&proposal.folder)
        ));
        Ok(proposal)
    }
}

pub fn diagnose(app: &App, console: &Console, args: &DiagnoseArgs) -> Result<Status> {
    let (cancel, proposal) = (console::cancel_on_signal()?, args.subject.propose(app)?);
    let found = app.diagnose(&proposal, args.budget.unwrap_or(BUDGET), &cancel, &mut |so_far| {
        console::progress(&pages::row(so_far.experiments.last(), 79).text);
    });
    console::progress("");
    let found = found?;
    console.answer(
        || if console.format == Format::Markdown { pages::markdown(&found) } else { pages::text(console.look, &found) },
        || pages::json(&found),
    )?;
    if args.copy {
        console::notice(clipboard::copy(&pages::markdown(&found)));
    }
    Ok(match found.proof {
        Some(_) => Status::Red,
        None if found.natural.observed() == 0 || found.cut_short => Status::Unknown,
        None => Status::Fine,
    })
}

fn show(so_far: &Replay) {
    console::progress(&text::one_line(&format!("{}/{} {}", so_far.tally.passes, so_far.needed, so_far.trigger)));
}

fn conclude(look: Look, format: Format, done: Result<Replay>) -> Result<Status> {
    console::progress("");
    let done = done?;
    console::print(&if format == Format::Json {
        json::document(pages::replay_json(&done))
    } else {
        pages::replay(look, &done)
    })?;
    Ok(match done.result {
        ReplayResult::Fixed => Status::Fine,
        ReplayResult::StillFailing => Status::Red,
        ReplayResult::NotEnoughEvidence => Status::Unknown,
    })
}

pub fn provoke(app: &App, console: &Console, args: &ProvokeArgs) -> Result<Status> {
    let &ProvokeArgs { shuffle_seed, twice, hash_seed, random_seed, clock, load, idle, copies, race, procs, .. } = args;
    let (after, zone) = (args.after.iter().cloned().map(Into::into).collect(), args.zone.clone());
    let local_time = args.local_time.map(|millis| (millis.rem_euclid(time::DAY) / 1000) as u32);
    let trigger = Trigger {
        after,
        shuffle_seed,
        twice,
        hash_seed,
        random_seed,
        zone,
        local_time,
        clock,
        load,
        idle,
        copies,
        race,
        procs,
    };
    let (cancel, proposal) = (console::cancel_on_signal()?, args.subject.propose(app)?);
    conclude(console.look, console.format, app.provoke(&proposal, trigger, args.runs, &cancel, &mut show))
}

pub fn verify(app: &App, console: &Console, args: &VerifyArgs) -> Result<Status> {
    anyhow::ensure!(
        !(args.watch && console.format == Format::Json),
        "--watch gives many answers, and JSON is one. Leave one of them out"
    );
    let (cancel, proposal) = (console::cancel_on_signal()?, args.subject.propose(app)?);
    let mut status = Status::Unknown;
    let mut once = || {
        let proposal = app.propose(proposal.test(), &proposal.plan).unwrap_or(proposal.clone());
        conclude(console.look, console.format, app.verify(&proposal, args.budget.unwrap_or(BUDGET), &cancel, &mut show))
            .map(|it| status = it)
    };
    if args.watch { app.on_every_save(&cancel, once) } else { once() }?;
    Ok(status)
}
