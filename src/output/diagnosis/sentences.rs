//! What every format says about a diagnosis: its causes, what it leaves open, and what to do.

use super::leaks::{cleaner, leaked};
use super::{causes, race};
use crate::model::diagnosis::{Cause, Diagnosis, OpenLead, ProvenCause};
use crate::model::text;
use crate::output::phrases::{self, ratio};
use crate::output::style::{Fact, Tone, Toned};

fn has_result(diagnosis: &Diagnosis) -> bool {
    diagnosis.natural.observed() > 0
}

pub fn title(diagnosis: &Diagnosis) -> String {
    if has_result(diagnosis) { diagnosis.cause } else { Cause::Inconclusive }.label().into()
}

pub fn tone(diagnosis: &Diagnosis) -> Tone {
    if diagnosis.has_failure() {
        Tone::Bad
    } else if diagnosis.is_inconclusive() || diagnosis.cause == Cause::Fragile {
        Tone::Warning
    } else {
        Tone::Good
    }
}

/// The first cause, in words.
pub fn sentence(diagnosis: &Diagnosis) -> String {
    let is_unfinished = !diagnosis.unfinished.is_empty();
    match diagnosis.cause {
        _ if !has_result(diagnosis) => "No attempt gave a result.".into(),
        Cause::Inconclusive if !diagnosis.leads.is_empty() => {
            "It has failed in an experiment, but no cause is proved.".into()
        }
        Cause::Unexplained if is_unfinished => "It fails now and then, and nothing tried so far explains why.".into(),
        Cause::AlwaysFails if is_unfinished => {
            "It has failed in every attempt so far, but not all has been tried that might make it pass.".into()
        }
        cause => causes::sentence(cause, diagnosis.proof.as_ref()),
    }
}

/// How often the test failed under the trigger and under its control, or else by itself.
pub fn evidence(diagnosis: &Diagnosis) -> String {
    diagnosis.proof.as_ref().map_or_else(|| format!("failed {} alone", ratio(diagnosis.natural)), causes::evidence)
}

fn lead(lead: &OpenLead) -> String {
    text::one_line(&format!("failed {} {}: {}", ratio(lead.tally), lead.conditions, lead.message))
}

/// All that follows the sentence.
pub fn facts(diagnosis: &Diagnosis) -> Vec<Fact> {
    let mut facts = results(diagnosis);
    facts.extend(commands(diagnosis));
    facts.extend(other_victims(diagnosis));
    facts.extend(other_findings(diagnosis));
    facts.extend(caveats(diagnosis));
    facts
}

/// What was seen of the first cause, and what is usually done about it.
pub fn results(diagnosis: &Diagnosis) -> Vec<Fact> {
    let mut facts = Vec::new();
    if has_result(diagnosis) {
        facts.push(Fact::new("Evidence", &evidence(diagnosis)));
    }
    if let Some(proof) = &diagnosis.proof {
        facts.push(Fact::new("Failure", &proof.message));
    }
    if let Some(first) = diagnosis.causes.first() {
        facts.extend(what_leaked(diagnosis, first));
        facts.extend(first.race.iter().flat_map(race::held));
    }
    let leftovers_matter = matches!(diagnosis.cause, Cause::NotRepeatable | Cause::Concurrency);
    if leftovers_matter && diagnosis.culprits.is_empty() && !diagnosis.left_behind.is_empty() {
        facts.push(Fact::new("It leaves", &diagnosis.left_behind.join(", ")));
    }
    if has_result(diagnosis) && diagnosis.cause != Cause::Inconclusive {
        facts.push(Fact::new("Usual fix", usual_fix(diagnosis)));
    }
    facts
}

/// What is usually done about the diagnosis's first cause.
pub fn usual_fix(diagnosis: &Diagnosis) -> &'static str {
    match diagnosis.causes.first().and_then(|first| first.race.as_ref()) {
        Some(found) => race::usual_fix(found.pattern),
        None => causes::usual_fix(diagnosis.cause, &diagnosis.culprits),
    }
}

