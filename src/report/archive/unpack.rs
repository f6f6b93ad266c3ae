//! Goes through the layers of gzip, tar and zip around a file's content.

use super::expansion::{ExpansionLimit, Limited};
use super::signature::{Packing, SIGNATURE_BYTES};
use super::{Entry, Found, Visit, spool};
use crate::model::text;
use crate::report::format::Unrecognised;
use crate::report::input::{FILE_TOO_LARGE, LARGEST_FILE};
use crate::report::transcode::peek;
use anyhow::{Result, anyhow, ensure};
use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use zip::ZipArchive;

const DEEPEST_NESTING: u8 = 3;

/// An archive up to this size is unpacked once without being parsed, to see whether it meets the limit. That is many
/// times quicker than importing as much as the limit allows. A larger archive meets the limit as it is read.
const LARGEST_ARCHIVE_MEASURED_FIRST: u64 = 2 << 20;

/// A tar ends with blocks of zeros, and the padding after an entry is shorter than one block.
const TAR_BLOCK_BYTES: usize = 512;

/// A tar sets no limit to the length of a name.
const WIDEST_ENTRY_NAME: usize = 4096;

/// Visits a file on the disk, or what is packed in it. All of that shares one limit on its unpacked size.
pub fn file(entry: Entry, mut file: File, visit: Visit) -> Result<()> {
    let size = file.metadata()?.len();
    let packing = Packing::of(&peek(&file, SIGNATURE_BYTES)?.0);
    if packing != Packing::Plain && size <= LARGEST_ARCHIVE_MEASURED_FIRST {
        let limit = ExpansionLimit::for_size(size);
        // Any other fault is met again when the archive is read, and is reported then.
        let _ = Unpacker { limit: &limit, visit: &mut discard }.file(entry, packing, &mut file);
        limit.check()?;
    }
    Unpacker { limit: &ExpansionLimit::for_size(size), visit }.file(entry, packing, &mut file)
}

fn discard(found: Found) {
    if let Ok(content) = found.content {
        let _ = io::copy(content, &mut io::sink());
    }
}

struct Unpacker<'a> {
    limit: &'a ExpansionLimit,
    visit: Visit<'a>,
}

