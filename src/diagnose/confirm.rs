//! Holds a lead against its control. No cause is named in any other way.

use super::diagnoser::{Diagnoser, Lead, ProvenCause, is_a_seed, proof_showing};
use super::executor::Pace;
use super::trail::SharedPolluters;
use crate::model::conditions::{After, RaceDetector};
use crate::model::diagnosis::{Cause, Comparison, ExperimentResult, Proof};
use crate::model::{Conditions, Outcome, Tally};
use crate::session::Observation;

/// The share of the budget after which a comparison that shows no promise is given up.
const PATIENCE: f64 = 0.3;
/// A trigger gets enough attempts in the plainest sandbox to be expected to fail this often there.
const EXPECTED_PLAIN_FAILURES: f64 = 5.0;

/// The trigger's failures that had one symptom.
struct SimilarFailures {
    first: Observation,
    count: u32,
}

/// How the pairs of attempts have ended.
enum Pairs {
    /// The trigger fails more often, beyond chance. Its failures are grouped by their symptoms.
    Differ(Vec<SimilarFailures>),
    Alike,
    Unfinished,
}

/// Proves that the lead's trigger is a cause, or else keeps the lead. The attempts that led here do not count.
pub fn confirm(diagnoser: &mut Diagnoser, cause: Cause, lead: Lead, pace: Pace) -> Option<ProvenCause> {
    diagnoser.end_row(ExperimentResult::Lead);
    diagnoser.begin_row(cause, format!("{}, and {}", lead.trigger, lead.control));
    let mut comparison = diagnoser.take_comparison(&lead).unwrap_or_else(|| {
        diagnoser.progress.confirmations += 1;
        Comparison::new(diagnoser.progress.confirmations, lead.failure_rate)
    });
    let pairs = compare(diagnoser, cause, &lead, pace, &mut comparison);
    let is_unfinished = matches!(pairs, Pairs::Unfinished);
    let example = match pairs {
        Pairs::Differ(failures) => typical_failure(diagnoser, &lead, failures),
        Pairs::Alike | Pairs::Unfinished => None,
    };
    let example = example.filter(|_| holds_without_our_setup(diagnoser, cause, &lead, pace, comparison.trigger));
    let Some(example) = example else {
        let can_go_on = is_unfinished || diagnoser.is_out_of_time();
        diagnoser.keep_lead(cause, &lead, can_go_on.then_some(comparison));
        diagnoser.end_row(if can_go_on { ExperimentResult::CutShort } else { ExperimentResult::Nothing });
        return None;
    };
    Some(conclude(diagnoser, cause, lead, &comparison, &example))
}

/// Ends a comparison that several victims have made together, with one pair of attempts that the test has to itself.
/// That the culprits do their harm in the plainest sandbox too has been shown for their first victim.
pub fn confirm_shared(diagnoser: &mut Diagnoser, shared: &SharedPolluters) -> Option<ProvenCause> {
    let trigger = Conditions::of(After(shared.culprits.clone()));
    let lead = Lead { trigger, control: Conditions::none(), failure_rate: 1.0 };
    diagnoser.begin_row(Cause::Polluted, format!("{}, and {}", lead.trigger, lead.control));
    let [with_trigger, with_control] = run_pair(diagnoser, &lead, Pace::Fresh)?;
    let mut comparison = shared.comparison;
    comparison.add_pair(with_trigger.outcome(), with_control.outcome());
    show_in_row(diagnoser, &comparison);
    if !(with_trigger.failed() && with_control.passed() && comparison.is_significant()) {
        diagnoser.end_row(ExperimentResult::Nothing);
        return None;
    }
    diagnoser
        .remark("All but its last pair of attempts shared their processes with the culprit's other victims.".into());
    Some(conclude(diagnoser, Cause::Polluted, lead, &comparison, &with_trigger))
}

/// `example` is one of the trigger's failures.
fn conclude(
    diagnoser: &mut Diagnoser,
    cause: Cause,
    lead: Lead,
    comparison: &Comparison,
    example: &Observation,
) -> ProvenCause {
    diagnoser.end_row(ExperimentResult::Confirmed);
    // A seed only selects a failure that the test has by itself.
    if is_a_seed(cause) {
        diagnoser.note_natural_failure(example);
    }
    // A reported race speaks for itself.
    let is_other_failure = !lead.trigger.has::<RaceDetector>() && !is_known_failure(diagnoser, example);
    let has_hung = example.outcome() == Outcome::Timeout;
    let proof = Proof {
        hang_seconds: has_hung.then(|| diagnoser.executor.timeout(&lead.trigger).as_secs_f64()),
        trigger: lead.trigger,
        with_trigger: comparison.trigger,
        control: Some(lead.control),
        with_control: comparison.control,
        ..proof_showing(example)
    };
    ProvenCause { cause, proof, is_other_failure, ..ProvenCause::default() }
}

/// The first failure of the commonest kind, if two thirds of them are of that kind.
fn typical_failure(diagnoser: &mut Diagnoser, lead: &Lead, failures: Vec<SimilarFailures>) -> Option<Observation> {
    let all: u32 = failures.iter().map(|similar| similar.count).sum();
    let commonest = failures.into_iter().max_by_key(|similar| similar.count)?;
    if 3 * commonest.count < 2 * all {
        let trigger = &lead.trigger;
        diagnoser
            .remark(format!("It fails more often {trigger}, but not in one way, so that is not named as a cause."));
        return None;
    }
    Some(commonest.first)
}

