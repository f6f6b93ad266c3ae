//! What is learnt about a cause once it is proved.

mod cleaner;
mod command;
mod leaks;

use super::diagnoser::Diagnoser;
use crate::model::conditions::Twice;
use crate::model::diagnosis::{Cause, ExperimentResult, ProvenCause};

impl Diagnoser<'_> {
    /// The position of a cause that has yet to be explained. A lesser one waits until `is_search_over`.
    pub(super) fn next_cause_to_explain(&self, is_search_over: bool) -> Option<usize> {
        let is_due = |proven: &ProvenCause| {
            !proven.is_explained && self.may_run(&proven.proof.trigger) && (is_search_over || !proven.is_lesser())
        };
        self.diagnosis.causes.iter().position(is_due)
    }

    pub(super) fn explain(&mut self, position: usize) {
        let mut proven = self.diagnosis.causes[position].clone();
        let shares_a_process = proven.cause == Cause::Polluted || proven.proof.trigger.get() == Some(&Twice::Process);
        if shares_a_process && !proven.are_leaks_proven {
            leaks::find(self, &mut proven);
        }
        self.find_runner_command(&mut proven);
        let is_first_of_its_kind = self.diagnosis.causes[..position].iter().all(|other| other.cause != proven.cause);
        if proven.cause == Cause::Polluted && is_first_of_its_kind {
            proven.cleaner = cleaner::find(self, &proven.proof);
        }
        self.end_row(ExperimentResult::Nothing);
        self.diagnosis.causes[position] = proven;
        self.show();
    }
}
