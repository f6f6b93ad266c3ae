//! Finds the files that may be reports in a folder, a gzip, a tar, a zip or standard input.
//!
//! Nothing is extracted, so no name in an archive leads anywhere. No link in a folder or an archive is followed.

mod expansion;
mod signature;
mod unpack;

use super::format::Unrecognised;
use super::input::{FILE_TOO_LARGE, LARGEST_FILE};
use super::likeness;
use anyhow::{Result, anyhow, ensure};
use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

/// A file that may be a report.
pub struct Found<'a> {
    /// Its path. A `!` separates the path of an archive from the name of an entry in it.
    pub name: &'a str,
    /// The user named this very file, rather than a folder or an archive around it. A folder that cannot be listed
    /// counts as named too, since its name does not say what it holds.
    pub is_named: bool,
    /// Its bytes, unpacked, or the reason why they cannot be read.
    pub content: Result<&'a mut dyn Read>,
    /// Becomes true once the content has been read to a point at which its gzip data stops short.
    pub is_cut_off: &'a Cell<bool>,
}

type Visit<'a> = &'a mut dyn FnMut(Found);

/// Calls `visit` for each file at `path`, or in standard input if the path is `-`.
pub fn each(path: &Path, visit: Visit) {
    if path.is_dir() {
        return visit_folder(path, visit);
    }
    let name = path.to_string_lossy();
    visit_file(Entry::on_disk(&name, true), open(path), visit);
}

fn open(path: &Path) -> Result<File> {
    if path == Path::new("-") {
        return spool(io::stdin());
    }
    let file = File::open(path).map_err(|error| anyhow!("cannot open it: {error}"))?;
    if path.is_file() { Ok(file) } else { spool(file) }
}

/// Copies a stream to a temporary file. A zip is read from its end, and a slow pipe must not hold the store's lock.
fn spool(stream: impl Read) -> Result<File> {
    let mut file = tempfile::tempfile()?;
    let length = io::copy(&mut stream.take(LARGEST_FILE + 1), &mut file)?;
    ensure!(length <= LARGEST_FILE, FILE_TOO_LARGE);
    file.rewind()?;
    Ok(file)
}

fn visit_folder(folder: &Path, visit: Visit) {
    let walk = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .filter_entry(|child| child.file_name() != ".git")
        .sort_by_file_name(Ord::cmp)
        .build();
    for child in walk {
        match child {
            Ok(child) => visit_child(&child, visit),
            Err(error) => refuse_folder(folder, &error, visit),
        }
    }
}

fn refuse_folder(top: &Path, error: &ignore::Error, visit: Visit) {
    let folder = match error {
        ignore::Error::WithPath { path, .. } => path,
        _ => top,
    };
    let cause = error.io_error().map_or_else(|| error.to_string(), |cause| cause.kind().to_string());
    Entry::on_disk(&folder.to_string_lossy(), true).refuse(anyhow!("cannot list this folder: {cause}"), visit);
}

fn visit_child(child: &ignore::DirEntry, visit: Visit) {
    let path = child.path();
    let Some(kind) = child.file_type().filter(|kind| !kind.is_dir() && child.depth() > 0) else { return };
    let name = path.to_string_lossy();
    let entry = Entry::on_disk(&name, false);
    if kind.is_symlink() {
        return entry.refuse(Unrecognised::Link { target: path.canonicalize().ok() }.into(), visit);
    }
    if entry.is_unrelated() {
        return entry.refuse(Unrecognised::Other.into(), visit);
    }
    // The kernel's files claim to be empty, as pipes and devices do, and reading one of them may never end.
    let is_empty = !kind.is_file() || child.metadata().is_ok_and(|metadata| metadata.len() == 0);
    let file = File::open(if is_empty { Path::new("/dev/null") } else { path });
    visit_file(entry, file.map_err(|error| anyhow!("cannot open it: {error}")), visit);
}

fn visit_file(entry: Entry, file: Result<File>, visit: Visit) {
    if let Err(error) = file.and_then(|file| unpack::file(entry, file, visit)) {
        entry.refuse(error, visit);
    }
}

/// A file on the disk or in an archive.
#[derive(Clone, Copy)]
struct Entry<'a> {
    name: &'a str,
    is_named: bool,
    /// How many archives are around it.
    depth: u8,
    /// The innermost of those is a gzip.
    is_in_gzip: bool,
}

impl<'a> Entry<'a> {
    fn on_disk(name: &'a str, is_named: bool) -> Self {
        Self { name, is_named, depth: 0, is_in_gzip: false }
    }

    fn is_unrelated(self) -> bool {
        !self.is_named && likeness::is_unrelated(self.name)
    }

    fn refuse(self, error: anyhow::Error, visit: Visit) {
        visit(Found { name: self.name, is_named: self.is_named, content: Err(error), is_cut_off: &Cell::new(false) });
    }
}
