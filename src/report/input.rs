//! A report's bytes as UTF-8 text, within fixed limits, with a count of lines for errors.

use anyhow::Result;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::rc::Rc;

pub const LARGEST_RECORD: u64 = 16 << 20;
pub const LARGEST_FILE: u64 = 4 << 30;
const HEAD: u64 = 64 << 10;

/// The bytes read since a record began. Shared, because a parser may own the input while it reads.
#[derive(Clone, Default)]
pub struct Meter(Rc<Cell<u64>>);

impl Meter {
    pub fn begin_record(&self) {
        self.0.set(0);
    }
}

pub struct Input<'a> {
    /// The start of the text, to tell the format by.
    pub head: String,
    pub meter: Meter,
    text: BufReader<Box<dyn Read + 'a>>,
    total: u64,
    newlines: u64,
    at_line_start: bool,
    /// Of the text, so that a report is the same one whatever it was packed in.
    digest: blake3::Hasher,
    /// The bytes in the buffer that have been consumed but not yet counted and hashed.
    consumed: usize,
}

/// A byte order mark outranks this, and UTF-8 is the default.
fn declared_encoding(head: &[u8]) -> Option<&'static Encoding> {
    match head {
        [1..=127, 0, ..] => Some(encoding_rs::UTF_16LE),
        [0, 1..=127, ..] => Some(encoding_rs::UTF_16BE),
        _ => {
            let prolog = String::from_utf8_lossy(head.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?);
            let label = prolog.split_once("encoding=")?.1.split(['"', '\'']).nth(1)?;
            Encoding::for_label(label.as_bytes()).filter(|encoding| encoding.is_ascii_compatible())
        }
    }
}

/// Reads the start of a stream, and gives the whole stream back.
pub fn peek<'a>(mut stream: impl Read + 'a, length: u64) -> io::Result<(Vec<u8>, impl Read + 'a)> {
    let mut head = Vec::new();
    stream.by_ref().take(length).read_to_end(&mut head)?;
    Ok((head.clone(), Cursor::new(head).chain(stream)))
}

impl<'a> Input<'a> {
    pub fn new(bytes: impl Read + 'a) -> Result<Self> {
        let (head, bytes) = peek(bytes, 200)?;
        let encoding = declared_encoding(&head).or(Some(encoding_rs::UTF_8));
        let decoded =
            DecodeReaderBytesBuilder::new().encoding(encoding).bom_override(true).strip_bom(true).build(bytes);
        let (head, text) = peek(decoded, HEAD)?;
        let (meter, total, newlines, digest, consumed) = Default::default();
        let text = BufReader::with_capacity(HEAD as usize, Box::new(text) as _);
        Ok(Self {
            head: String::from_utf8_lossy(&head).into(),
            meter,
            text,
            total,
            newlines,
            at_line_start: true,
            digest,
            consumed,
        })
    }

    fn settle(&mut self) {
        let bytes = &self.text.buffer()[..self.consumed];
        self.newlines += memchr::memchr_iter(b'\n', bytes).count() as u64;
        self.at_line_start = bytes.last().map_or(self.at_line_start, |&byte| byte == b'\n');
        self.total += bytes.len() as u64;
        self.digest.update(bytes);
        self.text.consume(std::mem::take(&mut self.consumed));
    }

    /// The line of the last byte that was read.
    pub fn line(&mut self) -> u64 {
        self.settle();
        (self.newlines + u64::from(!self.at_line_start)).max(1)
    }

    pub fn digest(&mut self) -> String {
        self.settle();
        self.digest.finalize().to_hex().to_string()
    }

    /// Calls `each` for every line that is not blank, and says whether a newline ended it.
    pub fn lines(&mut self, mut each: impl FnMut(&str, bool) -> Result<()>) -> Result<()> {
        let mut line = String::new();
        loop {
            self.meter.begin_record();
            line.clear();
            if self.read_line(&mut line)? == 0 {
                return Ok(());
            }
            if !line.trim().is_empty() {
                each(line.trim_end(), line.ends_with('\n'))?;
            }
        }
    }
}

impl BufRead for Input<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.meter.0.get() > LARGEST_RECORD {
            return Err(io::Error::other("a record is larger than the limit of 16 MiB"));
        }
        if self.consumed == self.text.buffer().len() {
            self.settle();
            if self.total > LARGEST_FILE {
                return Err(io::Error::other("the file is larger than the limit of 4 GiB"));
            }
            self.text.fill_buf()?;
        }
        Ok(&self.text.buffer()[self.consumed..])
    }

    fn consume(&mut self, length: usize) {
        self.consumed += length;
        self.meter.0.set(self.meter.0.get() + length as u64);
    }
}

impl Read for Input<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(into)?;
        self.consume(length);
        Ok(length)
    }
}
