//! Agreeing to a diagnosis, and steering it.

use super::driver::Workbench;
use super::samples::{self, id};
use crate::app::{DiagnosisRequest, TestHistory};
use crate::model::diagnosis::{Cause, ExperimentResult, Investigation};
use crate::policy::history::Facts;
use crate::tui::effect::{Effect, Execute, Read, Steer, Write};
use crate::tui::event::{DiagnosisProposal, Event};
use crate::tui::settings::Keymap;
use std::time::Duration;

const PAGE: &str = "Diagnosis of";
const QUESTION: &str = "may also run 41 other tests";

/// The proposal of an approved command, in a project with other tests.
fn in_a_suite() -> DiagnosisProposal {
    DiagnosisProposal { other_tests: 41, ..samples::diagnosis_proposal() }
}

fn started(workbench: &Workbench) -> Vec<DiagnosisRequest> {
    let requests = workbench.effects.iter().filter_map(|effect| match effect {
        Effect::Execute(Execute::Diagnosis(_, request)) => Some(request.clone()),
        _ => None,
    });
    requests.collect()
}

fn last_asked(workbench: &Workbench) -> Option<DiagnosisRequest> {
    workbench.effects.iter().rev().find_map(|effect| match effect {
        Effect::Read(Read::DiagnosisProposal(_, request)) => Some(request.clone()),
        _ => None,
    })
}

fn steers(workbench: &Workbench) -> Vec<Steer> {
    let steers = workbench.effects.iter().filter_map(|effect| match effect {
        Effect::Execute(Execute::Steer(steer)) => Some(*steer),
        _ => None,
    });
    steers.collect()
}

fn unfinished() -> Event {
    Event::InvestigationFinished(Ok(samples::unfinished_diagnosis()))
}

fn ended() -> Workbench {
    Workbench::diagnosing().after(unfinished())
}

#[test]
fn neither_an_approved_command_nor_an_early_yes_lets_other_tests_run() {
    for keys in ["d", "dy"] {
        let mut asked = Workbench::loaded().press(keys).after(samples::proposed(in_a_suite()));
        assert!(started(&asked).is_empty() && asked.shows(QUESTION), "{keys}");
        assert!(started(&asked.press("\n\x1b")).is_empty(), "{keys}");
    }
}

#[test]
fn a_yes_to_other_tests_holds_until_there_are_more_of_them() {
    let agreed = Workbench::loaded().press("d").after(samples::proposed(in_a_suite())).press("y");
    let again = agreed.after(unfinished()).press("d").after(samples::proposed(in_a_suite()));
    assert_eq!(started(&again), [DiagnosisRequest::default(), DiagnosisRequest::default()]);

    let grown = DiagnosisProposal { other_tests: 42, ..in_a_suite() };
    let mut asked = again.after(unfinished()).press("d").after(samples::proposed(grown));
    assert!(started(&asked).len() == 2 && asked.shows("42 other tests"));
}

#[test]
fn this_test_only_approves_the_command_and_no_more() {
    let mut unapproved = in_a_suite();
    unapproved.command.is_approved = false;
    let alone = Workbench::loaded().press("d").after(samples::proposed(unapproved)).press("t");
    assert!(alone.effects.iter().any(|effect| matches!(effect, Effect::Write(Write::Approval(_)))));
    assert_eq!(started(&alone), [DiagnosisRequest { is_alone: true, ..DiagnosisRequest::default() }]);

    let mut refused = alone.press("E\n");
    assert!(steers(&refused).is_empty() && refused.shows("runs no other test"));
    assert!(refused.after(unfinished()).press("d").after(samples::proposed(in_a_suite())).shows(QUESTION));
}

#[test]
fn a_running_diagnosis_is_steered_from_its_page_and_from_the_tabs() {
    let mut building = Workbench::diagnosing().press(">+");
    assert!(steers(&building).is_empty() && !building.shows("skip"));

    let expected = [Steer::Skip, Steer::GiveMoreTime(Duration::from_secs(60)), Steer::Choose(Cause::NotRepeatable)];
    for (way_there, is_on_page) in [("", true), ("\x1b", false)] {
        let so_far = Event::InvestigationProgressed(samples::diagnosis(ExperimentResult::Running));
        let mut steered = Workbench::diagnosing().after(so_far).press(way_there).press(">+Ejj\n");
        assert_eq!(steers(&steered), expected);
        assert_eq!(steered.shows(PAGE), is_on_page);
    }
}

