//! One row of a list. Each row fills its width exactly, so that the selection is a solid bar.

use super::View;
use super::history_table::Columns;
use crate::app::QuarantineRow;
use crate::campaign::Phase;
use crate::model::{Finding, Run, TestId, text};
use crate::output::{Tone, Toned, history, marks, phrases, quarantine, runs, verdict};
use crate::tui::state::{Row, Stage, StartedCampaign};
use ratatui::text::Span;

/// The room for a verdict and its count.
const BADGE_WIDTH: usize = 23;
const QUARANTINE_BADGE_WIDTH: usize = 19;
const AGE_WIDTH: usize = 13;
const RUN_AGE_WIDTH: usize = 10;
const SEVERITY_WIDTH: usize = 7;
const LINE_NUMBER_WIDTH: usize = 5;

/// A rule's name has this much room, unless the row is no wider than `NARROW_ROW`.
const RULE_WIDTH: usize = 19;
const NARROW_RULE_WIDTH: usize = 16;
const NARROW_ROW: usize = 60;

/// A path or a name that would be cut shorter than this says nothing, and is left out.
const SHORTEST_PATH: usize = 12;
const SHORTEST_NAME: usize = 10;

/// The end of an untrusted name in a column of its own, with at least one space after it.
fn name_column(name: &str, width: usize) -> String {
    text::pad(&text::fit_end(&text::one_line(name), width.saturating_sub(1)), width)
}

