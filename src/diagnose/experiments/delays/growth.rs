//! Which of a test's sleeps an edit has added or lengthened.

use crate::model::diagnosis::Sleep;

pub struct Growth<'a> {
    pub sleeps: Vec<&'a Sleep>,
    /// Shorter sleeps have gone, so these stand in their place.
    pub replaces_others: bool,
}

impl<'a> Growth<'a> {
    /// A deadline is no sleep here, since a sound wait has one too.
    pub fn between(earlier: &[Sleep], now: &'a [Sleep]) -> Self {
        let mut gone: Vec<&Sleep> = earlier.iter().filter(|old| !old.is_deadline).collect();
        let mut sleeps = Vec::new();
        for new in now.iter().filter(|new| !new.is_deadline) {
            match gone.iter().position(|old| old.code == new.code && !is_longer(new, old)) {
                Some(position) => _ = gone.remove(position),
                None => sleeps.push(new),
            }
        }
        sleeps.retain(|new| gone.is_empty() || gone.iter().any(|old| is_longer(new, old)));
        Self { sleeps, replaces_others: !gone.is_empty() }
    }
}

/// Two measurements of one sleep differ a little.
fn is_longer(new: &Sleep, old: &Sleep) -> bool {
    new.ms > old.ms + old.ms / 5 + 2
}
