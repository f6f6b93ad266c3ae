//! Gathers the evidence that the release of quarantined tests still lacks.

use crate::app::QuarantineRow;
use crate::campaign::Plan;
use crate::model::{Company, TestId};
use crate::tui::state::{EarlyAnswer, State};

impl State {
    /// One key starts one kind of work. A pass among other tests comes first, since it soonest shows a failure.
    pub(super) fn work_towards_release(&mut self, rows: &[QuarantineRow]) {
        let (unverified, by_passes): (Vec<_>, Vec<_>) =
            rows.iter().filter(|row| !row.readiness.ready).partition(|row| row.readiness.unverified);
        let company = by_passes.iter().filter_map(|row| row.readiness.must_pass_in).max();
        let most_missing = by_passes.iter().map(|row| missing_passes(row)).max();

        if company == Some(Company::Suite) {
            // A run serves all the entries at once, and works with a team's own command too.
            self.propose_run(None);
        } else if let Some(company) = company {
            self.propose_campaigns(tests_of(by_passes), Plan { company, runs: Some(1), ..Plan::default() });
        } else if most_missing.is_some() {
            // Forks of one process count as one clean run.
            self.propose_campaigns(tests_of(by_passes), Plan { runs: most_missing, fresh: true, ..Plan::default() });
        } else if let Some(row) = unverified.first() {
            self.propose_verification(row.entry.id.clone(), EarlyAnswer::Possible);
        } else {
            self.propose_campaigns(tests_of(rows), Plan::default());
        }
    }
}

fn missing_passes(row: &QuarantineRow) -> u32 {
    row.readiness.enough.saturating_sub(row.readiness.clean_runs).max(1)
}

fn tests_of<'a>(rows: impl IntoIterator<Item = &'a QuarantineRow>) -> Vec<TestId> {
    rows.into_iter().map(|row| row.entry.id.clone()).collect()
}
