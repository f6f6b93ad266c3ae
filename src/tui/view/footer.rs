//! The bottom line: the keys that can be pressed now, or the search that is being typed.

use super::View;
use crate::model::TestId;
use crate::model::hunt::Quarry;
use crate::output::Tone;
use crate::tui::action::{Action, BINDINGS, Movement, Tab};
use crate::tui::field::Field;
use crate::tui::overlay::{Overlay, Pager};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

const SEARCH_PROMPT: &str = " / ";
const SEARCH_HINTS_WIDTH: u16 = 23;

/// A key, and a word or two for what it does.
#[derive(Clone, Copy)]
enum Hint {
    /// A dialog's own key, which the user cannot change.
    Fixed(&'static str, &'static str),
    /// Whichever key the user has for this action.
    Bound(Action, &'static str),
    /// The user's keys for down and up.
    DownUp(&'static str),
}

const BACK: Hint = Hint::Fixed("Esc", "back");
const SCROLL: Hint = Hint::DownUp("scroll");
const SEARCH: Hint = Hint::Bound(Action::Filter, "search");
const COPY: Hint = Hint::Bound(Action::Copy, "copy");
const SAVE: Hint = Hint::Bound(Action::Save, "save");
const CHOOSE: Hint = Hint::Fixed("↑ ↓", "choose");

impl Hint {
    fn is_for_any_of(self, actions: &[Action]) -> bool {
        matches!(self, Self::Bound(action, _) if actions.contains(&action))
    }
}

impl View<'_> {
    pub(super) fn draw_footer(self, frame: &mut Frame, area: Rect) {
        let state = self.state;
        match &state.overlay {
            Some(Overlay::Help(help)) if help.is_typing => self.draw_search(frame, area, &help.query, "run"),
            Some(Overlay::Pager(pager)) if pager.is_typing => self.draw_search(frame, area, &pager.query, "keep"),
            Some(page @ (Overlay::Diagnosis { .. } | Overlay::Hunt { .. } | Overlay::Blame { .. })) => {
                frame.render_widget(self.fitted_hint_line(self.overlay_hints(page), area.width.into()), area);
            }
            Some(overlay) => frame.render_widget(self.hint_line(&self.overlay_hints(overlay)), area),
            None if state.is_typing_filter => self.draw_search(frame, area, &state.list().filter, "keep"),
            None => frame.render_widget(self.fitted_hint_line(self.tab_hints(), area.width.into()), area),
        }
    }

    fn draw_search(self, frame: &mut Frame, area: Rect, query: &Field, enter_label: &'static str) {
        let prompt_width = Constraint::Length(SEARCH_PROMPT.len() as u16);
        let widths = [prompt_width, Constraint::Fill(1), Constraint::Length(SEARCH_HINTS_WIDTH)];
        let [prompt, field, hints] = Layout::horizontal(widths).areas(area);
        frame.render_widget(self.theme.span(Tone::Accent, SEARCH_PROMPT), prompt);
        frame.render_widget(query.widget(), field);
        frame.render_widget(self.hint_line(&[Hint::Fixed("Enter", enter_label), Hint::Fixed("Esc", "clear")]), hints);
    }

    fn overlay_hints(self, overlay: &Overlay) -> Vec<Hint> {
        let enter = |label| Hint::Fixed("Enter", label);
        let yes = |label| Hint::Fixed("y", label);
        match overlay {
            Overlay::Help(_) => vec![Hint::DownUp("choose"), enter("run"), SEARCH, BACK],
            Overlay::Pager(pager) => pager_hints(pager),
            Overlay::Diagnosis { test, .. } => self.diagnosis_hints(test),
            Overlay::Hunt { .. } => self.hunt_hints(),
            Overlay::BlameForm { .. } => vec![enter("blame"), BACK],
            Overlay::Blame { test, .. } if self.state.investigations.is_blaming(test) => {
                vec![Hint::Bound(Action::Cancel, "stop"), Hint::Fixed("Esc", "to the background")]
            }
            Overlay::Blame { .. } => {
                let again = Hint::Bound(Action::Blame, "another base");
                vec![SCROLL, Hint::Bound(Action::Diagnose, "diagnose"), again, COPY, SAVE, BACK]
            }
            Overlay::ConfirmHunt(_) => vec![yes("hunt"), BACK],
            Overlay::Experiments(_) => vec![Hint::DownUp("choose"), enter("look for it"), BACK],
            Overlay::Problem(_) => vec![BACK],
            Overlay::Themes(_) => vec![Hint::DownUp("preview"), enter("keep"), BACK],
            Overlay::Scope(_) => vec![CHOOSE, enter("scan"), BACK],
            Overlay::Picker(_) => {
                vec![CHOOSE, enter("rerun"), Hint::Fixed("Tab", "options"), Hint::Fixed("Ctrl-d", "diagnose"), BACK]
            }
            Overlay::Options(_) => {
                vec![Hint::Fixed("↑ ↓", "field"), Hint::Fixed("← →", "change"), enter("rerun"), BACK]
            }
            Overlay::Import(_) => vec![enter("import"), BACK],
            Overlay::Suppress(_) => vec![enter("write the comment"), BACK],
            Overlay::Quarantine(form) if form.rows().len() == 1 => vec![enter(form.change.as_str()), BACK],
            Overlay::Quarantine(form) => {
                vec![Hint::Fixed("↑ ↓", "field"), Hint::Fixed("← →", "change"), enter(form.change.as_str()), BACK]
            }
            Overlay::Upkeep(_) => vec![Hint::DownUp("choose"), enter("go on"), BACK],
            Overlay::ConfirmSync => vec![yes("sync"), Hint::Fixed("p", "only pull"), BACK],
            Overlay::Baseline(_) => vec![yes("write the baseline"), SCROLL, BACK],
            Overlay::ConfirmDiagnosis(proposed) if proposed.other_tests > 0 => {
                vec![yes("run other tests too"), Hint::Fixed("t", "this test only"), BACK]
            }
            Overlay::ConfirmCommands(_) | Overlay::ConfirmDiagnosis(_) | Overlay::ConfirmRun(_) => {
                vec![yes("run"), BACK]
            }
            Overlay::ConfirmNetwork(_) => vec![yes("share the network"), BACK],
            Overlay::ConfirmQuit => vec![yes("cancel them and quit"), Hint::Fixed("Esc", "stay")],
        }
    }

    /// The most useful come first, since a narrow screen drops the last.
    fn diagnosis_hints(self, test: &TestId) -> Vec<Hint> {
        let choose = Hint::Bound(Action::ChooseExperiment, "choose");
        let help = Hint::Bound(Action::Help, "help");
        let investigations = &self.state.investigations;
        if investigations.running_for(test).is_some() {
            let steering =
                [Hint::Bound(Action::SkipExperiment, "skip"), choose, Hint::Bound(Action::GiveMoreTime, "a minute")];
            let mut hints = if investigations.is_experimenting() { steering.to_vec() } else { Vec::new() };
            hints.extend([Hint::Bound(Action::Cancel, "stop"), help, Hint::Fixed("Esc", "to the background")]);
            return hints;
        }
        let found = self.state.diagnosis_of(test);
        let has_failure = found.is_some_and(|found| found.proof.is_some());
        let mut hints = Vec::new();
        if found.is_some_and(|found| investigations.wants_network(found)) {
            hints.push(Hint::Bound(Action::ToggleHostNetwork, "network"));
        }
        hints.extend(has_failure.then_some(Hint::Bound(Action::Verify, "verify")));
        hints.extend([
            Hint::Bound(Action::Diagnose, "go on"),
            choose,
            Hint::Bound(Action::RestartDiagnosis, "restart"),
        ]);
        hints.extend([Hint::Bound(Action::Edit, "edit"), Hint::Bound(Action::Blame, "blame"), COPY, SAVE]);
        hints.extend(has_failure.then_some(Hint::Bound(Action::VerifyOnSave, "verify on every save")));
        hints.extend([SCROLL, help, BACK]);
        hints
    }

    fn hunt_hints(self) -> Vec<Hint> {
        let mut hints = vec![Hint::DownUp("choose"), Hint::Bound(Action::Open, "diagnosis")];
        match &self.state.hunting {
            Some(ended) if !self.state.is_hunting() => {
                let again = if ended.hunt.is_finished() { "again" } else { "go on" };
                match ended.hunt.quarry {
                    Quarry::Suite => hints.push(Hint::Bound(Action::HuntSuite, again)),
                    Quarry::Changes => hints.push(Hint::Bound(Action::HuntChanges, again)),
                    Quarry::Test(_) => {}
                }
                hints.extend([COPY, SAVE, BACK]);
            }
            _ => hints.extend([Hint::Bound(Action::Cancel, "stop"), Hint::Fixed("Esc", "to the background")]),
        }
        hints
    }

    /// The actions that can be taken on the current tab now.
    fn tab_hints(self) -> Vec<Hint> {
        let tab = self.state.tab;
        let mut hints = Vec::new();
        for binding in BINDINGS {
            let Some(usual_label) = binding.footer_label else { continue };
            // These work on every tab, and are offered where their results show.
            let is_out_of_place = match binding.action {
                Action::Import => tab != Tab::History,
                Action::ShowStory => tab == Tab::History,
                Action::Sync => !matches!(tab, Tab::History | Tab::Runs),
                Action::Upkeep | Action::HandOver => tab != Tab::Quarantine,
                _ => false,
            };
            if !is_out_of_place && self.state.is_available(binding.action) {
                hints.push(Hint::Bound(binding.action, self.special_label(binding.action).unwrap_or(usual_label)));
            }
        }
        // A narrow screen drops the last hints, so a tab's main actions come first.
        let main_actions: &[Action] = match tab {
            Tab::History => &[Action::Rerun, Action::Diagnose, Action::Open, Action::Quarantine],
            Tab::Quarantine if self.state.selected_quarantine_row().is_some_and(|row| row.readiness.unverified) => {
                &[Action::Verify, Action::Quarantine, Action::Renew, Action::Upkeep]
            }
            Tab::Quarantine => &[Action::Rerun, Action::Quarantine, Action::Renew, Action::Upkeep],
            Tab::Findings | Tab::Campaigns | Tab::Runs => &[],
        };
        hints.sort_by_key(|hint| !hint.is_for_any_of(main_actions));
        hints
    }

    /// The label of an action that means something else here than it usually does.
    fn special_label(self, action: Action) -> Option<&'static str> {
        match (action, self.state.tab) {
            (Action::Rerun, Tab::Runs) => Some("run all"),
            (Action::RerunWithOptions, Tab::Runs) => Some("run changed"),
            (Action::Open, Tab::Runs) => Some("report"),
            (Action::Mark, Tab::Runs) => Some("compare"),
            (Action::Rerun, Tab::Quarantine) => Some("earn release"),
            (Action::Quarantine, _) if self.state.is_selected_test_quarantined() => Some("release"),
            _ => None,
        }
    }

