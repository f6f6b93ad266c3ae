//! The form for a change to the quarantine, and the menu for its upkeep.

use super::View;
use super::panes::dialog_columns;
use super::sheet::Sheet;
use crate::model::quarantine::QuarantineChange;
use crate::model::text;
use crate::output::{Tone, diagnosis, quarantine};
use crate::tui::overlay::{Chore, Coverage, FormRow, QuarantineForm, UpkeepMenu};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;

/// The room that a title needs for its verb, beside a test's name.
const VERB_WIDTH: usize = 12;
/// A form for several tests names so many of them.
const MOST_NAMES: usize = 5;

impl View<'_> {
    pub(super) fn draw_quarantine_form(self, frame: &mut Frame, area: Rect, form: &QuarantineForm) {
        let mut sheet = Sheet::new(self.theme, dialog_columns(area));
        for &row in form.rows() {
            let mut line = self.label_line(row.label(), row == form.focus);
            line.extend(self.choices_of_row(form, row));
            sheet.lines.push(line);
        }
        sheet.blank_line();
        match &form.problem {
            Some(problem) => sheet.toned_paragraph(Tone::Bad, problem),
            None => add_consequences(&mut sheet, form),
        }
        let verb = match form.change {
            QuarantineChange::Add => "Quarantine",
            QuarantineChange::Renew => "Renew",
            QuarantineChange::HandOver => "Hand over",
            QuarantineChange::Release => "Release",
        };
        let name = match &form.tests[..] {
            [test] => text::fit(test.leaf(), sheet.columns.saturating_sub(VERB_WIDTH)),
            tests => text::count(tests.len(), "test"),
        };
        let inner = self.draw_dialog(frame, area, &format!("{verb} {name}"), sheet.lines);
        for (index, &row) in form.rows().iter().enumerate() {
            if let Some(field) = form.field(row) {
                self.draw_field(frame, inner, index, field, row == form.focus);
            }
        }
    }

    fn choices_of_row(self, form: &QuarantineForm, row: FormRow) -> Vec<Span<'static>> {
        let label_of = |coverage| match coverage {
            Coverage::Stored => "stored failures",
            Coverage::Matching => "those with a text",
            Coverage::Any => "any failure",
        };
        match row {
            FormRow::Covers => Coverage::ALL
                .iter()
                .map(|&coverage| self.choice(label_of(coverage), coverage == form.coverage))
                .collect(),
            FormRow::Force => {
                vec![self.choice("no", !form.is_forced), self.choice("yes, even if it has only failed", form.is_forced)]
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn draw_upkeep_menu(self, frame: &mut Frame, area: Rect, menu: &UpkeepMenu) {
        let line_of = |chore: Chore| {
            let label = match chore {
                Chore::ReleaseReady => "Release all that have earned it",
                Chore::RenewExpiring => "Renew all that expire within a week",
                Chore::DropGone => "Drop all whose test no longer exists",
                Chore::Merge => "Resolve git's conflicts in the file",
            };
            let count = chore.change().map(|(_, group)| format!(" ({})", self.state.tests_in_group(&group).len()));
            self.menu_line(&format!("{label}{}", count.unwrap_or_default()), chore == menu.chore)
        };
        self.draw_dialog(frame, area, "Upkeep of the quarantine", Chore::ALL.map(line_of).into());
    }
}

fn add_consequences(sheet: &mut Sheet, form: &QuarantineForm) {
    if form.tests.len() > 1 {
        for test in form.tests.iter().take(MOST_NAMES) {
            let row = form.entries.iter().find(|row| row.entry.id == *test);
            let state = row.map(|row| format!("{}  ", quarantine::badge(row).text)).unwrap_or_default();
            sheet.single_line(Tone::Quiet, &format!("{state}{test}"));
        }
        if let Some(more @ 1..) = form.tests.len().checked_sub(MOST_NAMES) {
            sheet.single_line(Tone::Quiet, &format!("and {more} more"));
        }
    }
    match (&form.entries[..], form.coverage) {
        ([], Coverage::Stored) => {
            sheet.paragraph("The gate will tolerate the kinds of failure that are stored for it, and no others.");
        }
        ([], Coverage::Matching) => {
            sheet.toned_paragraph(Tone::Warning, "Broad: the gate will tolerate any failure that has this text.");
        }
        ([], Coverage::Any) => {
            sheet.toned_paragraph(Tone::Warning, "Broad: the gate will tolerate every failure, a new bug's too.");
        }
        ([row], _) => {
            sheet.fact("Evidence", &row.readiness.to_string());
            if let Some(verification) = diagnosis::verification_line(&row.investigations) {
                sheet.paragraph(&verification.text);
            }
        }
        _ => {}
    }
}