/// The lines of code that a delay has pointed to, if one has.
pub fn source(diagnosis: &Diagnosis) -> Vec<Toned> {
    diagnosis.race().map(race::source).unwrap_or_default()
}

fn what_leaked(diagnosis: &Diagnosis, proven: &ProvenCause) -> Vec<Fact> {
    let mut facts: Vec<Fact> = leaked(&diagnosis.test, proven).iter().map(|line| Fact::new("Leaked", line)).collect();
    facts.extend(cleaner(proven).map(|line| Fact::new("Cleaner", &line)));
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

/// A diagnosis is of one test, and a polluter often breaks several.
fn other_victims(diagnosis: &Diagnosis) -> Option<Fact> {
    let [polluter] = &diagnosis.culprits[..] else { return None };
    if diagnosis.cause != Cause::Polluted || polluter.is_only_a_path() {
        return None;
    }
    let hunt = phrases::command(&["flakelab".into(), "hunt".into(), format!("--test={polluter}")]);
    Some(Fact::new("Victims", &format!("To find any others: {hunt}")))
}

/// The causes after the first, and the failures that no cause accounts for.
pub fn other_findings(diagnosis: &Diagnosis) -> Vec<Fact> {
    let mut facts = Vec::new();
    for proven in diagnosis.causes.iter().skip(1) {
        let sentence = causes::sentence(proven.cause, Some(&proven.proof));
        let evidence = causes::evidence(&proven.proof);
        facts.push(Fact::new("Also", &format!("{}: {sentence} It {evidence}.", proven.cause)));
        if proven.is_other_failure {
            facts.push(Fact::new("Failure", &proven.proof.message));
        }
        facts.extend(what_leaked(diagnosis, proven));
        if let Some(found) = &proven.race {
            facts.extend(race::held(found));
            facts.push(Fact::new("Usual fix", race::usual_fix(found.pattern)));
        }
        facts.push(Fact::new("Reproduce", &phrases::command(&diagnosis.reproducer_for(&proven.proof))));
    }
    for open in &diagnosis.leads {
        facts.push(Fact::new("Lead", &lead(open)));
        facts.push(Fact::new("Go on", &phrases::command(&diagnosis.command_to_go_on(Some(open.cause)))));
    }
    facts
}

/// What limits the diagnosis. Once a cause is proved, the experiments that were not tried get only a line.
pub fn caveats(diagnosis: &Diagnosis) -> Vec<Fact> {
    let mut facts = Vec::new();
    if diagnosis.cut_short {
        facts.push(Fact::new("Note", "It was stopped before its end. A second diagnosis goes on from here."));
    }
    facts.extend(diagnosis.notes.iter().filter(|note| !note.is_empty()).map(|note| Fact::new("Note", note)));
    if !diagnosis.has_proven_cause() {
        facts.extend(by_reason(&diagnosis.not_tried).iter().map(|line| Fact::new("Not tried", line)));
    } else if !diagnosis.unfinished.is_empty() {
        let causes: Vec<&str> = diagnosis.unfinished.iter().map(|cause| cause.as_str()).collect();
        let rest = format!("Some experiments are left for {}. Diagnose it again to go on.", causes.join(", "));
        facts.push(Fact::new("Not tried", &rest));
    }
    facts
}

/// Joins the entries of the form `cause: reason` that have the same reason.
fn by_reason(not_tried: &[String]) -> Vec<String> {
    let mut groups: Vec<(Vec<&str>, &str)> = Vec::new();
    for (cause, reason) in not_tried.iter().filter_map(|entry| entry.split_once(": ")) {
        match groups.iter_mut().find(|(_, known)| *known == reason) {
            Some((causes, _)) => causes.push(cause),
            None => groups.push((vec![cause], reason)),
        }
    }
    groups.iter().map(|(causes, reason)| format!("{}: {reason}", causes.join(", "))).collect()
}
