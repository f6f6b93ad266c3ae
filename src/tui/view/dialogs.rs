//! The dialogs that ask for a yes or a no, and the one that reports an error.

use super::View;
use super::panes::dialog_columns;
use super::sheet::Sheet;
use crate::app::{Proposal, RunProposal};
use crate::config::baseline;
use crate::model::{Finding, text};
use crate::output::{Tone, phrases};
use crate::tui::overlay::{BaselinePreview, Confirmation};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

/// The frame of the dialog that asks for a run, and the question below its commands.
const LINES_AROUND_COMMANDS: usize = 6;

impl View<'_> {
    pub(super) fn draw_notice(self, frame: &mut Frame, area: Rect, title: &str, text: &str) {
        let mut sheet = Sheet::new(self.theme, dialog_columns(area));
        sheet.paragraph(text);
        self.draw_dialog(frame, area, title, sheet.lines);
    }

    pub(super) fn draw_quit_question(self, frame: &mut Frame, area: Rect) {
        let mut under_way = Vec::new();
        if self.state.run_progress.is_some() {
            under_way.push("The run".to_owned());
        }
        if self.state.investigations.running.is_some() || self.state.is_hunting() {
            let article = if under_way.is_empty() { "The" } else { "the" };
            under_way.push(format!("{article} {}", if self.state.is_hunting() { "hunt" } else { "experiment" }));
        }
        let campaigns = self.state.unfinished_campaigns().count();
        if campaigns > 0 {
            under_way.push(text::count(campaigns, "campaign"));
        }
        // The work can end while the question is still open.
        let consequence = if under_way.is_empty() {
            "Everything has finished, so nothing will be cancelled.".to_owned()
        } else {
            format!("{} will be cancelled. Finished attempts are kept.", under_way.join(" and "))
        };
        self.draw_notice(frame, area, "Quit?", &consequence);
    }

    pub(super) fn draw_sync_question(self, frame: &mut Frame, area: Rect) {
        let text = "This pulls your team's test results from the remote origin, and pushes yours. It sends outcomes, \
            durations, causes and the first line of each failure, and no logs. No branch is touched.\n\n\
            Press y to sync, or p only to pull.";
        self.draw_notice(frame, area, "Share the history?", text);
    }

    /// Shows one command for each approval that is asked for.
    pub(super) fn draw_command_question(self, frame: &mut Frame, area: Rect, confirmation: &Confirmation) {
        let mut shown: Vec<&Proposal> = Vec::new();
        for checked in &confirmation.proposals {
            if !checked.is_approved && !shown.iter().any(|other| other.is_run_like(&checked.proposal)) {
                shown.push(&checked.proposal);
            }
        }
        let mut sheet = Sheet::new(self.theme, dialog_columns(area));
        sheet.blank_line();
        for proposal in &shown {
            self.add_command(&mut sheet, proposal);
        }
        let mut warning = match confirmation.proposals.len() - shown.len() {
            0 => String::new(),
            others => format!("The same goes for {}. ", text::count(others, "more test")),
        };
        warning +=
            "This runs the repository's code, many times. Press y to allow it, for this runner's other tests too.";
        sheet.paragraph(&warning);
        self.draw_dialog(frame, area, "Run this command?", sheet.lines);
    }

    pub(super) fn add_command(self, sheet: &mut Sheet, proposal: &Proposal) {
        sheet.styled_paragraph(self.theme.tone(Tone::Accent).bold(), &phrases::command(&proposal.command));
        sheet.toned_paragraph(Tone::Quiet, &phrases::folder(&proposal.folder));
        for (label, argv) in &proposal.extras {
            sheet.paragraph(&format!("{label}: {}", phrases::command(argv)));
        }
        sheet.blank_line();
    }

    pub(super) fn draw_run_question(self, frame: &mut Frame, area: Rect, proposal: &RunProposal) {
        let mut sheet = Sheet::new(self.theme, dialog_columns(area));
        if let Some(command) = &proposal.own_command {
            let folder = phrases::folder(&command.folder_in_repository);
            sheet.toned_paragraph(Tone::Accent, &format!("{}  {folder}", phrases::command(&command.argv)));
            sheet.paragraph(&format!("  reports: {}", text::one_line(&command.report_paths().join(", "))));
        }
        for project in &proposal.projects {
            let folder = phrases::folder(&project.folder.to_string_lossy());
            if project.steps.is_empty() {
                sheet.toned_paragraph(Tone::Accent, &format!("{}  {folder}", phrases::command(&project.command)));
            }
            for step in &project.steps {
                let folder = phrases::folder(&step.folder.to_string_lossy());
                sheet.toned_paragraph(Tone::Accent, &format!("{}  {folder}", text::one_line(&step.command)));
            }
            for (label, argv) in project.target.extras() {
                sheet.paragraph(&format!("  {label}: {}", phrases::command(&argv)));
            }
        }
        let room = usize::from(area.height).saturating_sub(LINES_AROUND_COMMANDS);
        if sheet.lines.len() > room {
            let hidden = sheet.lines.split_off(room.saturating_sub(1)).len();
            let lines = text::count(hidden, "more line");
            sheet.paragraph(&format!("And {lines}: `flakelab run --dry-run` shows all."));
        }
        sheet.blank_line();
        sheet.paragraph("This runs the repository's code in your working tree. Press y to run it; you are asked once.");
        self.draw_dialog(frame, area, "Run these commands?", sheet.lines);
    }

    pub(super) fn draw_baseline_preview(self, frame: &mut Frame, area: Rect, preview: &BaselinePreview) {
        let title = format!("Accept {} into {}?", text::count(preview.findings.len(), "finding"), baseline::PATH);
        let lines = preview.findings.iter().map(|finding| self.accepted_line(finding)).collect();
        self.draw_page(frame, area, &title, lines, preview.top);
    }

    fn accepted_line(self, finding: &Finding) -> Line<'static> {
        let test = finding.test_name.as_deref().unwrap_or("-");
        let description = format!("{:<19}{}:{}  {test}", finding.rule, finding.file, finding.line);
        Line::from(vec![self.theme.span(Tone::Good, "+ "), text::one_line(&description).into()])
    }
}
