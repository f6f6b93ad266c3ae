//! A fuzzy search through every test in the repository.

use super::reply::{Keystroke, Reply, Viewport};
use crate::app::printed_fits;
use crate::campaign::Plan;
use crate::model::TestId;
use crate::tui::event::Fallible;
use crate::tui::field::Field;
use crossterm::event::KeyCode;
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher};

pub struct Picker {
    pub query: Field,
    /// This is `None` until the tests have been listed.
    pub tests: Option<Fallible<Vec<TestId>>>,
    /// The tests that match the query, best first.
    pub matches: Vec<TestId>,
    pub position: usize,
}

impl Default for Picker {
    fn default() -> Self {
        let query = Field::with_placeholder("part of a test's name or path");
        Self { query, tests: None, matches: Vec::new(), position: 0 }
    }
}

/// Lets the matcher search a test's ID, and give the test back whole.
struct Candidate<'a>(&'a TestId);

impl AsRef<str> for Candidate<'_> {
    fn as_ref(&self) -> &str {
        self.0.as_str()
    }
}

impl Picker {
    pub fn set_tests(&mut self, tests: Fallible<Vec<TestId>>) {
        self.tests = Some(tests);
        self.search();
    }

    pub fn handle_key(&mut self, key: Keystroke, viewport: Viewport) -> Reply {
        match (key.code(), self.matches.get(self.position)) {
            (KeyCode::Enter, Some(test)) => return Reply::Rerun { tests: vec![test.clone()], plan: Plan::default() },
            (KeyCode::Tab, Some(test)) => return Reply::ChooseOptions(test.clone()),
            (_, Some(test)) if key.is_control('d') => return Reply::Diagnose(test.clone()),
            (KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::PageDown, _) => {
                if let Some(movement) = key.movement() {
                    self.position = movement.apply(self.position, self.matches.len(), viewport.rows);
                }
            }
            _ => {
                self.query.handle_key(key.event);
                self.search();
            }
        }
        Reply::Stay
    }

    pub fn paste(&mut self, text: &str) {
        self.query.paste(text);
        self.search();
    }

    fn search(&mut self) {
        let Some(Ok(tests)) = &self.tests else { return };
        let pattern = Pattern::parse(self.query.text(), CaseMatching::Smart, Normalization::Smart);
        let mut matcher = Matcher::new(Config::DEFAULT.match_paths());
        let scored = pattern.match_list(tests.iter().map(Candidate), &mut matcher);
        // A name that was pasted from a log has punctuation that no ID has.
        self.matches = printed_fits(self.query.text(), tests, &|_| None);
        let others = scored.into_iter().map(|(Candidate(test), _score)| test.clone());
        let others: Vec<TestId> = others.filter(|test| !self.matches.contains(test)).collect();
        self.matches.extend(others);
        self.position = 0;
    }
}
