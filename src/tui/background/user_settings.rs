//! Reads the user's keys and themes, and reads them again whenever their files change.

use super::worker::{Worker, for_screen};
use crate::config::preferences::{self, Preferences};
use crate::output::Opening;
use crate::tui::event::Event;
use crate::tui::settings::Appearance;
use anyhow::Result;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct UserSettings {
    opening: Opening,
    /// A theme named on the command line holds until the user picks another on the screen.
    has_picked_theme: AtomicBool,
}

impl UserSettings {
    pub fn new(opening: Opening) -> Self {
        Self { opening, has_picked_theme: AtomicBool::new(false) }
    }

    /// Blocks for as long as the screen is open.
    pub fn load_and_watch(&self, worker: &Worker) {
        let reload = || {
            worker.send(Event::SettingsLoaded(for_screen(self.load().map(Box::new))));
            worker.is_screen_open()
        };
        // Setting up the watch takes longer than reading the files, and it can fail.
        reload();
        if let Err(error) = preferences::watch(reload) {
            tracing::debug!("the settings are not watched: {error:#}");
        }
    }

    fn load(&self) -> Result<Appearance> {
        let mut preferences = Preferences::load()?;
        if self.opening.theme.is_some() && !self.has_picked_theme.load(Ordering::SeqCst) {
            preferences.theme = self.opening.theme.clone();
        }
        Appearance::initial(&self.opening).customised(&preferences, &preferences::themes())
    }

    pub fn pick_theme(&self, name: &str) -> Result<()> {
        self.has_picked_theme.store(true, Ordering::SeqCst);
        preferences::pick_theme(name)
    }
}
