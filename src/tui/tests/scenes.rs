//! States to draw and to press keys in.

use crate::app::{CampaignResult, Detail, History, PastCampaign, Proposal, Scan, TestHistory};
use crate::app::{QuarantineRow, QuarantineStatus, RunReport, Runs};
use crate::campaign::Phase;
use crate::detect::{self, Detector};
use crate::git::{Head, Lines, Scope};
use crate::model::diagnosis::{Cause, Diagnosis, Experiment, ExperimentResult, Investigation, Proof};
use crate::model::quarantine::{Entry, KnownFailure};
use crate::model::time::{DAY, Moment};
use crate::model::{Attempt, Campaign, Isolation, Origin, Outcome, Stop, Tally, TestId};
use crate::model::{Class, Coverage, Gate, Run, RunTest, Totals};
use crate::policy::history::Facts;
use crate::policy::quarantine::Readiness;
use crate::store::CampaignId;
use crate::tui::event::{Effect, Event, JobId};
use crate::tui::inquire::Question;
use crate::tui::state::State;
use crossterm::event::KeyCode;

const NOW: i64 = 1_800_000_000_000;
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

fn campaign(name: &str, passes: u32, fails: u32, stop: Option<Stop>) -> Campaign {
    Campaign {
        test: id(name),
        command: vec!["pytest".into(), id(name).to_string()],
        isolation: Some(Isolation::Namespace),
        started_at: NOW - 300_000,
        elapsed_ms: 1500,
        planned: 299,
        jobs: 2,
        tally: Tally { passes, fails, errors: 0 },
        stop,
        ..Campaign::default()
    }
}

fn attempt(number: u32, outcome: Outcome) -> Attempt {
    let output = ">   assert order.settled\n\x1b[31mE   assert False\x1b[0m\x07\n".into();
    Attempt { number, duration_ms: 50.0, output, ..Attempt::new(TestId::default(), outcome, NOW) }
        .explained("assert order.settled".into(), None)
}

/// Answers requests for details as the background would.
pub fn feed(state: &mut State, event: Event) -> Vec<Effect> {
    let effects = state.update(event);
    for effect in &effects {
        let Effect::Detail(subject) = effect else { continue };
        let has_failed = subject.campaign == Some(CampaignId(1));
        let detail = Detail {
            source: detect::highlight(PATH, CODE, 1..=99),
            line: subject.line.or(Some(3)),
            added: Lines::added(Some(&CODE.replace("time.sleep", "")), CODE).unwrap(),
            recent: (1..=4)
                .filter(|_| has_failed)
                .map(|number| attempt(number, if number == 4 { Outcome::Fail } else { Outcome::Pass }))
                .collect(),
            reported: if subject.test == Some(id("test_refunds")) { sightings() } else { Vec::new() },
            problem: has_failed.then(|| attempt(4, Outcome::Fail)),
            passing: has_failed.then(|| "settling\n".into()),
            report: subject.run.as_ref().map(|_| report()),
        };
        state.update(Event::Detailed(subject.clone(), Ok(Box::new(detail))));
    }
    effects
}

pub fn press(state: &mut State, keys: &str) -> Vec<Effect> {
    let code = |key| {
        if key == '\n' {
            KeyCode::Enter
        } else if key == '\x1b' {
            KeyCode::Esc
        } else {
            KeyCode::Char(key)
        }
    };
    keys.chars().flat_map(|key| feed(state, Event::Key(code(key).into()))).collect()
}

fn opened() -> State {
    State { name: "shop".into(), now: NOW, most_active: 2, size: (80, 24), ..State::default() }
}

fn loaded(code: &str, campaigns: Vec<(Campaign, bool)>) -> State {
    let mut state = opened();
    let past = campaigns
        .into_iter()
        .zip(1..)
        .map(|((campaign, stale), id)| vec![PastCampaign { id: CampaignId(id), campaign, stale }]);
    let history = History {
        tests: past
            .map(|past| TestHistory::of(past[0].campaign.test.clone(), Facts { campaigns: past, ..Facts::default() }))
            .collect(),
        unstaged: 1,
    };
    feed(&mut state, Event::Recalled(Head { commit: None, branch: Some("main".into()) }, Ok(history)));
    feed(&mut state, scanned(code));
    state
}

pub fn scanned(code: &str) -> Event {
    Event::Scanned(
        Scope::Uncommitted,
        Ok(Scan::of(PATH, Detector::new(&Default::default()).unwrap().scan(PATH, code, &|_| true))),
    )
}

