//! The list pane of each tab, and what it says when it is empty.

use super::View;
use super::history_table::Columns;
use super::panes::pointer;
use super::sheet::Sheet;
use crate::app::{Grouping, Order};
use crate::git::Scope;
use crate::model::text;
use crate::output::{Tone, phrases};
use crate::tui::action::Tab;
use crate::tui::state::{Loadable, Row, State};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

const MARKED: &str = "● ";

/// One line of the list. Findings stand under the names of their files, and tests under their groups if they have any.
enum ListLine<'a> {
    Group(&'a str),
    Row { index: usize, row: Row<'a> },
}

impl<'a> ListLine<'a> {
    fn row_index(&self) -> Option<usize> {
        match self {
            Self::Group(_) => None,
            Self::Row { index, .. } => Some(*index),
        }
    }

    fn row(&self) -> Option<Row<'a>> {
        match self {
            Self::Group(_) => None,
            Self::Row { row, .. } => Some(*row),
        }
    }
}

fn list_lines<'a>(state: &'a State, rows: &[Row<'a>]) -> Vec<ListLine<'a>> {
    let mut lines = Vec::with_capacity(rows.len());
    let mut current_group = None;
    for (index, &row) in rows.iter().enumerate() {
        let group = match row {
            Row::Finding(finding) => Some(&finding.file),
            Row::Test(test) => state.history.get().and_then(|history| history.headings.get(&test.id)),
            _ => None,
        };
        if group != current_group {
            current_group = group;
            lines.extend(group.map(|group| ListLine::Group(group)));
        }
        lines.push(ListLine::Row { index, row });
    }
    lines
}

fn history_title(order: Order, grouping: Grouping) -> String {
    let order = match order {
        Order::Worst => "worst first",
        Order::Flips => "most flips first",
        Order::Rate => "highest failure rate first",
        Order::TimeLost => "most time lost first",
        Order::Recent => "latest first",
        Order::Name => "by name",
        Order::Owner => "by owner",
    };
    if grouping == Grouping::None {
        format!("History: {order}")
    } else {
        format!("History: {order}, in groups by {grouping}")
    }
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
        let height = usize::from(inner.height).saturating_sub(self.heading_height());
        if rows.is_empty() {
            return frame.render_widget(Paragraph::new(self.empty_list(columns)), inner);
        }
        let lines = list_lines(self.state, &rows);
        let visible: Vec<&ListLine> = lines.iter().skip(self.first_visible(&lines, height)).take(height).collect();
        let visible_rows: Vec<Row> = visible.iter().filter_map(|line| line.row()).collect();
        let table = self.history_columns(&visible_rows, columns.saturating_sub(text::width(pointer(false))));
        let mut drawn = Vec::new();
        if self.heading_height() > 0 {
            drawn.push(Line::from([vec![pointer(false).into()], self.history_heading(table)].concat()));
        }
        drawn.extend(visible.into_iter().map(|line| self.list_line(line, columns, table)));
        frame.render_widget(Paragraph::new(drawn), inner);
    }

    /// History names its columns in a line that does not scroll.
    fn heading_height(self) -> usize {
        usize::from(self.state.tab == Tab::History)
    }

    pub(super) fn list_line_count(self) -> usize {
        self.heading_height() + list_lines(self.state, &self.state.rows()).len()
    }

    /// The index of the row on a line of a list pane that is `height` lines tall.
    pub(super) fn row_at(self, height: usize, line: usize) -> Option<usize> {
        let lines = list_lines(self.state, &self.state.rows());
        let first = self.first_visible(&lines, height.saturating_sub(self.heading_height()));
        lines.get(first + line.checked_sub(self.heading_height())?)?.row_index()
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
            Tab::History => history_title(state.history_order, state.history_grouping),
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

    fn list_line(self, line: &ListLine, columns: usize, table: Columns) -> Line<'static> {
        match *line {
            ListLine::Group(name) => {
                // The end of a path says most, and the start of a message.
                let is_message = self.state.tab == Tab::History && self.state.history_grouping == Grouping::Failure;
                let fit = if is_message { text::fit } else { text::fit_end };
                self.theme.span(Tone::Strong, fit(&text::one_line(name), columns)).into()
            }
            ListLine::Row { index, row } => {
                let list = self.state.list();
                let is_selected = index == list.position;
                let margin = if list.marked.contains(&row.key()) { MARKED } else { pointer(is_selected) };
                let mut line = Line::from(margin);
                line.extend(self.row_spans(row, columns.saturating_sub(text::width(margin)), table));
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
