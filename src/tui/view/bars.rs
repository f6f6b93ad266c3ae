//! The header and the live counters.

use super::View;
use crate::campaign::Phase;
use crate::model::{Stop, Tally, text};
use crate::output::{Tone, marks, verdict};
use crate::tui::action::{Action, Tab};
use crate::tui::state::{Job, Stage};
use ratatui::text::{Line, Span};

const MOST_LIVE_LINES: usize = 3;

impl View<'_> {
    /// Where there is little room, only the current tab has its name.
    fn tabs(self, columns: usize) -> Vec<Span<'static>> {
        let state = self.state;
        let tab = |tab: Tab| {
            let count = match tab {
                Tab::Campaigns => state.unfinished().count(),
                Tab::Runs => 0,
                _ => state.all_rows(tab).len(),
            };
            let (key, count) = (
                state.taste.keys.keys(Action::Go(tab)).first().copied().unwrap_or_default(),
                if count > 0 { format!(" ({count})") } else { String::new() },
            );
            let label =
                if columns < 72 && tab != state.tab { format!(" {key} ") } else { format!(" {key} {tab:?}{count} ") };
            if tab == state.tab { Span::styled(label, self.theme.selected().bold()) } else { Span::raw(label) }
        };
        Tab::ALL.map(tab).into()
    }

    pub(super) fn tab_at(self, columns: usize, column: usize) -> Option<Tab> {
        let tabs = self.tabs(columns);
        let mut edge = columns.saturating_sub(tabs.iter().map(Span::width).sum());
        let left = edge;
        tabs.iter().zip(Tab::ALL).find_map(|(label, tab)| {
            edge += label.width();
            (left..edge).contains(&column).then_some(tab)
        })
    }

    pub(super) fn header(self, columns: usize) -> Line<'static> {
        let (state, theme, tabs) = (self.state, self.theme, self.tabs(columns));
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
        lines.extend(state.broken.iter().flatten().flat_map(|problem| {
            super::prose(&format!(" ! {}", text::one_line(problem)), self.theme.tone(Tone::Warning), columns)
                .into_iter()
                .take(2)
        }));
        lines
    }

    fn name(self, job: &Job, columns: usize) -> Span<'static> {
        self.theme
            .span(Tone::Strong, format!(" {} ", text::fit(&text::one_line(job.campaign.test.leaf()), columns / 4)))
    }

    fn verdict_line(self, job: &Job, columns: usize) -> Line<'static> {
        let marks::Mark { symbol: mark, tone } = marks::verdict(job.campaign.verdict());
        let cut_short = match job.campaign.stop {
            Some(Stop::Cancelled) => " (cancelled)",
            Some(Stop::InputsChanged) => " (stopped by an edit)",
            _ => "",
        };
        let verdict = self.theme.span(tone, format!(" {mark} {}{cut_short}  ", self.state.lang.summary(&job.campaign)));
        let line = Line::from([vec![verdict], self.counters(job.campaign.tally)].concat());
        let name = self.name(job, columns.min(4 * columns.saturating_sub(line.width())));
        let line = Line::from([vec![name], line.spans].concat());
        self.extended(line, [self.state.lang.rate(&job.campaign)], columns)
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
        self.extended(line, [verdict::speed(campaign), self.state.lang.rate(campaign)], columns)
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
}
