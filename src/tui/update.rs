//! An event changes the state and returns the work to do. No I/O happens here.

use super::action::Tab;
use super::event::{Effect, Event, JobId};
use super::overlay::Overlay;
use super::state::{Job, Row, RowKey, Stage, State};
use crate::app::{Proposal, Scan};
use crate::campaign::Phase;
use crate::git::Touched;
use crate::model::Campaign;
use crate::output::{Tone, marks, runs};

impl State {
    pub fn update(&mut self, event: Event) -> Vec<Effect> {
        let reloads = matches!(event, Event::Scanned(..) | Event::Recalled(..));
        if matches!(event, Event::Touched(Touched::Files(_) | Touched::Everything)) {
            self.due = self.armed.clone();
        }
        self.is_asking &= !matches!(event, Event::Asked(..));
        let mut effects = self.handle(event);
        effects.extend(self.verify_armed());
        effects.extend(self.start_queued());
        self.settle_selection();
        let subject = self.selected().map(|row| self.subject_of(row));
        if reloads || subject != self.subject {
            effects.extend(subject.clone().map(Effect::Detail));
            self.subject = subject;
        }
        effects
    }

    fn handle(&mut self, event: Event) -> Vec<Effect> {
        match event {
            Event::Key(key) => return self.key(key),
            Event::Mouse(mouse) => return self.mouse(mouse),
            Event::Tasted(Ok(taste)) => (self.broken[0], self.taste) = (taste.problem.clone(), *taste),
            Event::Tasted(Err(problem)) => self.broken[0] = Some(format!("Keeping the last good settings: {problem}")),
            Event::Configured(problem) => self.broken[1] = problem,
            Event::Paste(text) => match &mut self.overlay {
                Some(overlay) => overlay.paste(&text),
                None if self.filtering => self.list_mut().filter.paste(&text),
                None => {}
            },
            Event::Resize(columns, rows) => self.size = (columns, rows),
            Event::Tick => self.ticks += 1,
            Event::Touched(Touched::Polling(why)) => {
                self.say(Tone::Warning, format!("Cannot watch files ({why}), so looking every second."))
            }
            Event::Touched(Touched::Files(files)) => {
                return vec![Effect::Scan(self.scope.clone(), files), Effect::Recall];
            }
            Event::Touched(Touched::Everything) => {
                return vec![Effect::Scan(self.scope.clone(), Vec::new()), Effect::Recall];
            }
            Event::Touched(Touched::Bell) => return vec![Effect::Recall],
            Event::Imported(text) => {
                (self.tab, self.message) = (Tab::History, None);
                self.overlay.get_or_insert(Overlay::page("Imported", &text));
                return vec![Effect::Recall];
            }
            Event::Scanned(scope, _) if scope != self.scope => {}
            Event::Scanned(_, scan) => {
                scan.iter().for_each(|scan| self.follow_new_finding(scan));
                self.scan = Some(scan);
            }
            Event::Recalled(head, history) => {
                (self.head, self.history) = (head, Some(history));
                self.sort();
            }
            Event::Asked(question, Ok((proposal, true))) => return self.start_inquiry(question, proposal),
            Event::Asked(question, Ok((proposal, false))) => {
                self.overlay = Some(Overlay::Confirm(vec![(*proposal, false)], Some(question)))
            }
            Event::Inquiring(inquiry) => self.inquiry = Some(inquiry),
            Event::Inquired(inquiry) => return self.end_inquiry(inquiry),
            Event::Reviewed(ward, runs) => (self.ward, self.runs) = (Some(ward), Some(runs)),
            Event::RunProposed(Ok((proposal, true))) => return self.start_run(proposal),
            Event::RunProposed(Ok((proposal, false))) => self.overlay = Some(Overlay::ConfirmRun(proposal)),
            Event::RunProgressed(doing, tally) => self.suite = Some((doing, tally)),
            Event::RunFinished(report) => {
                self.suite = None;
                match report {
                    Ok(report) => {
                        self.say(
                            marks::gate(report.run.gate).tone,
                            format!("Run {}: {}", report.run.short_id(), runs::headline(&report.run)),
                        );
                        let list = &mut self.lists[Tab::Runs as usize];
                        (list.selected, list.position) = (None, 0);
                        self.runs
                            .iter_mut()
                            .flatten()
                            .filter(|runs| runs.all.iter().all(|it| it.id != report.run.id))
                            .for_each(|runs| runs.all.insert(0, report.run.clone()));
                    }
                    Err(problem) => _ = self.overlay.get_or_insert(Overlay::Problem(problem)),
                }
                return vec![Effect::Recall];
            }
            Event::Detailed(subject, detail) => self.detail = Some((subject, detail.map(|detail| *detail))),
            Event::Wrote(what) => {
                self.say(Tone::Good, what);
                self.lists[Tab::Findings as usize].marked.clear();
                return vec![Effect::Scan(self.scope.clone(), Vec::new()), Effect::Recall];
            }
            Event::Listed(tests) => {
                if let Some(Overlay::Picker(picker)) = &mut self.overlay {
                    picker.tests = Some(tests);
                    picker.search();
                }
            }
            Event::Proposed(Ok(proposals)) if proposals.iter().all(|(_, approved)| *approved) => {
                return self.enqueue(proposals);
            }
            Event::Proposed(Ok(proposals)) => self.overlay = Some(Overlay::Confirm(proposals, None)),
            Event::Proposed(Err(problem))
            | Event::RunProposed(Err(problem))
            | Event::Asked(_, Err(problem))
            | Event::Failed(problem) => self.overlay = Some(Overlay::Problem(problem)),
            Event::Progressed(JobId(at), phase, campaign) => {
                (self.jobs[at].stage, self.jobs[at].campaign) = (Stage::Active(phase), *campaign)
            }
            Event::Finished(JobId(at), answer) => {
                match &answer {
                    Ok(answer) => self.jobs[at].campaign = answer.campaign.clone(),
                    Err(problem) => _ = self.overlay.get_or_insert(Overlay::Problem(problem.clone())),
                }
                self.drop_outputs_before(at);
                (self.jobs[at].stage, self.last_finished, self.message) = (Stage::Done(answer), Some(JobId(at)), None);
                return vec![Effect::Recall];
            }
        }
        Vec::new()
    }

