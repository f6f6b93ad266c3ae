//! Which key takes which action: the defaults, with the user's own keys laid over them.

use crate::tui::action::{Action, BINDINGS};
use anyhow::{Context, Result, ensure};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use std::collections::BTreeMap;

/// These quit, suspend and redraw, as they do in other programs.
const RESERVED_KEYS: [&str; 3] = ["Ctrl-c", "Ctrl-z", "Ctrl-l"];

/// The keys that go by a name, apart from the function keys.
const NAMED_KEYS: [KeyCode; 14] = [
    KeyCode::Enter,
    KeyCode::Esc,
    KeyCode::Tab,
    KeyCode::BackTab,
    KeyCode::Backspace,
    KeyCode::Char(' '),
    KeyCode::Up,
    KeyCode::Down,
    KeyCode::Left,
    KeyCode::Right,
    KeyCode::Home,
    KeyCode::End,
    KeyCode::PageUp,
    KeyCode::PageDown,
];

#[derive(Clone, Debug, PartialEq)]
pub struct Keymap {
    shortcuts: Vec<Shortcut>,
}

#[derive(Clone, Debug, PartialEq)]
struct Shortcut {
    /// The key as the help names it, such as `x`, `Enter` or `Ctrl-r`.
    key: String,
    action: Action,
}

impl Default for Keymap {
    fn default() -> Self {
        let mut shortcuts = Vec::new();
        for binding in BINDINGS {
            for &key in binding.default_keys {
                shortcuts.push(Shortcut { key: key.to_owned(), action: binding.action });
            }
        }
        Self { shortcuts }
    }
}

impl Keymap {
    /// An action that is named loses its default keys, and a key that is given loses its default action.
    pub fn with_overrides(keys_by_action: &BTreeMap<String, Vec<String>>) -> Result<Self> {
        let mut defaults = Self::default().shortcuts;
        let mut shortcuts: Vec<Shortcut> = Vec::new();
        for (name, typed_keys) in keys_by_action {
            let action = action_named(name)
                .with_context(|| format!("there is no action `{name}`. docs/workbench.md lists them"))?;
            defaults.retain(|default| default.action != action);
            for typed in typed_keys {
                let key = parse_key(typed)?;
                ensure!(shortcuts.iter().all(|shortcut| shortcut.key != key), "{key} is given twice");
                defaults.retain(|default| default.key != key);
                shortcuts.push(Shortcut { key, action });
            }
        }
        shortcuts.extend(defaults);
        Ok(Self { shortcuts })
    }

    pub fn action_of(&self, key: KeyEvent) -> Option<Action> {
        let name = key_name(key);
        self.shortcuts.iter().find(|shortcut| shortcut.key == name).map(|shortcut| shortcut.action)
    }

    pub fn keys_of(&self, action: Action) -> impl Iterator<Item = &str> {
        self.shortcuts.iter().filter(move |shortcut| shortcut.action == action).map(|shortcut| shortcut.key.as_str())
    }

    /// The key to show for an action. The user may have left it without one.
    pub fn first_key_of(&self, action: Action) -> Option<&str> {
        self.keys_of(action).next()
    }

    /// Puts the user's keys in place of the actions' names in braces, as in "Press {rerun} to rerun".
    pub fn fill_in(&self, template: &str) -> String {
        let mut filled = String::new();
        let mut rest = template;
        while let Some((before, opened)) = rest.split_once('{')
            && let Some((name, after)) = opened.split_once('}')
        {
            let action = action_named(name);
            debug_assert!(action.is_some(), "there is no action `{name}`");
            filled += before;
            filled += action.and_then(|action| self.first_key_of(action)).unwrap_or("(no key)");
            rest = after;
        }
        filled + rest
    }
}

fn action_named(name: &str) -> Option<Action> {
    BINDINGS.iter().find(|binding| binding.name == name).map(|binding| binding.action)
}

fn key_name(key: KeyEvent) -> String {
    let mut name = String::new();
    if key.modifiers.contains(KeyModifiers::CONTROL) {
        name += "Ctrl-";
    }
    if key.modifiers.contains(KeyModifiers::ALT) {
        name += "Alt-";
    }
    match key.code {
        KeyCode::Enter => name + "Enter",
        KeyCode::PageUp => name + "PgUp",
        KeyCode::PageDown => name + "PgDn",
        KeyCode::BackTab => name + "Shift-Tab",
        code => name + &code.to_string(),
    }
}

/// Turns a key as the user typed it in their settings into its proper name.
fn parse_key(typed: &str) -> Result<String> {
    let (modifiers, bare_key) = match typed.split_once('-') {
        Some((prefix, rest)) if prefix.eq_ignore_ascii_case("ctrl") => (KeyModifiers::CONTROL, rest),
        Some((prefix, rest)) if prefix.eq_ignore_ascii_case("alt") => (KeyModifiers::ALT, rest),
        _ => (KeyModifiers::NONE, typed),
    };
    let code = match bare_key.parse::<char>() {
        // A terminal cannot tell Ctrl-R from Ctrl-r.
        Ok(letter) if modifiers == KeyModifiers::CONTROL => KeyCode::Char(letter.to_ascii_lowercase()),
        Ok(letter) => KeyCode::Char(letter),
        Err(_) => key_named(bare_key).with_context(|| format!("`{typed}` is no key. Write x, Enter, F5 or Ctrl-r"))?,
    };
    let name = key_name(KeyEvent::new(code, modifiers));
    ensure!(!RESERVED_KEYS.contains(&name.as_str()), "{name} keeps its usual meaning");
    Ok(name)
}

fn key_named(name: &str) -> Option<KeyCode> {
    let function_keys = (1..=12).map(KeyCode::F);
    NAMED_KEYS.into_iter().chain(function_keys).find(|&code| key_name(code.into()).eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keymap(yaml: &str) -> Result<Keymap> {
        Keymap::with_overrides(&serde_yaml::from_str(yaml).unwrap())
    }

    #[test]
    fn the_users_keys_replace_the_defaults() {
        let keys = keymap("{rerun: [ctrl-R, d]}").unwrap();
        assert_eq!(keys.action_of(KeyEvent::new(KeyCode::Char('r'), KeyModifiers::CONTROL)), Some(Action::Rerun));
        assert_eq!(keys.action_of(KeyCode::Char('d').into()), Some(Action::Rerun));
        assert_eq!(keys.action_of(KeyCode::Char('r').into()), None);
    }

    #[test]
    fn advice_names_the_users_keys() {
        let keys = keymap("{rerun: [ctrl-R, d], pick: [f5]}").unwrap();
        assert_eq!(keys.fill_in("Press {rerun}, {pick} or {edit}."), "Press Ctrl-r, F5 or e.");
        assert_eq!(keys.fill_in("Press {diagnose}."), "Press (no key).");
    }

    #[test]
    fn mistakes_are_named() {
        for (yaml, expected) in [
            ("{reurn: [r]}", "no action"),
            ("{rerun: [hyper]}", "no key"),
            ("{rerun: [ctrl-c]}", "usual"),
            ("{rerun: [z], quit: [z]}", "twice"),
        ] {
            assert!(keymap(yaml).unwrap_err().to_string().contains(expected), "{yaml}");
        }
    }

    #[test]
    fn every_default_key_can_be_written_in_the_settings() {
        for key in BINDINGS.iter().flat_map(|binding| binding.default_keys) {
            assert_eq!(parse_key(key).unwrap(), *key);
        }
    }
}
