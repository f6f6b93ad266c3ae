//! Opens the full-screen pages, and acts on what they show.

use crate::model::{Attempt, text};
use crate::output::{Look, Tone, blame, compare, diagnosis, history, hunt, runs};
use crate::tui::action::{Action, Movement, Tab};
use crate::tui::effect::{Effect, Execution, TerminalRequest, Write};
use crate::tui::field::Field;
use crate::tui::overlay::{Overlay, Page, Pager};
use crate::tui::state::{Row, State};
use crate::tui::view;

/// This many columns of a failure's message are looked for in its output. More might span two lines there.
const SEARCHED_MESSAGE_WIDTH: usize = 30;

/// The open page, as it is copied or saved.
struct ExportedPage {
    file_name: String,
    text: String,
}

impl State {
    fn look(&self) -> Look {
        Look { lang: self.lang, colour: true }
    }

    pub(super) fn show_story(&mut self) {
        if let Some(test) = self.selected_test().and_then(|test| self.history_of(test))
            && let Some(detail) = self.detail()
        {
            let next_step = history::next_step::with_key(self.next_step_of(&test.id));
            let story = history::Story {
                test,
                attempts: &detail.reported,
                entry: self.quarantine_row_of(&test.id),
                next_step: next_step.map(|advice| self.appearance.keys.fill_in(&advice)),
            };
            let page = Page::new("Story", &history::story(self.look(), &story, self.now));
            self.overlay = Some(Overlay::Pager(Pager::of_story(page)));
        }
    }

    pub(super) fn show_run_report(&mut self) {
        if let Some(report) = self.run_report() {
            self.overlay = Some(Overlay::page("Run", &runs::report(self.look(), report)));
        }
    }

    pub(super) fn show_output(&mut self) {
        if let Some(attempt) = self.attempt_to_show() {
            let pager = Pager::new(output_page(attempt), self.comparison_page(attempt));
            self.overlay = Some(self.scrolled_to_failure(pager, attempt));
        }
    }

    pub(super) fn show_comparison(&mut self) {
        if let Some(attempt) = self.attempt_to_show()
            && let Some(comparison) = self.comparison_page(attempt)
        {
            let pager = Pager::new(comparison, Some(output_page(attempt)));
            self.overlay = Some(self.scrolled_to_failure(pager, attempt));
        }
    }

    fn comparison_page(&self, failure: &Attempt) -> Option<Page> {
        let comparison = compare::against_pass(self.look(), self.passing_output()?, &failure.output);
        Some(Page::new("Against a pass: + only in the failure, - only in the pass", &comparison))
    }

    /// Skips whatever the runner printed long before the failure.
    fn scrolled_to_failure(&self, mut pager: Pager, attempt: &Attempt) -> Overlay {
        let start_of_message = text::fit(attempt.message(), SEARCHED_MESSAGE_WIDTH);
        pager.reveal(start_of_message.trim_end_matches('…'), view::viewport(self));
        Overlay::Pager(pager)
    }

    /// Takes an action on the open page, which stays open.
    pub(super) fn perform_on_page(&mut self, action: Action) {
        let is_unfinished = self
            .test_of_page()
            .is_some_and(|test| self.investigations.is_diagnosing(test) || self.investigations.is_blaming(test));
        if let Some(Overlay::Hunt { position }) = self.overlay
            && !matches!(action, Action::Copy | Action::Save)
        {
            return self.perform_on_hunt_page(action, position);
        }
        match action {
            // Until it ends, a diagnosis has no answer, and its report would say that nothing was found.
            Action::Copy | Action::Save if is_unfinished => {
                let message = "It is still running. Press {cancel} to stop it with the answer so far.";
                self.say(Tone::Warning, self.appearance.keys.fill_in(message));
            }
            Action::Copy => {
                if let Some(page) = self.exported_page() {
                    self.request(Effect::Write(Write::Clipboard(page.text)));
                }
            }
            Action::Save => {
                if let Some(ExportedPage { file_name, text }) = self.exported_page() {
                    self.request(Effect::Write(Write::Page { file_name, text }));
                }
            }
            Action::Move(movement) if matches!(self.overlay, Some(Overlay::Blame { .. })) => {
                self.scroll_blame(movement)
            }
            Action::Move(movement) => self.scroll_diagnosis(movement),
            Action::Cancel if self.investigations.running.is_some() => self.cancel_execution(Execution::Investigation),
            Action::Cancel => {}
            _ => self.perform(action),
        }
    }

    /// If the help was opened over the page of a diagnosis, an action that the page takes goes back to it.
    pub(super) fn perform_from_help(&mut self, action: Action) {
        self.overlay = self.covered_page.take().filter(|_| action.works_on_diagnosis_page());
        if self.overlay.is_some() { self.perform_on_page(action) } else { self.perform(action) }
    }

    /// A test that was picked by search has no row until it has a history. The editor then opens at that row's test.
    pub(super) fn select_test_of_page(&mut self) {
        let Some(test) = self.test_of_page() else { return };
        if self.selected_test() == Some(test) {
            return;
        }
        if let Some(key) = self.history_of(test).map(|history| Row::Test(history).key()) {
            self.tab = Tab::History;
            self.list_mut().filter = Field::default();
            self.list_mut().selected = Some(key);
        }
    }

    fn scroll_diagnosis(&mut self, movement: Movement) {
        let Some(Overlay::Diagnosis { test, top }) = &self.overlay else { return };
        let top = movement.scroll(*top, view::diagnosis_line_count(self, test), view::viewport(self).rows);
        self.overlay = Some(Overlay::Diagnosis { test: test.clone(), top });
    }

    fn exported_page(&self) -> Option<ExportedPage> {
        match self.overlay.as_ref()? {
            Overlay::Diagnosis { test, .. } => {
                let text = diagnosis::markdown(self.diagnosis_of(test)?);
                Some(ExportedPage { file_name: format!("{}.md", test.leaf()), text })
            }
            Overlay::Blame { test, .. } => {
                let found = self.investigations.blame_of(test)?;
                let text = format!("{}\n{}\n", blame::text(Look::default(), found), found.diff);
                Some(ExportedPage { file_name: format!("blame-{}.txt", test.leaf()), text })
            }
            Overlay::Hunt { .. } => {
                let ended = self.hunting.as_ref().filter(|_| !self.is_hunting())?;
                Some(ExportedPage { file_name: "hunt.md".into(), text: hunt::markdown(&ended.hunt) })
            }
            Overlay::Pager(pager) => {
                let seconds = self.now / 1000;
                Some(ExportedPage { file_name: format!("output-{seconds}.txt"), text: pager.plain_text() })
            }
            _ => None,
        }
    }

    /// A terminal does not say whether it took the text, so the message claims only that it was sent.
    pub(super) fn copy_through_terminal(&mut self, text: String) {
        self.request(Effect::Terminal(TerminalRequest::Copy(text)));
        let message = "Sent to the terminal's clipboard. If nothing arrives, press {save} to save it.";
        self.say(Tone::Good, self.appearance.keys.fill_in(message));
    }
}

fn output_page(attempt: &Attempt) -> Page {
    let title = format!("Attempt {} ({}): {}", attempt.number, attempt.outcome, attempt.message());
    let has_output = !attempt.output.trim().is_empty();
    Page::new(title, if has_output { attempt.output.trim_matches('\n') } else { attempt.message() })
}
