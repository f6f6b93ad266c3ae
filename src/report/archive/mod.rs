//! Finds the files that may be reports in a folder, a gzip, a zip or standard input.
//!
//! Nothing is extracted, so no name in an archive leads anywhere. No link in a folder is followed.

mod expansion;

use super::input::{FILE_TOO_LARGE, LARGEST_FILE};
use super::transcode::peek;
use anyhow::{Result, anyhow, ensure};
use expansion::{ExpansionLimit, Limited};
use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;
use zip::ZipArchive;

const DEEPEST_NESTING: u8 = 3;

/// An archive up to this size is unpacked once without being parsed, to see whether it meets the limit. That is many
/// times quicker than importing as much as the limit allows. A larger archive meets the limit as it is read.
const LARGEST_ARCHIVE_MEASURED_FIRST: u64 = 2 << 20;

const MAGIC_BYTES: u64 = 4;
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const ZIP_MAGIC: &[u8] = b"PK";
/// How a zip begins if it has any entry.
const ZIP_ENTRY_MAGIC: &[u8] = b"PK\x03\x04";

/// A file that may be a report.
pub struct Found<'a> {
    /// Its path. A `!` separates the path of a zip from the name of an entry in it.
    pub name: &'a str,
    /// The user named this very file, rather than a folder or a zip around it.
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
    visit_file(Entry { name: &name, is_named: true, depth: 0 }, open(path), visit);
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
        let child = match child {
            Ok(child) => child,
            Err(error) => {
                Entry { name: &folder.to_string_lossy(), is_named: true, depth: 0 }.refuse(error.into(), visit);
                continue;
            }
        };
        if child.file_type().is_some_and(|kind| kind.is_file()) {
            // The kernel's files claim to be empty, and reading one of them may never end.
            let is_empty = child.metadata().is_ok_and(|metadata| metadata.len() == 0);
            let file = File::open(if is_empty { Path::new("/dev/null") } else { child.path() });
            let name = child.path().to_string_lossy();
            visit_file(Entry { name: &name, is_named: false, depth: 0 }, file.map_err(Into::into), visit);
        }
    }
}

fn visit_file(entry: Entry, file: Result<File>, visit: Visit) {
    if let Err(error) = file.and_then(|file| unpack(entry, file, visit)) {
        entry.refuse(error, visit);
    }
}

/// Visits a file on the disk, or what is packed in it. All of that shares one limit on its unpacked size.
fn unpack(entry: Entry, mut file: File, visit: Visit) -> Result<()> {
    let size = file.metadata()?.len();
    let (magic, _) = peek(&file, MAGIC_BYTES)?;
    let is_archive = magic.starts_with(ZIP_MAGIC) || magic.starts_with(GZIP_MAGIC);
    if is_archive && size <= LARGEST_ARCHIVE_MEASURED_FIRST {
        let limit = ExpansionLimit::for_size(size);
        // Any other fault is met again when the archive is read, and is reported then.
        let _ = Unpacker { limit: &limit, visit: &mut discard }.file(entry, &magic, &mut file);
        limit.check()?;
    }
    Unpacker { limit: &ExpansionLimit::for_size(size), visit }.file(entry, &magic, &mut file)
}

fn discard(found: Found) {
    if let Ok(content) = found.content {
        let _ = io::copy(content, &mut io::sink());
    }
}

/// A file on the disk or in an archive.
#[derive(Clone, Copy)]
struct Entry<'a> {
    name: &'a str,
    is_named: bool,
    /// How many archives are around it.
    depth: u8,
}

impl Entry<'_> {
    fn refuse(self, error: anyhow::Error, visit: Visit) {
        visit(Found { name: self.name, is_named: self.is_named, content: Err(error), is_cut_off: &Cell::new(false) });
    }
}

struct Unpacker<'a> {
    limit: &'a ExpansionLimit,
    visit: Visit<'a>,
}

impl Unpacker<'_> {
    /// `magic` is the file's first bytes.
    fn file(&mut self, entry: Entry, magic: &[u8], file: &mut File) -> Result<()> {
        file.rewind()?;
        if magic.starts_with(ZIP_MAGIC) { self.zip(entry, file) } else { self.stream(entry, file, &Cell::new(false)) }
    }

    fn zip(&mut self, entry: Entry, file: &File) -> Result<()> {
        let mut zip = ZipArchive::new(BufReader::new(file))?;
        for index in 0..zip.len() {
            // The entries after the one that met the limit cannot be read either, and that has to be said.
            self.limit.check()?;
            let name = format!("{}!{}", entry.name, zip.name_for_index(index).unwrap_or_default());
            let inner = Entry { name: &name, is_named: false, depth: entry.depth + 1 };
            if let Err(error) = self.zip_entry(inner, &mut zip, index) {
                inner.refuse(error, self.visit);
            }
        }
        Ok(())
    }

    fn zip_entry(&mut self, entry: Entry, zip: &mut ZipArchive<BufReader<&File>>, index: usize) -> Result<()> {
        let packed = zip.by_index(index)?;
        ensure!(packed.size() <= LARGEST_FILE, FILE_TOO_LARGE);
        if !packed.is_file() {
            return Ok(());
        }
        self.stream(entry, &mut Limited { unpacked: packed, limit: self.limit }, &Cell::new(false))
    }

    fn stream(&mut self, entry: Entry, stream: &mut dyn Read, is_cut_off: &Cell<bool>) -> Result<()> {
        ensure!(entry.depth <= DEEPEST_NESTING, "archives are nested more than {DEEPEST_NESTING} deep");
        let (magic, mut stream) = peek(stream, MAGIC_BYTES)?;
        if magic.starts_with(GZIP_MAGIC) {
            let gzip = Gzip { decoder: flate2::read::MultiGzDecoder::new(stream), is_cut_off, limit: self.limit };
            let inner = Entry { depth: entry.depth + 1, ..entry };
            self.stream(inner, &mut Limited { unpacked: gzip, limit: self.limit }, is_cut_off)
        } else if magic == ZIP_ENTRY_MAGIC {
            self.zip(entry, &spool(stream)?)
        } else {
            (self.visit)(Found { name: entry.name, is_named: entry.is_named, content: Ok(&mut stream), is_cut_off });
            Ok(())
        }
    }
}

/// A gzip stream that simply ends where its data stops short, so that the records before that point are kept.
struct Gzip<'a, R> {
    decoder: R,
    is_cut_off: &'a Cell<bool>,
    limit: &'a ExpansionLimit,
}

impl<R: Read> Read for Gzip<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.decoder.read(buffer) {
            Ok(length) => Ok(length),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                self.is_cut_off.set(true);
                Ok(0)
            }
            Err(error) => {
                // An archive around this one may have met the limit, which is no damage.
                self.limit.check()?;
                Err(io::Error::other(format!("the gzip data is damaged ({error}). Download it again")))
            }
        }
    }
}
