//! A digest of the working tree's content, and a quick way to tell that the tree has been touched since.

use super::{Repo, is_generated, walk};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// What `stat` says of a path. An edit that is undone again still changes it.
type Stamp = Option<(u64, u64, i64, i64)>;

pub struct Snapshot {
    /// Depends on content alone, so staging or committing leaves it as it is.
    pub digest: String,
    /// How many of the files differ from the index.
    pub unstaged: usize,
    files: BTreeMap<String, Stamp>,
    folders: BTreeMap<String, Stamp>,
}

fn stamp(path: &Path) -> Stamp {
    let file = fs::symlink_metadata(path).ok()?;
    Some((file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

/// `flakelab rerun … > log` must not look like an edit.
fn is_our_output(file: &Metadata) -> bool {
    let streams = [rustix::stdio::stdout(), rustix::stdio::stderr()];
    let mut streams =
        streams.iter().filter_map(|stream| fs::File::from(stream.try_clone_to_owned().ok()?).metadata().ok());
    streams.any(|stream| (stream.dev(), stream.ino()) == (file.dev(), file.ino()))
}

/// The ID that git would give the file, so that it is the same before and after a commit.
fn identify(path: &Path) -> Option<(String, bool)> {
    let file = fs::symlink_metadata(path).ok().filter(|file| !is_our_output(file))?;
    let id = match () {
        () if file.is_symlink() => {
            git2::Oid::hash_object(git2::ObjectType::Blob, fs::read_link(path).ok()?.as_os_str().as_bytes())
        }
        () if file.is_file() => git2::Oid::hash_file(git2::ObjectType::Blob, path),
        () => return None,
    };
    Some((id.ok()?.to_string(), file.is_file() && file.mode() & 0o100 != 0))
}

impl Snapshot {
    pub fn take(repo: &Repo) -> Result<Self> {
        let (index, mut dirty) = repo.ask(|git| Ok((git.index()?, git.dirty()?)))?;
        let tracked: BTreeSet<String> = index.iter().map(|entry| entry.path.clone()).collect();
        let mut generated = HashMap::new();
        dirty.retain(|path| {
            let mut folders = Path::new(path).ancestors().skip(1).filter(|folder| *folder != Path::new(""));
            tracked.contains(path)
                || !folders.any(|folder| {
                    *generated.entry(folder.to_owned()).or_insert_with(|| is_generated(&repo.root.join(folder)))
                })
        });
        let unstaged = dirty.len();
        let mut content = BTreeMap::new();
        for entry in index {
            // A submodule's entry is a folder, whose files are inputs like any others.
            if entry.unchecked || repo.root.join(&entry.path).join(".git").exists() {
                dirty.push(entry.path);
            } else {
                content.insert(entry.path, (entry.blob, entry.executable));
            }
        }
        for path in dirty {
            content.remove(&path);
            let full = repo.root.join(&path);
            let is_folder = full.symlink_metadata().is_ok_and(|it| it.is_dir());
            for file in if is_folder { walk(&full).map(ignore::DirEntry::into_path).collect() } else { vec![full] } {
                let path = file.strip_prefix(&repo.root).unwrap_or(&file).to_string_lossy().into_owned();
                content.extend(identify(&file).map(|id| (path, id)));
            }
        }
        content.retain(|path, _| !repo.is_ours(Path::new(path)));

        let mut hasher = blake3::Hasher::new();
        for (path, (id, executable)) in &content {
            hasher.update(format!("{path}\0{id}\0{executable}\0").as_bytes());
        }
        let folders: BTreeSet<_> = content.keys().flat_map(|path| Path::new(path).ancestors().skip(1)).collect();
        let stamped = |path: String| (path.clone(), stamp(&repo.root.join(path)));
        Ok(Self {
            digest: hasher.finalize().to_hex()[..32].to_owned(),
            unstaged,
            folders: folders.into_iter().map(|folder| stamped(folder.to_string_lossy().into())).collect(),
            files: content.into_keys().map(stamped).collect(),
        })
    }

    /// A file that has been written, added or removed since the snapshot.
    pub fn edited(&mut self, repo: &Repo) -> Result<Option<String>> {
        let moved = |(path, was): &(&String, &Stamp)| stamp(&repo.root.join(path)) != **was;
        if let Some((path, _)) = self.files.iter().find(moved) {
            return Ok(Some(path.clone()));
        }
        // Ignored files move a folder's stamp too, so only git can say whether this one matters.
        if self.folders.iter().any(|folder| moved(&folder)) {
            let now = Self::take(repo)?;
            if now.digest != self.digest {
                let added = now.files.into_keys().find(|path| !self.files.contains_key(path));
                return Ok(Some(added.unwrap_or_else(|| "a file".into())));
            }
            self.folders = now.folders;
        }
        Ok(None)
    }

    /// A file whose content is not what it was. A run's own new files, such as reports, are no inputs of it.
    pub fn rewritten(&self, repo: &Repo) -> Result<Option<String>> {
        let moved = self.files.iter().find(|(path, was)| stamp(&repo.root.join(path)) != **was);
        Ok(match moved {
            Some((path, _)) if Self::take(repo)?.digest != self.digest => Some(path.clone()),
            _ => None,
        })
    }

    /// The paths that the digest covers.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }
}