    /// Drops hints from the end until the line fits. Filter and quit go late, and help and Esc never do.
    fn fitted_hint_line(self, mut hints: Vec<Hint>, columns: usize) -> Line<'static> {
        loop {
            let line = self.hint_line(&hints);
            let may_go = |hint: &Hint, kept: &[Action]| !hint.is_for_any_of(kept) && !matches!(hint, Hint::Fixed(..));
            let last_except = |kept: &[Action]| hints.iter().rposition(|hint| may_go(hint, kept));
            let least_needed =
                last_except(&[Action::Filter, Action::Help, Action::Quit]).or_else(|| last_except(&[Action::Help]));
            match least_needed {
                Some(index) if line.width() > columns => hints.remove(index),
                _ => return line,
            };
        }
    }

    /// A hint for an action that the user has left without a key is not shown.
    fn hint_line(self, hints: &[Hint]) -> Line<'static> {
        let keymap = &self.state.appearance.keys;
        let mut line = Line::default();
        for &hint in hints {
            let (keys, label): (Vec<&str>, _) = match hint {
                Hint::Fixed(key, label) => (vec![key], label),
                Hint::Bound(action, label) => (keymap.first_key_of(action).into_iter().collect(), label),
                Hint::DownUp(label) => {
                    let key_of = |movement| keymap.first_key_of(Action::Move(movement));
                    ([Movement::Down, Movement::Up].into_iter().filter_map(key_of).collect(), label)
                }
            };
            if !keys.is_empty() {
                line.push_span(Span::styled(format!(" {}", keys.join(" ")), self.theme.tone(Tone::Accent).bold()));
                line.push_span(format!(" {label} "));
            }
        }
        line
    }
}

fn pager_hints(pager: &Pager) -> Vec<Hint> {
    if !pager.query.is_empty() {
        vec![Hint::Fixed("n N", "next, previous"), SCROLL, Hint::Fixed("Esc", "clear")]
    } else if pager.alternative.is_some() {
        vec![SCROLL, SEARCH, Hint::Bound(Action::Compare, "compare with a pass"), COPY, SAVE, BACK]
    } else {
        vec![SCROLL, SEARCH, COPY, SAVE, BACK]
    }
}
