//! The lines above the footer: what is running, the latest message, and any settings that are broken.

use super::View;
use super::sheet::Sheet;
use crate::campaign::Phase;
use crate::model::{Campaign, Stop, Tally, text};
use crate::output::{Tone, marks, verdict};
use crate::tui::event::RunProgress;
use crate::tui::state::{Stage, StartedCampaign};
use ratatui::text::{Line, Span};

const MOST_CAMPAIGN_LINES: usize = 3;
const MOST_LINES_PER_MESSAGE: usize = 3;
const MOST_LINES_PER_PROBLEM: usize = 2;
const LONGEST_PROGRESS_BAR: usize = 24;

impl View<'_> {
    /// There is always at least one line, so that the panes keep still when a short message comes and goes.
    pub(super) fn status_lines(self, columns: usize) -> Vec<Line<'static>> {
        let state = self.state;
        let mut lines = Vec::new();
        for started in state.started_campaigns.iter().filter(|started| started.is_active()).take(MOST_CAMPAIGN_LINES) {
            lines.push(self.campaign_line(started, columns));
        }
        if let Some(investigation) = &state.investigations.running {
            lines.push(self.investigation_line(investigation, columns));
        }
        lines.extend(self.hunt_line(columns));
        if let Some(progress) = &state.run_progress {
            lines.push(self.run_line(progress));
        }
        if state.is_syncing {
            lines.push(self.theme.span(Tone::Accent, " Syncing with origin…").into());
        }
        if let Some(message) = &state.message {
            let mut sheet = Sheet::new(self.theme, columns);
            sheet.indented_paragraph(" ", self.theme.tone(message.tone), &text::one_line(&message.text));
            lines.extend(sheet.first_lines(MOST_LINES_PER_MESSAGE));
        }
        if lines.is_empty() {
            lines.push(self.idle_line(columns));
        }
        if let Some(test) = &state.tour {
            let hint = text::fit(&format!(" {}", self.advice(self.tour_hint(test))), columns);
            lines.push(self.theme.span(Tone::Strong, hint).into());
        }
        for problem in state.settings_problem.iter().chain(&state.config_problem) {
            let mut sheet = Sheet::new(self.theme, columns);
            sheet.toned_paragraph(Tone::Warning, &format!(" ! {}", text::one_line(problem)));
            lines.extend(sheet.first_lines(MOST_LINES_PER_PROBLEM));
        }
        lines
    }

    fn idle_line(self, columns: usize) -> Line<'static> {
        if !self.state.awaited_proposals.is_empty() {
            return self.theme.span(Tone::Quiet, " Working out the command…").into();
        }
        let last_campaign = self.state.last_finished_campaign.map(|id| &self.state.started_campaigns[id.0]);
        match last_campaign.and_then(StartedCampaign::result) {
            Some(result) => self.verdict_line(&result.campaign, columns),
            None => Line::default(),
        }
    }

    pub(super) fn counters(self, tally: Tally) -> [Span<'static>; 3] {
        let counter = |label: &str, count: u32, tone: Tone| {
            self.theme.span(if count > 0 { tone } else { Tone::Quiet }, format!("{label} {count}  "))
        };
        [
            counter("pass", tally.passes, Tone::Good),
            counter("fail", tally.fails, Tone::Bad),
            counter("error", tally.errors, Tone::Warning),
        ]
    }

    fn test_name(self, campaign: &Campaign, most_columns: usize) -> Span<'static> {
        let name = text::fit(&text::one_line(campaign.test.leaf()), most_columns);
        self.theme.span(Tone::Strong, format!(" {name} "))
    }

    fn verdict_line(self, campaign: &Campaign, columns: usize) -> Line<'static> {
        let mark = marks::verdict(campaign.verdict());
        let summary = self.state.lang.summary(campaign);
        let interruption = match campaign.stop {
            Some(Stop::Cancelled) => " (cancelled)",
            Some(Stop::InputsChanged) => " (stopped by an edit)",
            _ => "",
        };
        let mut line = Line::from(self.theme.span(mark.tone, format!(" {} {summary}{interruption}  ", mark.symbol)));
        line.extend(self.counters(campaign.tally));

        // The name gives way to the verdict, which is what the user has been waiting for.
        let name_columns = (columns / 4).min(columns.saturating_sub(line.width()));
        line.spans.insert(0, self.test_name(campaign, name_columns));
        self.append_if_it_fits(&mut line, self.state.lang.rate(campaign), columns);
        line
    }

    fn campaign_line(self, started: &StartedCampaign, columns: usize) -> Line<'static> {
        let campaign = &started.campaign;
        let mut line = Line::from(self.test_name(campaign, columns / 4));
        if matches!(started.stage, Stage::Active(Phase::Building)) {
            line.push_span(self.theme.span(Tone::Accent, format!("{} building…", self.spinner())));
            return line;
        }
        line.extend(self.progress_bar(campaign, (columns / 8).min(LONGEST_PROGRESS_BAR)));
        line.push_span(format!(" {}/{}  ", campaign.tally.runs(), campaign.planned));
        line.extend(self.counters(campaign.tally));
        self.append_if_it_fits(&mut line, verdict::speed(campaign), columns);
        self.append_if_it_fits(&mut line, self.state.lang.rate(campaign), columns);
        line
    }

    fn progress_bar(self, campaign: &Campaign, length: usize) -> [Span<'static>; 2] {
        let done = campaign.tally.runs() as usize;
        let planned = campaign.planned.max(1) as usize;
        let filled = (length * done / planned).min(length);
        [self.theme.span(Tone::Accent, "━".repeat(filled)), self.theme.span(Tone::Quiet, "─".repeat(length - filled))]
    }

    fn run_line(self, progress: &RunProgress) -> Line<'static> {
        let mut line = Line::from(self.theme.span(Tone::Accent, format!(" {} Run  ", self.spinner())));
        line.extend(self.counters(progress.tally));
        line.push_span(self.theme.span(Tone::Quiet, text::one_line(&progress.activity)));
        line
    }

    fn append_if_it_fits(self, line: &mut Line<'static>, extra: Option<String>, columns: usize) {
        if let Some(extra) = extra
            && line.width() + text::width(&extra) <= columns
        {
            line.push_span(self.theme.span(Tone::Quiet, extra + "  "));
        }
    }
}
