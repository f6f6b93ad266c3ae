//! The dialogs in which the user types or chooses something.

use super::View;
use super::layout::cells;
use super::panes::{dialog_columns, pointer};
use super::sheet::Sheet;
use crate::model::{Company, text};
use crate::output::Tone;
use crate::tui::field::Field;
use crate::tui::overlay::{ImportForm, OptionRow, OptionsForm, ScopeChoice, ScopeMenu, SuppressForm};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

/// The room for a row's pointer and label. Its field or its choices come after.
const LABEL_WIDTH: u16 = 15;

/// The room that a title needs for its verb and its line number, beside a file's name.
const SUPPRESS_TITLE_WIDTH: usize = 18;

impl<'a> View<'a> {
    pub(super) fn draw_options_form(self, frame: &mut Frame, area: Rect, form: &OptionsForm) {
        let mut lines = Vec::new();
        for &row in OptionRow::ALL {
            let mut line = self.label_line(row.label(), row == form.focus);
            line.extend(self.choices(form, row));
            lines.push(line);
        }
        if let Some(problem) = &form.problem {
            lines.push(self.theme.span(Tone::Bad, problem).into());
        }
        let title = match form.tests.as_slice() {
            [test] => format!("Rerun {}", test.leaf()),
            tests => format!("Rerun {}", text::count(tests.len(), "test")),
        };
        let inner = self.draw_dialog(frame, area, &title, lines);
        for (index, &row) in OptionRow::ALL.iter().enumerate() {
            if let Some(field) = form.field(row) {
                self.draw_field(frame, inner, index, field, row == form.focus);
            }
        }
    }

    fn choices(self, form: &OptionsForm, row: OptionRow) -> Vec<Span<'static>> {
        match row {
            OptionRow::OtherTests => {
                Company::ALL.iter().map(|&group| self.choice(group_label(group), group == form.other_tests)).collect()
            }
            OptionRow::EarlyExit => {
                vec![self.choice("yes", form.exits_early), self.choice("no, measure the rate", !form.exits_early)]
            }
            _ => Vec::new(),
        }
    }

    /// One of the choices on a row of a form.
    pub(super) fn choice(self, label: &str, is_chosen: bool) -> Span<'static> {
        if is_chosen {
            self.theme.span(Tone::Strong, format!("[{label}]"))
        } else {
            self.theme.span(Tone::Quiet, format!(" {label} "))
        }
    }

    pub(super) fn draw_scope_menu(self, frame: &mut Frame, area: Rect, menu: &ScopeMenu) {
        let mut lines = Vec::new();
        for choice in ScopeChoice::ALL {
            let (label, description) = match choice {
                ScopeChoice::Uncommitted => ("uncommitted", "all uncommitted work, untracked files included"),
                ScopeChoice::Staged => ("staged", "what the next commit would hold"),
                ScopeChoice::AllFiles => ("all files", "every line of every test file"),
                ScopeChoice::Since => ("since", ""),
            };
            let mut line = self.label_line(label, choice == menu.choice);
            line.push_span(self.theme.span(Tone::Quiet, description));
            lines.push(line);
        }
        let inner = self.draw_dialog(frame, area, "Scan", lines);
        self.draw_field(frame, inner, ScopeChoice::Since as usize, &menu.base, menu.choice == ScopeChoice::Since);
    }

    pub(super) fn draw_import_form(self, frame: &mut Frame, area: Rect, form: &ImportForm) {
        let mut sheet = Sheet::new(self.theme, dialog_columns(area));
        sheet.lines.push(self.label_line("Path", !form.is_on_commit));
        sheet.lines.push(self.label_line("Commit", form.is_on_commit));
        sheet.blank_line();
        sheet.toned_paragraph(Tone::Quiet, "Tab moves to the commit, which most reports do not name.");
        let inner = self.draw_dialog(frame, area, "Import", sheet.lines);
        self.draw_field(frame, inner, 0, &form.path, !form.is_on_commit);
        self.draw_field(frame, inner, 1, &form.commit, form.is_on_commit);
    }

    /// Previews the comment above the line that it is about.
    pub(super) fn draw_suppress_form(self, frame: &mut Frame, area: Rect, form: &SuppressForm) {
        let finding = &form.finding;
        let mut sheet = self.sheet_below_field("Reason", dialog_columns(area));
        sheet.single_line(Tone::Good, &format!("+ flakelab-ignore[{}]: {}", finding.rule, form.reason.text()));
        sheet.single_line(Tone::Quiet, &format!("  {}", finding.code.trim()));
        let file = text::fit_end(&finding.file, sheet.columns.saturating_sub(SUPPRESS_TITLE_WIDTH));
        let inner = self.draw_dialog(frame, area, &format!("Suppress {file}:{}", finding.line), sheet.lines);
        self.draw_field(frame, inner, 0, &form.reason, true);
    }

    /// A sheet whose first line is kept for one text field.
    pub(super) fn sheet_below_field(self, label: &str, columns: usize) -> Sheet<'a> {
        let mut sheet = Sheet::new(self.theme, columns);
        sheet.lines.push(self.label_line(label, true));
        sheet.blank_line();
        sheet
    }

    pub(super) fn label_line(self, label: &str, has_focus: bool) -> Line<'static> {
        let style = if has_focus { self.theme.tone(Tone::Accent).bold() } else { Style::new() };
        Span::styled(text::pad(&format!("{}{label}", pointer(has_focus)), LABEL_WIDTH.into()), style).into()
    }

    /// Draws a text field after the label on one line of a form.
    pub(super) fn draw_field(self, frame: &mut Frame, form: Rect, line: usize, field: &Field, has_focus: bool) {
        let width = form.width.saturating_sub(LABEL_WIDTH);
        let area = Rect::new(form.x + LABEL_WIDTH, form.y + cells(line), width, 1).intersection(form);
        if area.is_empty() {
            return;
        }
        let mut widget = field.widget().clone();
        if !has_focus {
            widget.set_cursor_style(Style::new());
        }
        frame.render_widget(&widget, area);
    }
}

/// Which other tests run in the same process, as an answer to the label "Other tests".
fn group_label(group: Company) -> &'static str {
    if group == Company::Alone { "none" } else { group.as_str() }
}
