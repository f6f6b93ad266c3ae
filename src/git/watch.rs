//! Says what changed in the working tree, and sleeps while nothing does.
//!
//! Each folder is watched by itself, because a recursive watch would spend the system's watches on
//! `node_modules` and `target` before any filter could help.

use super::folders::source_folders;
use super::repo::Repo;
use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, PollWatcher, RecommendedWatcher, RecursiveMode, Watcher};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

/// Editors save in several steps, so events are gathered until there is a pause this long.
const PAUSE: Duration = Duration::from_millis(15);

/// Events are gathered for at most this long, even if there is no pause.
const LONGEST_WAIT: Duration = Duration::from_millis(150);

const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// Beyond this many changed paths, one look at everything is quicker than a look at each.
const MOST_PATHS: usize = 200;

#[derive(Debug, PartialEq)]
pub enum Touched {
    /// These files changed. The paths are relative to the root.
    Files(Vec<String>),
    /// The index, HEAD, a folder or the ignore rules changed. This is also sent once when watching has begun.
    Everything,
    /// Only the store changed, as its signal file shows.
    Store,
    /// The system would not watch the tree, for this reason, so it is polled.
    Polling(String),
}

/// Blocks, and reports changes until `report` returns false. Besides the working tree it watches `signal_file`,
/// which other processes touch when they have written to the store.
pub fn watch(repo: &Repo, signal_file: &Path, mut report: impl FnMut(Touched) -> bool) -> anyhow::Result<()> {
    let (sender, events) = mpsc::channel();
    let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
    let follow = |watcher: &mut dyn Watcher, report: &mut dyn FnMut(Touched) -> bool| {
        TreeWatcher { repo, signal_file, watcher, events: &events, watched: BTreeSet::new() }.run(report)
    };

    let native = RecommendedWatcher::new(sender.clone(), config.clone());
    let Err(error) = native.and_then(|mut watcher| follow(&mut watcher, &mut report)) else { return Ok(()) };
    if report(Touched::Polling(error.to_string())) {
        let mut watcher = PollWatcher::new(sender, config.with_poll_interval(POLL_INTERVAL))?;
        follow(&mut watcher, &mut report)?;
    }
    Ok(())
}

/// What one burst of events amounts to.
#[derive(Default)]
struct Burst {
    files: BTreeSet<String>,
    needs_full_look: bool,
    is_signalled: bool,
}

impl Burst {
    /// The change to report, or `None` if nothing that matters was touched.
    fn into_change(self) -> Option<Touched> {
        if self.needs_full_look || self.files.len() > MOST_PATHS {
            Some(Touched::Everything)
        } else if !self.files.is_empty() {
            Some(Touched::Files(self.files.into_iter().collect()))
        } else if self.is_signalled {
            Some(Touched::Store)
        } else {
            None
        }
    }
}

struct TreeWatcher<'a> {
    repo: &'a Repo,
    signal_file: &'a Path,
    watcher: &'a mut dyn Watcher,
    events: &'a Receiver<notify::Result<Event>>,
    /// The folders that have a watch.
    watched: BTreeSet<PathBuf>,
}

impl TreeWatcher<'_> {
    fn run(&mut self, report: &mut dyn FnMut(Touched) -> bool) -> notify::Result<()> {
        let mut change = Touched::Everything;
        loop {
            if change == Touched::Everything {
                self.update_watches()?;
            }
            if !report(change) {
                return Ok(());
            }
            match self.next_change() {
                Some(next) => change = next,
                None => return Ok(()),
            }
        }
    }

    /// Waits for a change that matters. Gives `None` if the system's watcher has gone.
    fn next_change(&mut self) -> Option<Touched> {
        loop {
            if let Some(change) = self.next_burst()?.into_change() {
                return Some(change);
            }
        }
    }

    fn next_burst(&mut self) -> Option<Burst> {
        let mut burst = Burst::default();
        let first = self.events.recv().ok()?;
        let began = Instant::now();
        self.note_event(first, &mut burst);
        while began.elapsed() < LONGEST_WAIT
            && let Ok(event) = self.events.recv_timeout(PAUSE)
        {
            self.note_event(event, &mut burst);
        }
        Some(burst)
    }

    fn note_event(&mut self, event: notify::Result<Event>, burst: &mut Burst) {
        // After an error, nothing says which events were lost.
        let Ok(event) = event else {
            burst.needs_full_look = true;
            return;
        };
        burst.needs_full_look |= event.need_rescan();
        for path in &event.paths {
            self.note_path(path, event.kind, burst);
        }
    }

    fn note_path(&mut self, path: &Path, kind: EventKind, burst: &mut Burst) {
        if path == self.signal_file {
            burst.is_signalled = true;
        } else if Some(path) == self.signal_file.parent() {
            burst.is_signalled = true;
            // The folder may only just have been made, and then needs a watch.
            burst.needs_full_look |= !self.watched.contains(path);
        } else if path.starts_with(&self.repo.git_dir) {
            burst.needs_full_look |= path.ends_with("index") || path.ends_with("HEAD");
        } else if let Ok(relative) = path.strip_prefix(&self.repo.root) {
            if path.is_dir() || self.watched.contains(path) {
                self.note_folder(path, kind, burst);
            } else {
                self.note_file(relative, burst);
            }
        }
    }

    fn note_folder(&mut self, folder: &Path, kind: EventKind, burst: &mut Burst) {
        if matches!(kind, EventKind::Modify(ModifyKind::Metadata(_))) {
            return;
        }
        // A folder that is made again under its old name needs a new watch.
        self.watched.retain(|watched| !watched.starts_with(folder));
        burst.needs_full_look = true;
    }

    fn note_file(&self, relative: &Path, burst: &mut Burst) {
        let path = relative.to_string_lossy();
        burst.needs_full_look |= relative.ends_with(".gitignore");
        if self.repo.is_ours(relative) {
            // Settings affect every file, whereas a write to the store's database affects none.
            burst.needs_full_look |= !path.contains(".db");
        } else {
            burst.files.insert(path.into_owned());
        }
    }

    /// Watches the folders that are there now, and stops watching the others.
    fn update_watches(&mut self) -> notify::Result<()> {
        let mut watched = BTreeSet::new();
        for folder in self.folders_to_watch() {
            if self.watched.contains(&folder) || self.start_watching(&folder)? {
                watched.insert(folder);
            }
        }
        for gone in self.watched.difference(&watched) {
            // The watch of a deleted folder has gone with it.
            let _ = self.watcher.unwatch(gone);
        }
        self.watched = watched;
        Ok(())
    }

    fn folders_to_watch(&self) -> Vec<PathBuf> {
        let mut folders: Vec<PathBuf> = source_folders(&self.repo.root).collect();
        folders.push(self.repo.git_dir.clone());
        // `logs/HEAD` changes when a commit or a reset leaves the index and HEAD's own file alone.
        folders.push(self.repo.git_dir.join("logs"));
        // The signal file's folder may not exist yet, so the folder above it is watched as well.
        folders.extend(self.signal_file.ancestors().skip(1).take(2).map(Path::to_owned));
        folders
    }

    /// Returns whether the folder is watched. Only running out of watches is an error, since a folder may vanish or
    /// be closed to this user.
    fn start_watching(&mut self, folder: &Path) -> notify::Result<bool> {
        match self.watcher.watch(folder, RecursiveMode::NonRecursive) {
            Ok(()) => Ok(true),
            Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => Err(error),
            Err(_) => Ok(false),
        }
    }
}
