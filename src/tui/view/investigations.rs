//! Diagnoses and verifications: their page, their live line, and what they add to a test's detail.

use super::View;
use super::layout::viewport;
use super::sheet::Sheet;
use crate::model::diagnosis::{Diagnosis, Investigation};
use crate::model::{TestId, text};
use crate::output::{Tone, Toned, blame, diagnosis};
use crate::tui::state::State;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

/// In a wider table, the eye would lose its way from an experiment to its counts.
const WIDEST_TABLE: usize = 110;

/// How many lines the page of a test's diagnosis has on this screen.
pub fn diagnosis_line_count(state: &State, test: &TestId) -> usize {
    View::of(state).diagnosis_lines(test).len()
}

impl View<'_> {
    pub(super) fn draw_diagnosis(self, frame: &mut Frame, area: Rect, test: &TestId, top: usize) {
        let lines = self.diagnosis_lines(test);
        // While experiments run, the page follows the newest.
        let top = if self.state.investigations.is_diagnosing(test) { lines.len() } else { top };
        self.draw_page(frame, area, &format!("Diagnosis of {test}"), lines, top);
    }

    fn diagnosis_lines(self, test: &TestId) -> Vec<Line<'static>> {
        let Some(found) = self.state.diagnosis_of(test) else { return Vec::new() };
        let mut sheet = Sheet::new(self.theme, viewport(self.state).columns);
        if self.state.investigations.is_diagnosing(test) {
            if found.experiments.is_empty() {
                sheet.single_line(Tone::Accent, &format!("{} building…", self.spinner()));
            } else {
                self.add_experiments(&mut sheet, found);
            }
            // The causes and the notes come last, where the page stays as the table grows.
            sheet.blank_line();
            for proven in &found.causes {
                let sentence = diagnosis::causes::sentence(proven.cause, Some(&proven.proof));
                sheet.toned_fact("Found", &Toned::new(Tone::Bad, format!("{}. {sentence}", proven.cause)));
            }
            self.add_live_notes(&mut sheet, test);
        } else {
            self.add_live_notes(&mut sheet, test);
            self.add_later_verification(&mut sheet, found);
            let answer = format!("{}: {}", diagnosis::title(found), diagnosis::sentence(found));
            sheet.toned_paragraph(diagnosis::tone(found), &answer);
            sheet.blank_line();
            let source = diagnosis::source(found);
            for line in &source {
                sheet.single_line(line.tone, &line.text);
            }
            if !source.is_empty() {
                sheet.blank_line();
            }
            if let Some(next_step) = self.next_step(found) {
                sheet.toned_fact("Next", &Toned::new(Tone::Accent, self.advice(next_step)));
            }
            sheet.facts(&diagnosis::facts(found));
            if !found.experiments.is_empty() {
                sheet.blank_line();
                self.add_experiments(&mut sheet, found);
            }
        }
        sheet.lines
    }

    /// It comes first, because the diagnosis below it may be of code that has been mended since.
    fn add_later_verification(self, sheet: &mut Sheet, found: &Diagnosis) {
        let Some(history) = self.state.history_of(&found.test) else { return };
        let stored = &history.investigations;
        let is_later = stored.verification.as_ref().is_some_and(|verification| verification.at > found.at);
        if let Some(line) = diagnosis::verification_line(stored).filter(|_| is_later) {
            sheet.toned_fact("Verify", &line);
            sheet.blank_line();
        }
    }

    fn add_experiments(self, sheet: &mut Sheet, found: &Diagnosis) {
        let columns = sheet.columns.min(WIDEST_TABLE);
        let mut rows = vec![diagnosis::row(None, columns)];
        rows.extend(found.experiments.iter().map(|experiment| diagnosis::row(Some(experiment), columns)));
        for row in rows {
            sheet.lines.push(self.theme.span(row.tone, row.text).into());
        }
    }

    pub(super) fn add_live_notes(self, sheet: &mut Sheet, test: &TestId) {
        for note in self.state.investigations.live_notes(test) {
            sheet.fact("Note", note);
        }
    }

    pub(super) fn add_cause_facts(self, sheet: &mut Sheet, test: &TestId) {
        if let Some(history) = self.state.history_of(test) {
            let stored = &history.investigations;
            if let Some(found) = &stored.diagnosis {
                let cause = format!("{}: {}", found.cause, diagnosis::evidence(found));
                sheet.toned_fact("Cause", &Toned::new(diagnosis::tone(found), cause));
            }
            if let Some(found) = &stored.blame {
                sheet.toned_fact("Blame", &blame::headline(found));
            }
            if let Some(line) = diagnosis::provoked_line(stored) {
                sheet.toned_fact("Trigger", &Toned::new(Tone::Bad, line));
            }
            if let Some(line) = diagnosis::verification_line(stored) {
                sheet.toned_fact("Verify", &line);
            }
        }
        if self.state.investigations.verified_on_save.contains(test) {
            sheet.toned_fact("Armed", &Toned::new(Tone::Accent, "verified on every save"));
        }
        if self.state.investigations.on_host_network.contains(test) {
            sheet.toned_fact("Network", &Toned::new(Tone::Warning, "experiments share the host's"));
        }
    }

    pub(super) fn investigation_line(self, investigation: &Investigation, columns: usize) -> Line<'static> {
        let activity = match investigation {
            Investigation::Diagnosis(so_far) => match (so_far.experiments.last(), self.time_left()) {
                (Some(latest), Some(time_left)) => format!("diagnosing, {time_left} left: {}", latest.what),
                _ => "diagnosing: building".into(),
            },
            Investigation::Verification(replay) | Investigation::Provocation(replay) => {
                format!("verifying: {}", diagnosis::passes_so_far(replay))
            }
            Investigation::Blame(so_far) => format!("blaming: {}", blame::progress(so_far)),
        };
        let (test, _) = investigation.subject();
        let name = text::fit(&text::one_line(test.leaf()), columns / 3);
        let line = text::one_line(&format!(" {} {name} {activity}", self.spinner()));
        self.theme.span(Tone::Accent, text::fit(&line, columns)).into()
    }

    /// What is left of the running diagnosis's budget, such as `1:05`.
    fn time_left(self) -> Option<String> {
        let seconds = (self.state.investigations.deadline? - self.state.now).max(0) / 1000;
        Some(format!("{}:{:02}", seconds / 60, seconds % 60))
    }

    /// The keys that take an open answer further. The answer's own sentences name only commands.
    fn next_step(self, found: &Diagnosis) -> Option<&'static str> {
        if found.has_proven_cause() {
            None
        } else if self.state.investigations.wants_network(found) {
            Some("Press {network} to let it use the host's network.")
        } else if found.lacks_network() {
            Some("Press {diagnose} to diagnose it on the host's network.")
        } else if !found.unfinished.is_empty() || !found.leads.is_empty() {
            Some("Press {diagnose} to go on from here, or {experiment} to choose the cause to look for.")
        } else {
            None
        }
    }
}
