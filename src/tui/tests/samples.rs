//! A small made-up project, as the background would report it.

use crate::app::{
    CampaignResult, Detail, DiagnosisRequest, History, PastCampaign, Proposal, QuarantineRow, QuarantineStatus,
    RunReport, Runs, Scan, Subject, TestHistory,
};
use crate::detect::{self, Detector};
use crate::git::{AddedLines, Head, Scope};
use crate::model::conditions::{After, Load, Twice};
use crate::model::diagnosis::{
    Cause, Diagnosis, Experiment, ExperimentResult, Investigation, OpenLead, Progress, Proof, ProvenCause,
};
use crate::model::quarantine::{Entry, KnownFailure};
use crate::model::time::{DAY, Moment};
use crate::model::{
    Attempt, Campaign, Class, Conditions, Coverage, Gate, Isolation, Leak, Origin, Outcome, Run, RunTest, Stop, Tally,
    TestId, Totals,
};
use crate::policy::history::Facts;
use crate::policy::quarantine::Readiness;
use crate::policy::summary::summarise;
use crate::store::CampaignId;
use crate::tui::effect::{Purpose, StartedId};
use crate::tui::event::{Checked, DiagnosisProposal, Event};

pub const NOW: i64 = 1_800_000_000_000;
const HOUR: i64 = 3_600_000;
const FLAKY_CAMPAIGN: CampaignId = CampaignId(1);
const SIGNATURE: &str = "5be1c07a9";

pub const PATH: &str = "tests/test_pay.py";
pub const CODE: &str = "import random, time

def test_settles(gateway, order):
    gateway.charge(order)
    time.sleep(0.05)  # 决済
    assert order.settled

def test_discount():
    assert price(random.randint(1, 6)) > 0
";

pub fn id(name: &str) -> TestId {
    TestId::new(PATH, name)
}

pub fn tally(passes: u32, fails: u32) -> Tally {
    Tally { passes, fails, errors: 0 }
}

pub fn campaign(name: &str, tally: Tally, stop: Option<Stop>) -> Campaign {
    Campaign {
        test: id(name),
        command: vec!["pytest".into(), id(name).to_string()],
        isolation: Some(Isolation::Namespace),
        started_at: NOW - 300_000,
        elapsed_ms: 1500,
        planned: 299,
        jobs: 2,
        tally,
        stop,
        ..Campaign::default()
    }
}

fn attempt(number: u32, outcome: Outcome) -> Attempt {
    let output = ">   assert order.settled\n\x1b[31mE   assert False\x1b[0m\x07\n".into();
    let attempt = Attempt { number, duration_ms: 50.0, output, ..Attempt::new(id("test_settles"), outcome, NOW) };
    attempt.explained("assert order.settled".into(), None)
}

pub fn scanned(code: &str) -> Event {
    let findings = Detector::new(&Default::default()).unwrap().scan(PATH, code, &|_| true);
    Event::Scanned(Scope::Uncommitted, Ok(Scan::of(PATH, findings)))
}

pub fn history_loaded(tests: Vec<TestHistory>) -> Event {
    let head = Head { commit: None, branch: Some("main".into()) };
    Event::HistoryLoaded(head, Ok(History { tests, unstaged: 1, ..History::default() }))
}

/// One flaky test, and one whose passes are stale.
pub fn rerun_tests() -> Vec<TestHistory> {
    let flaky = campaign("test_settles", tally(3, 1), Some(Stop::EarlyExit));
    let passing = campaign("test_discount", tally(299, 0), Some(Stop::Completed));
    let campaigns = [
        PastCampaign { id: FLAKY_CAMPAIGN, campaign: flaky, stale: false },
        PastCampaign { id: CampaignId(2), campaign: passing, stale: true },
    ];
    let history_of = |past: PastCampaign| {
        TestHistory::of(past.campaign.test.clone(), Facts { campaigns: vec![past], ..Facts::default() })
    };
    campaigns.into_iter().map(history_of).collect()
}

/// A test that is known only from reports, and that broke at the third of four commits.
pub fn reported_test() -> TestHistory {
    let summary = summarise(&reported_attempts());
    TestHistory::of(id("test_refunds"), Facts { reported: Some(summary), ..Facts::default() })
}

