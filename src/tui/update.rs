//! An event changes the state and returns the work to do. No I/O happens here.

use super::action::{Action, Tab};
use super::event::{Effect, Event, JobId};
use super::field::Field;
use super::form::Form;
use super::overlay::{Overlay, Picker, Reply, output_lines};
use super::state::{Job, Row, RowKey, Stage, State};
use crate::campaign::{Phase, Plan};
use crate::git::Touched;
use crate::model::{Campaign, text};
use crate::output::{Look, Tone, diagnosis, history, runs};
use crate::workbench::{Order, Proposal, Scan};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

impl State {
    pub fn update(&mut self, event: Event) -> Vec<Effect> {
        let reloads = matches!(event, Event::Scanned(..) | Event::Recalled(..));
        if matches!(event, Event::Touched(Touched::Files(_) | Touched::Everything)) {
            self.due = self.armed.clone();
        }
        let is_asking = matches!(event, Event::Asked(..));
        let mut effects = self.handle(event);
        effects.extend(
            (!is_asking && self.overlay.as_ref().is_none_or(|it| !matches!(it, Overlay::Confirm(..))))
                .then(|| self.verify_armed())
                .flatten(),
        );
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
                self.overlay.get_or_insert(Overlay::Output { title: "Imported".into(), text, top: 0 });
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
                            runs::gate_mark(report.run.gate).1,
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
                (self.jobs[at].stage, self.last_finished, self.message) = (Stage::Done(answer), Some(JobId(at)), None);
                return vec![Effect::Recall];
            }
        }
        Vec::new()
    }

    fn sort(&mut self) {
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

    /// The columns and rows inside an overlay that fills the screen.
    pub fn room(&self) -> (usize, usize) {
        (usize::from(self.size.0).saturating_sub(4), usize::from(self.size.1).saturating_sub(5))
    }

    fn key(&mut self, key: KeyEvent) -> Vec<Effect> {
        self.message = None;
        let room = self.room();
        match (key.code, &mut self.overlay) {
            (KeyCode::Char('c'), _) if key.modifiers == KeyModifiers::CONTROL => return vec![Effect::Quit],
            (KeyCode::Char('z'), _) if key.modifiers == KeyModifiers::CONTROL => return vec![Effect::Suspend],
            (KeyCode::Char('l'), _) if key.modifiers == KeyModifiers::CONTROL => return vec![Effect::Redraw],
            (_, Some(overlay)) => {
                let reply = overlay.key(key, room);
                return self.reply(reply);
            }
            (KeyCode::Enter, _) if self.filtering => self.filtering = false,
            (code, _) if self.filtering && !matches!(code, KeyCode::Esc | KeyCode::Up | KeyCode::Down) => {
                self.list_mut().filter.key(key)
            }
            _ => return Action::of(key).map(|action| self.act(action)).unwrap_or_default(),
        }
        Vec::new()
    }

    fn reply(&mut self, reply: Reply) -> Vec<Effect> {
        if !matches!(reply, Reply::Stay | Reply::Act(_)) {
            self.overlay = None;
        }
        match reply {
            Reply::Stay | Reply::Close => {}
            Reply::Do(effect) => {
                if matches!(effect, Effect::Import(_)) {
                    self.say(Tone::Quiet, "Importing…");
                }
                return vec![effect];
            }
            Reply::StartRun(proposal) => return self.start_run(proposal),
            Reply::Start(proposals, None) => return self.enqueue(proposals),
            Reply::Start(proposals, Some(question)) => {
                let start = |(proposal, _): (Proposal, bool)| {
                    [Effect::Approve(Box::new(proposal.clone()))]
                        .into_iter()
                        .chain(self.start_inquiry(question, Box::new(proposal)))
                };
                return proposals.into_iter().flat_map(start).collect();
            }
            Reply::Act(action @ (Action::Copy | Action::Save)) => {
                let page = match &self.overlay {
                    Some(Overlay::Diagnosis { test, .. }) => {
                        self.diagnosis_of(test).map(|it| (format!("{}.md", test.leaf()), diagnosis::markdown(it)))
                    }
                    Some(Overlay::Output { text, .. }) => {
                        Some((format!("output-{}.txt", self.now / 1000), text.clone()))
                    }
                    _ => None,
                };
                return Vec::from_iter(page.map(|(name, text)| {
                    if action == Action::Copy { Effect::Copy(text) } else { Effect::Save(name, text) }
                }));
            }
            Reply::Act(action) => return self.inquire(action).unwrap_or_default(),

            Reply::Options(tests) => self.overlay = Some(Overlay::Form(Box::new(Form::new(tests)))),
            Reply::Scan(scope) => {
                (self.scope, self.scan) = (scope.clone(), None);
                return vec![Effect::Scan(scope, Vec::new())];
            }
        }
        Vec::new()
    }

    fn act(&mut self, action: Action) -> Vec<Effect> {
        let action = if action == Action::Open && !matches!(self.tab, Tab::History | Tab::Runs) {
            Action::Output
        } else {
            action
        };
        if let Some(obstacle) = self.obstacle(action) {
            self.say(Tone::Warning, obstacle);
            return Vec::new();
        }
        if let Some(effects) = self.operate(action).or_else(|| self.inquire(action)) {
            return effects;
        }
        match action {
            Action::Quarantine
            | Action::Renew
            | Action::Pin
            | Action::Diagnose
            | Action::Cause
            | Action::Verify
            | Action::Arm
            | Action::Save => {}
            Action::Copy => {
                return Vec::from_iter(self.selected().and_then(Row::test).map(|test| Effect::Copy(test.to_string())));
            }
            Action::Rerun => return vec![Effect::Propose(self.chosen_tests(), Plan::default())],
            Action::RerunWith => return self.reply(Reply::Options(self.chosen_tests())),
            Action::Output => {
                self.overlay = self.telling().map(|attempt| {
                    let text = text::clean(if attempt.output.trim().is_empty() {
                        &attempt.message
                    } else {
                        attempt.output.trim_matches('\n')
                    });
                    // Open where the failure is, past any preamble.
                    let ((columns, rows), start) = (self.room(), text::fit(&attempt.message, 30));
                    let at = output_lines(&text, columns)
                        .iter()
                        .position(|line| line.contains(start.trim_end_matches('…')))
                        .unwrap_or(0);
                    let title = format!("Attempt {} ({}): {}", attempt.number, attempt.outcome, attempt.message);
                    Overlay::Output { title, text, top: at.saturating_sub(rows * 2 / 3) }
                });
            }
            Action::Cancel => return self.cancel(),
            Action::Pick => {
                self.overlay = Some(Overlay::Picker(Picker {
                    query: Field::new("part of a test's name or path"),
                    ..Picker::default()
                }));
                return vec![Effect::ListTests];
            }
            Action::Mark => {
                let list = self.list_mut();
                match list.marked.iter().position(|key| Some(key) == list.selected.as_ref()) {
                    Some(at) => _ = list.marked.remove(at),
                    None => list.marked.extend(list.selected.clone()),
                }
                return self.act(Action::Down);
            }
            Action::Scope => {
                self.overlay =
                    Some(Overlay::Scope { at: 0, base: Field::new("a branch or commit, such as origin/main") })
            }
            Action::Suppress => {
                let finding = self.selected().and_then(Row::finding).cloned();
                self.overlay = finding
                    .map(|finding| Overlay::Suppress(Box::new(finding), Field::new("why this one is fine (required)")));
            }
            Action::Baseline => {
                self.overlay =
                    Some(Overlay::Baseline { findings: self.acceptable().into_iter().cloned().collect(), top: 0 })
            }
            Action::Hidden => self.show_hidden = !self.show_hidden,
            Action::Open => {
                let (Some(Row::Test(test)), Some(Ok(detail))) = (self.selected(), self.detail()) else {
                    return Vec::new();
                };
                let text =
                    history::timeline(Look { lang: self.lang, colour: false }, test, &detail.sightings, self.now);
                self.overlay = Some(Overlay::Output { title: "Timeline".into(), text, top: 0 });
            }
            Action::Import => self.overlay = Some(Overlay::Import(Field::new("a report, a folder, a .gz or a .zip"))),
            Action::Sort => {
                self.order = Order::ALL[(self.order as usize + 1) % Order::ALL.len()];
                self.sort();
                return self.act(Action::First);
            }
            Action::Filter => self.filtering = true,
            Action::Go(tab) => self.tab = tab,
            Action::NextTab => self.tab = Tab::ALL[(self.tab as usize + 1) % Tab::ALL.len()],
            Action::Back if self.filtering || !self.list().filter.text().is_empty() => {
                (self.filtering, self.list_mut().filter) = Default::default()
            }
            Action::Back => self.list_mut().marked.clear(),
            Action::Help => self.overlay = Some(Overlay::Help { top: 0 }),
            Action::Quit if self.under_way() > 0 => self.overlay = Some(Overlay::Quit),
            Action::Quit => return vec![Effect::Quit],
            Action::Down | Action::Up | Action::PageDown | Action::PageUp | Action::First | Action::Last => {
                let rows = self.rows();
                let position =
                    action.moved(self.list().position, rows.len(), (self.room().1 / 2).max(1)).unwrap_or_default();
                let selected = rows.get(position).map(|row| row.key());
                (self.list_mut().position, self.list_mut().selected) = (position, selected);
            }
        }
        Vec::new()
    }

    fn cancel(&mut self) -> Vec<Effect> {
        let Some(id) = self.cancellable().map(|job| job.id) else { return Vec::new() };
        if matches!(self.jobs[id.0].stage, Stage::Queued) {
            self.jobs[id.0].stage = Stage::Done(Err("Cancelled before it began.".into()));
            self.say(Tone::Quiet, "Taken out of the queue.");
            return Vec::new();
        }
        self.say(Tone::Quiet, "Cancelling…");
        vec![Effect::Cancel(id)]
    }

    fn enqueue(&mut self, proposals: Vec<(Proposal, bool)>) -> Vec<Effect> {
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
