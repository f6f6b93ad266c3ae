//! Finds the reports in files, folders, gzip and zip. Nothing is ever extracted, so no name in an archive
//! leads anywhere, and no link in a folder is followed.

use super::input::{LARGEST_FILE, peek};
use anyhow::{Result, anyhow, ensure};
use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

const DEEPEST: u8 = 3;

pub struct Found<'a> {
    pub name: &'a str,
    /// The user named this very file, rather than a folder or an archive around it.
    pub is_named: bool,
    pub content: Result<&'a mut dyn Read>,
    /// Set once the content has been read to a point at which its gzip data stops short.
    pub is_cut_off: &'a Cell<bool>,
}

fn refuse(name: &str, is_named: bool, error: anyhow::Error, visit: &mut dyn FnMut(Found)) {
    visit(Found { name, is_named, content: Err(error), is_cut_off: &Cell::new(false) });
}

/// `-` is standard input.
pub fn each(path: &Path, visit: &mut dyn FnMut(Found)) {
    let mut open = |name: &str, is_named, file: Result<File>| {
        if let Err(error) = file.and_then(|file| in_file(name, is_named, file, 0, visit)) {
            refuse(name, is_named, error, visit);
        }
    };
    if path.is_dir() {
        let walk = ignore::WalkBuilder::new(path)
            .standard_filters(false)
            .filter_entry(|it| it.file_name() != ".git")
            .sort_by_file_name(Ord::cmp)
            .build();
        for entry in walk {
            match entry {
                Ok(entry) if !entry.file_type().is_some_and(|it| it.is_file()) => {}
                Ok(entry) => {
                    // The kernel's files claim to be empty, and reading one may never end.
                    let is_empty = entry.metadata().is_ok_and(|it| it.len() == 0);
                    let file = File::open(if is_empty { Path::new("/dev/null") } else { entry.path() });
                    open(&entry.path().to_string_lossy(), false, file.map_err(Into::into))
                }
                Err(error) => open(&path.to_string_lossy(), true, Err(error.into())),
            }
        }
    } else if path == Path::new("-") {
        open("-", true, spool(io::stdin()));
    } else {
        let file = File::open(path).map_err(|error| anyhow!("cannot open it: {error}"));
        open(&path.to_string_lossy(), true, file.and_then(|file| if path.is_file() { Ok(file) } else { spool(file) }));
    }
}

/// A zip is read from its end, and a slow pipe must not hold the store's lock.
fn spool(stream: impl Read) -> Result<File> {
    let mut file = tempfile::tempfile()?;
    ensure!(
        io::copy(&mut stream.take(LARGEST_FILE + 1), &mut file)? <= LARGEST_FILE,
        "it is larger than the limit of 4 GiB"
    );
    file.rewind()?;
    Ok(file)
}

fn in_file(name: &str, is_named: bool, mut file: File, depth: u8, visit: &mut dyn FnMut(Found)) -> Result<()> {
    let is_zip = peek(&mut file, 4)?.0.starts_with(b"PK");
    file.rewind()?;
    if !is_zip {
        return in_stream(name, is_named, &mut file, &Cell::new(false), depth, visit);
    }
    let mut zip = zip::ZipArchive::new(io::BufReader::new(file))?;
    for index in 0..zip.len() {
        let name = format!("{name}!{}", zip.name_for_index(index).unwrap_or_default());
        let read = zip.by_index(index).map_err(Into::into).and_then(|mut entry| {
            ensure!(entry.size() <= LARGEST_FILE, "it is larger than the limit of 4 GiB");
            if entry.is_file() {
                in_stream(&name, false, &mut entry, &Cell::new(false), depth + 1, visit)
            } else {
                Ok(())
            }
        });
        if let Err(error) = read {
            refuse(&name, false, error, visit);
        }
    }
    Ok(())
}

fn in_stream(
    name: &str,
    is_named: bool,
    stream: &mut dyn Read,
    is_cut_off: &Cell<bool>,
    depth: u8,
    visit: &mut dyn FnMut(Found),
) -> Result<()> {
    ensure!(depth <= DEEPEST, "archives are nested more than {DEEPEST} deep");
    let (magic, mut stream) = peek(stream, 4)?;
    match magic[..] {
        [0x1f, 0x8b, ..] => {
            let decoder = flate2::read::MultiGzDecoder::new(stream);
            in_stream(name, is_named, &mut Gzip { decoder, is_cut_off }, is_cut_off, depth + 1, visit)
        }
        [b'P', b'K', 3, 4] => in_file(name, is_named, spool(stream)?, depth, visit),
        _ => {
            visit(Found { name, is_named, content: Ok(&mut stream), is_cut_off });
            Ok(())
        }
    }
}

/// Ends where its data stops short, so that the records before that are kept.
struct Gzip<'a, R> {
    decoder: R,
    is_cut_off: &'a Cell<bool>,
}

impl<R: Read> Read for Gzip<'_, R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(into).or_else(|error| {
            if error.kind() != io::ErrorKind::UnexpectedEof {
                return Err(io::Error::other(format!("the gzip data is damaged ({error}). Download it again")));
            }
            self.is_cut_off.set(true);
            Ok(0)
        })
    }
}