fn reported_attempts() -> Vec<Attempt> {
    let mut attempts = Vec::new();
    for (commit, report) in ["1a2b3c4", "2b3c4d5", "3c4d5e6", "4d5e6f7"].into_iter().zip(1..) {
        let outcome = if report > 2 { Outcome::Fail } else { Outcome::Pass };
        let message = if outcome.failed() { "refund is 0" } else { "" };
        let mut attempt = Attempt::new(id("test_refunds"), outcome, NOW - HOUR * (9 - report));
        attempt.duration_ms = 840.0;
        attempt.origin =
            Origin { commit: Some(commit.into()), branch: Some("main".into()), ..Origin::default() }.into();
        attempt.source.id.0 = report;
        attempts.push(attempt.explained(message.into(), Some(SIGNATURE.into())));
    }
    attempts
}

pub fn detail(subject: &Subject) -> Detail {
    let mut detail = Detail {
        source: detect::highlight(PATH, CODE, 1..=99),
        line: subject.line.or(Some(3)),
        added: AddedLines::between(Some(&CODE.replace("time.sleep", "")), CODE).unwrap(),
        report: subject.run.as_ref().map(|_| run_report()),
        ..Detail::default()
    };
    if subject.campaign == Some(FLAKY_CAMPAIGN) {
        detail.recent = (1..=3).map(|number| attempt(number, Outcome::Pass)).collect();
        detail.recent.push(attempt(4, Outcome::Fail));
        detail.problem = Some(attempt(4, Outcome::Fail));
        detail.passing = Some("settling\n".into());
    }
    if subject.test == Some(id("test_refunds")) {
        detail.reported = reported_attempts();
    }
    detail
}

/// Three runs, two hours apart, with falling coverage. The last, number 2, is red.
fn run(number: u32) -> Run {
    let is_last = number == 2;
    let percent = 90 - 3 * number;
    let coverage = Coverage {
        lines_covered: percent.into(),
        lines_total: 100,
        statements: None,
        percent: percent.into(),
        trailing: Some(88.5),
        dropped: is_last,
    };
    Run {
        id: format!("{number}f2a9c1e"),
        branch: Some("main".into()),
        started_at: NOW - 2 * HOUR * i64::from(3 - number),
        gate: if is_last { Gate::Red } else { Gate::Green },
        totals: Totals { passed: 42, ..Totals::default() },
        coverage: Some(coverage),
        ..Run::default()
    }
}

fn run_report() -> RunReport {
    let failure = Attempt { duration_ms: 5.0, ..Attempt::new(id("test_refunds"), Outcome::Fail, NOW) };
    let tests = vec![RunTest {
        id: id("test_refunds"),
        class: Class::Regression,
        attempts: vec![failure.explained("refund is 0".into(), None).into()],
        blocks: true,
        ..RunTest::default()
    }];
    let red_run = Run { totals: Totals { passed: 41, ..Totals::of(&tests) }, baseline: Some(run(1).id), ..run(2) };
    RunReport { run: red_run, tests, against: Some(run(1)), ..RunReport::default() }
}

pub fn runs_loaded() -> Event {
    Event::RunsLoaded(Ok(Runs { all: vec![run_report().run, run(1), run(0)], pinned: vec![run(1).id] }))
}

/// One entry, which has earned its release.
pub fn quarantine_loaded() -> Event {
    let failure =
        KnownFailure { signature: SIGNATURE.into(), message: "assert order.settled".into(), ..KnownFailure::default() };
    let entry = Entry {
        id: id("test_settles"),
        reason: "races the gateway".into(),
        owner: "@shop/pay".into(),
        added: Moment(NOW - 9 * DAY),
        expires: Moment(NOW + 21 * DAY),
        signatures: vec![failure],
        ..Entry::default()
    };
    let readiness =
        Readiness { clean_runs: 212, failure_rate: Some(0.04), enough: 74, ready: true, ..Readiness::default() };
    let tests = vec![QuarantineRow { entry, readiness, ..QuarantineRow::default() }];
    Event::QuarantineLoaded(Ok(QuarantineStatus { tests, log: Vec::new() }))
}

/// A diagnosis whose second experiment, on CPU load, has come to `result`.
pub fn diagnosis(result: ExperimentResult) -> Investigation {
    let trigger = Conditions::of(Load(12));
    let experiments = vec![
        Experiment {
            cause: Cause::Polluted,
            what: "after each test of its file".into(),
            trigger: tally(9, 0),
            control: None,
            result: ExperimentResult::Nothing,
        },
        Experiment {
            cause: Cause::CpuLoad,
            what: format!("{trigger}, and alone"),
            trigger: tally(3, 17),
            control: Some(tally(20, 0)),
            result,
        },
    ];
    let proof = Proof {
        trigger,
        with_trigger: tally(3, 17),
        control: Some(Conditions::none()),
        with_control: tally(20, 0),
        message: "assert order.settled".into(),
        ..Proof::default()
    };
    Investigation::Diagnosis(Box::new(Diagnosis {
        test: id("test_settles"),
        cause: Cause::CpuLoad,
        natural: tally(20, 0),
        proof: Some(proof),
        experiments,
        reproducer: Some(["flakelab", "provoke", "test_settles", "--load=12"].map(String::from).into()),
        ..Diagnosis::default()
    }))
}

