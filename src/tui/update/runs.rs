//! Running the suite, and pinning a run as the baseline.

use crate::app::{RunProposal, RunReport, RunRequest};
use crate::config::quarantine;
use crate::model::{Run, Tally, text};
use crate::output::{Tone, marks, runs};
use crate::suite::Select;
use crate::tui::action::Tab;
use crate::tui::effect::{Effect, Execute, Read, Write};
use crate::tui::event::{Checked, Fallible, RunProgress};
use crate::tui::overlay::Overlay;
use crate::tui::state::{Row, State};

impl State {
    /// Without a selection, the whole suite is proposed.
    pub(super) fn propose_run(&mut self, select: Option<Select>) {
        self.request(Effect::Read(Read::RunProposal(Box::new(RunRequest { select, ..RunRequest::default() }))));
    }

    pub(super) fn on_run_proposed(&mut self, proposed: Fallible<Checked<Box<RunProposal>>>) {
        match proposed {
            Ok(checked) if checked.is_approved => self.start_run(checked.proposal),
            Ok(checked) => self.present(Overlay::ConfirmRun(checked.proposal)),
            Err(problem) => self.present(Overlay::Problem(problem)),
        }
    }

    pub(super) fn start_run(&mut self, proposal: Box<RunProposal>) {
        if self.run_progress.is_some() {
            return self.say(Tone::Quiet, "A run is already under way.");
        }
        self.run_progress = Some(RunProgress { activity: "starting".into(), tally: Tally::default() });
        self.request(Effect::Execute(Execute::Run(proposal)));
    }

    pub(super) fn on_run_finished(&mut self, report: Fallible<Box<RunReport>>) {
        self.run_progress = None;
        match report {
            Ok(report) => {
                let tone = marks::gate(report.run.gate).tone;
                let mut message = format!("Run {}: {}", report.run.short_id(), runs::headline(&report.run));
                if !report.quarantined.is_empty() {
                    let tests = text::count(report.quarantined.len(), "test");
                    message += &format!(". It has quarantined {tests}, so commit {}.", quarantine::PATH);
                }
                self.say(tone, message);
                self.select_new_run(report.run);
            }
            Err(problem) => self.present_after_others(Overlay::Problem(problem)),
        }
        self.reload_records();
    }

    /// Lists the run at once, without waiting for the store to be read again.
    fn select_new_run(&mut self, run: Run) {
        if let Some(runs) = self.runs.get_mut()
            && runs.all.iter().all(|listed| listed.id != run.id)
        {
            runs.all.insert(0, run);
        }
        let list = self.list_of_mut(Tab::Runs);
        list.selected = None;
        list.position = 0;
    }

    pub(super) fn toggle_pin(&mut self) {
        let Some(Row::Run(run)) = self.selected() else { return };
        let run_id = run.id.clone();
        let write = if self.is_pinned(run) { Write::Unpin { run_id } } else { Write::Pin { run_id } };
        self.request(Effect::Write(write));
    }
}
