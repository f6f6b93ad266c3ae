//! What the operator's keys do: runs, pins and the quarantine.

use super::action::{Action, Tab};
use super::event::Effect;
use super::field::Field;
use super::inquire::Question;
use super::overlay::Overlay;
use super::state::{Row, State};
use crate::app::{QuarantineRow, RunProposal, RunRequest};
use crate::campaign::Plan;
use crate::model::quarantine::QuarantineChange;
use crate::output::{Look, Tone, runs};
use crate::suite::Select;

impl State {
    pub fn entry_of(&self, row: Row) -> Option<&QuarantineRow> {
        self.ward.iter().flatten().flat_map(|ward| &ward.tests).find(|it| Some(&it.entry.id) == row.test())
    }

    /// `None` for an action that means nothing special here.
    pub(super) fn operate(&mut self, action: Action) -> Option<Vec<Effect>> {
        let row = self.selected();
        let effect = match (action, row) {
            (Action::Rerun | Action::RerunWith, _) if self.tab == Tab::Runs => {
                let select = (action == Action::RerunWith).then_some(Select::Changed);
                Effect::ProposeRun(RunRequest { select, ..RunRequest::default() })
            }
            (Action::Rerun, Some(Row::Entry(QuarantineRow { entry, readiness, .. })))
                if readiness.unverified && self.list().marked.is_empty() =>
            {
                Effect::Ask(Question::Verify, entry.id.clone())
            }
            // As many passes as its release still lacks.
            (Action::Rerun, Some(Row::Entry(QuarantineRow { entry, readiness, .. })))
                if !readiness.ready && self.list().marked.is_empty() =>
            {
                Effect::Propose(
                    vec![entry.id.clone()],
                    Plan { runs: Some(readiness.enough - readiness.clean_runs), ..Plan::default() },
                )
            }
            (Action::Cancel, _) if self.suite.is_some() && (self.tab == Tab::Runs || self.cancellable().is_none()) => {
                Effect::CancelRun
            }
            (Action::Pin, Some(Row::Run(run))) => {
                let is_pinned = self.runs.iter().flatten().any(|runs| runs.pinned.contains(&run.id));
                Effect::Pin(run.id.clone(), !is_pinned)
            }
            (Action::Quarantine | Action::Renew, Some(row)) => {
                let standing = self.entry_of(row).cloned();
                let deed = match &standing {
                    None => QuarantineChange::Add,
                    Some(_) if action == Action::Renew => QuarantineChange::Renew,
                    Some(_) => QuarantineChange::Release,
                };
                let is_earned =
                    deed == QuarantineChange::Release && standing.as_ref().is_some_and(|it| it.readiness.ready);
                let reason = Field::new(if is_earned { "optional: the evidence is logged" } else { "why (required)" });
                self.overlay = Some(Overlay::QuarantineChange {
                    deed,
                    test: row.test()?.clone(),
                    standing: standing.map(Box::new),
                    is_earned,
                    reason,
                });
                return Some(Vec::new());
            }
            (Action::Open | Action::Output, Some(Row::Run(_))) => {
                let text = runs::report(Look { lang: self.lang, colour: true }, self.run_report()?);
                self.overlay = Some(Overlay::page("Run", &text));
                return Some(Vec::new());
            }
            _ => return None,
        };
        Some(vec![effect])
    }

    pub(super) fn start_run(&mut self, proposal: Box<RunProposal>) -> Vec<Effect> {
        if self.suite.is_some() {
            self.say(Tone::Quiet, "A run is already under way.");
            return Vec::new();
        }
        self.suite = Some(("starting".into(), Default::default()));
        vec![Effect::StartRun(proposal)]
    }
}
