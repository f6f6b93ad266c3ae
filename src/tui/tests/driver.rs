//! A workbench with no terminal and no background, to which a test sends keys and events.

use super::samples::{self, CODE, NOW};
use crate::campaign::Phase;
use crate::model::Campaign;
use crate::tui::effect::{Effect, Purpose, Read, StartedId};
use crate::tui::event::{Event, Project};
use crate::tui::state::State;
use crate::tui::view;
use crossterm::event::KeyCode;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::layout::Size;

pub const USUAL_SIZE: Size = Size::new(80, 24);

pub struct Workbench {
    pub state: State,
    /// Every effect that has been asked for, apart from details, which are answered at once.
    pub effects: Vec<Effect>,
}

impl Workbench {
    /// Nothing has been loaded yet.
    pub fn opened() -> Self {
        let project = Project { name: "shop".into(), root: "/shop".into() };
        let state = State { project, now: NOW, most_parallel_campaigns: 2, size: USUAL_SIZE, ..State::default() };
        Self { state, effects: Vec::new() }
    }

    /// The one test file has this code, and there is no history.
    pub fn with_code(code: &str) -> Self {
        Self::opened().after(samples::history_loaded(Vec::new())).after(samples::scanned(code))
    }

    /// There are two findings, and both of their tests have been rerun.
    pub fn loaded() -> Self {
        Self::opened().after(samples::history_loaded(samples::rerun_tests())).after(samples::scanned(CODE))
    }

    /// One campaign is running, one is building and one is queued.
    pub fn running() -> Self {
        let so_far = Campaign { started_at: NOW, ..samples::campaign("test_settles", samples::tally(212, 0), None) };
        Self::loaded()
            .after(samples::approved(Purpose::Campaign, &["test_settles", "test_discount", "test_third"]))
            .after(Event::CampaignProgressed(StartedId(0), Phase::Running, Box::new(so_far)))
    }

    /// The diagnosis of `test_settles` is building.
    pub fn diagnosing() -> Self {
        Self::loaded().after(samples::proposed(samples::diagnosis_proposal()))
    }

    pub fn after(mut self, event: Event) -> Self {
        for effect in self.state.update(event) {
            if let Effect::Read(Read::Detail(subject)) = effect {
                let detail = Box::new(samples::detail(&subject));
                self = self.after(Event::DetailLoaded(subject, Ok(detail)));
            } else {
                self.effects.push(effect);
            }
        }
        self
    }

    /// A newline stands for Enter, and the escape character for Esc.
    pub fn press(mut self, keys: &str) -> Self {
        for key in keys.chars() {
            let code = match key {
                '\n' => KeyCode::Enter,
                '\t' => KeyCode::Tab,
                '\x1b' => KeyCode::Esc,
                letter => KeyCode::Char(letter),
            };
            self = self.after(Event::Key(code.into()));
        }
        self
    }

    pub fn draw(&mut self, size: Size) -> TestBackend {
        self.state.size = size;
        let mut terminal = Terminal::new(TestBackend::new(size.width, size.height)).unwrap();
        terminal.draw(|frame| view::draw(frame, &self.state)).unwrap();
        terminal.backend().clone()
    }

    pub fn shows(&mut self, text: &str) -> bool {
        self.draw(USUAL_SIZE).to_string().contains(text)
    }
}
