//! The keys that can be pressed now.

use super::View;
use crate::output::Tone;
use crate::tui::action::{Action, BINDINGS, Binding, Tab};
use crate::tui::overlay::Overlay;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

impl View<'_> {
    pub(super) fn footer(self, frame: &mut Frame, area: Rect) {
        let state = self.state;
        let typed = match &state.overlay {
            Some(Overlay::Help(help)) => help.is_typing.then_some((&help.query, "run")),
            Some(Overlay::Output(pager)) => pager.is_typing.then_some((&pager.query, "keep")),
            _ => state.filtering.then_some((&state.list().filter, "keep")),
        };
        if let Some((typed, enter)) = typed {
            let [prompt, field, hints] =
                Layout::horizontal([Constraint::Length(3), Constraint::Fill(1), Constraint::Length(23)]).areas(area);
            frame.render_widget(self.theme.span(Tone::Accent, " / "), prompt);
            frame.render_widget(&typed.0, field);
            return frame.render_widget(self.hints(&[("Enter", enter), ("Esc", "clear")]), hints);
        }
        let fixed: &[(&str, &str)] = match &state.overlay {
            None => return frame.render_widget(self.action_hints(usize::from(area.width)), area),
            Some(Overlay::Help(_)) => &[("j k", "choose"), ("Enter", "run"), ("/", "search"), ("Esc", "back")],
            Some(Overlay::Themes { .. }) => &[("j k", "preview"), ("Enter", "keep"), ("Esc", "back")],
            Some(Overlay::Output(pager)) if !pager.query.text().is_empty() => {
                &[("n N", "next, previous"), ("j k", "scroll"), ("Esc", "clear")]
            }
            Some(Overlay::Output(pager)) if pager.has_other() => &[
                ("j k", "scroll"),
                ("/", "search"),
                ("=", "compare with a pass"),
                ("C", "copy"),
                ("w", "save"),
                ("Esc", "back"),
            ],
            Some(Overlay::Output(_)) => {
                &[("j k", "scroll"), ("/", "search"), ("C", "copy"), ("w", "save"), ("Esc", "back")]
            }
            Some(Overlay::Diagnosis { test, .. }) if state.is_inquiring_into(test) => {
                &[("c", "stop with the best answer so far"), ("Esc", "go on in the background")]
            }
            Some(Overlay::Diagnosis { .. }) => &[
                ("v", "verify"),
                ("V", "on every save"),
                ("e", "edit"),
                ("C", "copy"),
                ("w", "save"),
                ("d", "again"),
                ("Esc", "back"),
            ],
            Some(Overlay::Problem(_)) => &[("Esc", "back")],
            Some(Overlay::QuarantineChange { deed, .. }) => &[("Enter", deed.as_str()), ("Esc", "back")],
            Some(Overlay::Confirm(..) | Overlay::ConfirmRun(_)) => &[("y", "run"), ("Esc", "back")],
            Some(Overlay::Baseline { .. }) => &[("y", "write the baseline"), ("j k", "scroll"), ("Esc", "back")],
            Some(Overlay::Suppress(..)) => &[("Enter", "write the comment"), ("Esc", "back")],
            Some(Overlay::Import(_)) => &[("Enter", "import"), ("Esc", "back")],
            Some(Overlay::Quit) => &[("y", "cancel them and quit"), ("Esc", "stay")],
            Some(Overlay::Scope { .. }) => &[("↑ ↓", "choose"), ("Enter", "scan"), ("Esc", "back")],
            Some(Overlay::Picker(_)) => {
                &[("↑ ↓", "choose"), ("Enter", "rerun"), ("Tab", "options"), ("Ctrl-d", "diagnose"), ("Esc", "back")]
            }
            Some(Overlay::Form(_)) => &[("↑ ↓", "field"), ("← →", "change"), ("Enter", "rerun"), ("Esc", "back")],
        };
        // A dialog's own keys are fixed, and the rest follow the user's.
        let spell = |keys: &str| {
            if ["Enter", "Esc", "Tab", "n N"].contains(&keys) {
                keys.into()
            } else {
                keys.split(' ').map(|key| state.taste.keys.current(key)).collect::<Vec<_>>().join(" ")
            }
        };
        frame.render_widget(
            self.hints(&fixed.iter().map(|&(keys, label)| (spell(keys), label)).collect::<Vec<_>>()),
            area,
        );
    }

    fn hints(self, hints: &[(impl AsRef<str>, &str)]) -> Line<'static> {
        let hint = |(key, label): &(_, &str)| {
            [
                Span::styled(format!(" {}", AsRef::<str>::as_ref(key)), self.theme.tone(Tone::Accent).bold()),
                Span::raw(format!(" {label} ")),
            ]
        };
        hints.iter().flat_map(hint).collect()
    }

    fn hint(self, binding: &Binding) -> &'static str {
        let is_quarantined = || self.state.selected().and_then(|row| self.state.entry_of(row)).is_some();
        match (binding.action, self.state.tab) {
            (Action::Rerun, Tab::Runs) => "run all",
            (Action::RerunWith, Tab::Runs) => "run changed",
            (Action::Open, Tab::Runs) => "report",
            (Action::Mark, Tab::Runs) => "compare",
            (Action::Rerun, Tab::Quarantine) => "earn release",
            (Action::Quarantine, _) if is_quarantined() => "release",
            _ => binding.hint,
        }
    }

    /// What can be done now. Help and quit stay when there is no room for the rest.
    fn action_hints(self, columns: usize) -> Line<'static> {
        let available = BINDINGS.iter().filter(|binding| {
            !binding.hint.is_empty()
                && (binding.action != Action::Import || self.state.tab == Tab::History)
                && self.state.obstacle(binding.action).is_none()
        });
        let mut hints: Vec<_> = available
            .filter_map(|binding| {
                Some((
                    binding.action,
                    (self.state.taste.keys.keys(binding.action).first()?.to_string(), self.hint(binding)),
                ))
            })
            .collect();
        if self.state.tab == Tab::Quarantine {
            hints.sort_by_key(|(action, _)| !matches!(action, Action::Rerun | Action::Quarantine | Action::Renew));
        }
        loop {
            let line = self.hints(&hints.iter().map(|(_, hint)| hint.clone()).collect::<Vec<_>>());
            let spare = |keep: &[Action]| hints.iter().rposition(|(action, _)| !keep.contains(action));
            match spare(&[Action::Filter, Action::Help, Action::Quit]).or(spare(&[Action::Help])) {
                Some(at) if line.width() > columns => hints.remove(at),
                _ => return line,
            };
        }
    }
}