    /// Only a test's latest output is wanted at once. The detail loads the others from the store.
    fn drop_outputs_before(&mut self, at: usize) {
        let test = self.jobs[at].campaign.test.clone();
        for job in self.jobs[..at].iter_mut().filter(|job| job.campaign.test == test) {
            if let Stage::Done(Ok(answer)) = &mut job.stage {
                answer.first_problem = None;
            }
        }
    }

    pub(super) fn sort(&mut self) {
        self.history.iter_mut().flatten().for_each(|history| history.sort(self.order));
    }

    pub(super) fn say(&mut self, tone: Tone, message: impl Into<String>) {
        self.message = Some((tone, message.into()));
    }

    /// The user has just saved it, so it is what they came to see.
    fn follow_new_finding(&mut self, scan: &Scan) {
        let Some(Ok(before)) = self.scan.as_ref().filter(|_| self.overlay.is_none()) else { return };
        let known: std::collections::HashSet<_> = before.findings().map(|it| (&it.file, &it.fingerprint)).collect();
        if let Some(new) = scan.findings().find(|it| !known.contains(&(&it.file, &it.fingerprint))) {
            self.lists[Tab::Findings as usize].selected = Some(Row::Finding(new).key());
        }
    }

    fn settle_selection(&mut self) {
        let (rows, list) = (self.rows(), self.list());
        let is_selected = |row: &Row| Some(row.key()) == list.selected;
        let position = match rows.get(list.position) {
            Some(row) if is_selected(row) => list.position,
            _ => rows.iter().position(is_selected).unwrap_or(list.position.min(rows.len().saturating_sub(1))),
        };
        let selected = rows.get(position).map(|row| row.key());
        (self.list_mut().position, self.list_mut().selected) = (position, selected);
    }

    pub(super) fn cancel(&mut self) -> Vec<Effect> {
        let Some(id) = self.cancellable().map(|job| job.id) else { return Vec::new() };
        if matches!(self.jobs[id.0].stage, Stage::Queued) {
            self.jobs[id.0].stage = Stage::Done(Err("Cancelled before it began.".into()));
            self.say(Tone::Quiet, "Taken out of the queue.");
            return Vec::new();
        }
        self.say(Tone::Quiet, "Cancelling…");
        vec![Effect::Cancel(id)]
    }

    pub(super) fn enqueue(&mut self, proposals: Vec<(Proposal, bool)>) -> Vec<Effect> {
        let mut effects = Vec::new();
        self.list_mut().marked.clear();
        for (proposal, approved) in proposals {
            if self
                .unfinished()
                .any(|job| (job.proposal.test(), &job.proposal.plan) == (proposal.test(), &proposal.plan))
            {
                self.say(Tone::Quiet, "That campaign is already under way.");
                continue;
            }
            effects.extend((!approved).then(|| Effect::Approve(Box::new(proposal.clone()))));
            let id = JobId(self.jobs.len());
            // A test picked by search has no row to watch it on.
            if !self.rows().iter().any(|row| row.test() == Some(proposal.test())) {
                self.tab = Tab::Campaigns;
            }
            self.lists[Tab::Campaigns as usize].selected = Some(RowKey::Job(id));
            let (test, command, plan) = (proposal.test().clone(), proposal.command.clone(), &proposal.plan);
            let campaign = Campaign {
                test,
                command,
                planned: plan.planned(),
                company: plan.company,
                started_at: self.now,
                ..Campaign::default()
            };
            self.jobs.push(Job { id, proposal, campaign, stage: Stage::Queued });
        }
        effects
    }

    fn start_queued(&mut self) -> Vec<Effect> {
        let active = self.jobs.iter().filter(|job| matches!(job.stage, Stage::Active(_))).count();
        let next = self
            .jobs
            .iter_mut()
            .filter(|job| matches!(job.stage, Stage::Queued))
            .take(self.most_active.saturating_sub(active));
        let start = |job: &mut Job| {
            job.stage = Stage::Active(Phase::Building);
            Effect::Start(job.id, Box::new(job.proposal.clone()))
        };
        next.map(start).collect()
    }
}
