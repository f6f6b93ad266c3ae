//! Draws whichever overlay is open, and the pager.

use super::View;
use super::layout::viewport;
use super::panes::scroll_position;
use crate::model::text;
use crate::tui::overlay::{Overlay, Pager};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::widgets::Paragraph;

impl View<'_> {
    pub(super) fn draw_overlay(self, frame: &mut Frame, area: Rect, overlay: &Overlay) {
        match overlay {
            Overlay::Help(help) => self.draw_help(frame, area, help),
            Overlay::Pager(pager) => self.draw_pager(frame, area, pager),
            Overlay::Diagnosis { test, top } => self.draw_diagnosis(frame, area, test, *top),
            Overlay::Hunt { position } => self.draw_hunt(frame, area, *position),
            Overlay::BlameForm { test, base } => self.draw_blame_form(frame, area, test, base),
            Overlay::Blame { test, top } => self.draw_blame(frame, area, test, *top),
            Overlay::Experiments(menu) => self.draw_experiment_menu(frame, area, menu),
            Overlay::Problem(problem) => self.draw_notice(frame, area, "That did not work", problem),
            Overlay::Themes(menu) => self.draw_theme_menu(frame, area, menu),
            Overlay::Scope(menu) => self.draw_scope_menu(frame, area, menu),
            Overlay::Picker(picker) => self.draw_picker(frame, area, picker),
            Overlay::Options(form) => self.draw_options_form(frame, area, form),
            Overlay::Import(form) => self.draw_import_form(frame, area, form),
            Overlay::Suppress(form) => self.draw_suppress_form(frame, area, form),
            Overlay::Quarantine(form) => self.draw_quarantine_form(frame, area, form),
            Overlay::Upkeep(menu) => self.draw_upkeep_menu(frame, area, menu),
            Overlay::ConfirmSync => self.draw_sync_question(frame, area),
            Overlay::Baseline(preview) => self.draw_baseline_preview(frame, area, preview),
            Overlay::ConfirmCommands(confirmation) => self.draw_command_question(frame, area, confirmation),
            Overlay::ConfirmDiagnosis(proposed) => self.draw_diagnosis_question(frame, area, proposed),
            Overlay::ConfirmNetwork(test) => self.draw_network_question(frame, area, test),
            Overlay::ConfirmRun(proposal) => self.draw_run_question(frame, area, proposal),
            Overlay::ConfirmHunt(proposal) => self.draw_hunt_question(frame, area, proposal),
            Overlay::ConfirmQuit => self.draw_quit_question(frame, area),
        }
    }

    fn draw_pager(self, frame: &mut Frame, area: Rect, pager: &Pager) {
        let viewport = viewport(self.state);
        let visible = pager.visible_rows(viewport, self.theme.selected().bold());
        let mut remarks = Vec::new();
        if !pager.query.is_empty() {
            let query = pager.query.text();
            let count = pager.rows_with(query, viewport.columns).len();
            remarks.push(format!("/{query} on {}", text::count(count, "line")));
        }
        remarks.extend(scroll_position(visible.top, visible.lines.len(), visible.total));
        // A pane keeps the end of a long title, and here the start says more.
        let title = text::fit(&text::one_line(&pager.page.title), viewport.columns);
        let inner = self.draw_cover(frame, area, &title, &remarks);
        frame.render_widget(Paragraph::new(visible.lines), inner);
    }
}
