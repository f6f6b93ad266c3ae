//! The user's theme and keys, as the screen uses them.

use super::keymap::Keymap;
use super::theme::Theme;
use crate::config::preferences::{self, Preferences};
use crate::output::Opening;
use anyhow::{Context, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct Taste {
    pub theme: Theme,
    /// All that can be switched to.
    pub themes: Vec<Theme>,
    pub keys: Keymap,
    pub ascii: bool,
    pub mouse: bool,
    pub no_colour: bool,
    /// A theme of the user's that is not in use and cannot be read.
    pub problem: Option<String>,
}

impl Default for Taste {
    fn default() -> Self {
        let theme = Theme::build("default", &preferences::themes()[..1]).unwrap_or_default();
        Self {
            themes: vec![theme.clone()],
            theme,
            keys: Keymap::default(),
            ascii: false,
            mouse: true,
            no_colour: false,
            problem: None,
        }
    }
}

impl Taste {
    /// What holds whatever the files say.
    pub fn of(opening: &Opening) -> Self {
        Self {
            ascii: opening.ascii,
            no_colour: std::env::var_os("NO_COLOR").is_some_and(|it| !it.is_empty()),
            ..Self::default()
        }
    }

    pub fn load(opening: &Opening) -> Result<Self> {
        let (given, own, files) = (Self::of(opening), Preferences::load()?, preferences::themes());
        let theme = Theme::build(opening.theme.as_deref().or(own.theme.as_deref()).unwrap_or("default"), &files)?;
        let (themes, broken): (Vec<_>, Vec<_>) =
            files.iter().map(|(name, _)| Theme::build(name, &files)).partition(Result::is_ok);
        Ok(Self {
            // Only the default theme shows the selection without colour.
            theme: if given.no_colour { given.theme.clone() } else { theme },
            themes: if given.no_colour { given.themes.clone() } else { themes.into_iter().flatten().collect() },
            keys: Keymap::new(&own.keys).context("workbench.yml")?,
            ascii: own.ascii || given.ascii,
            mouse: own.mouse.unwrap_or(true),
            problem: broken.into_iter().find_map(Result::err).map(|error| format!("{error:#}")),
            ..given
        })
    }
}
