//! What every format says about a diagnosis: the cause, the evidence for it, and what to do.

use crate::model::diagnosis::{Cause, Diagnosis};
use crate::model::text;
use crate::output::phrases::{self, ratio};
use crate::output::style::{Fact, Tone};

const MOST_CULPRITS: usize = 5;

fn has_result(diagnosis: &Diagnosis) -> bool {
    diagnosis.natural.observed() > 0
}

pub fn title(diagnosis: &Diagnosis) -> String {
    if has_result(diagnosis) { diagnosis.cause.to_string() } else { "inconclusive".into() }
}

pub fn tone(diagnosis: &Diagnosis) -> Tone {
    if diagnosis.proof.is_some() {
        Tone::Bad
    } else if diagnosis.cut_short || !has_result(diagnosis) {
        Tone::Warning
    } else {
        Tone::Good
    }
}

/// The cause, in words.
pub fn sentence(diagnosis: &Diagnosis) -> String {
    if !has_result(diagnosis) {
        return "No attempt gave a result.".into();
    }
    let trigger = diagnosis.proof.as_ref().map(|proof| proof.trigger.to_string()).unwrap_or_default();
    let culprits: Vec<String> = diagnosis.culprits.iter().take(MOST_CULPRITS).map(ToString::to_string).collect();
    let culprits = culprits.join(" and ");
    let sentence = match diagnosis.cause {
        Cause::Polluted => format!("It fails when {culprits} has run before it in the same process."),
        Cause::NeedsSetup => format!("It fails alone, and passes once {culprits} has run."),
        Cause::NotRepeatable => format!("It leaves state behind, and fails when it runs {trigger}."),
        Cause::HashSeed => format!("It relies on the order of a set or on a hash, and always fails {trigger}."),
        Cause::RandomSeed => {
            format!("Some of the random values that it draws make it fail, as always happens {trigger}.")
        }
        Cause::Timezone => format!("It depends on the time zone, and fails {trigger}."),
        Cause::Clock => format!("It depends on the date or the hour, and fails {trigger}."),
        Cause::CpuLoad => format!("It depends on how fast the machine is, and fails {trigger}."),
        Cause::Concurrency => format!("It needs a port or a file to itself, and fails {trigger}."),
        Cause::DataRace => format!("Its goroutines race, which shows {trigger}."),
        Cause::Unexplained => "It fails now and then, and nothing that was varied changes how often.".into(),
        Cause::AlwaysFails => "It failed in every attempt, whatever was varied. It is broken, not flaky.".into(),
        Cause::NotReproduced => "It did not fail by itself, and no experiment made it fail beyond chance.".into(),
    };
    text::one_line(&sentence)
}

pub fn usual_fix(cause: Cause) -> &'static str {
    match cause {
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
        Cause::Concurrency => "Ask the system for a free port (port 0) and a temporary path.",
        Cause::DataRace => "Guard the shared value with a lock or a channel. The report names both sides.",
        Cause::Unexplained => {
            "Read the failure for chance that cannot be pinned: map order, threads, unique IDs or the network."
        }
        Cause::AlwaysFails => "Mend the code or the test.",
        Cause::NotReproduced => {
            "Import the report of a run in which it failed, so that its order is tried, \
             and compare that machine with this one."
        }
    }
}

/// How often the test failed under the trigger and under its control, or else by itself.
pub fn evidence(diagnosis: &Diagnosis) -> String {
    if let Some(proof) = &diagnosis.proof
        && let Some(control) = &proof.control
    {
        let with_trigger = format!("{} {}", ratio(proof.with_trigger), proof.trigger);
        let with_control = format!("{} {control}", ratio(proof.with_control));
        return text::one_line(&format!("failed {with_trigger}, and {with_control}"));
    }
    format!("failed {} alone", ratio(diagnosis.natural))
}

/// All that follows the sentence.
pub fn facts(diagnosis: &Diagnosis) -> Vec<Fact> {
    let mut facts = results(diagnosis);
    facts.extend(commands(diagnosis));
    facts.extend(caveats(diagnosis));
    facts
}

/// What was seen, and what is usually done about it.
pub fn results(diagnosis: &Diagnosis) -> Vec<Fact> {
    let mut facts = Vec::new();
    if has_result(diagnosis) {
        facts.push(Fact::new("Evidence", &evidence(diagnosis)));
    }
    if let Some(proof) = &diagnosis.proof {
        facts.push(Fact::new("Failure", &proof.message));
    }
    let leftovers_matter = matches!(diagnosis.cause, Cause::NotRepeatable | Cause::Concurrency);
    if leftovers_matter && !diagnosis.left_behind.is_empty() {
        facts.push(Fact::new("It leaves", &diagnosis.left_behind.join(", ")));
    }
    if has_result(diagnosis) {
        facts.push(Fact::new("Usual fix", usual_fix(diagnosis.cause)));
    }
    facts
}

/// The commands that reproduce the failure: flakelab's, and the runner's own.
pub fn commands(diagnosis: &Diagnosis) -> Vec<Fact> {
    let mut facts = Vec::new();
    if let Some(reproducer) = &diagnosis.reproducer {
        facts.push(Fact::new("Reproduce", &phrases::command(reproducer)));
    }
    if let Some(runner_command) = &diagnosis.runner_command {
        let mut steps = Vec::new();
        if !diagnosis.folder.is_empty() {
            steps.push(phrases::command(&["cd".into(), diagnosis.folder.clone()]));
        }
        steps.push(phrases::command(runner_command));
        facts.push(Fact::new("Or", &steps.join(" && ")));
    }
    facts
}

/// What limits the diagnosis. The experiments that were not tried matter only while no cause is proved.
pub fn caveats(diagnosis: &Diagnosis) -> Vec<Fact> {
    let mut facts = Vec::new();
    if diagnosis.cut_short {
        facts.push(Fact::new("Note", "It was stopped before its end. A larger --budget allows the rest."));
    }
    facts.extend(diagnosis.notes.iter().map(|note| Fact::new("Note", note)));
    let is_proved = diagnosis.proof.as_ref().is_some_and(|proof| proof.control.is_some());
    if !is_proved {
        facts.extend(diagnosis.not_tried.iter().map(|reason| Fact::new("Not tried", reason)));
    }
    facts
}
