//! The list pane of each tab, and what it says when it is empty.

use super::View;
use super::panes::pointer;
use super::sheet::Sheet;
use crate::git::Scope;
use crate::model::text;
use crate::output::{Tone, phrases};
use crate::tui::action::Tab;
use crate::tui::state::{Loadable, Row};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

const MARKED: &str = "● ";

/// One line of the list. Findings are grouped under the names of their files.
enum ListLine<'a> {
    File(&'a str),
    Row { index: usize, row: Row<'a> },
}

impl ListLine<'_> {
    fn row_index(&self) -> Option<usize> {
        match self {
            Self::File(_) => None,
            Self::Row { index, .. } => Some(*index),
        }
    }
}

fn list_lines<'a>(rows: &[Row<'a>]) -> Vec<ListLine<'a>> {
    let mut lines = Vec::with_capacity(rows.len());
    let mut current_file = "";
    for (index, &row) in rows.iter().enumerate() {
        if let Row::Finding(finding) = row
            && finding.file != current_file
        {
            current_file = &finding.file;
            lines.push(ListLine::File(current_file));
        }
        lines.push(ListLine::Row { index, row });
    }
    lines
}

/// What an empty list says.
struct EmptyNotice {
    headline: &'static str,
    advice: &'static str,
}

impl View<'_> {
    pub(super) fn draw_list(self, frame: &mut Frame, area: Rect) {
        let rows = self.state.rows();
        let inner = self.draw_pane(frame, area, &self.list_title(), &self.list_remarks(rows.len()));
        let columns = usize::from(inner.width);
        let height = usize::from(inner.height);
        if rows.is_empty() {
            return frame.render_widget(Paragraph::new(self.empty_list(columns)), inner);
        }
        let lines = list_lines(&rows);
        let visible = lines.iter().skip(self.first_visible(&lines, height)).take(height);
        let visible: Vec<Line> = visible.map(|line| self.list_line(line, columns)).collect();
        frame.render_widget(Paragraph::new(visible), inner);
    }

    pub(super) fn list_line_count(self) -> usize {
        list_lines(&self.state.rows()).len()
    }

    /// The index of the row on a line of a list pane that is `height` lines tall.
    pub(super) fn row_at(self, height: usize, line: usize) -> Option<usize> {
        let lines = list_lines(&self.state.rows());
        lines.get(self.first_visible(&lines, height) + line)?.row_index()
    }

    /// The list scrolls by whole pages, so that a row stays under the pointer that has clicked it.
    fn first_visible(self, lines: &[ListLine], height: usize) -> usize {
        let position = self.state.list().position;
        let selected_line = lines.iter().position(|line| line.row_index() == Some(position)).unwrap_or(0);
        selected_line - selected_line % height.max(1)
    }

    fn list_title(self) -> String {
        let state = self.state;
        let title = match state.tab {
            Tab::Findings => format!("Findings: {}", state.scope),
            Tab::History => format!("History: by {}", state.history_order),
            tab => tab.title().to_owned(),
        };
        let filter = &state.list().filter;
        if filter.is_empty() { title } else { format!("{title} /{}", filter.text()) }
    }

    fn list_remarks(self, row_count: usize) -> Vec<String> {
        let state = self.state;
        let mut remarks = Vec::new();
        if state.tab == Tab::Findings {
            let notices = state.scan.get().map_or(0, |scan| scan.notices().count());
            if notices > 0 {
                remarks.push(format!("{} (see `flakelab scan`)", text::count(notices, "notice")));
            }
            let hidden = state.hidden_finding_count();
            if hidden > 0 {
                remarks.push(format!("{hidden} hidden"));
            }
        }
        if matches!(state.tab, Tab::History | Tab::Runs) {
            remarks.push(match state.last_sync {
                Some(last) => format!("synced {}", phrases::age(last.at, state.now)),
                None => "never synced".into(),
            });
        }
        if !state.list().marked.is_empty() {
            remarks.push(format!("{} marked", state.list().marked.len()));
        }
        if row_count > 0 {
            remarks.push(format!("{}/{row_count}", state.list().position + 1));
        }
        remarks
    }

    fn list_line(self, line: &ListLine, columns: usize) -> Line<'static> {
        match *line {
            ListLine::File(file) => self.theme.span(Tone::Strong, text::fit_end(&text::one_line(file), columns)).into(),
            ListLine::Row { index, row } => {
                let list = self.state.list();
                let is_selected = index == list.position;
                let margin = if list.marked.contains(&row.key()) { MARKED } else { pointer(is_selected) };
                let mut line = Line::from(margin);
                line.extend(self.row_spans(row, columns.saturating_sub(text::width(margin))));
                if is_selected {
                    for span in &mut line.spans {
                        span.style = span.style.patch(self.theme.selected());
                    }
                }
                line
            }
        }
    }

    /// Says why there is nothing, and what to do next.
    fn empty_list(self, columns: usize) -> Vec<Line<'static>> {
        let state = self.state;
        let status = match state.tab {
            Tab::Findings => state.scan.status(),
            Tab::History | Tab::Campaigns => state.history.status(),
            Tab::Quarantine => state.quarantine.status(),
            Tab::Runs => state.runs.status(),
        };
        let mut sheet = Sheet::new(self.theme, columns);
        sheet.blank_line();
        match status {
            Loadable::Loading => sheet.toned_paragraph(Tone::Quiet, "Loading…"),
            Loadable::Failed(problem) => sheet.toned_paragraph(Tone::Bad, &problem),
            Loadable::Loaded(()) => {
                let notice = self.empty_notice();
                sheet.toned_paragraph(Tone::Strong, notice.headline);
                sheet.blank_line();
                sheet.paragraph(&self.advice(notice.advice));
            }
        }
        sheet.lines
    }

    fn empty_notice(self) -> EmptyNotice {
        let state = self.state;
        if !state.all_rows(state.tab).is_empty() {
            return EmptyNotice { headline: "Nothing matches the filter.", advice: "Press {back} to clear it." };
        }
        match state.tab {
            Tab::Findings if state.scan.get().is_some_and(|scan| scan.is_off) => EmptyNotice {
                headline: "The detector is switched off in config.",
                advice: "Press {pick} to rerun any test.",
            },
            Tab::Findings if state.scope == Scope::All => {
                EmptyNotice { headline: "No findings in any test file.", advice: "Press {pick} to rerun any test." }
            }
            Tab::Findings => EmptyNotice {
                headline: "No findings in these changes.",
                advice: "Save a test, and what is risky in it shows up here.\n\
                         Press {hunt-changes} to hunt for flakes in them, {scope} to scan more, or {pick} to rerun any test.",
            },
            Tab::History => EmptyNotice {
                headline: "No history yet.",
                advice: "Press {sync} to pull your team's, {import} to import reports from CI, {hunt-suite} to hunt for flaky \
                         tests, or {pick} to rerun any test.",
            },
            Tab::Campaigns => EmptyNotice {
                headline: "No campaigns yet.",
                advice: "A campaign reruns one test until there is a verdict.\n\
                         Press {rerun} on a finding, or {pick} to pick any test.",
            },
            Tab::Quarantine => EmptyNotice {
                headline: "The quarantine is empty.",
                advice: "A test that keeps flipping between runs enters it by itself.\n\
                         To add a rarer flake, press {quarantine} on it in History.",
            },
            Tab::Runs => EmptyNotice {
                headline: "No runs yet.",
                advice: "Press {rerun} to run the whole suite, or {options} for the tests that your changes can affect.",
            },
        }
    }
}
