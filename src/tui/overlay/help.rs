//! The list of every action, which can be searched and from which an action can be taken.

use super::reply::{Keystroke, Reply, Viewport};
use crate::tui::action::{Action, BINDINGS, Binding};
use crate::tui::field::Field;

#[derive(Default)]
pub struct Help {
    pub query: Field,
    pub is_typing: bool,
    pub position: usize,
}

impl Help {
    /// The bindings whose name or help has every word of the query.
    pub fn entries(&self) -> Vec<&'static Binding> {
        let query = self.query.text().to_lowercase();
        let is_match = |binding: &&Binding| {
            let help = binding.help.to_lowercase();
            query.split_whitespace().all(|word| binding.name.contains(word) || help.contains(word))
        };
        BINDINGS.iter().filter(is_match).collect()
    }

    pub fn handle_key(&mut self, key: Keystroke, viewport: Viewport) -> Reply {
        if key.is_enter() {
            return self.entries().get(self.position).map_or(Reply::Stay, |binding| Reply::Act(binding.action));
        }
        if self.is_typing && !key.is_vertical_arrow() {
            self.query.handle_key(key.event);
            self.position = 0;
            return Reply::Stay;
        }
        match key.action {
            Some(Action::Quit | Action::Help) => return Reply::Close,
            Some(Action::Filter) => self.is_typing = true,
            Some(Action::Move(movement)) => {
                self.position = movement.apply(self.position, self.entries().len(), viewport.rows);
            }
            _ => {}
        }
        Reply::Stay
    }

    pub fn paste(&mut self, text: &str) {
        if self.is_typing {
            self.query.paste(text);
            self.position = 0;
        }
    }
}
