//! Holds a lead against its control. No cause is named in any other way.

use super::diagnoser::{Diagnoser, Lead, ProvenCause, proof_showing};
use super::evidence::SequentialTest;
use super::executor::Pace;
use crate::model::conditions::RaceDetector;
use crate::model::diagnosis::{Cause, ExperimentResult, Proof};
use crate::model::{Failure, Outcome, Tally};
use crate::session::Observation;

/// The share of the budget after which a comparison that shows no promise is given up.
const PATIENCE: f64 = 0.3;
/// A trigger gets enough attempts in the plainest sandbox to be expected to fail this often there.
const EXPECTED_PLAIN_FAILURES: u32 = 5;

/// The trigger's failures that had one symptom.
struct SimilarFailures {
    first: Observation,
    count: u32,
}

/// What the pairs of attempts showed.
struct Comparison {
    test: SequentialTest,
    failures: Vec<SimilarFailures>,
}

/// Proves that the lead's trigger is a cause, or returns `None`. The attempts that led here do not count.
pub fn confirm(diagnoser: &mut Diagnoser, cause: Cause, lead: Lead, pace: Pace) -> Option<ProvenCause> {
    diagnoser.end_row(ExperimentResult::Lead);
    diagnoser.begin_row(cause, format!("{} against {}", lead.trigger, lead.control));
    let Comparison { test, failures } = compare(diagnoser, cause, &lead, pace)?;

    let commonest = failures.into_iter().max_by_key(|similar| similar.count)?;
    let fails_in_one_way = 3 * commonest.count >= 2 * test.trigger.fails;
    if !fails_in_one_way || (is_a_seed(cause) && !test.is_clear_cut()) {
        let note =
            format!("It fails more often {}, but not in one way, so that is not named as the cause.", lead.trigger);
        diagnoser.diagnosis.notes.push(note);
        return None;
    }
    let example = commonest.first;

    // A seed only selects a failure that the test has by itself, and a reported race speaks for itself.
    let is_self_evident = is_a_seed(cause) || lead.trigger.has::<RaceDetector>();
    if !is_self_evident && diagnoser.has_failed_by_itself() && !diagnoser.fails_so_by_itself(&example.symptom()) {
        let (trigger, message) = (&lead.trigger, example.attempt.message());
        let note = format!("It also fails {trigger} ({cause}), but in another way than it does by itself: {message}");
        diagnoser.diagnosis.notes.push(note);
        return None;
    }
    if !holds_in_the_plainest_sandbox(diagnoser, &lead, test.trigger) {
        blame_our_own_setup(diagnoser, &lead, pace);
        return None;
    }
    diagnoser.end_row(ExperimentResult::Confirmed);

    let proof = Proof {
        trigger: lead.trigger,
        with_trigger: test.trigger,
        control: Some(lead.control),
        with_control: test.control,
        ..proof_showing(&example)
    };
    let history = &diagnoser.hints.signatures;
    let broad = example.attempt.failure.as_ref().map(Failure::broad_signature);
    let fits_history =
        history.is_empty() || history.iter().any(|known| *known == proof.signature || Some(known.as_str()) == broad);
    let proven = ProvenCause { cause, proof };
    if is_self_evident || diagnoser.has_failed_by_itself() || fits_history {
        return Some(proven);
    }
    diagnoser.second_best.get_or_insert(proven);
    None
}

fn is_a_seed(cause: Cause) -> bool {
    matches!(cause, Cause::HashSeed | Cause::RandomSeed)
}

/// Runs the trigger and the control in pairs until they differ beyond chance. Returns `None` if it gives up.
fn compare(diagnoser: &mut Diagnoser, cause: Cause, lead: &Lead, pace: Pace) -> Option<Comparison> {
    diagnoser.confirmations += 1;
    let mut test = SequentialTest::new(diagnoser.confirmations, lead.failure_rate);
    let mut failures = Vec::new();
    let end_of_patience = diagnoser.deadline_after(PATIENCE);
    while !test.is_significant() {
        let is_too_slow = diagnoser.is_past(end_of_patience) && !test.is_promising();
        // A seed decides the outcome, so a single exception rules it out.
        let is_ruled_out = is_a_seed(cause) && !test.is_clear_cut();
        if test.is_hopeless() || is_too_slow || is_ruled_out || diagnoser.is_out_of_time() {
            return None;
        }
        let [with_trigger, with_control] = run_pair(diagnoser, lead, pace)?;
        test.add_pair(with_trigger.outcome(), with_control.outcome());
        if with_trigger.failed() {
            if is_a_seed(cause) {
                diagnoser.list_provoked(&lead.trigger, &with_trigger);
            }
            count_failure(&mut failures, with_trigger);
        }
        let row = diagnoser.diagnosis.experiments.last_mut()?;
        row.trigger = test.trigger;
        row.control = Some(test.control);
        diagnoser.show();
    }
    Some(Comparison { test, failures })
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

/// Whether the trigger still brings on a failure without our forks, overlays, private network and parallelism.
fn holds_in_the_plainest_sandbox(diagnoser: &mut Diagnoser, lead: &Lead, with_trigger: Tally) -> bool {
    let most_attempts = EXPECTED_PLAIN_FAILURES * with_trigger.observed() / with_trigger.fails.max(1);
    // The test alone has been seen to pass in a fresh process, so that need not be shown again.
    let is_control_proven = lead.control.is_empty() && diagnoser.has_passed_by_itself();
    let mut any_attempt = |conditions, is_wanted: fn(Outcome) -> bool| {
        (0..most_attempts).any(|_| {
            let observations = diagnoser.run_outside_table(std::slice::from_ref(conditions), Pace::Plain);
            observations.iter().any(|observation| is_wanted(observation.outcome()))
        })
    };
    any_attempt(&lead.trigger, Outcome::failed)
        && (is_control_proven || any_attempt(&lead.control, |outcome| outcome == Outcome::Pass))
}

/// Deals with a lead that held in our fast setup and not in the plainest one.
fn blame_our_own_setup(diagnoser: &mut Diagnoser, lead: &Lead, pace: Pace) {
    if diagnoser.is_out_of_time() {
        let note = format!("It fails {}, but the time ran out before that was checked in a plain copy.", lead.trigger);
        diagnoser.diagnosis.notes.push(note);
    } else if diagnoser.is_fresh(pace) {
        let note = format!("It fails {} in the sandbox but not in a plain copy, so that is no cause.", lead.trigger);
        diagnoser.diagnosis.notes.push(note);
    } else {
        // The search is then made again with fresh processes.
        diagnoser.executor.stop_forking();
    }
}
