//! What keys, clicks and news from the background do to the state.

use super::driver::{USUAL_SIZE, Workbench};
use super::samples::{self, CODE, PATH, id};
use crate::app::{QuarantineRow, QuarantineStatus, RunReport, TestHistory};
use crate::campaign::Phase;
use crate::git::Touched;
use crate::model::diagnosis::{Diagnosis, Experiment, Investigation, Replay};
use crate::model::quarantine::Entry;
use crate::model::sync::{RecordCounts, RecordKind, Synced};
use crate::model::trace::SourceLine;
use crate::model::{Company, TestId};
use crate::policy::history::Facts;
use crate::policy::quarantine::Readiness;
use crate::tui::action::Tab;
use crate::tui::effect::{Effect, Execute, Purpose, Read, StartedId, TerminalRequest, Write};
use crate::tui::event::Event;
use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::style::Color;

const QUESTION: &str = "Run this command?";
const NOTE: &str = "Writes to HOME reach the real one.";

fn started_campaigns(workbench: &Workbench) -> Vec<StartedId> {
    let started = workbench.effects.iter().filter_map(|effect| match effect {
        Effect::Execute(Execute::Campaign(id, _)) => Some(*id),
        _ => None,
    });
    started.collect()
}

fn mouse(kind: MouseEventKind, column: u16, row: u16) -> Event {
    Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE })
}

#[test]
fn nothing_starts_before_a_yes() {
    let declined = Workbench::loaded().after(samples::unapproved()).press("\nr\x1by");
    assert!(declined.effects.iter().all(|effect| matches!(effect, Effect::Read(_))));

    let agreed = Workbench::loaded().after(samples::unapproved()).press("y");
    assert!(matches!(agreed.effects[..], [Effect::Write(Write::Approval(_)), Effect::Execute(Execute::Campaign(..))]));
}

#[test]
fn the_key_straight_after_a_request_can_answer_its_question() {
    let agreed = Workbench::loaded().press("ry").after(samples::unapproved());
    assert_eq!(started_campaigns(&agreed), [StartedId(0)]);

    let mut declined = Workbench::loaded().press("r\x1b").after(samples::unapproved());
    assert!(started_campaigns(&declined).is_empty() && !declined.shows(QUESTION));

    let mut too_late = Workbench::loaded().press("rjy").after(samples::unapproved());
    assert!(started_campaigns(&too_late).is_empty() && too_late.shows(QUESTION));
}

#[test]
fn a_verification_that_a_save_sets_off_takes_no_early_answer() {
    let mut workbench = Workbench::loaded();
    workbench.state.investigations.verified_on_save.push(id("test_settles"));
    let saved = workbench.after(Event::Touched(Touched::Everything));
    assert_eq!(saved.state.awaited_proposals.len(), 1);
    assert!(saved.press("y").after(samples::unapproved()).shows(QUESTION));
}

#[test]
fn a_question_waits_until_the_user_has_stopped_typing() {
    let mut typing = Workbench::loaded().press("r/fl").after(samples::unapproved()).press("aky");
    assert!(started_campaigns(&typing).is_empty() && !typing.shows(QUESTION));
    assert_eq!(typing.state.list().filter.text(), "flaky");
    assert!(typing.press("\n").shows(QUESTION));
}

#[test]
fn a_queued_campaign_starts_when_another_ends() {
    let workbench = Workbench::running();
    assert_eq!(started_campaigns(&workbench), [StartedId(0), StartedId(1)]);
    let workbench = workbench.after(samples::finished_as_flaky(StartedId(0)));
    assert_eq!(started_campaigns(&workbench), [StartedId(0), StartedId(1), StartedId(2)]);
}

#[test]
fn rerunning_a_test_keeps_only_its_latest_output() {
    let mut workbench = Workbench::loaded();
    for index in 0..3 {
        workbench = workbench
            .after(samples::approved(Purpose::Campaign, &["test_settles"]))
            .after(samples::finished_as_flaky(StartedId(index)));
    }
    let has_output: Vec<bool> = workbench
        .state
        .started_campaigns
        .iter()
        .map(|started| started.result().unwrap().first_problem.is_some())
        .collect();
    assert_eq!(has_output, [false, false, true]);
}

#[test]
fn a_campaigns_notes_show_before_its_first_attempt() {
    let mut so_far = samples::campaign("test_settles", samples::tally(0, 0), None);
    so_far.note(NOTE);
    let progress = Event::CampaignProgressed(StartedId(0), Phase::Building, Box::new(so_far));
    assert!(
        Workbench::loaded().after(samples::approved(Purpose::Campaign, &["test_settles"])).after(progress).shows(NOTE)
    );
}

#[test]
fn a_diagnosis_shows_its_notes_while_it_runs() {
    for experiment_count in [0, 50] {
        let experiments = vec![Experiment::default(); experiment_count];
        let so_far =
            Diagnosis { test: id("test_settles"), experiments, notes: vec![NOTE.into()], ..Default::default() };
        let progress = Event::InvestigationProgressed(Investigation::Diagnosis(Box::new(so_far)));
        let mut on_its_page = Workbench::diagnosing().after(progress);
        assert!(on_its_page.shows(NOTE));
        assert!(on_its_page.press("\x1b").shows(NOTE));
    }
}

