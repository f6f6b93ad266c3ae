//! One cause in words: what it is, the evidence for it, and what is usually done about it.

use super::race;
use crate::model::diagnosis::{Cause, Pattern, Proof};
use crate::model::{TestId, text};
use crate::output::phrases::ratio;

const MOST_CULPRITS: usize = 5;

/// `proof` is missing only where no failure is proved.
pub fn sentence(cause: Cause, proof: Option<&Proof>) -> String {
    let trigger = proof.map(|proof| proof.trigger.to_string()).unwrap_or_default();
    let culprits = proof.map(Proof::culprits).unwrap_or_default();
    let sentence = match cause {
        Cause::Polluted if culprits.iter().all(TestId::is_only_a_path) => {
            format!("It fails when {}, even if no test of that file runs.", has_happened(&culprits))
        }
        Cause::Polluted => format!("It fails when {} before it in the same process.", has_happened(&culprits)),
        Cause::NeedsSetup => format!("It fails alone, and passes once {}.", has_happened(&culprits)),
        Cause::NotRepeatable => format!("It leaves state behind, and fails when it runs {trigger}."),
        Cause::HashSeed => {
            format!("It relies on the order of a set or a map, or on a hash, and always fails {trigger}.")
        }
        Cause::RandomSeed => {
            format!("Some of the random values that it draws make it fail, as always happens {trigger}.")
        }
        Cause::Timezone => format!("It depends on the time zone, and fails {trigger}."),
        Cause::Clock => format!("It depends on the date or the hour, and fails {trigger}."),
        Cause::CpuLoad => format!("It depends on how fast the machine is, and fails {trigger}."),
        Cause::Concurrency if culprits.is_empty() => {
            format!("It needs a port or a file to itself, and fails {trigger}.")
        }
        Cause::Concurrency => {
            let run = if culprits.len() == 1 { "runs" } else { "run" };
            format!("It fails while {} {run} at the same time, in the same process.", names(&culprits))
        }
        Cause::DataRace => format!("Its goroutines race, which shows {trigger}."),
        Cause::Timing => format!("It has a race. It fails {trigger}, just as it has failed by itself."),
        Cause::Fragile => {
            format!("It fails {trigger}. It has not been seen to fail so by itself, so this is only advice.")
        }
        Cause::Unexplained => "It fails now and then, and nothing that was varied changes how often.".into(),
        Cause::AlwaysFails => "It failed in every attempt, whatever was varied. It is broken, not flaky.".into(),
        Cause::NotReproduced => "It did not fail, by itself or in any experiment.".into(),
        Cause::Inconclusive => "It has not failed so far, but that rules out only what was tried.".into(),
    };
    text::one_line(&sentence)
}

pub fn names(culprits: &[TestId]) -> String {
    let mut names: Vec<String> = culprits.iter().take(MOST_CULPRITS).map(ToString::to_string).collect();
    if culprits.len() > MOST_CULPRITS {
        names.push(text::count(culprits.len() - MOST_CULPRITS, "other"));
    }
    names.join(" and ")
}

/// As in "test_a has run and b.py has been loaded".
fn has_happened(culprits: &[TestId]) -> String {
    let (files, tests): (Vec<TestId>, Vec<TestId>) = culprits.iter().cloned().partition(TestId::is_only_a_path);
    let mut clauses = Vec::new();
    for (subjects, deed) in [(tests, "run"), (files, "been loaded")] {
        match subjects.len() {
            0 => {}
            1 => clauses.push(format!("{} has {deed}", names(&subjects))),
            _ => clauses.push(format!("{} have {deed}", names(&subjects))),
        }
    }
    clauses.join(" and ")
}

/// How often the test failed under the trigger, and under its control if it has one.
pub fn evidence(proof: &Proof) -> String {
    let with_trigger = format!("failed {} {}", ratio(proof.with_trigger), proof.trigger);
    text::one_line(&match &proof.control {
        Some(control) => format!("{with_trigger}, and {} {control}", ratio(proof.with_control)),
        None => with_trigger,
    })
}

pub fn usual_fix(cause: Cause, culprits: &[TestId]) -> &'static str {
    match cause {
        Cause::Polluted if culprits.iter().all(TestId::is_only_a_path) => {
            "Move what that file does as it loads into a fixture or a hook, which also undoes it."
        }
        Cause::Polluted => {
            "Have the other test put back what it changes, with a fixture or a cleanup. \
             Or have this one set what it relies on."
        }
        Cause::NeedsSetup => "Move the set-up out of the other test, into a fixture or a helper that both use.",
        Cause::NotRepeatable => {
            "Start from fresh state, and undo what the test adds. Write files to its own temporary folder."
        }
        Cause::HashSeed => "Sort before comparing, or compare as sets.",
        Cause::RandomSeed => {
            "Look at the values of the failing seed, since the code may be wrong for them. \
             Then use fixed values or a fixed seed."
        }
        Cause::Timezone => "Name the zone wherever a time becomes a date or a string.",
        Cause::Clock => "Check the code for this moment, since it may be a real bug. Then inject or freeze the clock.",
        Cause::CpuLoad => "Wait for the condition itself, with a generous deadline, rather than for a length of time.",
        Cause::Concurrency if culprits.is_empty() => "Ask the system for a free port (port 0) and a temporary path.",
        Cause::Concurrency => {
            "Give each test its own copy of what they share, or keep the two from running in parallel."
        }
        Cause::DataRace => "Guard the shared value with a lock or a channel. The report names both sides.",
        Cause::Timing | Cause::Fragile => race::usual_fix(Pattern::Unknown),
        Cause::Unexplained => "Read the failure for chance that cannot be pinned: threads, unique IDs or the network.",
        Cause::AlwaysFails => "Mend the code or the test.",
        Cause::NotReproduced | Cause::Inconclusive => {
            "Import the report of a run in which it failed, so that its order is tried, \
             and compare that machine with this one."
        }
    }
}