pub fn full() -> State {
    let flaky = campaign("test_settles", 3, 1, Some(Stop::EarlyExit));
    loaded(CODE, vec![(flaky, false), (campaign("test_discount", 299, 0, Some(Stop::Completed)), true)])
}

fn sightings() -> Vec<Attempt> {
    let sighting = |(commit, report): (&str, i64)| {
        let (outcome, message) = if report > 2 { (Outcome::Fail, "refund is 0") } else { (Outcome::Pass, "") };
        let mut attempt = Attempt {
            duration_ms: 840.0,
            origin: Origin { commit: Some(commit.into()), branch: Some("main".into()), ..Origin::default() }.into(),
            ..Attempt::new(id("test_refunds"), outcome, NOW - 3_600_000 * (9 - report))
        };
        attempt.source.id.0 = report;
        attempt.explained(message.into(), Some("5be1c07a9".into()))
    };
    ["1a2b3c4", "2b3c4d5", "3c4d5e6", "4d5e6f7"].into_iter().zip(1..).map(sighting).collect()
}

fn with_reports() -> State {
    let mut state = full();
    let mut history = state.history.take().unwrap().unwrap();
    let reported = Some(crate::policy::summary::summarise(&sightings()));
    history.tests.push(TestHistory::of(id("test_refunds"), Facts { reported, ..Facts::default() }));
    let head = state.head.clone();
    feed(&mut state, Event::Recalled(head, Ok(history)));
    state
}

fn report() -> RunReport {
    let failure = Attempt { duration_ms: 5.0, ..Attempt::new(id("test_refunds"), Outcome::Fail, NOW) };
    let failure = failure.explained("refund is 0".into(), None).into();
    let tests = vec![RunTest {
        id: id("test_refunds"),
        class: Class::Regression,
        attempts: vec![failure],
        blocks: true,
        ..RunTest::default()
    }];
    let run = Run { totals: Totals { passed: 41, ..Totals::of(&tests) }, baseline: Some(run(1).id), ..run(2) };
    RunReport { run, tests, against: Some(self::run(1)), quarantined: Vec::new() }
}

fn run(number: u32) -> Run {
    let coverage = Coverage {
        lines_covered: 90 - 3 * u64::from(number),
        lines_total: 100,
        statements: None,
        percent: (90 - 3 * number).into(),
        trailing: Some(88.5),
        dropped: number == 2,
    };
    Run {
        id: format!("{number}f2a9c1e"),
        branch: Some("main".into()),
        started_at: NOW - 7_200_000 * i64::from(3 - number),
        gate: if number == 2 { Gate::Red } else { Gate::Green },
        totals: Totals { passed: 42, ..Totals::default() },
        coverage: Some(coverage),
        ..Run::default()
    }
}

fn diagnosed(showing: ExperimentResult) -> Investigation {
    let tally = |passes, fails| Tally { passes, fails, errors: 0 };
    let trigger = crate::model::Conditions::of(crate::model::conditions::Load(12));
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
            what: format!("{trigger} against alone"),
            trigger: tally(3, 17),
            control: Some(tally(20, 0)),
            result: showing,
        },
    ];
    let reproducer = Some(["flakelab", "provoke", "test_settles", "--load=12"].map(String::from).into());
    let proof = Proof {
        trigger,
        with_trigger: tally(3, 17),
        control: Some(crate::model::Conditions::none()),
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
        reproducer,
        ..Diagnosis::default()
    }))
}

fn operated() -> State {
    let mut state = full();
    let signatures =
        vec![KnownFailure { signature: "5be1c07a9".into(), message: "assert order.settled".into(), case: None }];
    let entry = Entry {
        id: id("test_settles"),
        reason: "races the gateway".into(),
        owner: "@shop/pay".into(),
        added: Moment(NOW - 9 * DAY),
        expires: Moment(NOW + 21 * DAY),
        signatures,
        ..Entry::default()
    };
    let readiness = Readiness {
        clean_runs: 212,
        failure_rate: Some(0.04),
        enough: 74,
        ready: true,
        unverified: false,
        always_fails: false,
    };
    let ward = QuarantineStatus {
        tests: vec![QuarantineRow { entry, readiness, ..QuarantineRow::default() }],
        log: Vec::new(),
    };
    feed(
        &mut state,
        Event::Reviewed(Ok(ward), Ok(Runs { all: vec![report().run, run(1), run(0)], pinned: vec![run(1).id] })),
    );
    state
}

pub fn proposed(names: &[&str], approved: bool) -> Event {
    Event::Proposed(Ok(names
        .iter()
        .map(|name| (Proposal::sample(&id(name), &["pytest", id(name).as_str()]), approved))
        .collect()))
}

