//! Which key takes which action: the table's defaults, under the user's own.

use super::action::{Action, BINDINGS};
use anyhow::{Context, Result, bail, ensure};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use std::collections::BTreeMap;

/// Keys go by the names that the help shows, such as `x`, `Enter` and `Ctrl-r`.
#[derive(Clone, Debug, PartialEq)]
pub struct Keymap(Vec<(String, Action)>);

fn name(key: KeyEvent) -> String {
    let held = [(KeyModifiers::CONTROL, "Ctrl-"), (KeyModifiers::ALT, "Alt-")];
    let held: String = held.iter().filter(|(modifier, _)| key.modifiers.contains(*modifier)).map(|it| it.1).collect();
    held + &match key.code {
        KeyCode::Enter => "Enter".into(),
        KeyCode::PageUp => "PgUp".into(),
        KeyCode::PageDown => "PgDn".into(),
        KeyCode::BackTab => "Shift-Tab".into(),
        code => code.to_string(),
    }
}

fn parse(typed: &str) -> Result<String> {
    use KeyCode::{BackTab, Backspace, Char, Down, End, Enter, Esc, F, Home, Left, PageDown, PageUp, Right, Tab, Up};
    let prefixes = [("ctrl-", KeyModifiers::CONTROL), ("alt-", KeyModifiers::ALT), ("", KeyModifiers::NONE)];
    let (prefix, held) =
        prefixes.into_iter().find(|(prefix, _)| typed.to_ascii_lowercase().starts_with(prefix)).unwrap_or(prefixes[2]);
    let rest = &typed[prefix.len()..];
    let mut named =
        [Enter, Esc, Tab, BackTab, Backspace, Char(' '), Up, Down, Left, Right, Home, End, PageUp, PageDown]
            .into_iter()
            .chain((1..=12).map(F));
    let code = match rest.parse::<char>() {
        Ok(letter) => Char(if held == KeyModifiers::CONTROL { letter.to_ascii_lowercase() } else { letter }),
        Err(_) => named
            .find(|&code| name(code.into()).eq_ignore_ascii_case(rest))
            .with_context(|| format!("`{typed}` is no key. Write x, Enter, F5 or Ctrl-r"))?,
    };
    let name = name(KeyEvent::new(code, held));
    ensure!(!["Ctrl-c", "Ctrl-z", "Ctrl-l"].contains(&&*name), "{name} keeps its usual meaning");
    Ok(name)
}

impl Default for Keymap {
    fn default() -> Self {
        Self(BINDINGS.iter().flat_map(|it| it.keys.iter().map(|&key| (key.into(), it.action))).collect())
    }
}

impl Keymap {
    /// An action that is named loses its usual keys, and a key that is given loses its usual action.
    pub fn new(own: &BTreeMap<String, Vec<String>>) -> Result<Self> {
        let (mut usual, mut keys) = (Self::default().0, Vec::new());
        for (wanted, typed) in own {
            let binding = BINDINGS.iter().find(|it| it.name == wanted);
            let action =
                binding.with_context(|| format!("there is no action `{wanted}`. docs/workbench.md lists them"))?.action;
            usual.retain(|(_, it)| *it != action);
            for key in typed.iter().map(|typed| parse(typed)) {
                let key = key?;
                if keys.iter().any(|(it, _)| *it == key) {
                    bail!("{key} is given twice");
                }
                usual.retain(|(it, _)| *it != key);
                keys.push((key, action));
            }
        }
        Ok(Self([keys, usual].concat()))
    }

    pub fn action(&self, key: KeyEvent) -> Option<Action> {
        let name = name(key);
        self.0.iter().find(|(it, _)| *it == name).map(|(_, action)| *action)
    }

    pub fn keys(&self, action: Action) -> Vec<&str> {
        self.0.iter().filter(|(_, it)| *it == action).map(|(key, _)| &**key).collect()
    }

    /// The key that now does what `usual` does by default.
    pub fn current<'a>(&'a self, usual: &'a str) -> &'a str {
        let binding = BINDINGS.iter().find(|it| it.keys.first() == Some(&usual));
        binding.and_then(|it| self.keys(it.action).first().copied()).unwrap_or(usual)
    }

    /// Advice is written with the default keys, as in "Press t", and shown with the user's.
    pub fn advice(&self, text: &str) -> String {
        let words: Vec<&str> = text.split(' ').collect();
        let spelled = words.iter().enumerate().map(|(at, word)| {
            let follows = at > 0 && (words[at - 1].to_lowercase().ends_with("press") || words[at - 1] == "or");
            let key = word.trim_end_matches('.');
            if follows { format!("{}{}", self.current(key), &word[key.len()..]) } else { (*word).into() }
        });
        spelled.collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_keys_replace_the_usual_ones_everywhere() {
        let new = |text: &str| Keymap::new(&serde_yaml::from_str(text).unwrap()).map_err(|error| error.to_string());
        let keys = new("{rerun: [ctrl-R, d], pick: [f5]}").unwrap();
        let got = [
            KeyEvent::new(KeyCode::Char('r'), KeyModifiers::CONTROL),
            KeyCode::Char('d').into(),
            KeyCode::Char('r').into(),
        ]
        .map(|it| keys.action(it));
        assert_eq!(got, [Some(Action::Rerun), Some(Action::Rerun), None]);
        assert_eq!(
            keys.advice("Press r, now.\nPress r to rerun, or t."),
            "Press r, now.\nPress Ctrl-r to rerun, or F5."
        );
        for (text, words) in [
            ("{reurn: [r]}", "no action"),
            ("{rerun: [hyper]}", "no key"),
            ("{rerun: [ctrl-c]}", "usual"),
            ("{rerun: [z], quit: [z]}", "twice"),
        ] {
            assert!(new(text).unwrap_err().contains(words), "{text}");
        }
        assert!(BINDINGS.iter().flat_map(|it| it.keys).all(|key| parse(key).unwrap() == *key));
    }
}