#[test]
fn a_verification_shows_its_notes_while_it_runs() {
    let so_far = Replay { test: id("test_settles"), notes: vec![NOTE.into()], ..Replay::default() };
    let progress = Event::InvestigationProgressed(Investigation::Verification(Box::new(so_far)));
    assert!(Workbench::loaded().after(progress).shows(NOTE));
}

#[test]
fn a_long_diagnosis_scrolls_to_its_end_and_back() {
    let experiment = |number| Experiment { what: format!("experiment {number}."), ..Experiment::default() };
    let experiments = (1..=150).map(experiment).collect();
    let found = Diagnosis { test: id("test_settles"), experiments, ..Diagnosis::default() };
    let mut at_end = Workbench::diagnosing()
        .after(Event::InvestigationFinished(Ok(Investigation::Diagnosis(Box::new(found)))))
        .press("G");
    assert!(at_end.shows("experiment 150."));
    assert!(!at_end.press("k").shows("experiment 150."));
}

#[test]
fn the_selection_follows_its_row() {
    let without_first_finding = CODE.replace("time.sleep", "\n\n    wait_for");
    let workbench = Workbench::loaded().press("j").after(samples::scanned(&without_first_finding));
    assert_eq!(workbench.state.chosen_tests(), [id("test_discount")]);
}

#[test]
fn letters_in_a_filter_are_no_shortcuts() {
    let workbench = Workbench::loaded().press("/qr");
    assert!(workbench.effects.is_empty());
    assert_eq!(workbench.state.list().filter.text(), "qr");
}

/// Names as CI prints them, each with the ID that it stands for. Every test has a namesake in another group.
const PRINTED_NAMES: [(&str, &str); 4] = [
    ("shop.TillTest.opens", "src/test/java/shop/TillTest.java::TillTest::opens"),
    ("DoorTest#opens", "src/test/java/shop/DoorTest.java::DoorTest::opens"),
    ("cart › adds a coupon", "web/shop.test.js::cart::adds a coupon"),
    ("  ● basket › adds a coupon", "web/shop.test.js::basket::adds a coupon"),
];

#[test]
fn the_picker_and_the_filter_take_the_name_that_ci_printed() {
    let tests = PRINTED_NAMES.map(|(_, id)| TestId::parse(id));
    for (printed, id) in PRINTED_NAMES {
        let expected = [TestId::parse(id)];

        let picker = Workbench::loaded().press("t").after(Event::TestsListed(Ok(tests.to_vec())));
        let picked = picker.after(Event::Paste(printed.into())).press("\n");
        let Some(Effect::Read(Read::Proposals { tests: proposed, .. })) = picked.effects.last() else {
            panic!("{printed}: {:?}", picked.effects)
        };
        assert_eq!(proposed, &expected, "{printed}");

        let histories = tests.iter().map(|test| TestHistory::of(test.clone(), Facts::default())).collect();
        let filtered = Workbench::loaded().after(samples::history_loaded(histories)).press("2/").press(printed);
        let listed: Vec<TestId> = filtered.state.rows().iter().filter_map(|row| row.test().cloned()).collect();
        assert_eq!(listed, expected, "{printed}");
    }
}

#[test]
fn the_options_form_makes_the_plan() {
    let workbench = Workbench::loaded().press("R7\t").after(Event::Paste("3".into())).press("\t\tHEAD~2\n");
    let [Effect::Read(Read::Proposals { plan, .. })] = &workbench.effects[..] else {
        panic!("{:?}", workbench.effects)
    };
    assert_eq!((plan.runs, plan.jobs), (Some(7), Some(3)));
    assert_eq!(plan.revision.as_deref(), Some("HEAD~2"));
}

#[test]
fn output_keeps_its_colours() {
    let screen = Workbench::loaded().press("o").draw(USUAL_SIZE);
    assert!(screen.buffer().content.iter().any(|cell| cell.symbol() == "F" && cell.fg == Color::Red));
}

#[test]
fn the_help_runs_its_entries() {
    let workbench = Workbench::loaded().press("?/editor\n");
    let [Effect::Terminal(TerminalRequest::Edit { file, line })] = &workbench.effects[..] else {
        panic!("{:?}", workbench.effects)
    };
    assert_eq!(*file, workbench.state.project.root.join(PATH));
    assert_eq!(*line, 5);
}

#[test]
fn the_mouse_selects_rows_and_tabs() {
    let click = MouseEventKind::Down(MouseButton::Left);
    let workbench = Workbench::loaded().after(mouse(click, 10, 4));
    assert_eq!(workbench.state.chosen_tests(), [id("test_discount")]);
    let workbench = workbench.after(mouse(MouseEventKind::ScrollUp, 10, 4));
    assert_eq!(workbench.state.chosen_tests(), [id("test_settles")]);
    assert_eq!(workbench.after(mouse(click, 75, 0)).state.tab, Tab::Runs);
}

