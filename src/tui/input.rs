//! From keys, clicks and pastes to actions.

use super::action::Action;
use super::event::Effect;
use super::overlay::Overlay;
use super::state::State;
use super::view::{self, Hit};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};

impl State {
    /// The columns and rows inside an overlay that fills the screen.
    pub fn room(&self) -> (usize, usize) {
        let body = view::areas(self).body;
        (usize::from(body.width).saturating_sub(4), usize::from(body.height).saturating_sub(2).max(1))
    }

    pub(super) fn key(&mut self, key: KeyEvent) -> Vec<Effect> {
        self.message = None;
        let (room, action) = (self.room(), self.taste.keys.action(key));
        match (key.code, &mut self.overlay) {
            (KeyCode::Char('c'), _) if key.modifiers == KeyModifiers::CONTROL => return vec![Effect::Quit],
            (KeyCode::Char('z'), _) if key.modifiers == KeyModifiers::CONTROL => return vec![Effect::Suspend],
            (KeyCode::Char('l'), _) if key.modifiers == KeyModifiers::CONTROL => return vec![Effect::Redraw],
            (_, Some(overlay)) => {
                let reply = overlay.key(key, action, room);
                return self.reply(reply);
            }
            (KeyCode::Enter, _) if self.filtering => self.filtering = false,
            (KeyCode::Esc, _) if self.filtering => return self.act(Action::Back),
            (code, _) if self.filtering && !matches!(code, KeyCode::Up | KeyCode::Down) => {
                self.list_mut().filter.key(key)
            }
            _ => return action.map(|action| self.act(action)).unwrap_or_default(),
        }
        Vec::new()
    }

    pub(super) fn mouse(&mut self, mouse: MouseEvent) -> Vec<Effect> {
        let room = self.room();
        let wheel = match mouse.kind {
            MouseEventKind::ScrollDown => Some((KeyCode::Down, Action::Down)),
            MouseEventKind::ScrollUp => Some((KeyCode::Up, Action::Up)),
            _ => None,
        };
        match (wheel, &mut self.overlay) {
            (Some((_, action)), Some(Overlay::Output(pager))) => (0..3).for_each(|_| pager.scroll(action, room)),
            (Some((code, action)), Some(overlay)) => _ = overlay.key(code.into(), Some(action), room),
            (Some((_, action)), None) => return self.act(action),
            (None, None) if mouse.kind == MouseEventKind::Down(MouseButton::Left) => {
                match view::hit(self, mouse.column, mouse.row) {
                    Some(Hit::Tab(tab)) => return self.act(Action::Go(tab)),
                    Some(Hit::Row(at)) if at == self.list().position => return self.act(Action::Open),
                    Some(Hit::Row(at)) => self.select(at),
                    None => {}
                }
            }
            _ => {}
        }
        Vec::new()
    }
}
