//! One user's taste, from their config folder: `app.yml`, and themes.

use super::file;
use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

const VERSION: u32 = 1;
const FILE: &str = "workbench.yml";
/// The theme that was last picked on screen. People edit `FILE`, so that is never rewritten.
const PICKED: &str = "picked-theme";

const BUILT_IN: [(&str, &str); 5] = [
    ("default", include_str!("../../themes/default.yml")),
    ("dark", include_str!("../../themes/dark.yml")),
    ("light", include_str!("../../themes/light.yml")),
    ("high-contrast", include_str!("../../themes/high-contrast.yml")),
    ("colour-blind-safe", include_str!("../../themes/colour-blind-safe.yml")),
];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Preferences {
    version: Option<u32>,
    pub theme: Option<String>,
    pub ascii: bool,
    pub mouse: Option<bool>,
    /// From an action's name to its keys.
    pub keys: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ThemeFile {
    version: Option<u32>,
    pub parent: Option<String>,
    /// An unquoted `#ff8800` is a comment in YAML, and so no value.
    pub styles: BTreeMap<String, Option<String>>,
}

pub fn folder() -> Result<PathBuf> {
    let xdg = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = xdg.or_else(|| Some(env::home_dir()?.join(".config")));
    Ok(folder.context("there is no config folder. Set XDG_CONFIG_HOME or HOME")?.join("flakelab"))
}

fn load<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    file::parse_yaml(&name, &file::read_text(path).with_context(|| name.to_string())?.unwrap_or_default(), VERSION)
}

impl Preferences {
    /// Of a theme that was picked and one in the file, the later holds.
    pub fn load() -> Result<Self> {
        let Ok(folder) = folder() else { return Ok(Self::default()) };
        let written: Self = load(&folder.join(FILE))?;
        let changed = |name| folder.join(name).metadata().and_then(|it| it.modified()).ok();
        let picked = fs::read_to_string(folder.join(PICKED))
            .ok()
            .filter(|_| written.theme.is_none() || changed(PICKED) > changed(FILE));
        Ok(Self { theme: picked.map(|name| name.trim().into()).or(written.theme.clone()), ..written })
    }
}

pub fn pick_theme(name: &str) -> Result<()> {
    file::write_atomically(&folder()?.join(PICKED), name.as_bytes())
}

/// The built-in ones, then the user's.
pub fn themes() -> Vec<(String, Result<ThemeFile>)> {
    let built_in = BUILT_IN.iter().map(|&(name, text)| (name.to_owned(), file::parse_yaml(name, text, VERSION)));
    let mut own: Vec<PathBuf> = folder()
        .into_iter()
        .flat_map(|it| fs::read_dir(it.join("themes")))
        .flatten()
        .flatten()
        .map(|it| it.path())
        .collect();
    own.retain(|path| path.extension().is_some_and(|it| it == "yml" || it == "yaml"));
    own.sort();
    let own = own.iter().map(|path| {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let is_taken = BUILT_IN.iter().any(|(it, _)| *it == name);
        let theme = if is_taken {
            Err(anyhow!("themes/{name}.yml has a built-in theme's name. Rename it"))
        } else {
            load(path)
        };
        (name, theme)
    });
    built_in.chain(own).collect()
}

/// Blocks, calling `changed` after each change in the folder until it returns false.
pub fn watch(mut changed: impl FnMut() -> bool) -> Result<()> {
    use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
    let (folder, (sender, events)) = (folder()?, std::sync::mpsc::channel());
    fs::create_dir_all(&folder)?;
    let mut watcher = RecommendedWatcher::new(sender, Config::default().with_event_kinds(EventKindMask::CORE))?;
    watcher.watch(&folder, RecursiveMode::Recursive)?;
    // Once at the start, for what changed before the watch began.
    while changed() && events.recv().is_ok() {
        while events.recv_timeout(std::time::Duration::from_millis(15)).is_ok() {}
    }
    Ok(())
}