/// Whether a failure is the one that the test has by itself, or else one in its history. With neither, any will do.
fn is_known_failure(diagnoser: &Diagnoser, example: &Observation) -> bool {
    if diagnoser.has_failed_by_itself() {
        return diagnoser.fails_so_by_itself(&example.symptom());
    }
    let history = &diagnoser.hints.signatures;
    history.is_empty() || example.attempt.failure.as_ref().is_some_and(|failure| failure.is_among(history))
}

/// Runs the trigger and the control in pairs until they differ beyond chance.
fn compare(diagnoser: &mut Diagnoser, cause: Cause, lead: &Lead, pace: Pace, comparison: &mut Comparison) -> Pairs {
    let mut failures = Vec::new();
    let end_of_patience = diagnoser.deadline_after(PATIENCE);
    loop {
        // A seed decides the outcome, so a single exception rules it out.
        if is_a_seed(cause) && !comparison.is_clear_cut() {
            return Pairs::Alike;
        }
        // A comparison that goes on from an earlier diagnosis still needs a failure to show.
        if comparison.is_significant() && !failures.is_empty() {
            return Pairs::Differ(failures);
        }
        if diagnoser.is_out_of_time() || (diagnoser.is_past(end_of_patience) && !comparison.is_promising()) {
            return Pairs::Unfinished;
        }
        if comparison.is_hopeless() {
            return Pairs::Alike;
        }
        let Some([with_trigger, with_control]) = run_pair(diagnoser, lead, pace) else { return Pairs::Unfinished };
        // The end of the budget cuts off the slower attempt of a pair, whose outcome is then missing for no fault.
        let is_whole = with_trigger.outcome().observed() && with_control.outcome().observed();
        if !is_whole && diagnoser.is_out_of_time() {
            return Pairs::Unfinished;
        }
        comparison.add_pair(with_trigger.outcome(), with_control.outcome());
        if with_trigger.failed() {
            if is_a_seed(cause) {
                diagnoser.list_provoked(&lead.trigger, &with_trigger);
            }
            count_failure(&mut failures, with_trigger);
        }
        show_in_row(diagnoser, comparison);
    }
}

fn show_in_row(diagnoser: &mut Diagnoser, comparison: &Comparison) {
    if let Some(row) = diagnoser.running_row() {
        row.trigger = comparison.trigger;
        row.control = Some(comparison.control);
    }
    diagnoser.show();
}

/// Gives the trigger's attempt and then the control's. They start in a random order, so that neither gains from
/// going first.
fn run_pair(diagnoser: &mut Diagnoser, lead: &Lead, pace: Pace) -> Option<[Observation; 2]> {
    let control_goes_first = diagnoser.rng.bool();
    let mut pair = [lead.trigger.clone(), lead.control.clone()];
    if control_goes_first {
        pair.reverse();
    }
    let mut observations = diagnoser.run_outside_table(&pair, pace);
    if control_goes_first {
        observations.reverse();
    }
    observations.try_into().ok()
}

fn count_failure(failures: &mut Vec<SimilarFailures>, failure: Observation) {
    match failures.iter_mut().find(|similar| similar.first.symptom() == failure.symptom()) {
        Some(similar) => similar.count += 1,
        None => failures.push(SimilarFailures { first: failure, count: 1 }),
    }
}

/// Whether the trigger still brings on a failure without our forks, overlays and parallelism.
fn holds_in_the_plainest_sandbox(diagnoser: &mut Diagnoser, lead: &Lead, with_trigger: Tally) -> bool {
    // The pairs stop as soon as they show a gap, which flatters the rate, so this goes by its cautious end.
    let cautious_rate = with_trigger.failure_rate().map_or(1.0, |rate| rate.low);
    let most_attempts = (EXPECTED_PLAIN_FAILURES / cautious_rate).ceil() as u32;
    // The test alone has been seen to pass in a fresh process, so that need not be shown again.
    let is_control_proven = lead.control.is_empty() && diagnoser.has_passed_by_itself();
    let mut any_attempt = |conditions, is_wanted: fn(Outcome) -> bool| {
        (0..most_attempts).any(|_| {
            if diagnoser.is_out_of_time() {
                return false;
            }
            let observations = diagnoser.run_outside_table(std::slice::from_ref(conditions), Pace::Plain);
            observations.iter().any(|observation| is_wanted(observation.outcome()))
        })
    };
    any_attempt(&lead.trigger, Outcome::failed)
        && (is_control_proven || any_attempt(&lead.control, |outcome| outcome == Outcome::Pass))
}

/// Checks the lead in the plainest sandbox. If it does not hold there, our own fast setup is to blame.
fn holds_without_our_setup(diagnoser: &mut Diagnoser, cause: Cause, lead: &Lead, pace: Pace, tally: Tally) -> bool {
    if holds_in_the_plainest_sandbox(diagnoser, lead, tally) {
        return true;
    }
    if diagnoser.is_out_of_time() {
        return false;
    }
    if diagnoser.is_fresh(pace) {
        let trigger = &lead.trigger;
        diagnoser.remark(format!("It fails {trigger} in the sandbox but not in a plain copy, so that is no cause."));
        diagnoser.dismiss_failures(cause, trigger);
    } else {
        // The search is then made again with fresh processes.
        diagnoser.executor.stop_forking();
    }
    false
}