impl Unpacker<'_> {
    fn file(&mut self, entry: Entry, packing: Packing, file: &mut File) -> Result<()> {
        file.rewind()?;
        if packing == Packing::Zip { self.zip(entry, file) } else { self.stream(entry, file, &Cell::new(false)) }
    }

    fn stream(&mut self, entry: Entry, stream: &mut dyn Read, is_cut_off: &Cell<bool>) -> Result<()> {
        ensure!(entry.depth <= DEEPEST_NESTING, "archives are nested more than {DEEPEST_NESTING} deep");
        if entry.is_unrelated() {
            return Err(Unrecognised::Other.into());
        }
        let (start, mut stream) = peek(stream, SIGNATURE_BYTES)?;
        match Packing::of(&start) {
            Packing::Gzip => {
                let gzip = Gzip { decoder: flate2::read::MultiGzDecoder::new(stream), is_cut_off, limit: self.limit };
                let inner = Entry { depth: entry.depth + 1, is_in_gzip: true, ..entry };
                self.stream(inner, &mut Limited { unpacked: gzip, limit: self.limit }, is_cut_off)
            }
            Packing::Tar => self.tar(entry, &mut stream, is_cut_off),
            Packing::Zip => self.zip(entry, &spool(stream)?),
            Packing::Unopened(kind) => Err(Unrecognised::Archive { kind }.into()),
            Packing::Plain => {
                let content: Result<&mut dyn Read> = Ok(&mut stream);
                (self.visit)(Found { name: entry.name, is_named: entry.is_named, content, is_cut_off });
                Ok(())
            }
        }
    }

    fn zip(&mut self, entry: Entry, file: &File) -> Result<()> {
        let mut zip = ZipArchive::new(BufReader::new(file))?;
        let is_trace = zip.file_names().any(is_playwright_trace);
        for index in 0..zip.len() {
            // The entries after the one that met the limit cannot be read either, and that has to be said.
            self.limit.check()?;
            let own_name = zip.name_for_index(index).unwrap_or_default();
            if is_trace && own_name.starts_with("resources/") {
                continue;
            }
            let name = format!("{}!{own_name}", entry.name);
            let inner = Entry { name: &name, is_named: false, depth: entry.depth + 1, is_in_gzip: false };
            if let Err(error) = self.zip_entry(inner, &mut zip, index) {
                inner.refuse(error, self.visit);
            }
        }
        Ok(())
    }

    fn zip_entry(&mut self, entry: Entry, zip: &mut ZipArchive<BufReader<&File>>, index: usize) -> Result<()> {
        let packed = zip.by_index(index)?;
        ensure!(packed.size() <= LARGEST_FILE, FILE_TOO_LARGE);
        if packed.is_symlink() {
            return Err(Unrecognised::Link { target: None }.into());
        }
        if packed.is_dir() {
            return Ok(());
        }
        self.stream(entry, &mut Limited { unpacked: packed, limit: self.limit }, &Cell::new(false))
    }

    fn tar(&mut self, entry: Entry, stream: &mut dyn Read, is_cut_off: &Cell<bool>) -> Result<()> {
        let mut tar = tar::Archive::new(TrailingZeros { stream, count: 0 });
        // Tars that were joined with `cat` have the zeros that end one before the entries of the next.
        tar.set_ignore_zeros(true);
        // A tar and the gzip around it count as one archive.
        let depth = entry.depth + u8::from(!entry.is_in_gzip);
        for packed in tar.entries()? {
            self.limit.check()?;
            let packed =
                packed.map_err(|error| anyhow!("the tar is damaged or cut off ({error}). Download it again"))?;
            let own_name = text::fit(&String::from_utf8_lossy(&packed.path_bytes()), WIDEST_ENTRY_NAME);
            let name = format!("{}!{}", entry.name, own_name.trim_start_matches("./"));
            let inner = Entry { name: &name, is_named: false, depth, is_in_gzip: false };
            if let Err(error) = self.tar_entry(inner, packed) {
                inner.refuse(error, self.visit);
            }
        }
        let has_end = tar.into_inner().count >= TAR_BLOCK_BYTES && !is_cut_off.get();
        ensure!(has_end, "the tar is cut off, so files may be missing from it. Download it again");
        Ok(())
    }

    fn tar_entry(&mut self, entry: Entry, mut packed: tar::Entry<impl Read>) -> Result<()> {
        ensure!(packed.size() <= LARGEST_FILE, FILE_TOO_LARGE);
        let is_cut_off = &Cell::new(false);
        match packed.header().entry_type() {
            tar::EntryType::Regular | tar::EntryType::Continuous => self.stream(entry, &mut packed, is_cut_off),
            // The holes in a sparse file take no room in the tar, so they are an expansion too.
            tar::EntryType::GNUSparse => {
                self.stream(entry, &mut Limited { unpacked: packed, limit: self.limit }, is_cut_off)
            }
            tar::EntryType::Symlink => Err(Unrecognised::Link { target: None }.into()),
            // Folders and devices have no content, and that of a hard link has come under another name.
            _ => Ok(()),
        }
    }
}

/// Whether an entry shows its zip to be a Playwright trace, whose resources are whatever the browser loaded.
fn is_playwright_trace(name: &str) -> bool {
    !name.contains('/') && (name == "test.trace" || name.ends_with("trace.trace"))
}

/// Counts the zeros at the end of what has been read. Only they tell a whole tar from one that was cut between
/// two entries.
struct TrailingZeros<'a> {
    stream: &'a mut dyn Read,
    count: usize,
}

impl Read for TrailingZeros<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer)?;
        let zeros = buffer[..length].iter().rev().take_while(|&&byte| byte == 0).count();
        self.count = if zeros == length { self.count.saturating_add(zeros) } else { zeros };
        Ok(length)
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
