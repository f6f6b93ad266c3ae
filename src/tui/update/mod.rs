//! An event changes the state, and the state answers with the work that it wants done. Nothing here does I/O.

mod actions;
mod blames;
mod campaigns;
mod diagnoses;
mod hunts;
mod input;
mod investigations;
mod lists;
mod pages;
mod proposals;
mod quarantine;
mod release;
mod runs;
mod syncs;

use super::action::Tab;
use super::effect::{Effect, Read, ScanRequest, TerminalRequest};
use super::event::{Event, Fallible};
use super::overlay::Overlay;
use super::settings::Appearance;
use super::state::{LoadedDetail, State};
use crate::git::Touched;
use crate::model::Lang;
use crate::model::list::add_once;
use crate::output::{Tone, Toned};
use ratatui::layout::Size;

impl State {
    pub fn update(&mut self, event: Event) -> Vec<Effect> {
        let outdates_detail = matches!(event, Event::Scanned(..) | Event::HistoryLoaded(..));
        self.handle(event);
        self.show_waiting_overlay();
        self.verify_next_due_test();
        self.start_queued_campaigns();
        self.select_test_of_page();
        self.keep_selection_on_its_row();

        let subject = self.selected().map(|row| self.subject_of(row));
        if outdates_detail || subject != self.subject {
            if let Some(subject) = &subject {
                self.request(Effect::Read(Read::Detail(subject.clone())));
            }
            self.subject = subject;
        }
        std::mem::take(&mut self.effects)
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Key(key) => self.on_key(key),
            Event::Mouse(mouse) => self.on_mouse(mouse),
            Event::Paste(text) => self.on_paste(&text),
            Event::Resize { columns, rows } => self.size = Size::new(columns, rows),
            Event::Tick => self.ticks += 1,

            Event::Opened(project) => self.project = project.unwrap_or_default(),
            Event::SettingsLoaded(appearance) => self.on_settings_loaded(appearance),
            Event::ConfigChecked { language, problem } => {
                self.lang = self.requested_lang.or(language).unwrap_or_else(Lang::of_locale);
                self.config_problem = problem;
            }
            Event::Touched(touched) => self.on_touched(touched),

            Event::Scanned(scope, scan) => self.on_scanned(&scope, scan),
            Event::HistoryLoaded(head, history) => {
                self.head = head;
                self.history = history.into();
                self.sort_history();
            }
            Event::QuarantineLoaded(quarantine) => self.quarantine = quarantine.into(),
            Event::RunsLoaded(runs) => self.runs = runs.into(),
            Event::LastSyncLoaded(last_sync) => self.last_sync = last_sync,
            Event::DetailLoaded(subject, detail) => self.last_detail = Some(LoadedDetail { subject, detail }),
            Event::FoundPlaceToEdit(place) => self.open_editor(place),
            Event::TestsListed(tests) => {
                if let Some(Overlay::Picker(picker)) = &mut self.overlay {
                    picker.set_tests(tests);
                }
            }

            Event::Proposed(purpose, proposals) => self.on_proposed(purpose, proposals),
            Event::CampaignProgressed(id, phase, campaign) => self.on_campaign_progressed(id, phase, *campaign),
            Event::CampaignFinished(id, result) => self.on_campaign_finished(id, result),
            Event::DiagnosisProposed(proposed) => self.on_diagnosis_proposed(proposed),
            Event::TimeLeft(time_left) => self.on_time_left(time_left),
            Event::InvestigationProgressed(investigation) => self.investigations.running = Some(investigation),
            Event::InvestigationFinished(result) => self.on_investigation_finished(result),
            Event::RunProposed(proposal) => self.on_run_proposed(proposal),
            Event::RunProgressed(progress) => self.run_progress = Some(progress),
            Event::RunFinished(report) => self.on_run_finished(report),
            Event::HuntProposed(proposal) => self.on_hunt_proposed(proposal),
            Event::HuntProgressed(so_far) => self.on_hunt_progressed(*so_far),
            Event::HuntFinished(hunt) => self.on_hunt_finished(hunt),

            Event::Written(message) => self.on_written(message),
            Event::QuarantineChanged(Ok(message)) => {
                self.list_mut().marked.clear();
                self.on_written(message);
            }
            Event::QuarantineChanged(Err(problem)) => self.on_quarantine_refused(problem),
            Event::Synced(result) => self.on_synced(result),
            Event::Imported(summary) => self.on_imported(&summary),
            Event::Copied => self.say(Tone::Good, "Copied to the clipboard."),
            Event::NotCopied(text) => self.copy_through_terminal(text),
            Event::Failed(problem) => self.present(Overlay::Problem(problem)),
        }
    }

    fn on_settings_loaded(&mut self, loaded: Fallible<Box<Appearance>>) {
        match loaded {
            Ok(appearance) => {
                // A terminal that needs ASCII has made a mess of the frames before this one.
                if appearance.is_ascii && !self.appearance.is_ascii {
                    self.request(Effect::Terminal(TerminalRequest::Redraw));
                }
                self.settings_problem = appearance.unused_theme_problem.clone();
                self.appearance = *appearance;
            }
            Err(problem) => self.settings_problem = Some(format!("Keeping the last good settings: {problem}")),
        }
    }

    fn on_touched(&mut self, touched: Touched) {
        let paths = match touched {
            Touched::Polling(reason) => {
                return self.say(Tone::Warning, format!("Cannot watch files ({reason}), so looking every second."));
            }
            Touched::Store => return self.reload_records(),
            Touched::Files(paths) => paths,
            Touched::Everything => Vec::new(),
        };
        for test in &self.investigations.verified_on_save {
            add_once(&mut self.investigations.due, test.clone());
        }
        self.rescan(paths);
        self.reload_records();
    }

    fn on_written(&mut self, message: String) {
        self.say(Tone::Good, message);
        self.list_of_mut(Tab::Findings).marked.clear();
        self.rescan(Vec::new());
        self.reload_records();
    }

    fn on_imported(&mut self, summary: &str) {
        self.message = None;
        if !self.is_user_busy() {
            self.tab = Tab::History;
        }
        self.present_after_others(Overlay::page("Imported", summary));
        self.reload_records();
    }

    fn request(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    /// Scans these files again, or everything in the scope if there are none.
    fn rescan(&mut self, paths: Vec<String>) {
        self.request(Effect::Read(Read::Scan(ScanRequest { scope: self.scope.clone(), paths })));
    }

    fn reload_records(&mut self) {
        self.request(Effect::Read(Read::Records));
    }

    fn say(&mut self, tone: Tone, text: impl Into<String>) {
        self.message = Some(Toned::new(tone, text));
    }

    /// Shows an overlay that comes from the background. If the user is typing or answering, it waits, so that
    /// a `y` meant for a text field never approves a command.
    fn present(&mut self, overlay: Overlay) {
        if self.is_user_busy() {
            self.waiting_overlays.push_back(overlay);
        } else {
            self.open(overlay);
        }
    }

    /// Shows an overlay at once. The page of a diagnosis or a blame stays below it, unless it is another such page.
    fn open(&mut self, overlay: Overlay) {
        let is_page = |overlay: &Overlay| matches!(overlay, Overlay::Diagnosis { .. } | Overlay::Blame { .. });
        let open_page = self.overlay.take().filter(is_page).or(self.covered_page.take());
        self.covered_page = open_page.filter(|_| !is_page(&overlay));
        self.overlay = Some(overlay);
    }

    /// Shows an overlay once no other is open.
    fn present_after_others(&mut self, overlay: Overlay) {
        self.waiting_overlays.push_back(overlay);
    }

    fn show_waiting_overlay(&mut self) {
        if self.overlay.is_none() && !self.is_typing_filter {
            match self.waiting_overlays.pop_front() {
                Some(waiting) => self.open(waiting),
                None => self.overlay = self.covered_page.take(),
            }
        }
    }
}
