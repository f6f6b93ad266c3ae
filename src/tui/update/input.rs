//! From keys, clicks and pastes to actions.

use crate::app::DiagnosisRequest;
use crate::output::Tone;
use crate::tui::action::{Action, Movement};
use crate::tui::effect::{Effect, TerminalRequest, Write};
use crate::tui::overlay::{Keystroke, Overlay, Reply};
use crate::tui::state::State;
use crate::tui::view::{self, Clickable};
use crossterm::event::{KeyCode, KeyEvent, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

/// One notch of the wheel scrolls a page of text by this many lines.
const LINES_PER_NOTCH: usize = 3;

impl State {
    pub(super) fn on_key(&mut self, event: KeyEvent) {
        self.message = None;
        let key = Keystroke { event, action: self.appearance.keys.action_of(event) };
        if let Some(request) = terminal_request(key) {
            return self.request(Effect::Terminal(request));
        }
        self.note_early_answer(key);
        if self.overlay.is_some() {
            self.send_to_overlay(key);
        } else if self.is_typing_filter && !key.is_vertical_arrow() {
            self.type_filter(key);
        } else if let Some(action) = key.action {
            self.perform(action);
        }
    }

    fn type_filter(&mut self, key: Keystroke) {
        match key.code() {
            KeyCode::Enter => self.is_typing_filter = false,
            KeyCode::Esc => self.perform(Action::Back),
            _ => self.list_mut().filter.handle_key(key.event),
        }
    }

    pub(super) fn on_paste(&mut self, text: &str) {
        if let Some(overlay) = &mut self.overlay {
            overlay.paste(text);
        } else if self.is_typing_filter {
            self.list_mut().filter.paste(text);
        }
    }

    pub(super) fn on_mouse(&mut self, mouse: MouseEvent) {
        match mouse.kind {
            MouseEventKind::ScrollDown => self.on_wheel(Movement::Down, KeyCode::Down),
            MouseEventKind::ScrollUp => self.on_wheel(Movement::Up, KeyCode::Up),
            MouseEventKind::Down(MouseButton::Left) if self.overlay.is_none() => {
                self.on_click(Position::new(mouse.column, mouse.row));
            }
            _ => {}
        }
    }

    /// The wheel acts like an arrow key, whatever the user has bound that key to.
    fn on_wheel(&mut self, movement: Movement, arrow: KeyCode) {
        let action = Action::Move(movement);
        let presses = match self.overlay {
            None => return self.perform(action),
            Some(Overlay::Pager(_)) => LINES_PER_NOTCH,
            Some(_) => 1,
        };
        let viewport = view::viewport(self);
        for _ in 0..presses {
            match &mut self.overlay {
                // The pager would take an arrow for an edit of its search, if that is being typed.
                Some(Overlay::Pager(pager)) => pager.scroll(movement, viewport),
                _ => self.send_to_overlay(Keystroke { event: arrow.into(), action: Some(action) }),
            }
        }
    }

    fn on_click(&mut self, position: Position) {
        match view::clickable_at(self, position) {
            Some(Clickable::Tab(tab)) => self.perform(Action::GoTo(tab)),
            Some(Clickable::Row(index)) if index == self.list().position => self.perform(Action::Open),
            Some(Clickable::Row(index)) => self.select(index),
            None => {}
        }
    }

    fn send_to_overlay(&mut self, key: Keystroke) {
        let viewport = view::viewport(self);
        let Some(overlay) = &mut self.overlay else { return };
        let reply = overlay.handle_key(key, viewport);
        let stays_open = matches!(reply, Reply::Stay | Reply::ActOnPage(_));
        let closed = if stays_open { None } else { self.overlay.take() };
        match reply {
            Reply::Stay | Reply::Close => {}
            Reply::ActOnPage(action) => self.perform_on_page(action),
            Reply::Act(action) => self.perform_from_help(action),
            Reply::Submit(effect) => {
                if matches!(effect, Effect::Write(Write::Import { .. })) {
                    self.say(Tone::Quiet, "Importing…");
                }
                if let Some(Overlay::Quarantine(form)) = closed {
                    self.sent_quarantine_form = Some(form);
                }
                self.request(effect);
            }
            Reply::Approve => match closed {
                Some(Overlay::ConfirmCommands(confirmation)) => self.start(confirmation),
                Some(Overlay::ConfirmDiagnosis(proposed)) => self.start_diagnosis(*proposed),
                Some(Overlay::ConfirmNetwork(test)) => self.share_host_network(test),
                Some(Overlay::ConfirmRun(proposal)) => self.start_run(proposal),
                Some(Overlay::ConfirmHunt(proposal)) => self.start_hunt(proposal),
                _ => {}
            },
            Reply::ApproveAlone => {
                if let Some(Overlay::ConfirmDiagnosis(proposed)) = closed {
                    self.start_diagnosis(proposed.without_other_tests());
                }
            }
            Reply::Rerun { tests, plan } => self.propose_campaigns(tests, plan),
            Reply::Diagnose(test) => self.propose_diagnosis(test, DiagnosisRequest::default()),
            Reply::LookFor(test, cause) => self.look_for(test, cause),
            Reply::ChooseOptions(test) => self.open_options(vec![test]),
            Reply::Blame { test, base } => self.propose_blame(test, base),
            Reply::Do(chore) => self.do_chore(chore),
            Reply::Sync { pull_only } => self.start_sync(pull_only),
            Reply::Scan(scope) => self.change_scope(scope),
            Reply::UseTheme(index) => self.use_theme(index),
        }
    }
}

/// These keys keep their usual meaning everywhere, even in a text field.
fn terminal_request(key: Keystroke) -> Option<TerminalRequest> {
    if key.is_control('c') {
        Some(TerminalRequest::Quit)
    } else if key.is_control('z') {
        Some(TerminalRequest::Suspend)
    } else if key.is_control('l') {
        Some(TerminalRequest::Redraw)
    } else {
        None
    }
}
