//! The table of experiments, and the list of what could not be tried.

use super::diagnoser::Diagnoser;
use crate::model::diagnosis::{Cause, Experiment, ExperimentResult};
use crate::model::list::add_once;
use crate::model::text;

impl Diagnoser<'_> {
    /// Starts a row, or takes up an earlier one of the same name. The attempts that follow are counted in it.
    pub fn begin_row(&mut self, cause: Cause, what: impl Into<String>) {
        self.end_row(ExperimentResult::Nothing);
        let what = what.into();
        let rows = &mut self.diagnosis.experiments;
        let earlier = rows.iter().position(|row| row.cause == cause && row.what == what && can_go_on(row));
        let row = match earlier {
            Some(position) => rows.remove(position),
            None => Experiment { cause, what, ..Experiment::default() },
        };
        self.errors_before_row = row.trigger.errors;
        rows.push(Experiment { result: ExperimentResult::Running, ..row });
        self.show();
    }

    /// Like `begin_row`, but it leaves the row alone if it is running already.
    pub fn begin_or_keep_row(&mut self, cause: Cause, what: &str) {
        if self.running_row().is_none_or(|row| row.what != what) {
            self.begin_row(cause, what);
        }
    }

    /// Takes the running row out of the table, and says nothing of its attempts.
    pub fn drop_row(&mut self) {
        self.diagnosis.experiments.pop_if(|row| row.result == ExperimentResult::Running);
    }

    pub(super) fn running_row(&mut self) -> Option<&mut Experiment> {
        self.diagnosis.experiments.last_mut().filter(|row| row.result == ExperimentResult::Running)
    }

    /// Ends the row that is running. A row without any result leaves the table.
    pub fn end_row(&mut self, result: ExperimentResult) {
        let Some(mut row) = self.diagnosis.experiments.pop_if(|row| row.result == ExperimentResult::Running) else {
            return;
        };
        let is_cut_short = result == ExperimentResult::Nothing && self.is_out_of_time();
        row.result = if is_cut_short { ExperimentResult::CutShort } else { result };
        let new_errors = row.trigger.errors.saturating_sub(self.errors_before_row);
        if new_errors > 0 && row.result == ExperimentResult::Nothing && row.cause != Cause::Unexplained {
            let attempts = text::count(new_errors, "attempt");
            self.note_not_tried(row.cause, &format!("{attempts} {} gave no result: {}", row.what, self.latest_error));
            let is_about_orders = matches!(row.cause, Cause::Polluted | Cause::NeedsSetup);
            self.progress.has_unread_orders |= is_about_orders && row.trigger.observed() == 0;
        }
        if row.trigger.observed() > 0 {
            self.diagnosis.experiments.push(row);
        }
    }

    /// Says that the experiment has used its share of the budget before its end. It gets another turn after the others.
    pub fn leave_unfinished(&mut self) {
        self.is_experiment_unfinished = true;
        self.end_row(ExperimentResult::CutShort);
    }

    /// Records that a cause could not be looked into, so that "nothing found" does not seem to cover it.
    pub fn note_not_tried(&mut self, cause: Cause, why: &str) {
        add_once(&mut self.progress.obstacles, format!("{cause}: {why}"));
    }

    pub fn remark(&mut self, note: String) {
        add_once(&mut self.progress.remarks, note);
    }
}

pub fn is_obstacle_to(cause: Cause, obstacle: &str) -> bool {
    obstacle.split_once(": ").is_some_and(|(name, _)| name == cause.as_str())
}

/// A row that has shown something keeps it, and so does a comparison that has come to its end.
fn can_go_on(row: &Experiment) -> bool {
    match row.result {
        ExperimentResult::CutShort | ExperimentResult::Skipped => true,
        ExperimentResult::Nothing => row.control.is_none(),
        _ => false,
    }
}
