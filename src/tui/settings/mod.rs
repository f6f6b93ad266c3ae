//! The user's own settings, as the screen uses them. `background` reads the files that they come from.

mod keymap;
mod theme;

pub use keymap::Keymap;
pub use theme::{NamedThemeFile, Theme};

use crate::config::preferences::Preferences;
use crate::output::Opening;
use anyhow::{Context, Result};

/// How the workbench looks, and which keys it answers to.
#[derive(Clone, Debug, PartialEq)]
pub struct Appearance {
    pub theme: Theme,
    /// The themes that can be switched to.
    pub themes: Vec<Theme>,
    pub keys: Keymap,
    pub is_ascii: bool,
    pub is_colourless: bool,
    pub uses_mouse: bool,
    /// What is wrong with one of the user's themes that is not in use.
    pub unused_theme_problem: Option<String>,
}

impl Default for Appearance {
    fn default() -> Self {
        let theme = Theme::standard();
        Self {
            themes: vec![theme.clone()],
            theme,
            keys: Keymap::default(),
            is_ascii: false,
            is_colourless: false,
            uses_mouse: true,
            unused_theme_problem: None,
        }
    }
}

impl Appearance {
    /// What the command line and the environment ask for. It holds until the user's files have been read.
    pub fn initial(opening: &Opening) -> Self {
        let is_colourless = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        Self { is_ascii: opening.ascii, is_colourless, ..Self::default() }
    }

    /// Lays the user's settings over this appearance.
    pub fn customised(mut self, preferences: &Preferences, theme_files: &[NamedThemeFile]) -> Result<Self> {
        let theme = Theme::build(preferences.theme.as_deref().unwrap_or(theme::STANDARD), theme_files)?;
        let mut themes = Vec::new();
        for (name, _) in theme_files {
            match Theme::build(name, theme_files) {
                Ok(theme) => themes.push(theme),
                Err(error) => {
                    self.unused_theme_problem.get_or_insert_with(|| format!("{error:#}"));
                }
            }
        }
        // Only the standard theme shows the selection without colour.
        if !self.is_colourless {
            self.theme = theme;
            self.themes = themes;
        }
        self.keys = Keymap::with_overrides(&preferences.keys).context("workbench.yml")?;
        self.is_ascii |= preferences.ascii;
        self.uses_mouse = preferences.mouse.unwrap_or(true);
        Ok(self)
    }
}
