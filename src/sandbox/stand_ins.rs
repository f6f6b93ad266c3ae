//! Lets a job in a user namespace write to files of another group or owner.
//!
//! An overlay copies a file, and each folder above it, before the first write. The kernel refuses that copy when the
//! owner or the group does not exist in the user namespace, where only this user's own do. So such a file gets a
//! *stand-in*: a copy that belongs to this user, in a layer just above the real files.

use super::files::{self, OWNER_ACCESS};
use super::folders::{Folders, relocate};
use rustix::fs::Access;
use rustix::process::{getegid, geteuid};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs::{self, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// Every sandbox holds its stand-ins in memory, so a tree that belongs wholly to another group gets only so many.
const MOST_FILES: usize = 2000;
const MOST_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StandIn {
    /// The absolute path of the real file or folder.
    pub path: PathBuf,
    pub is_folder: bool,
    /// A mode that lets the stand-in's owner do what this user may do with the real thing.
    mode: u32,
}

/// The stand-ins that are needed for the protected folders, and for whatever lies in a folder that holds an input.
/// A folder comes before its contents. This must run outside the user namespace, where the real owners show.
pub fn find(folders: &Folders, inputs: &[String]) -> Vec<StandIn> {
    let mut foreign = foreign_entries(&folders.tree, inputs);
    for folder in folders.protected().into_iter().flat_map(Path::ancestors) {
        if fs::metadata(folder).is_ok_and(|metadata| is_foreign(&metadata)) {
            foreign.push(folder.into());
        }
    }
    // Messages to the supervisor are JSON, which has no room for a name that is not UTF-8.
    foreign.retain(|path| path.to_str().is_some());
    let with_ancestors: BTreeSet<&Path> = foreign.iter().flat_map(|path| path.ancestors()).collect();
    with_ancestors.into_iter().filter_map(StandIn::describe).collect()
}

fn foreign_entries(tree: &Path, inputs: &[String]) -> Vec<PathBuf> {
    let mut foreign = Vec::new();
    let mut file_count = 0;
    let mut bytes = 0;
    for entry in input_folders(tree, inputs).iter().flat_map(|folder| files::entries(folder)) {
        let Ok(metadata) = entry.metadata() else { continue };
        if !is_foreign(&metadata) {
            continue;
        }
        if metadata.is_dir() {
            foreign.push(entry.path());
        } else if metadata.is_file() && file_count < MOST_FILES && bytes + metadata.len() <= MOST_BYTES {
            file_count += 1;
            bytes += metadata.len();
            foreign.push(entry.path());
        }
    }
    foreign
}

/// The folders that hold inputs. If no input is named, they are found by the slower way of reading the ignore files.
fn input_folders(tree: &Path, inputs: &[String]) -> Vec<PathBuf> {
    if inputs.is_empty() {
        let mut walk = ignore::WalkBuilder::new(tree);
        walk.hidden(false).ignore(false);
        walk.filter_entry(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()) && entry.file_name() != ".git");
        return walk.build().flatten().map(ignore::DirEntry::into_path).collect();
    }
    let relative: BTreeSet<&Path> = inputs.iter().flat_map(|file| Path::new(file).ancestors().skip(1)).collect();
    relative.into_iter().map(|folder| tree.join(folder)).collect()
}

fn is_foreign(metadata: &Metadata) -> bool {
    metadata.uid() != geteuid().as_raw() || metadata.gid() != getegid().as_raw()
}

impl StandIn {
    fn describe(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        let mut mode = metadata.mode();
        if metadata.uid() != geteuid().as_raw() {
            mode = (mode & !OWNER_ACCESS) | own_access_as_owner_bits(path);
        }
        Some(Self { path: path.into(), is_folder: metadata.is_dir(), mode })
    }

    /// Makes the stand-in inside `layer`, which lies over the real folder `top`.
    pub fn make(&self, top: &Path, layer: &Path) {
        let place = relocate(&self.path, top, layer);
        let made = if self.is_folder { fs::create_dir_all(&place) } else { files::copy_file(&self.path, &place) };
        if made.and_then(|()| fs::set_permissions(&place, Permissions::from_mode(self.mode))).is_err() {
            // Half a copy must not hide the real file, which can at least be read.
            files::remove(&place);
        }
    }
}

fn own_access_as_owner_bits(path: &Path) -> u32 {
    let bit_if = |access: Access, bit: u32| if rustix::fs::access(path, access).is_ok() { bit } else { 0 };
    bit_if(Access::READ_OK, 0o400) | bit_if(Access::WRITE_OK, 0o200) | bit_if(Access::EXEC_OK, 0o100)
}
