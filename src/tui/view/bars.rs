//! The header, the live counters and the footer.

use super::View;
use crate::campaign::Phase;
use crate::model::{Stop, Tally, text};
use crate::output::{Tone, phrases};
use crate::tui::action::{Action, BINDINGS, Binding, Tab, key_name};
use crate::tui::overlay::Overlay;
use crate::tui::state::{Job, Stage};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

const MOST_LIVE_LINES: usize = 3;

impl View<'_> {
    pub(super) fn header(self, columns: usize) -> Line<'static> {
        let (state, theme) = (self.state, self.theme);
        let mut tabs = Vec::new();
        for tab in Tab::ALL {
            let count = match tab {
                Tab::Campaigns => state.unfinished().count(),
                Tab::Runs => 0,
                _ => state.all_rows(tab).len(),
            };
            let label = format!(
                " {} {tab:?}{} ",
                tab as usize + 1,
                if count > 0 { format!(" ({count})") } else { String::new() }
            );
            tabs.push(if tab == state.tab { Span::styled(label, theme.selected().bold()) } else { Span::raw(label) });
        }
        let head = state.head.branch.clone().or_else(|| Some(state.head.commit.as_ref()?.chars().take(8).collect()));
        let changed =
            state.history.iter().flatten().find(|it| it.unstaged > 0).map(|it| format!("{} changed", it.unstaged));
        let place: Vec<String> = [Some(state.name.clone()), head, changed].into_iter().flatten().collect();
        let room = columns.saturating_sub(tabs.iter().map(Span::width).sum());
        let name = if room >= 22 { " flakelab " } else { "" };
        let place =
            text::pad(&format!(" {}", text::one_line(&place.join(" · "))), room.saturating_sub(name.len() + 1)) + " ";
        Line::from(
            [
                vec![
                    Span::styled(name, theme.tone(Tone::Accent).bold()),
                    Span::raw(if room > 0 { place } else { String::new() }),
                ],
                tabs,
            ]
            .concat(),
        )
    }

    pub(super) fn counters(self, tally: Tally) -> Vec<Span<'static>> {
        let counter = |label: &str, count, tone| {
            self.theme.span(if count > 0 { tone } else { Tone::Quiet }, format!("{label} {count}  "))
        };
        vec![
            counter("pass", tally.passes, Tone::Good),
            counter("fail", tally.fails, Tone::Bad),
            counter("error", tally.errors, Tone::Warning),
        ]
    }

    /// The running campaigns, else the latest verdict, and the message if there is one. Never empty, so that
    /// the panes keep still.
    pub(super) fn status(self, columns: usize) -> Vec<Line<'static>> {
        let state = self.state;
        let active = state.jobs.iter().filter(|job| matches!(job.stage, Stage::Active(_)));
        let mut lines: Vec<Line> = active.take(MOST_LIVE_LINES).map(|job| self.live_line(job, columns)).collect();
        lines.extend(self.inquiry_line(columns));
        if let Some((doing, tally)) = &state.suite {
            let (run, doing) = (
                self.theme.span(Tone::Accent, format!(" {} Run  ", self.spinner())),
                self.theme.span(Tone::Quiet, text::one_line(doing)),
            );
            lines.push(Line::from([vec![run], self.counters(*tally), vec![doing]].concat()));
        }
        if let Some((tone, message)) = &state.message {
            lines
                .push(Line::from(self.theme.span(*tone, text::fit(&format!(" {}", text::one_line(message)), columns))));
        }
        if lines.is_empty() {
            let finished =
                state.last_finished.map(|id| &state.jobs[id.0]).filter(|job| matches!(job.stage, Stage::Done(Ok(_))));
            lines.push(finished.map(|job| self.verdict_line(job, columns)).unwrap_or_default());
        }
        lines
    }

    fn name(self, job: &Job, columns: usize) -> Span<'static> {
        self.theme
            .span(Tone::Strong, format!(" {} ", text::fit(&text::one_line(job.campaign.test.leaf()), columns / 4)))
    }

    fn verdict_line(self, job: &Job, columns: usize) -> Line<'static> {
        let (mark, tone) = phrases::verdict_mark(job.campaign.verdict());
        let cut_short = match job.campaign.stop {
            Some(Stop::Cancelled) => " (cancelled)",
            Some(Stop::InputsChanged) => " (stopped by an edit)",
            _ => "",
        };
        let verdict = self.theme.span(tone, format!(" {mark} {}{cut_short}  ", self.state.lang.summary(&job.campaign)));
        let line = Line::from([vec![verdict], self.counters(job.campaign.tally)].concat());
        let name = self.name(job, columns.min(4 * columns.saturating_sub(line.width())));
        let line = Line::from([vec![name], line.spans].concat());
        self.extended(line, [self.state.lang.rate(job.campaign.tally)], columns)
    }

    fn live_line(self, job: &Job, columns: usize) -> Line<'static> {
        let (campaign, name) = (&job.campaign, self.name(job, columns));
        if matches!(job.stage, Stage::Active(Phase::Building)) {
            return Line::from(vec![name, self.theme.span(Tone::Accent, format!("{} building…", self.spinner()))]);
        }
        let length = (columns / 8).min(24);
        let filled = (length * campaign.tally.runs() as usize / campaign.planned.max(1) as usize).min(length);
        let bar = [
            self.theme.span(Tone::Accent, "━".repeat(filled)),
            self.theme.span(Tone::Quiet, "─".repeat(length - filled)),
        ];
        let count = Span::raw(format!(" {}/{}  ", campaign.tally.runs(), campaign.planned));
        let line = Line::from([vec![name], bar.into(), vec![count], self.counters(campaign.tally)].concat());
        self.extended(line, [phrases::speed(campaign), self.state.lang.rate(campaign.tally)], columns)
    }

    /// Adds those of the `extras` that fit whole.
    fn extended<const N: usize>(
        self,
        mut line: Line<'static>,
        extras: [Option<String>; N],
        columns: usize,
    ) -> Line<'static> {
        for extra in extras.into_iter().flatten() {
            if line.width() + text::width(&extra) <= columns {
                line.push_span(self.theme.span(Tone::Quiet, extra + "  "));
            }
        }
        line
    }

    pub(super) fn footer(self, frame: &mut Frame, area: Rect) {
        let state = self.state;
        if state.filtering {
            let [prompt, field, hints] =
                Layout::horizontal([Constraint::Length(3), Constraint::Fill(1), Constraint::Length(23)]).areas(area);
            frame.render_widget(self.theme.span(Tone::Accent, " / "), prompt);
            frame.render_widget(&state.list().filter.0, field);
            return frame.render_widget(self.hints(&[("Enter", "keep"), ("Esc", "clear")]), hints);
        }
        let fixed: &[(&str, &str)] = match &state.overlay {
            None => return frame.render_widget(self.action_hints(usize::from(area.width)), area),
            Some(Overlay::Help { .. } | Overlay::Output { .. }) => {
                &[("j k", "scroll"), ("g G", "top, bottom"), ("Esc", "back")]
            }
            Some(Overlay::Diagnosis { test, .. }) if state.is_inquiring_into(test) => {
                &[("c", "stop with the best answer so far"), ("Esc", "go on in the background")]
            }
            Some(Overlay::Diagnosis { .. }) => &[
                ("v", "verify"),
                ("V", "on every save"),
                ("C", "copy"),
                ("w", "save"),
                ("d", "again"),
                ("Esc", "back"),
            ],
            Some(Overlay::Problem(_)) => &[("Esc", "back")],
            Some(Overlay::Deed { deed, .. }) => &[("Enter", deed.as_str()), ("Esc", "back")],
            Some(Overlay::Confirm(..) | Overlay::ConfirmRun(_)) => &[("y", "run"), ("Esc", "back")],
            Some(Overlay::Baseline { .. }) => &[("y", "write the baseline"), ("j k", "scroll"), ("Esc", "back")],
            Some(Overlay::Suppress(..)) => &[("Enter", "write the comment"), ("Esc", "back")],
            Some(Overlay::Import(_)) => &[("Enter", "import"), ("Esc", "back")],
            Some(Overlay::Quit) => &[("y", "cancel them and quit"), ("Esc", "stay")],
            Some(Overlay::Scope { .. }) => &[("↑ ↓", "choose"), ("Enter", "scan"), ("Esc", "back")],
            Some(Overlay::Picker(_)) => &[("↑ ↓", "choose"), ("Enter", "rerun"), ("Tab", "options"), ("Esc", "back")],
            Some(Overlay::Form(_)) => &[("↑ ↓", "field"), ("← →", "change"), ("Enter", "rerun"), ("Esc", "back")],
        };
        frame.render_widget(self.hints(fixed), area);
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
            _ => binding.hint.unwrap_or_default(),
        }
    }

    /// What can be done now. Help and quit stay when there is no room for the rest.
    fn action_hints(self, columns: usize) -> Line<'static> {
        let available = BINDINGS.iter().filter(|binding| {
            binding.hint.is_some()
                && (binding.action != Action::Import || self.state.tab == Tab::History)
                && self.state.obstacle(binding.action).is_none()
        });
        let mut hints: Vec<_> =
            available.map(|binding| (binding.action, (key_name(binding.keys[0]), self.hint(binding)))).collect();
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
