//! What each action does, and why one cannot be taken.

use super::action::{Action, Tab};
use super::event::Effect;
use super::field::Field;
use super::form::Form;
use super::overlay::{Help, Overlay, Picker, Reply};
use super::pager::Pager;
use super::state::{Row, State};
use crate::app::{Order, Proposal};
use crate::campaign::Plan;
use crate::model::text;
use crate::output::{Look, Tone, compare, diagnosis, history};

impl State {
    pub(super) fn reply(&mut self, reply: Reply) -> Vec<Effect> {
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
                    Some(Overlay::Output(pager)) => Some((format!("output-{}.txt", self.now / 1000), pager.text())),
                    _ => None,
                };
                return Vec::from_iter(page.map(|(name, text)| {
                    if action == Action::Copy { Effect::Copy(text) } else { Effect::Save(name, text) }
                }));
            }
            Reply::Run(action) => return self.act(action),
            Reply::Theme(at) => {
                self.taste.theme = self.taste.themes.get(at).unwrap_or(&self.taste.theme).clone();
                return vec![Effect::PickTheme(self.taste.theme.name.clone())];
            }
            Reply::Act(action @ Action::Edit) => return self.act(action),
            Reply::Act(action) => return self.inquire(action).unwrap_or_default(),

            Reply::Options(tests) => self.overlay = Some(Overlay::Form(Box::new(Form::new(tests)))),
            Reply::Scan(scope) => {
                (self.scope, self.scan) = (scope.clone(), None);
                return vec![Effect::Scan(scope, Vec::new())];
            }
        }
        Vec::new()
    }

    pub(super) fn act(&mut self, action: Action) -> Vec<Effect> {
        let action = if action == Action::Open && !matches!(self.tab, Tab::History | Tab::Runs) {
            Action::Output
        } else {
            action
        };
        if let Some(obstacle) = self.obstacle(action) {
            self.say(Tone::Warning, self.taste.keys.advice(obstacle));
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
            Action::Output | Action::Compare => {
                self.overlay = self.failure_page(action == Action::Compare).map(|it| Overlay::Output(Box::new(it)))
            }
            Action::Edit => return Vec::from_iter(self.place().map(|(path, line)| Effect::Edit(path, line))),
            Action::Theme => {
                let at = self.taste.themes.iter().position(|it| it.name == self.taste.theme.name).unwrap_or(0);
                self.overlay = Some(Overlay::Themes { at, count: self.taste.themes.len() });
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
                let text = history::timeline(Look { lang: self.lang, colour: true }, test, &detail.reported, self.now);
                self.overlay = Some(Overlay::page("Timeline", &text));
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
            Action::Help => self.overlay = Some(Overlay::Help(Help::default())),
            Action::Quit if self.under_way() > 0 => self.overlay = Some(Overlay::Quit),
            Action::Quit => return vec![Effect::Quit],
            Action::Down | Action::Up | Action::PageDown | Action::PageUp | Action::First | Action::Last => {
                let position = action.moved(self.list().position, self.rows().len(), (self.room().1 / 2).max(1));
                self.select(position.unwrap_or_default());
            }
        }
        Vec::new()
    }

    pub(super) fn select(&mut self, position: usize) {
        let selected = self.rows().get(position).map(|row| row.key());
        (self.list_mut().position, self.list_mut().selected) = (position, selected);
    }

    /// It opens where the failure is, past any preamble.
    fn failure_page(&self, compared: bool) -> Option<Pager> {
        let attempt = self.telling()?;
        let own = (
            format!("Attempt {} ({}): {}", attempt.number, attempt.outcome, attempt.message()),
            if attempt.output.trim().is_empty() { attempt.message() } else { attempt.output.trim_matches('\n') }
                .to_owned(),
        );
        let other = self.comparison().map(|(passing, failing)| {
            (
                "Against a pass: + only in the failure, - only in the pass".to_owned(),
                compare::against_pass(Look { lang: self.lang, colour: true }, passing, failing),
            )
        });
        let ((title, output), other) = if compared { (other?, Some(own)) } else { (own, other) };
        let mut pager = Pager::new(title, &output).beside(other);
        let ((columns, rows), start) = (self.room(), text::fit(attempt.message(), 30));
        pager.top =
            pager.hits(start.trim_end_matches('…'), columns).first().map_or(0, |at| at.saturating_sub(rows * 2 / 3));
        Some(pager)
    }

    /// Why an action cannot be taken now.
    pub fn obstacle(&self, action: Action) -> Option<&'static str> {
        let test = self.selected().and_then(Row::test);
        match action {
            Action::Rerun | Action::RerunWith if self.tab == Tab::Runs => {
                self.suite.as_ref().map(|_| "A run is already under way.")
            }
            Action::Open | Action::Pin if matches!(self.selected(), Some(Row::Run(_))) => None,
            Action::Cancel if self.suite.is_some() || self.inquiry.is_some() => None,
            Action::Diagnose | Action::Verify | Action::Arm | Action::Cause | Action::Copy if test.is_none() => {
                Some("Select a test first, or press t to pick one.")
            }
            Action::Cause if test.and_then(|test| self.diagnosis_of(test)).is_none() => {
                Some("This test has no diagnosis. Press d to make one.")
            }
            Action::Verify | Action::Arm
                if test
                    .and_then(|test| self.history_of(test))
                    .is_none_or(|it| it.total.fails == 0 && it.investigations.last_at().is_none()) =>
            {
                Some("No way to make this test fail is known. Press d to find one.")
            }
            Action::Edit if self.place().is_none() => Some("This row has no place in the source."),
            Action::Compare if self.comparison().is_none() => {
                Some("That takes a failure and a pass from a campaign. Press r to rerun the test.")
            }
            Action::Theme if self.taste.no_colour => Some("NO_COLOR is set, so there are no themes."),
            Action::Save => Some("Open a diagnosis, an output or a report first."),
            Action::Pin => Some("Select a run to pin. Press 5."),
            Action::Quarantine if self.selected().and_then(Row::test).is_none() => {
                Some("Select a test to quarantine, in History or Findings.")
            }
            Action::Renew if self.selected().and_then(|row| self.entry_of(row)).is_none() => {
                Some("Select a test that is in the quarantine. Press 4.")
            }
            Action::Rerun | Action::RerunWith | Action::Mark if self.selected().is_none() => {
                Some("Nothing is selected. Press t to pick any test.")
            }
            Action::Rerun | Action::RerunWith if self.chosen_tests().is_empty() => {
                Some("This is in a helper, not in a test. Press t to pick a test that uses it.")
            }
            Action::Sort | Action::Open if self.tab != Tab::History => Some("That key belongs to History. Press 2."),
            Action::Sort | Action::Open if self.selected().is_none() => Some("There is no history to show."),
            Action::Output if self.telling().is_none() => Some("There is no failure to show for this row."),
            Action::Cancel if self.cancellable().is_none() => Some("No campaign is running for this row."),
            Action::Scope | Action::Suppress | Action::Baseline | Action::Hidden if self.tab != Tab::Findings => {
                Some("That key belongs to Findings. Press 1.")
            }
            Action::Suppress if self.selected().and_then(Row::finding).is_none() => {
                Some("Select a finding that is not hidden.")
            }
            Action::Baseline if self.acceptable().is_empty() => Some("There is no finding to accept."),
            Action::Hidden if self.scan.iter().flatten().all(|scan| scan.hidden_counts() == (0, 0)) => {
                Some("No finding is hidden.")
            }
            _ => None,
        }
    }
}
