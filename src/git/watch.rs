//! Says what changed in the working tree, and sleeps while nothing does.
//!
//! Each folder is watched by itself, because a recursive watch would spend the system's watches on
//! `node_modules` and `target` before any filter could help.

use super::{Repo, walk};
use notify::{Config, Event, EventKindMask, PollWatcher, RecommendedWatcher, RecursiveMode, Watcher};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

/// Editors save in several steps. Wait for a pause this long, but never longer than `LONGEST_WAIT`.
const PAUSE: Duration = Duration::from_millis(15);
const LONGEST_WAIT: Duration = Duration::from_millis(150);
/// Beyond this many paths, one look at everything is quicker.
const MOST_PATHS: usize = 200;

#[derive(Debug, PartialEq)]
pub enum Touched {
    Files(Vec<String>),
    /// The index, HEAD, a folder or the ignore rules. Also sent once, when watching has begun.
    Everything,
    /// Only the extra file.
    Bell,
    /// The system would not watch, for this reason, so the tree is polled.
    Polling(String),
}

/// Blocks, reporting changes to the tree and to one more file until `report` returns false.
pub fn watch(repo: &Repo, bell: &Path, mut report: impl FnMut(Touched) -> bool) -> anyhow::Result<()> {
    let (sender, events) = mpsc::channel();
    let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
    let native = RecommendedWatcher::new(Sender::clone(&sender), config.clone())
        .and_then(|mut watcher| follow(repo, bell, &mut watcher, &events, &mut report));
    if let Err(error) = native
        && report(Touched::Polling(error.to_string()))
    {
        let mut watcher = PollWatcher::new(sender, config.with_poll_interval(Duration::from_secs(1)))?;
        follow(repo, bell, &mut watcher, &events, &mut report)?;
    }
    Ok(())
}

fn follow(
    repo: &Repo,
    bell: &Path,
    watcher: &mut dyn Watcher,
    events: &Receiver<notify::Result<Event>>,
    report: &mut dyn FnMut(Touched) -> bool,
) -> notify::Result<()> {
    let mut watched = BTreeSet::new();
    let mut touched = Touched::Everything;
    loop {
        if touched == Touched::Everything {
            rewatch(repo, bell, watcher, &mut watched)?;
        }
        if touched != Touched::Files(Vec::new()) && !report(touched) {
            return Ok(());
        }
        let Ok(first) = events.recv() else { return Ok(()) };
        let began = Instant::now();
        let rest = std::iter::from_fn(|| (began.elapsed() < LONGEST_WAIT).then(|| events.recv_timeout(PAUSE).ok())?);
        let (mut files, mut everything, mut rang) = (BTreeSet::new(), false, false);
        for event in std::iter::once(first).chain(rest) {
            let event = event.unwrap_or_else(|_| Event::default().set_flag(notify::event::Flag::Rescan));
            everything |= event.need_rescan();
            for path in &event.paths {
                if bell.ancestors().take(2).any(|it| it == path) {
                    // The file's folder may only now have been made.
                    rang = true;
                    everything |= path != bell && !watched.contains(path);
                } else if path.starts_with(&repo.git_dir) {
                    everything |= ["index", "HEAD"].iter().any(|name| path.ends_with(name));
                } else if path.starts_with(&repo.root) && (path.is_dir() || watched.contains(path)) {
                    // A folder made again under its old name needs a new watch.
                    let structural =
                        !matches!(event.kind, notify::EventKind::Modify(notify::event::ModifyKind::Metadata(_)));
                    if structural {
                        watched.retain(|folder: &PathBuf| !folder.starts_with(path));
                    }
                    everything |= structural;
                } else if let Ok(relative) = path.strip_prefix(&repo.root) {
                    everything |= path.ends_with(".gitignore")
                        || (repo.is_ours(relative) && !path.to_string_lossy().contains(".db"));
                    files.extend((!repo.is_ours(relative)).then(|| relative.to_string_lossy().into_owned()));
                }
            }
        }
        everything |= files.len() > MOST_PATHS;
        touched = if everything {
            Touched::Everything
        } else if rang && files.is_empty() {
            Touched::Bell
        } else {
            Touched::Files(files.into_iter().collect())
        };
    }
}

fn rewatch(repo: &Repo, bell: &Path, watcher: &mut dyn Watcher, watched: &mut BTreeSet<PathBuf>) -> notify::Result<()> {
    let folders = walk(&repo.root).filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()));
    // `logs/HEAD` moves when a commit or reset leaves the index and HEAD's own file alone.
    let git = [repo.git_dir.clone(), repo.git_dir.join("logs")];
    let mut wanted = BTreeSet::new();
    for folder in
        folders.map(ignore::DirEntry::into_path).chain(git).chain(bell.ancestors().skip(1).take(2).map(Into::into))
    {
        if watched.contains(&folder) || start(watcher, &folder)? {
            wanted.insert(folder);
        }
    }
    for gone in watched.difference(&wanted) {
        let _ = watcher.unwatch(gone);
    }
    *watched = wanted;
    Ok(())
}

/// Only running out of watches is an error: a folder may vanish or be closed to us.
fn start(watcher: &mut dyn Watcher, folder: &Path) -> notify::Result<bool> {
    match watcher.watch(folder, RecursiveMode::NonRecursive) {
        Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => Err(error),
        result => Ok(result.is_ok()),
    }
}
