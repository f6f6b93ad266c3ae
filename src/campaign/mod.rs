//! A campaign: repeated attempts at one test, until they amount to a verdict.

mod driver;
mod plan;

pub use plan::Plan;

use crate::checkout::Checkout;
use crate::model::conditions::ShuffleSeed;
use crate::model::time::now;
use crate::model::{Attempt, Campaign, Company, Outcome, Stop};
use crate::runner::{BuildFailure, Target};
use crate::sandbox::Cancel;
use crate::session::{Driver, Observation, Session};
use crate::store::{CampaignId, Store};
use anyhow::{Result, ensure};
use driver::CampaignDriver;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Building,
    Running,
}

/// Is shown the campaign so far, several times a second.
pub type Progress<'a> = &'a mut dyn FnMut(Phase, &Campaign);

/// Runs a campaign to its end. An error means that it was refused or could not be stored.
pub fn run(
    checkout: &mut Checkout,
    target: &Target,
    plan: &Plan,
    store: &Store,
    cancel: &Cancel,
    progress: Progress,
) -> Result<(CampaignId, Campaign)> {
    let head = checkout.repo().head()?;
    let mut session = Session::open(checkout, target, &plan.session_options(), cancel)?;
    if plan.company == Company::Shuffled {
        session.supports(&ShuffleSeed(1).into())?;
    }
    let runner = session.runner();
    let mut campaign = Campaign {
        test: target.test.clone(),
        runner: runner.name().into(),
        command: runner.command(),
        folder: runner.folder().to_string_lossy().into(),
        commit: head.commit,
        branch: head.branch,
        company: plan.company,
        isolation: Some(session.isolation()),
        started_at: now(),
        planned: plan.planned(),
        shard: plan.shard,
        notes: session.take_notes(),
        ..Campaign::default()
    };
    progress(Phase::Building, &campaign);

    let built = build(&mut session, plan);
    campaign.inputs = session.inputs();
    // A build can show that the command needs more, such as a feature or a tag.
    campaign.command = session.runner().command();
    campaign.judged_by_exit_code = session.runner().judged_by_exit_code();
    let mut driver = CampaignDriver::begin(plan, store, campaign, progress)?;
    let stop = match built {
        Ok(()) => make_attempts(&mut session, &mut driver)?,
        Err(_) if cancel.is_cancelled() => Stop::Cancelled,
        Err(error) => record_failed_build(&mut driver, error)?,
    };
    driver.end(stop)
}

fn build(session: &mut Session, plan: &Plan) -> Result<()> {
    ensure!(plan.runs != Some(0), "no attempts were asked for");
    session.build()
}

fn make_attempts(session: &mut Session, driver: &mut CampaignDriver) -> Result<Stop> {
    driver.show_progress();
    session.drive(driver)?;

    let campaign = &mut driver.campaign;
    campaign.isolation = Some(session.isolation());
    campaign.inputs = session.inputs();
    for note in session.take_notes() {
        campaign.note(note);
    }
    if let Some(change) = session.change() {
        campaign.reason = Some(format!("{change}, and attempts on other inputs cannot be compared"));
        return Ok(Stop::InputsChanged);
    }
    Ok(driver.reason_to_stop(0).unwrap_or(Stop::Cancelled))
}

fn record_failed_build(driver: &mut CampaignDriver, error: anyhow::Error) -> Result<Stop> {
    driver.campaign.reason = Some(format!("{error:#}"));
    // It is stored as an attempt without a result, so that the compiler's output is kept like any other.
    if let Ok(BuildFailure { reason, output }) = error.downcast() {
        let attempt = Attempt::new(driver.campaign.test.clone(), Outcome::InfraFailure, now());
        driver.record(Observation::new(Attempt { reason: Some(reason), output, ..attempt }))?;
    }
    Ok(Stop::NotStarted)
}