/// A polluter whose leak is proved, and a second cause.
pub fn diagnosis_with_leak() -> Investigation {
    let proof_of = |trigger| Proof {
        trigger,
        with_trigger: tally(0, 8),
        control: Some(Conditions::none()),
        with_control: tally(8, 0),
        message: "assert order.settled".into(),
        ..Proof::default()
    };
    let state = "global:settings.CURRENCY".parse().unwrap();
    let polluted = ProvenCause {
        cause: Cause::Polluted,
        proof: proof_of(Conditions::of(After(vec![id("test_discount")]))),
        leaks: vec![Leak { state, value: Some("'EUR'".into()), is_removed: false, can_restore: true }],
        are_leaks_proven: true,
        ..ProvenCause::default()
    };
    let not_repeatable = ProvenCause {
        cause: Cause::NotRepeatable,
        proof: proof_of(Conditions::of(Twice::Process)),
        ..ProvenCause::default()
    };
    Investigation::Diagnosis(Box::new(Diagnosis {
        test: id("test_settles"),
        cause: Cause::Polluted,
        natural: tally(20, 0),
        proof: Some(polluted.proof.clone()),
        culprits: polluted.proof.culprits(),
        causes: vec![polluted, not_repeatable],
        ..Diagnosis::default()
    }))
}

/// The time ran out while a failure under load was only a lead.
pub fn unfinished_diagnosis() -> Investigation {
    let conditions = Conditions::of(Load(12));
    let experiment = Experiment {
        cause: Cause::CpuLoad,
        what: conditions.to_string(),
        trigger: tally(5, 1),
        control: None,
        result: ExperimentResult::CutShort,
    };
    let message = "assert order.settled".into();
    Investigation::Diagnosis(Box::new(Diagnosis {
        test: id("test_settles"),
        cause: Cause::Inconclusive,
        natural: tally(20, 0),
        experiments: vec![experiment],
        leads: vec![OpenLead { cause: Cause::CpuLoad, conditions, tally: tally(5, 1), message, ..OpenLead::default() }],
        unfinished: vec![Cause::CpuLoad, Cause::Concurrency],
        not_tried: vec!["cpu-load: there was no time left".into(), "concurrency: there was no time left".into()],
        cut_short: true,
        ..Diagnosis::default()
    }))
}

/// No attempt gave a result, since the test needs the network.
pub fn without_network() -> Investigation {
    Investigation::Diagnosis(Box::new(Diagnosis {
        test: id("test_settles"),
        cause: Cause::Inconclusive,
        progress: Some(Progress { lacks_network: true, ..Progress::default() }),
        ..Diagnosis::default()
    }))
}

/// A diagnosis of `test_settles`, whose command is approved, in a project with no other test.
pub fn diagnosis_proposal() -> DiagnosisProposal {
    let command = Checked { proposal: proposal("test_settles"), is_approved: true };
    DiagnosisProposal { command, request: DiagnosisRequest::default(), other_tests: 0 }
}

pub fn proposed(diagnosis: DiagnosisProposal) -> Event {
    Event::DiagnosisProposed(Ok(Box::new(diagnosis)))
}

/// Proposals for these tests, whose command the user has already approved.
pub fn approved(purpose: Purpose, names: &[&str]) -> Event {
    let checked = |name: &&str| Checked { proposal: proposal(name), is_approved: true };
    Event::Proposed(purpose, Ok(names.iter().map(checked).collect()))
}

/// A proposal for a campaign whose command the user has yet to approve.
pub fn unapproved() -> Event {
    Event::Proposed(Purpose::Campaign, Ok(vec![Checked { proposal: proposal("test_settles"), is_approved: false }]))
}

fn proposal(name: &str) -> Proposal {
    Proposal::sample(&id(name), &["pytest", id(name).as_str()])
}

pub fn finished_as_flaky(id: StartedId) -> Event {
    let campaign = Campaign { started_at: NOW, ..campaign("test_settles", tally(212, 1), Some(Stop::EarlyExit)) };
    let first_problem = Some(attempt(213, Outcome::Fail));
    let result = CampaignResult { id: CampaignId(3), campaign, first_problem, passed_in: None };
    Event::CampaignFinished(id, Ok(Box::new(result)))
}
