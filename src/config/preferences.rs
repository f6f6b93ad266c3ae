//! One user's settings for the workbench: `workbench.yml` and the themes in their config folder.

use super::{file, user_folder};
use anyhow::{Context, Result, bail};
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

const VERSION: u32 = 1;
const SETTINGS_FILE: &str = "workbench.yml";
const THEMES_FOLDER: &str = "themes";

/// Holds the name of the theme that was last picked on the screen. People edit the settings file, so flakelab never
/// rewrites that.
const PICKED_THEME_FILE: &str = "picked-theme";

/// Editors save in several steps, so a change is reported only after a pause this long.
const PAUSE: Duration = Duration::from_millis(15);

struct BuiltInTheme {
    name: &'static str,
    yaml: &'static str,
}

const BUILT_IN_THEMES: [BuiltInTheme; 5] = [
    BuiltInTheme { name: "default", yaml: include_str!("../../themes/default.yml") },
    BuiltInTheme { name: "dark", yaml: include_str!("../../themes/dark.yml") },
    BuiltInTheme { name: "light", yaml: include_str!("../../themes/light.yml") },
    BuiltInTheme { name: "high-contrast", yaml: include_str!("../../themes/high-contrast.yml") },
    BuiltInTheme { name: "colour-blind-safe", yaml: include_str!("../../themes/colour-blind-safe.yml") },
];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Preferences {
    version: Option<u32>,
    pub theme: Option<String>,
    pub ascii: bool,
    pub mouse: Option<bool>,
    /// The keys of each action, by the action's name.
    pub keys: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ThemeFile {
    version: Option<u32>,
    /// The theme that gives every style which this one leaves out.
    pub parent: Option<String>,
    /// A style has no value if it is an unquoted colour such as `#ff8800`, which YAML takes for a comment.
    pub styles: BTreeMap<String, Option<String>>,
}

impl Preferences {
    /// Reads the user's settings. If a theme was picked on the screen and another is in the file, the later holds.
    pub fn load() -> Result<Self> {
        let Ok(folder) = user_folder::path() else { return Ok(Self::default()) };
        let settings_file = folder.join(SETTINGS_FILE);
        let picked_file = folder.join(PICKED_THEME_FILE);
        let mut preferences: Self = load_yaml(&settings_file)?;
        if let Ok(Some(picked)) = file::read_text(&picked_file)
            && (preferences.theme.is_none() || modified_at(&picked_file) > modified_at(&settings_file))
        {
            preferences.theme = Some(picked.trim().to_owned());
        }
        Ok(preferences)
    }
}

/// Remembers the theme that the user has picked on the screen.
pub fn pick_theme(name: &str) -> Result<()> {
    file::write_atomically(&user_folder::path()?.join(PICKED_THEME_FILE), name.as_bytes())
}

/// Every theme with its name: the built-in ones, and then the user's own. One that is broken does not hide the others.
pub fn themes() -> Vec<(String, Result<ThemeFile>)> {
    let mut themes = Vec::new();
    for theme in &BUILT_IN_THEMES {
        themes.push((theme.name.to_owned(), file::parse_yaml(theme.name, theme.yaml, VERSION)));
    }
    for path in own_theme_files() {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let theme = load_own_theme(&name, &path);
        themes.push((name, theme));
    }
    themes
}

fn own_theme_files() -> Vec<PathBuf> {
    let Ok(folder) = user_folder::path() else { return Vec::new() };
    let Ok(entries) = fs::read_dir(folder.join(THEMES_FOLDER)) else { return Vec::new() };
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "yml" || extension == "yaml"));
    paths.sort();
    paths
}

fn load_own_theme(name: &str, path: &Path) -> Result<ThemeFile> {
    if BUILT_IN_THEMES.iter().any(|theme| theme.name == name) {
        bail!("{THEMES_FOLDER}/{name}.yml has a built-in theme's name. Rename it");
    }
    load_yaml(path)
}

fn load_yaml<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let text = file::read_text(path).with_context(|| name.to_string())?;
    file::parse_yaml(&name, &text.unwrap_or_default(), VERSION)
}

fn modified_at(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

/// Blocks, and calls `on_change` after each change in the user's config folder until it returns false. It is also
/// called once at the start, for anything that changed before the watch began.
pub fn watch(mut on_change: impl FnMut() -> bool) -> Result<()> {
    let folder = user_folder::path()?;
    fs::create_dir_all(&folder)?;
    let (sender, events) = mpsc::channel();
    let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
    let mut watcher = RecommendedWatcher::new(sender, config)?;
    watcher.watch(&folder, RecursiveMode::Recursive)?;
    while on_change() && events.recv().is_ok() {
        while events.recv_timeout(PAUSE).is_ok() {}
    }
    Ok(())
}