impl View<'_> {
    /// `table` has the widths of History's columns.
    pub(super) fn row_spans(self, row: Row, columns: usize, table: Columns) -> Vec<Span<'static>> {
        match row {
            Row::Finding(finding) => self.finding_row(finding, columns),
            Row::Test(history) => self.history_row(history, table),
            Row::Started(started) => {
                self.test_row(&started.campaign.test, self.started_campaign_badge(started), columns)
            }
            Row::PastCampaign(past) => {
                self.test_row(&past.campaign.test, verdict::badge(self.state.lang, &past.campaign, past.stale), columns)
            }
            Row::Quarantined(row) => self.quarantine_row(row, columns),
            Row::Run(run) => self.run_row(run, columns),
        }
    }

    fn test_row(self, test: &TestId, badge: Toned, columns: usize) -> Vec<Span<'static>> {
        let mut spans = vec![self.theme.span(badge.tone, text::pad(&badge.text, BADGE_WIDTH))];
        spans.extend(self.name_and_path(test, columns.saturating_sub(BADGE_WIDTH)));
        spans
    }

    pub(super) fn name_and_path(self, test: &TestId, room: usize) -> Vec<Span<'static>> {
        // A test that is known only from a report may have an ID that is not a path and a name.
        let has_name = !test.is_only_a_path();
        let name = if has_name { test.name() } else { test.as_str() };
        let path = if has_name { test.path() } else { "" };

        // Its own name says more than the end of its suite's.
        let name =
            if has_name && text::width(name) > room && test.parameters().is_empty() { test.leaf() } else { name };
        let name = text::fit_end(&text::one_line(name), room);
        let path_room = room.saturating_sub(text::width(&name));
        let mut path = text::fit_end(&text::one_line(path), path_room.saturating_sub(2));
        if text::width(&path) < SHORTEST_PATH {
            path.clear();
        }
        let path = if path.is_empty() { path } else { format!("  {path}") };
        vec![Span::raw(name), self.theme.span(Tone::Quiet, text::pad(&path, path_room))]
    }

    fn finding_row(self, finding: &Finding, columns: usize) -> Vec<Span<'static>> {
        let severity = match finding.hidden {
            Some(_) => Toned::new(Tone::Quiet, "hidden"),
            None if finding.is_advisory => Toned::new(Tone::Quiet, "advice"),
            None => Toned::new(marks::severity_tone(finding.severity), format!("{:.6}", finding.severity)),
        };
        let rule_width = if columns > NARROW_ROW { RULE_WIDTH } else { NARROW_RULE_WIDTH };
        let rule = text::pad(&text::one_line(&finding.rule), rule_width);
        let rule_and_line = format!("{rule} {}", text::pad(&format!(":{}", finding.line), LINE_NUMBER_WIDTH));

        let badge = finding.test.as_ref().map_or_else(no_badge, |test| self.test_badge(test));
        let room = columns.saturating_sub(SEVERITY_WIDTH + text::width(&rule_and_line));
        let name_width = if badge.text.is_empty() {
            room
        } else if room >= BADGE_WIDTH + SHORTEST_NAME {
            room - BADGE_WIDTH
        } else {
            0
        };
        vec![
            self.theme.span(severity.tone, text::pad(&severity.text, SEVERITY_WIDTH)),
            Span::raw(rule_and_line),
            self.theme.span(Tone::Quiet, name_column(finding.test_name.as_deref().unwrap_or("-"), name_width)),
            self.theme.span(badge.tone, text::pad(&badge.text, room - name_width)),
        ]
    }

    fn quarantine_row(self, row: &QuarantineRow, columns: usize) -> Vec<Span<'static>> {
        let badge = quarantine::badge(row);
        let age = quarantine::age(row, self.state.now);
        let room = columns.saturating_sub(QUARANTINE_BADGE_WIDTH + AGE_WIDTH);
        let owner = text::fit(&phrases::owner(&row.entry.owner), room / 3);
        let test = &row.entry.id;
        let name = if test.is_only_a_path() { test.as_str() } else { test.name() };
        let breadth = if row.entry.is_broad() { "broad " } else { "" };
        vec![
            self.theme.span(badge.tone, text::pad(&badge.text, QUARANTINE_BADGE_WIDTH)),
            Span::raw(name_column(name, room.saturating_sub(text::width(&owner) + breadth.len()))),
            self.theme.span(Tone::Warning, breadth),
            self.theme.span(Tone::Quiet, format!("{owner}{age:>AGE_WIDTH$}")),
        ]
    }

    fn run_row(self, run: &Run, columns: usize) -> Vec<Span<'static>> {
        let mark = marks::gate(run.gate);
        let gate = format!("{} {:<8}", mark.symbol, run.gate);
        let counts = format!("{}/{}", run.totals.passed, run.totals.passed + run.totals.failed);
        let id_and_counts = format!("{} {counts:>9} passed  ", run.short_id());
        let pin = if self.state.is_pinned(run) { "pinned  " } else { "" };
        let age = phrases::age(run.started_at, self.state.now);
        let rest = format!("{age:<RUN_AGE_WIDTH$}  {pin}{}", runs::place(run));
        let room = columns.saturating_sub(text::width(&gate) + text::width(&id_and_counts));
        vec![
            self.theme.span(mark.tone, gate),
            Span::raw(id_and_counts),
            self.theme.span(Tone::Quiet, text::pad(&rest, room)),
        ]
    }

    /// The campaign that is under way for a test, or else its history.
    pub(super) fn test_badge(self, test: &TestId) -> Toned {
        if let Some(started) = self.state.unfinished_campaign_of(test) {
            return self.started_campaign_badge(started);
        }
        self.state.history_of(test).map_or_else(no_badge, |history| history::badge(self.state.lang, history))
    }

    fn started_campaign_badge(self, started: &StartedCampaign) -> Toned {
        let campaign = &started.campaign;
        match &started.stage {
            Stage::Queued => Toned::new(Tone::Quiet, "… queued"),
            Stage::Active(Phase::Building) => Toned::new(Tone::Accent, format!("{} building", self.spinner())),
            Stage::Active(Phase::Running) => {
                Toned::new(Tone::Accent, format!("{} {}/{}", self.spinner(), campaign.tally.runs(), campaign.planned))
            }
            Stage::Done(Ok(_)) => verdict::badge(self.state.lang, campaign, self.state.is_stale(started)),
            Stage::Done(Err(_)) => Toned::new(Tone::Quiet, "- not run"),
        }
    }
}

fn no_badge() -> Toned {
    Toned::new(Tone::Quiet, "")
}
