//! A hunt: the question before it, its live line and its page.

use super::View;
use super::layout::viewport;
use super::panes::{dialog_columns, pointer};
use super::sheet::Sheet;
use crate::app::HuntProposal;
use crate::model::hunt::Quarry;
use crate::model::text;
use crate::output::hunt::{self, Item};
use crate::output::{Tone, phrases};
use crate::tui::state::Hunting;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

/// A dialog has room for the commands of so many projects.
const MOST_PROJECTS: usize = 4;
const DETAIL_INDENT: &str = "    ";

impl View<'_> {
    pub(super) fn draw_hunt_question(self, frame: &mut Frame, area: Rect, proposal: &HuntProposal) {
        let mut sheet = Sheet::new(self.theme, dialog_columns(area));
        for project in proposal.projects.iter().take(MOST_PROJECTS) {
            let folder = phrases::folder(&project.folder.to_string_lossy());
            sheet.toned_paragraph(Tone::Accent, &format!("{}  {folder}", project.runner));
            for (label, argv) in project.target.extras() {
                sheet.paragraph(&format!("  {label}: {}", phrases::command(&argv)));
            }
        }
        if let Some(others @ 1..) = proposal.projects.len().checked_sub(MOST_PROJECTS) {
            sheet.paragraph(&format!("And {}.", text::count(others, "more project")));
        }
        sheet.blank_line();
        sheet.paragraph(&hunt::extent(proposal));
        sheet.paragraph(
            "This runs the repository's code many times, in sandboxes. Press y to hunt; you are asked once.",
        );
        self.draw_dialog(frame, area, "Hunt for flaky tests?", sheet.lines);
    }

    /// `None` unless a hunt is running.
    pub(super) fn hunt_line(self, columns: usize) -> Option<Line<'static>> {
        let hunting = self.state.hunting.as_ref()?;
        let seconds_left = (hunting.deadline? - self.state.now).max(0) / 1000;
        let flakes = hunting.hunt.flakes.len();
        let mut line = Line::from(vec![
            self.theme.span(
                Tone::Accent,
                format!(" {} Hunt, {}:{:02} left  ", self.spinner(), seconds_left / 60, seconds_left % 60),
            ),
            self.theme.span(if flakes > 0 { Tone::Bad } else { Tone::Quiet }, format!("flaky {flakes}  ")),
        ]);
        let room = columns.saturating_sub(line.width());
        line.push_span(self.theme.span(Tone::Quiet, text::fit(&text::one_line(&hunting.hunt.activity), room)));
        Some(line)
    }

    /// The page scrolls just far enough to show all of the selected item.
    pub(super) fn draw_hunt(self, frame: &mut Frame, area: Rect, position: usize) {
        let Some(hunting) = &self.state.hunting else { return };
        let viewport = viewport(self.state);
        let mut sheet = Sheet::new(self.theme, viewport.columns);
        self.add_state_of_hunt(&mut sheet, hunting);

        let mut end_of_selected = 0;
        let mut number = 0;
        for section in hunting.sections() {
            sheet.blank_line();
            sheet.toned_paragraph(section.heading.tone, &section.heading.text);
            if let Some(advice) = section.advice {
                sheet.toned_paragraph(Tone::Quiet, advice);
            }
            for item in &section.items {
                self.add_item(&mut sheet, item, number == position);
                if number <= position {
                    end_of_selected = sheet.lines.len();
                }
                number += 1;
            }
        }
        let title = match &hunting.hunt.quarry {
            Quarry::Suite => "Hunt of the suite".into(),
            Quarry::Changes => "Hunt of the diff".into(),
            Quarry::Test(test) => format!("Hunt of {test}"),
        };
        self.draw_page(frame, area, &title, sheet.lines, end_of_selected.saturating_sub(viewport.rows));
    }

    fn add_state_of_hunt(self, sheet: &mut Sheet, hunting: &Hunting) {
        if self.state.is_hunting() {
            sheet.paragraph(&hunt::so_far(&hunting.hunt));
        } else {
            let headline = hunt::headline(&hunting.hunt);
            sheet.toned_paragraph(headline.tone, &headline.text);
        }
    }

    fn add_item(self, sheet: &mut Sheet, item: &Item, is_selected: bool) {
        let style = if is_selected { self.theme.selected() } else { Style::new() };
        sheet.indented_paragraph(pointer(is_selected), style, &item.title);
        for detail in &item.details {
            sheet.indented_paragraph(DETAIL_INDENT, self.theme.tone(Tone::Quiet), detail);
        }
        if let Some(command) = item.command.as_ref().filter(|_| is_selected) {
            sheet.indented_paragraph(DETAIL_INDENT, self.theme.tone(Tone::Accent), command);
        }
    }
}
