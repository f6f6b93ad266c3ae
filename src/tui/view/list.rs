//! The list pane of each tab.

use super::{View, prose};
use crate::campaign::Phase;
use crate::git::Scope;
use crate::model::{Finding, TestId, text};
use crate::output::{Tone, Toned, history, marks, verdict};
use crate::tui::action::Tab;
use crate::tui::state::{Job, Row, Stage};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

/// The room for a verdict and its count.
const BADGE: usize = 21;

enum Entry<'a> {
    Heading(&'a str),
    Row(usize, Row<'a>),
}

fn entries<'a>(rows: &[Row<'a>]) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    let mut file = "";
    for (at, &row) in rows.iter().enumerate() {
        if let Row::Finding(finding) = row
            && std::mem::replace(&mut file, &finding.file) != finding.file
        {
            entries.push(Entry::Heading(file));
        }
        entries.push(Entry::Row(at, row));
    }
    entries
}

impl View<'_> {
    /// By pages, so that a row stays under the pointer that has clicked it.
    fn top(self, entries: &[Entry], height: usize) -> usize {
        let selected = entries
            .iter()
            .position(|entry| matches!(entry, Entry::Row(at, _) if *at == self.state.list().position))
            .unwrap_or(0);
        selected - selected % height.max(1)
    }

    pub(super) fn row_at(self, height: usize, line: usize) -> Option<usize> {
        let entries = entries(&self.state.rows());
        match entries.get(self.top(&entries, height) + line)? {
            Entry::Row(at, _) => Some(*at),
            Entry::Heading(_) => None,
        }
    }

    pub(super) fn list_height(self) -> u16 {
        u16::try_from(entries(&self.state.rows()).len() + 2).unwrap_or(u16::MAX)
    }

    pub(super) fn list(self, frame: &mut Frame, area: Rect) {
        let (state, rows) = (self.state, self.state.rows());
        let list = state.list();
        let mut title = match state.tab {
            Tab::Findings => format!("Findings: {}", state.scope),
            Tab::History => format!("History: by {}", state.order),
            tab => format!("{tab:?}"),
        };
        if !list.filter.text().is_empty() {
            title += &format!(" /{}", list.filter.text());
        }
        let scan = state.scan.iter().flatten().find(|_| state.tab == Tab::Findings);
        let (notices, hidden) =
            scan.map_or((0, 0), |scan| (scan.notices().count(), scan.all().count() - scan.findings().count()));
        let corner = [
            (notices > 0).then(|| format!("{} (see `flakelab scan`)", text::count(notices, "notice"))),
            (hidden > 0).then(|| format!("{hidden} hidden")),
            (!list.marked.is_empty()).then(|| format!("{} marked", list.marked.len())),
            (!rows.is_empty()).then(|| format!("{}/{}", list.position + 1, rows.len())),
        ];
        let inner = self.pane(frame, area, &title, &corner.into_iter().flatten().collect::<Vec<_>>().join(" · "));
        let (columns, height) = (usize::from(inner.width), usize::from(inner.height));
        if rows.is_empty() {
            return frame.render_widget(Paragraph::new(self.empty(columns)), inner);
        }
        let entries = entries(&rows);
        let lines = entries.iter().skip(self.top(&entries, height)).take(height).map(|entry| match *entry {
            Entry::Heading(file) => {
                Line::from(self.theme.span(Tone::Strong, text::fit_end(&text::one_line(file), columns)))
            }
            Entry::Row(at, row) => {
                let lead = if list.marked.contains(&row.key()) {
                    "● "
                } else if at == list.position {
                    "▸ "
                } else {
                    "  "
                };
                let mut spans = [vec![Span::raw(lead)], self.row(row, columns.saturating_sub(2))].concat();
                if at == list.position {
                    spans.iter_mut().for_each(|span| span.style = span.style.patch(self.theme.selected()));
                }
                Line::from(spans)
            }
        });
        frame.render_widget(Paragraph::new(lines.collect::<Vec<_>>()), inner);
    }

    fn row(self, row: Row, columns: usize) -> Vec<Span<'static>> {
        let (badge, test) = match row {
            Row::Finding(finding) => return self.finding(finding, columns),
            Row::Entry(it) => return self.entry_row(it, columns),
            Row::Run(run) => return self.run_row(run, columns),
            Row::Test(test) => (self.test_badge(&test.id), &test.id),
            Row::Job(job) => (self.job_badge(job), &job.campaign.test),
            Row::PastCampaign(past) => {
                (verdict::badge(self.state.lang, &past.campaign, past.stale), &past.campaign.test)
            }
        };
        // A test known only from a report may have no path.
        let (name, path) = if test.name().is_empty() { (test.as_str(), "") } else { (test.name(), test.path()) };
        let name = text::one_line(name);
        let room = columns.saturating_sub(BADGE);
        let name = text::fit_end(&name, room);
        let path = text::fit_end(&text::one_line(path), room.saturating_sub(text::width(&name) + 2));
        let path = text::pad(
            &format!("  {}", if text::width(&path) > 6 { &path } else { "" }),
            room.saturating_sub(text::width(&name)),
        );
        vec![
            self.theme.span(badge.tone, text::pad(&badge.text, BADGE)),
            Span::raw(name),
            self.theme.span(Tone::Quiet, path),
        ]
    }

    fn finding(self, finding: &Finding, columns: usize) -> Vec<Span<'static>> {
        let Toned { tone, text: badge } =
            finding.test.as_ref().map_or(Toned::new(Tone::Quiet, ""), |test| self.test_badge(test));
        let rule_room = if columns > 60 { 19 } else { 16 };
        let place = format!(
            "{} {}",
            text::pad(&text::one_line(&finding.rule), rule_room),
            text::pad(&format!(":{}", finding.line), 5)
        );
        let room = columns.saturating_sub(7 + text::width(&place));
        let name_room = if badge.is_empty() {
            room
        } else if room >= BADGE + 10 {
            room - BADGE
        } else {
            0
        };
        let name = text::pad(
            &text::fit_end(&text::one_line(finding.test_name.as_deref().unwrap_or("-")), name_room.saturating_sub(1)),
            name_room,
        );
        vec![
            match finding.hidden {
                Some(_) => self.theme.span(Tone::Quiet, "hidden "),
                None => self.theme.span(marks::severity_tone(finding.severity), format!("{:<7.6}", finding.severity)),
            },
            Span::raw(place),
            self.theme.span(Tone::Quiet, name),
            self.theme.span(tone, text::pad(&badge, room - name_room)),
        ]
    }

    fn test_badge(self, test: &TestId) -> Toned {
        match (self.state.job_of(test), self.state.history_of(test)) {
            (Some(job), _) => self.job_badge(job),
            (None, Some(history)) => history::badge(self.state.lang, history),
            (None, None) => Toned::new(Tone::Quiet, String::new()),
        }
    }

    fn job_badge(self, job: &Job) -> Toned {
        match &job.stage {
            Stage::Queued => Toned::new(Tone::Quiet, "… queued"),
            Stage::Active(Phase::Building) => Toned::new(Tone::Accent, format!("{} building", self.spinner())),
            Stage::Active(Phase::Running) => Toned::new(
                Tone::Accent,
                format!("{} {}/{}", self.spinner(), job.campaign.tally.runs(), job.campaign.planned),
            ),
            Stage::Done(Ok(_)) => verdict::badge(self.state.lang, &job.campaign, self.state.is_stale(job)),
            Stage::Done(Err(_)) => Toned::new(Tone::Quiet, "- not run"),
        }
    }

    /// Says why there is nothing, and what to do next.
    fn empty(self, columns: usize) -> Vec<Line<'static>> {
        let state = self.state;
        let loaded = match state.tab {
            Tab::Findings => state.scan.as_ref().map(|scan| scan.as_ref().map(|_| ())),
            Tab::Quarantine => state.ward.as_ref().map(|ward| ward.as_ref().map(|_| ())),
            Tab::Runs => state.runs.as_ref().map(|runs| runs.as_ref().map(|_| ())),
            _ => state.history.as_ref().map(|history| history.as_ref().map(|_| ())),
        };
        let (tone, what, next) = match (loaded, state.tab) {
            (None, _) => (Tone::Quiet, "Loading…", ""),
            (Some(Err(problem)), _) => (Tone::Bad, &**problem, ""),
            _ if !state.all_rows(state.tab).is_empty() => {
                (Tone::Strong, "Nothing matches the filter.", "Press Esc to clear it.")
            }
            (_, Tab::Findings) if state.scan.iter().flatten().any(|scan| scan.is_off) => {
                (Tone::Strong, "The detector is switched off in config.", "Press t to rerun any test.")
            }
            (_, Tab::Findings) if state.scope == Scope::All => {
                (Tone::Strong, "No findings in any test file.", "Press t to rerun any test.")
            }
            (_, Tab::Findings) => (
                Tone::Strong,
                "No findings in these changes.",
                "Save a test, and what is risky in it shows up here.\nPress S to scan more, or t to rerun any test.",
            ),
            (_, Tab::History) => {
                (Tone::Strong, "No history yet.", "Press i to import reports from CI, or t to rerun any test.")
            }
            (_, Tab::Quarantine) => (
                Tone::Strong,
                "The quarantine is empty.",
                "A test that keeps flipping between runs enters it by itself.\nTo add a rarer flake, press x on it in History.",
            ),
            (_, Tab::Runs) => (
                Tone::Strong,
                "No runs yet.",
                "Press r to run the whole suite, or R for the tests that your changes can affect.",
            ),
            (_, Tab::Campaigns) => (
                Tone::Strong,
                "No campaigns yet.",
                "A campaign reruns one test until there is a verdict.\nPress r on a finding, or t to pick any test.",
            ),
        };
        let gap = vec![Line::default()];
        [
            gap.clone(),
            prose(what, self.theme.tone(tone), columns),
            gap,
            prose(&state.taste.keys.advice(next), Style::new(), columns),
        ]
        .concat()
    }
}