#[test]
fn a_cause_shows_as_soon_as_it_is_proved_and_the_report_waits_for_the_end() {
    let mut running = Workbench::diagnosing().after(Event::InvestigationProgressed(samples::diagnosis_with_leak()));
    assert!(running.shows("polluted. It fails when"));
    let mut refused = running.press("Cw");
    assert!(refused.shows("still running") && !refused.effects.iter().any(|effect| matches!(effect, Effect::Write(_))));
}

#[test]
fn the_time_left_counts_down_between_reports() {
    let so_far = Event::InvestigationProgressed(samples::diagnosis(ExperimentResult::Running));
    let mut workbench = Workbench::diagnosing().after(Event::TimeLeft(Duration::from_secs(65))).after(so_far);
    assert!(workbench.shows("1:05 left"));
    workbench.state.now += 6_000;
    assert!(workbench.shows("0:59 left"));
    workbench.state.now += 600_000;
    assert!(workbench.shows("0:00 left"));
}

#[test]
fn a_diagnosis_that_has_ended_goes_on_restarts_or_looks_for_one_cause() {
    let asked_by = |keys| last_asked(&ended().press(keys)).unwrap();
    assert_eq!(asked_by("d"), DiagnosisRequest::default());
    assert_eq!(asked_by("a"), DiagnosisRequest { restart: true, ..DiagnosisRequest::default() });
    // The menu opens at the first cause that is unfinished.
    assert_eq!(asked_by("E\n"), DiagnosisRequest { only: vec![Cause::CpuLoad], ..DiagnosisRequest::default() });
}

#[test]
fn an_unfinished_diagnosis_has_no_tick_in_the_history() {
    let Investigation::Diagnosis(unfinished) = samples::unfinished_diagnosis() else { unreachable!() };
    let mut history = TestHistory::of(id("test_settles"), Facts::default());
    history.investigations.diagnosis = Some(*unfinished);
    assert!(Workbench::opened().after(samples::history_loaded(vec![history])).press("2").shows("? inconclusive"));
}

#[test]
fn the_hosts_network_takes_a_key_and_a_yes() {
    let lacking = || Workbench::diagnosing().after(Event::InvestigationFinished(Ok(samples::without_network())));
    assert!(!last_asked(&lacking().press("Hnd")).unwrap().host_network);

    let shared = lacking().press("Hy");
    assert!(last_asked(&shared).unwrap().host_network);
    assert!(!last_asked(&shared.press("Hd")).unwrap().host_network);
}

#[test]
fn the_page_comes_back_after_the_help_a_menu_or_a_question() {
    assert!(!ended().press("?").shows(PAGE));
    for keys in ["?", "E", "H"] {
        let mut back = ended().press(keys).press("\x1b");
        assert!(back.shows(PAGE) && back.shows("d go on"), "{keys}");
        assert!(!back.press("\x1b").shows(PAGE), "{keys}");
    }
    assert!(last_asked(&ended().press("?/anew\n")).unwrap().restart);
    assert!(!ended().press("?/go to runs\n").shows(PAGE));
}

#[test]
fn the_test_of_the_page_is_selected_so_that_the_editor_opens_there() {
    let workbench = Workbench::loaded().press("j").after(samples::proposed(samples::diagnosis_proposal()));
    assert_eq!(workbench.state.selected_test(), Some(&id("test_settles")));
}

#[test]
fn a_key_that_the_user_has_given_to_another_action_stays_theirs() {
    let mut workbench = ended();
    workbench.state.appearance.keys = Keymap::with_overrides(&serde_yaml::from_str("{copy: [a]}").unwrap()).unwrap();
    assert!(!workbench.shows("restart"));
    let copied = workbench.press("a");
    assert!(matches!(copied.effects.last(), Some(Effect::Write(Write::Clipboard(_)))));
}
