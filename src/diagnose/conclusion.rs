//! The answer of a diagnosis: its causes in order, and all that it leaves open.

use super::diagnoser::{Diagnoser, is_a_seed, proof_showing};
use super::schedule::{LeftOut, Reason};
use crate::model::diagnosis::{Cause, Diagnosis, ExperimentResult, Proof, ProvenCause};
use crate::model::list::add_once;

impl Diagnoser<'_> {
    pub(super) fn conclude(mut self, left_out: Vec<LeftOut>) -> Diagnosis {
        self.end_row(ExperimentResult::Nothing);
        self.tell_timing_from_fragile();
        let has_proof = self.diagnosis.causes.iter().any(|proven| proven.cause != Cause::Fragile);
        self.diagnosis.leads = self.open_leads();
        if let Some(mut unprovoked) = self.unprovoked_failure() {
            self.find_runner_command(&mut unprovoked);
            self.diagnosis.causes.push(unprovoked);
        }

        let mut diagnosis = self.diagnosis;
        diagnosis.cut_short = !has_proof && left_out.iter().any(|entry| entry.reason == Reason::NoTime);
        diagnosis.not_tried.clone_from(&self.progress.obstacles);
        for LeftOut { cause, reason } in left_out {
            add_once(&mut diagnosis.not_tried, format!("{cause}: {}", reason.as_str()));
            add_once(&mut diagnosis.unfinished, cause);
        }
        diagnosis.notes.extend_from_slice(&self.progress.remarks);
        if diagnosis.natural.observed() == 0 {
            diagnosis.notes.push(self.latest_error);
        }
        diagnosis.progress = Some(self.progress);
        name_first_cause(&mut diagnosis);
        diagnosis
    }

    /// The test may have failed by itself only after a delay was proved to make it fail so.
    pub(super) fn tell_timing_from_fragile(&mut self) {
        for position in 0..self.diagnosis.causes.len() {
            let proven = &self.diagnosis.causes[position];
            if proven.cause == Cause::Fragile && self.has_failed_so_unprovoked(&proven.proof.trigger) {
                let proven = &mut self.diagnosis.causes[position];
                proven.cause = Cause::Timing;
                proven.is_other_failure = false;
            }
        }
    }

    /// What can be said of a failure that the test has by itself, when no experiment explains it.
    fn unprovoked_failure(&self) -> Option<ProvenCause> {
        let causes = &self.diagnosis.causes;
        // Chance and races make a test fail in many ways, and a cure mends all that is wrong.
        let accounts_for_all = |proven: &ProvenCause| {
            is_a_seed(proven.cause) || proven.cause == Cause::DataRace || !self.has_passed_by_itself()
        };
        if causes.iter().any(accounts_for_all) {
            return None;
        }
        // Another test or another execution explains no failure that came without them, however alike the two read.
        // Neither does advice, whose failure has never come by itself.
        let can_explain_one = |proven: &&ProvenCause| {
            !matches!(proven.cause, Cause::Polluted | Cause::NotRepeatable | Cause::Concurrency | Cause::Fragile)
        };
        let explained: Vec<_> = causes
            .iter()
            .filter(can_explain_one)
            .filter_map(|proven| self.record.symptom(&proven.proof.trigger))
            .collect();
        let failure = self.natural_failures.iter().find(|failure| !explained.contains(&&failure.symptom()))?;
        Some(ProvenCause {
            cause: if self.has_passed_by_itself() { Cause::Unexplained } else { Cause::AlwaysFails },
            proof: Proof { with_trigger: self.diagnosis.natural, ..proof_showing(failure) },
            ..ProvenCause::default()
        })
    }
}

/// Sorts the causes, and gives the diagnosis the name of the first.
fn name_first_cause(diagnosis: &mut Diagnosis) {
    let has_a_race = diagnosis.causes.iter().any(|proven| proven.cause == Cause::Timing);
    diagnosis.causes.sort_by_key(|proven| rank(proven, has_a_race));
    if has_a_race && diagnosis.causes.iter().any(|proven| proven.cause == Cause::RandomSeed) {
        let advice = "The seed may only decide who wins the race. Mend the race, since a fixed seed would hide it.";
        diagnosis.notes.push(advice.into());
    }
    let Some(first) = diagnosis.causes.first() else {
        let was_blind = diagnosis.progress.as_ref().is_some_and(|seen| seen.lacks_network || seen.has_unread_orders);
        let is_open = !diagnosis.unfinished.is_empty() || !diagnosis.leads.is_empty() || was_blind;
        let is_negative = !is_open && diagnosis.natural.observed() > 0;
        diagnosis.cause = if is_negative { Cause::NotReproduced } else { Cause::Inconclusive };
        return;
    };
    diagnosis.cause = first.cause;
    diagnosis.culprits = first.proof.culprits();
    diagnosis.proof = Some(first.proof.clone());
    diagnosis.runner_command.clone_from(&first.runner_command);
    if first.is_other_failure {
        diagnosis.notes.push("The failures in its history read differently, so they may have another cause.".into());
    }
}

/// A lower rank is of more use to someone who wants to mend the failure that they have seen.
fn rank(proven: &ProvenCause, has_a_race: bool) -> u8 {
    match proven.cause {
        Cause::Fragile => 6,
        _ if proven.is_other_failure => 5,
        _ if !proven.proof.culprits().is_empty() => 0,
        Cause::Unexplained | Cause::AlwaysFails => 4,
        // A suite seldom runs a test twice.
        Cause::NotRepeatable => 3,
        // Load shows that there is a race, and a delay shows where.
        Cause::CpuLoad => 2,
        Cause::RandomSeed if has_a_race => 2,
        _ => 1,
    }
}
