//! History's table, a test's story, and the next step that it names.

use super::driver::Workbench;
use super::samples::{self, id, tally};
use crate::app::{NextStep, PastCampaign, TestHistory};
use crate::model::diagnosis::Investigation;
use crate::model::{CampaignId, Company, Tally};
use crate::policy::history::Facts;
use crate::tui::event::Event;
use crate::tui::overlay::Overlay;

fn after_a_campaign(tally: Tally) -> TestHistory {
    let campaign = samples::campaign("test_settles", tally, None);
    let campaigns = vec![PastCampaign { id: CampaignId(1), campaign, stale: false }];
    TestHistory::of(id("test_settles"), Facts { campaigns, ..Facts::default() })
}

#[test]
fn the_next_step_follows_from_what_is_known() {
    let step = |test: TestHistory| NextStep::of(Some(&test), None);
    assert_eq!(NextStep::of(None, None), NextStep::Rerun);
    assert_eq!(step(after_a_campaign(tally(299, 0))), NextStep::Nothing);
    assert_eq!(step(after_a_campaign(tally(3, 1))), NextStep::Diagnose);
    assert_eq!(step(after_a_campaign(tally(0, 30))), NextStep::Blame);
    assert_eq!(step(samples::reported_test()), NextStep::Blame);

    let needs_others = TestHistory { passed_in: Some(Company::File), ..after_a_campaign(tally(0, 30)) };
    assert_eq!(step(needs_others), NextStep::Diagnose);

    let Investigation::Diagnosis(found) = samples::diagnosis_with_leak() else { unreachable!() };
    let mut diagnosed = after_a_campaign(tally(3, 1));
    diagnosed.investigations.diagnosis = Some(*found);
    assert_eq!(step(diagnosed), NextStep::Mend);
}

#[test]
fn an_entry_is_released_when_it_is_ready_and_renewed_when_it_has_expired() {
    let Event::QuarantineLoaded(Ok(status)) = samples::quarantine_loaded() else { unreachable!() };
    let mut entry = status.tests[0].clone();
    let sound = after_a_campaign(tally(5, 0));
    assert_eq!(NextStep::of(Some(&sound), Some(&entry)), NextStep::Release);
    entry.readiness.ready = false;
    assert_eq!(NextStep::of(Some(&sound), Some(&entry)), NextStep::EarnRelease);
    entry.is_expired = true;
    assert_eq!(NextStep::of(Some(&sound), Some(&entry)), NextStep::Renew);
}

#[test]
fn a_story_opens_from_any_tab_and_takes_the_key_of_its_next_step() {
    let mut from_findings = Workbench::loaded().press("I");
    assert!(from_findings.shows("Next: Press d to find the cause."));

    let mut from_quarantine = Workbench::loaded().after(samples::quarantine_loaded()).press("4I");
    assert!(from_quarantine.shows("Next: Press x to release it."));
    assert!(matches!(from_quarantine.press("x").state.overlay, Some(Overlay::Quarantine(_))));
}

#[test]
fn grouping_keeps_the_selected_test() {
    let mut tests = samples::rerun_tests();
    tests[1].owner = Some("Ada <ada@example.com>".into());
    let mut grouped = Workbench::loaded().after(samples::history_loaded(tests)).press("2jzz");
    assert!(grouped.shows("in groups by owner") && grouped.shows("No owner"));
    assert_eq!(grouped.state.selected_test(), Some(&id("test_discount")));
}
