//! A blame from its key to its answer.

use super::driver::Workbench;
use super::samples::{self, id};
use crate::model::blame::{Blame, BlameResult, Revision};
use crate::model::diagnosis::Investigation;
use crate::tui::effect::{Effect, Execute, Execution, Purpose};
use crate::tui::event::Event;

/// Twelve commits, of which the fifth is the likeliest.
fn so_far() -> Blame {
    let revision = |number: usize| Revision {
        commit: Some(blake3::hash(&[number as u8]).to_hex()[..40].into()),
        subject: if number == 5 { "Settle in the background".into() } else { format!("Step {number}") },
        author: "Ada".into(),
        tally: match number {
            0 => samples::tally(24, 0),
            6 => samples::tally(3, 1),
            12 => samples::tally(17, 7),
            _ => samples::tally(0, 0),
        },
        chance: [0.0, 0.0, 0.0, 0.04, 0.2, 0.6, 0.15].get(number).copied().unwrap_or_default(),
        skipped: (number == 2).then(|| "the build failed: no module named pay".into()),
    };
    let (message, activity) = ("assert False".into(), "trying 0c389a74".into());
    Blame {
        test: id("test_settles"),
        revisions: (0..13).map(revision).collect(),
        message,
        activity,
        ..Blame::default()
    }
}

fn ended(blame: Blame) -> Event {
    Event::InvestigationFinished(Ok(Investigation::Blame(Box::new(blame))))
}

pub fn blaming() -> Workbench {
    let started = Workbench::loaded().press("B\n").after(samples::approved(Purpose::Blame, &["test_settles"]));
    started.after(Event::InvestigationProgressed(Investigation::Blame(Box::new(so_far()))))
}

pub fn blamed() -> Workbench {
    let diff = "diff --git a/pay.py b/pay.py\n@@ -1,2 +1,2 @@\n def pay():\n-    settle()\n+    start(settle)".into();
    let result = BlameResult::Introduced;
    blaming().after(ended(Blame { result, culprit: Some(5), confidence: 0.98, elapsed_ms: 41_000, diff, ..so_far() }))
}

#[test]
fn it_goes_on_behind_the_tabs_and_can_be_cancelled_from_its_page() {
    let mut behind = blaming().press("\x1b");
    assert!(behind.shows("blaming: 3 of 12 commits left"));
    let cancelled = behind.press("Bc");
    assert!(matches!(cancelled.effects.last(), Some(Effect::Execute(Execute::Cancel(Execution::Investigation)))));
}

#[test]
fn after_already_there_it_offers_an_earlier_base() {
    let base = format!("{}~50", so_far().revisions[0].short_name());
    let workbench = blaming().after(ended(Blame { result: BlameResult::AlreadyThere, ..so_far() })).press("B\n");
    let workbench = workbench.after(samples::approved(Purpose::Blame, &["test_settles"]));
    let Some(Effect::Execute(Execute::Blame(_, request))) = workbench.effects.last() else { panic!("no blame") };
    assert_eq!(request.base, Some(base));
}
