//! The answer of `rerun`. `scan --rerun` and `history` hold campaigns too.

use super::counts::{Rate, Tally};
use crate::app::CampaignResult;
use crate::model::{self, Lang, Millis, Stop};
use serde::Serialize;

#[derive(Serialize)]
pub struct Rerun {
    #[serde(flatten)]
    campaign: Campaign,
    notes: Vec<String>,
    passed_in_company: Option<&'static str>,
    /// The first attempt that failed, else the first that gave no result.
    failure: Option<Attempt>,
}

impl Rerun {
    pub fn new(lang: Lang, result: &CampaignResult) -> Self {
        Self {
            campaign: Campaign::new(lang, &result.campaign),
            notes: lang.notes(&result.campaign, result.passed_in),
            passed_in_company: result.passed_in.map(|company| company.as_str()),
            failure: result.first_problem.as_ref().map(Attempt::from),
        }
    }
}

#[derive(Serialize)]
pub struct Campaign {
    test: String,
    verdict: &'static str,
    summary: String,
    #[serde(flatten)]
    tally: Tally,
    runs: u32,
    planned: u32,
    early_exit: bool,
    stop: Option<&'static str>,
    reason: Option<String>,
    failure_rate: Option<Rate>,
    runner: String,
    command: Vec<String>,
    folder: String,
    judged_by: JudgedBy,
    company: &'static str,
    isolation: Option<&'static str>,
    jobs: u32,
    fresh_processes: u32,
    forked: u32,
    launched: u32,
    peak_memory_bytes: Option<u64>,
    left_behind: Vec<String>,
    inputs: String,
    commit: Option<String>,
    branch: Option<String>,
    started_at: Millis,
    elapsed_ms: u64,
    /// The number of trials on which the bounds of `failure_rate` rest.
    independent_trials: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum JudgedBy {
    ExitCode,
    Report,
}

impl Campaign {
    pub fn new(lang: Lang, campaign: &model::Campaign) -> Self {
        Self {
            test: campaign.test.to_string(),
            verdict: campaign.verdict().as_str(),
            summary: lang.headline(campaign),
            tally: campaign.tally.into(),
            runs: campaign.tally.runs(),
            planned: campaign.planned,
            early_exit: campaign.stop == Some(Stop::EarlyExit),
            stop: campaign.stop.map(Stop::as_str),
            reason: campaign.reason.clone(),
            failure_rate: campaign.failure_rate().map(Rate::from),
            runner: campaign.runner.clone(),
            command: campaign.command.clone(),
            folder: campaign.folder.clone(),
            judged_by: if campaign.judged_by_exit_code { JudgedBy::ExitCode } else { JudgedBy::Report },
            company: campaign.company.as_str(),
            isolation: campaign.isolation.map(|level| level.as_str()),
            jobs: campaign.jobs,
            fresh_processes: campaign.fresh_processes,
            forked: campaign.forked,
            launched: campaign.launched,
            peak_memory_bytes: campaign.peak_memory_bytes,
            left_behind: campaign.left_behind.clone(),
            inputs: campaign.inputs.to_string(),
            commit: campaign.commit.clone(),
            branch: campaign.branch.clone(),
            started_at: campaign.started_at,
            elapsed_ms: campaign.elapsed_ms,
            independent_trials: campaign.independent_trials(),
        }
    }
}

#[derive(Serialize)]
struct Attempt {
    number: u32,
    outcome: &'static str,
    conditions: Setting,
    ended_at: Millis,
    duration_ms: f64,
    message: String,
    signature: Option<String>,
    peak_memory_bytes: Option<u64>,
    output: String,
}

impl From<&model::Attempt> for Attempt {
    fn from(attempt: &model::Attempt) -> Self {
        Self {
            number: attempt.number,
            outcome: attempt.outcome.as_str(),
            conditions: Setting::from(&attempt.setting),
            ended_at: attempt.at,
            duration_ms: attempt.duration_ms,
            message: attempt.message().into(),
            signature: attempt.signature().map(Into::into),
            peak_memory_bytes: attempt.peak_memory_bytes,
            output: attempt.output.clone(),
        }
    }
}

/// How one attempt of a campaign was made.
#[derive(Serialize)]
struct Setting {
    company: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    shuffle_seed: Option<u32>,
    isolation: &'static str,
    network: &'static str,
    process: &'static str,
}

impl From<&model::Setting> for Setting {
    fn from(setting: &model::Setting) -> Self {
        Self {
            company: setting.company.as_str(),
            shuffle_seed: setting.shuffle_seed,
            isolation: setting.isolation.as_str(),
            network: setting.network.as_str(),
            process: setting.process.as_str(),
        }
    }
}