#[test]
fn a_message_that_is_wider_than_the_screen_is_shown_to_its_end() {
    let mut pushed = RecordCounts::default();
    for kind in [RecordKind::Report, RecordKind::Campaign, RecordKind::Diagnosis, RecordKind::Blame] {
        pushed.add(kind);
    }
    let synced = Synced { remote: "origin".into(), pushed: Some(pushed), ..Synced::default() };
    let mut workbench = Workbench::loaded().after(Event::Synced(Ok(Box::new(synced))));
    assert!(workbench.shows("Pulled nothing new from origin") && workbench.shows("1 blame."));
}

#[test]
fn a_message_that_is_too_long_for_its_lines_ends_in_an_ellipsis() {
    let is_marked = |words| {
        let synced = Synced { remote: "origin ".repeat(words), ..Synced::default() };
        Workbench::loaded().after(Event::Synced(Ok(Box::new(synced)))).shows("origin…")
    };
    assert!(is_marked(200));
    assert!(!is_marked(15));
}

/// What `r` asks for when these entries of the quarantine are all marked.
fn work_for_release_of(readinesses: &[Readiness]) -> Read {
    let row = |(number, readiness): (usize, &Readiness)| QuarantineRow {
        entry: Entry { id: id(&format!("test_{number}")), ..Entry::default() },
        readiness: *readiness,
        ..QuarantineRow::default()
    };
    let status = QuarantineStatus { tests: readinesses.iter().enumerate().map(row).collect(), log: Vec::new() };
    let keys = format!("4{}r", " ".repeat(readinesses.len()));
    let mut workbench = Workbench::loaded().after(Event::QuarantineLoaded(Ok(status))).press(&keys);
    let Some(Effect::Read(read)) = workbench.effects.pop() else { panic!("nothing was proposed") };
    read
}

#[test]
fn marked_entries_get_the_fresh_passes_that_their_release_lacks() {
    let lacking = |enough| Readiness { clean_runs: 3, enough, ..Readiness::default() };
    let Read::Proposals { tests, plan, .. } = work_for_release_of(&[lacking(14), lacking(23)]) else { panic!() };
    assert_eq!((tests.len(), plan.runs, plan.fresh), (2, Some(20), true));
}

#[test]
fn an_entry_that_must_pass_among_others_is_run_among_them() {
    let needing = |company| [Readiness { must_pass_in: Some(company), enough: 14, ..Readiness::default() }];
    assert!(matches!(work_for_release_of(&needing(Company::Suite)), Read::RunProposal(_)));
    let Read::Proposals { plan, .. } = work_for_release_of(&needing(Company::File)) else { panic!() };
    assert_eq!(plan.company, Company::File);
}

fn with_a_polluted_test() -> Workbench {
    Workbench::diagnosing().after(Event::InvestigationFinished(Ok(samples::diagnosis_with_leak())))
}

#[test]
fn the_editor_opens_at_the_polluter_and_not_at_its_victim() {
    let workbench = with_a_polluted_test().press("e");
    let Some(Effect::Read(Read::PlaceToEdit(test))) = workbench.effects.last() else { panic!() };
    assert_eq!(*test, id("test_discount"));

    let workbench = workbench.after(Event::FoundPlaceToEdit(SourceLine { file: PATH.into(), line: 9 }));
    assert!(matches!(workbench.effects.last(), Some(Effect::Terminal(TerminalRequest::Edit { line: 9, .. }))));
}

#[test]
fn a_blame_can_follow_from_the_page_of_a_diagnosis() {
    assert!(with_a_polluted_test().press("B").shows("where this branch began, or else some way back"));
}

#[test]
fn a_verification_waits_for_the_one_under_way_and_outlasts_a_save() {
    let verify = |name| samples::approved(Purpose::Verification, &[name]);
    let waiting = Workbench::loaded().after(verify("test_settles")).after(verify("test_refunds"));
    let mut waiting = waiting.after(Event::Touched(Touched::Everything));
    assert!(waiting.shows("test_refunds will be verified") && waiting.state.awaited_proposals.is_empty());

    let ended = waiting.after(Event::InvestigationFinished(Ok(Investigation::Verification(Box::default()))));
    assert!(ended.state.investigations.due.is_empty());
    assert_eq!(ended.state.awaited_proposals.len(), 1);
}

#[test]
fn a_run_that_has_quarantined_a_test_asks_for_a_commit() {
    let report = RunReport { quarantined: vec![Entry::default()], ..RunReport::default() };
    let mut workbench = Workbench::loaded().after(Event::RunFinished(Ok(Box::new(report))));
    assert!(workbench.shows("It has quarantined 1 test") && workbench.shows(".flakelab/quarantine.yml"));
}

#[test]
fn a_new_filter_replaces_the_old_one() {
    assert_eq!(Workbench::loaded().press("/pay\n/cart\n").state.list().filter.text(), "cart");
}
