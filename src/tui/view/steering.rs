//! What lies over a diagnosis: the questions before it starts, and the menu of its experiments.

use super::View;
use super::layout::{FRAME_HEIGHT, top_to_centre};
use super::panes::dialog_columns;
use super::sheet::Sheet;
use crate::model::diagnosis::{Cause, Diagnosis, ExperimentResult};
use crate::model::{TestId, text};
use crate::output::Tone;
use crate::tui::event::DiagnosisProposal;
use crate::tui::overlay::ExperimentMenu;
use ratatui::Frame;
use ratatui::layout::Rect;

const CAUSE_WIDTH: usize = 16;
const METHOD_WIDTH: usize = 37;

impl View<'_> {
    pub(super) fn draw_diagnosis_question(self, frame: &mut Frame, area: Rect, proposed: &DiagnosisProposal) {
        let mut sheet = Sheet::new(self.theme, dialog_columns(area));
        sheet.blank_line();
        self.add_command(&mut sheet, &proposed.command.proposal);
        if !proposed.command.is_approved {
            sheet.paragraph("This runs the repository's code, many times.");
            sheet.blank_line();
        }
        if proposed.other_tests == 0 {
            sheet.paragraph("Press y to allow it, for this runner's other tests too.");
        } else {
            let others = text::count(proposed.other_tests, "other test");
            let warning = format!("To find a culprit, the diagnosis may also run {others}.");
            sheet.toned_paragraph(Tone::Warning, &warning);
            sheet.paragraph("Press y to allow that, or t to run this test only.");
        }
        let title = if proposed.command.is_approved { "Run other tests too?" } else { "Run this command?" };
        self.draw_dialog(frame, area, title, sheet.lines);
    }

    pub(super) fn draw_network_question(self, frame: &mut Frame, area: Rect, test: &TestId) {
        let question = format!(
            "Experiments have a private network. On the host's, {} and any other test that they run can reach \
             whatever this machine can, many times and under unusual conditions. Attempts then run one at a time.\n\n\
             Press y to allow that for this test, until you quit.",
            text::one_line(test.leaf())
        );
        self.draw_notice(frame, area, "Share the host's network?", &question);
    }

    pub(super) fn draw_experiment_menu(self, frame: &mut Frame, area: Rect, menu: &ExperimentMenu) {
        let height = usize::from(area.height).saturating_sub(FRAME_HEIGHT);
        let top = top_to_centre(menu.position, Cause::SOUGHT.len(), height);
        let mut lines = Vec::new();
        for (index, &cause) in Cause::SOUGHT.iter().enumerate().skip(top) {
            let entry = text::pad(cause.as_str(), CAUSE_WIDTH) + &text::pad(method(cause), METHOD_WIDTH);
            let mut line = self.menu_line(&entry, index == menu.position);
            let (tone, standing) = self.standing(&menu.test, cause);
            line.push_span(self.theme.span(tone, standing));
            lines.push(line);
        }
        self.draw_dialog(frame, area, "Look for which cause?", lines);
    }

    /// How far the search for a cause has got.
    fn standing(self, test: &TestId, cause: Cause) -> (Tone, &'static str) {
        if self.state.investigations.forbids(test, cause) {
            return (Tone::Quiet, "needs other tests");
        }
        let is_running = self.state.investigations.is_diagnosing(test);
        self.state.diagnosis_of(test).map_or((Tone::Quiet, ""), |found| standing_in(found, cause, is_running))
    }
}

fn standing_in(diagnosis: &Diagnosis, cause: Cause, is_running: bool) -> (Tone, &'static str) {
    if diagnosis.every_cause().iter().any(|proven| proven.cause == cause) {
        return (Tone::Bad, "proved");
    }
    if diagnosis.leads.iter().any(|lead| lead.cause == cause) {
        return (Tone::Warning, "a lead");
    }
    let latest = diagnosis.experiments.iter().rfind(|experiment| experiment.cause == cause);
    match latest.map(|experiment| experiment.result) {
        None => (Tone::Quiet, "not tried"),
        Some(ExperimentResult::Running) => (Tone::Accent, "running"),
        // A cause may have further experiments to come.
        Some(ExperimentResult::Nothing) if is_running => (Tone::Quiet, "nothing so far"),
        Some(ExperimentResult::Nothing) if !diagnosis.unfinished.contains(&cause) => (Tone::Quiet, "nothing found"),
        Some(_) => (Tone::Warning, "not finished"),
    }
}

/// How the test is run in the search for a cause.
fn method(cause: Cause) -> &'static str {
    match cause {
        Cause::Polluted => "after other tests",
        Cause::NeedsSetup => "after others, if it fails alone",
        Cause::NotRepeatable => "twice in a row",
        Cause::HashSeed => "with sets and maps in other orders",
        Cause::RandomSeed => "with other random values",
        Cause::Timezone => "in other time zones",
        Cause::Clock => "on other dates and at other hours",
        Cause::CpuLoad => "on a busy machine",
        Cause::Concurrency => "beside copies of itself, or others",
        Cause::DataRace => "under Go's race detector",
        Cause::Timing | Cause::Fragile => "with pauses at its lines",
        Cause::Unexplained | Cause::AlwaysFails | Cause::NotReproduced | Cause::Inconclusive => "",
    }
}
