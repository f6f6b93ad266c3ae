//! A sync, from its key to its result.

use crate::model::sync::Synced;
use crate::output::{Tone, sync};
use crate::tui::effect::{Effect, Write};
use crate::tui::event::Fallible;
use crate::tui::overlay::Overlay;
use crate::tui::state::State;

impl State {
    /// Something leaves the machine, so the user is asked unless the last sync went both ways too.
    pub(super) fn sync(&mut self) {
        if self.last_sync.is_some_and(|last| last.has_pushed) {
            self.start_sync(false);
        } else {
            self.overlay = Some(Overlay::ConfirmSync);
        }
    }

    pub(super) fn start_sync(&mut self, pull_only: bool) {
        self.is_syncing = true;
        self.request(Effect::Write(Write::Sync { pull_only }));
    }

    pub(super) fn on_synced(&mut self, result: Fallible<Box<Synced>>) {
        self.is_syncing = false;
        match result {
            Ok(synced) if sync::remarks(&synced).is_empty() => self.say(Tone::Good, sync::headline(&synced)),
            Ok(synced) => self.present_after_others(Overlay::page("Synced", &sync::text(&synced))),
            Err(problem) => self.present(Overlay::Problem(problem)),
        }
        self.reload_records();
    }
}
