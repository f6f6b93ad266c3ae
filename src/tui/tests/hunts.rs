//! A hunt from its key to its last result.

use super::driver::Workbench;
use super::samples::id;
use crate::app::{HuntProposal, HuntRequest};
use crate::model::conditions::After;
use crate::model::diagnosis::{Cause, Proof};
use crate::model::hunt::{Failed, Flake, Hunt, Quarry};
use crate::model::{Conditions, Tally};
use crate::tui::effect::{Effect, Execute, Execution, Read};
use crate::tui::event::{Checked, Event};

pub fn proposed(is_approved: bool) -> Event {
    let proposal = HuntProposal::sample(HuntRequest::new(Quarry::Suite), vec![id("test_settles"), id("test_discount")]);
    Event::HuntProposed(Ok(Checked { proposal: Box::new(proposal), is_approved }))
}

fn found() -> Box<Hunt> {
    let proof = Proof {
        trigger: Conditions::of(After(vec![id("test_discount")])),
        with_trigger: Tally { fails: 5, ..Tally::default() },
        control: Some(Conditions::none()),
        with_control: Tally { passes: 5, ..Tally::default() },
        message: "assert 'EUR' == 'USD'".into(),
        ..Proof::default()
    };
    let reproducer = ["flakelab", "provoke", "test_settles", "--after=test_discount"].map(String::from).into();
    let flake = Flake {
        test: id("test_settles"),
        cause: Cause::Polluted,
        culprits: proof.culprits(),
        proof,
        reproducer,
        place: None,
    };
    let tally = Tally { fails: 19, ..Tally::default() };
    Box::new(Hunt {
        flakes: vec![flake],
        broken: vec![Failed { test: id("test_refunds"), tally, message: "KeyError: 'card'".into(), place: None }],
        sweeps: 19,
        tests_left: 12,
        activity: "suspect 2 of 3: test_refunds".into(),
        ..Hunt::default()
    })
}

fn finished() -> Event {
    let not_tried = vec!["clock: libfaketime is not installed".into()];
    Event::HuntFinished(Ok(Box::new(Hunt { tests_hunted: 12, tests_left: 0, elapsed_ms: 8200, not_tried, ..*found() })))
}

pub fn hunting() -> Workbench {
    Workbench::loaded().press("F").after(proposed(true)).after(Event::HuntProgressed(found()))
}

pub fn hunted() -> Workbench {
    hunting().after(finished())
}

fn hunts_asked_for(workbench: &Workbench) -> usize {
    workbench.effects.iter().filter(|effect| matches!(effect, Effect::Read(Read::HuntProposal(_)))).count()
}

fn has_started(workbench: &Workbench) -> bool {
    workbench.effects.iter().any(|effect| matches!(effect, Effect::Execute(Execute::Hunt(_))))
}

#[test]
fn nothing_runs_before_the_user_agrees() {
    let asked = || Workbench::loaded().press("F").after(proposed(false));
    assert!(!has_started(&asked()) && !has_started(&asked().press("\x1b")));
    assert!(has_started(&asked().press("y")));
}

#[test]
fn a_hunt_goes_on_behind_the_tabs_where_it_can_be_cancelled_and_keeps_diagnoses_waiting() {
    let mut workbench = hunting().press("\x1bd");
    assert!(workbench.shows("flaky 1") && workbench.shows("A hunt is under way"));
    let cancelled = workbench.press("c");
    assert!(matches!(cancelled.effects.last(), Some(Effect::Execute(Execute::Cancel(Execution::Hunt)))));
}

#[test]
fn its_key_shows_an_unread_hunt_before_it_starts_another() {
    let mut workbench = hunting().press("\x1b").after(finished());
    assert!(workbench.shows("F shows the hunt"));
    let mut workbench = workbench.press("F");
    assert!(workbench.shows("Hunt of the suite") && hunts_asked_for(&workbench) == 1);
    assert_eq!(hunts_asked_for(&workbench.press("F")), 2);
}

#[test]
fn a_leak_is_proved_by_hunting_its_test_as_a_polluter() {
    let workbench = Workbench::with_code("import os\ndef test_settles():\n    os.environ['A'] = 'b'\n").press("d");
    let Some(Effect::Read(Read::HuntProposal(request))) = workbench.effects.last() else { panic!("no hunt") };
    assert_eq!(request.quarry, Quarry::Test(id("test_settles")));
    assert_eq!(hunts_asked_for(&Workbench::loaded().press("d")), 0);
}