pub fn running() -> State {
    let mut state = full();
    feed(&mut state, proposed(&["test_settles", "test_discount", "test_third"], true));
    feed(
        &mut state,
        Event::Progressed(
            JobId(0),
            Phase::Running,
            Box::new(Campaign { started_at: NOW, ..campaign("test_settles", 212, 0, None) }),
        ),
    );
    state
}

pub fn finished() -> Event {
    let campaign = Campaign { started_at: NOW, ..campaign("test_settles", 212, 1, Some(Stop::EarlyExit)) };
    Event::Finished(
        JobId(0),
        Ok(Box::new(CampaignResult {
            id: CampaignId(3),
            campaign,
            first_problem: Some(attempt(213, Outcome::Fail)),
            passed_in: None,
        })),
    )
}

pub fn screens() -> Vec<(&'static str, State)> {
    let after = |mut state, keys, events: Vec<Event>| {
        press(&mut state, keys);
        events.into_iter().for_each(|event| _ = feed(&mut state, event));
        state
    };
    let problem = || "cannot write the history at /store: permission denied. Make it writable".to_owned();
    vec![
        ("loading", opened()),
        ("findings_empty", loaded("", vec![])),
        ("history_empty", after(loaded("", vec![]), "2", vec![])),
        ("campaigns_empty", after(loaded("", vec![]), "3", vec![])),
        ("history_broken", after(opened(), "2", vec![Event::Recalled(Head::default(), Err(problem()))])),
        ("findings", full()),
        ("findings_stale_and_marked", after(full(), " ", vec![])),
        ("filter", after(full(), "/rand", vec![])),
        ("filter_without_match", after(full(), "/zzz\n", vec![])),
        ("history", after(full(), "2", vec![])),
        ("campaigns", after(running(), "3jj", vec![])),
        ("running", after(running(), "1", vec![])),
        ("verdict", after(full(), "", vec![proposed(&["test_settles"], true), finished()])),
        ("confirm", after(full(), "r", vec![proposed(&["test_settles"], false)])),
        ("output", after(full(), "o", vec![])),
        ("help", after(full(), "?", vec![])),
        ("scope", after(full(), "Sjjjmain", vec![])),
        ("options", after(full(), "R1e\n", vec![])),
        ("picker", after(full(), "tdis", vec![Event::Listed(Ok(vec![id("test_settles"), id("test_discount")]))])),
        ("suppress", after(full(), "sthe gateway is a stub", vec![])),
        ("baseline", after(full(), "b", vec![])),
        ("hidden", after(loaded(&CODE.replace("决済", "flakelab-ignore[hard-sleep]: a stub"), vec![]), "hk", vec![])),
        ("history_signal", after(with_reports(), "2j", vec![])),
        ("history_filtered", after(with_reports(), "2O/signal:broken branch:main age:1d\n", vec![])),
        ("timeline", after(with_reports(), "2j\n", vec![])),
        ("import", after(full(), "iartifacts.zip", vec![])),
        ("quarantine", after(operated(), "4", vec![])),
        ("release", after(operated(), "4x", vec![])),
        (
            "runs",
            after(
                operated(),
                "5",
                vec![Event::RunProgressed("pytest in ./".into(), Tally { passes: 7, fails: 1, errors: 0 })],
            ),
        ),
        (
            "diagnosing",
            after(
                full(),
                "",
                vec![
                    Event::Asked(Question::Diagnose, Ok((Proposal::sample(&id("test_settles"), &[]).into(), true))),
                    Event::Inquiring(diagnosed(ExperimentResult::Running)),
                ],
            ),
        ),
        (
            "diagnosis",
            after(
                full(),
                "",
                vec![
                    Event::Asked(Question::Diagnose, Ok((Proposal::sample(&id("test_settles"), &[]).into(), true))),
                    Event::Inquired(Ok(diagnosed(ExperimentResult::Confirmed))),
                ],
            ),
        ),
        ("help_search", after(full(), "?/quar", vec![])),
        ("output_search", after(full(), "o/false\n", vec![])),
        ("compared", after(full(), "=", vec![])),
        ("themes", after(full(), "T", vec![])),
        (
            "broken_config",
            after(
                full(),
                "",
                vec![Event::Configured(Some(
                    "Keeping the last good config: .flakelab/config.yml:1:1: unknown field `runer`".into(),
                ))],
            ),
        ),
        ("quit", after(running(), "q", vec![])),
        ("problem", after(full(), "", vec![Event::Proposed(Err(problem()))])),
        ("unavailable_key", after(full(), "c", vec![])),
    ]
}
