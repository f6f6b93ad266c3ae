//! The text of one report as a stream. It enforces the limits on size, and counts lines for error messages.

use super::transcode::{peek, to_utf8};
use crate::model::encoding::decode;
use anyhow::Result;
use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};
use std::rc::Rc;

/// A record is what a reader holds in memory at once: a line, a tag or text in XML, or an element of a JSON list.
const LARGEST_RECORD: u64 = 16 << 20;
const RECORD_TOO_LARGE: &str = "a record is larger than the limit of 16 MiB";

pub const LARGEST_FILE: u64 = 4 << 30;
pub const FILE_TOO_LARGE: &str = "it is larger than the limit of 4 GiB";

/// A file with more white space than this may have content beyond the part that has been looked at.
const MOST_BYTES_IN_BLANK_FILE: usize = 1024;

const HEAD_BYTES: u64 = 64 << 10;
const BUFFER_BYTES: usize = 64 << 10;

/// Counts the bytes that have been read. Clones share the count, because a parser may own the input while it reads.
#[derive(Clone, Default)]
pub struct Meter {
    counts: Rc<Counts>,
}

#[derive(Default)]
struct Counts {
    read: Cell<u64>,
    before_record: Cell<u64>,
}

impl Meter {
    /// Starts the count towards the limit on a record again.
    pub fn begin_record(&self) {
        self.counts.before_record.set(self.bytes_read());
    }

    pub fn bytes_read(&self) -> u64 {
        self.counts.read.get()
    }

    fn bytes_in_record(&self) -> u64 {
        self.bytes_read() - self.counts.before_record.get()
    }

    fn add(&self, bytes: usize) {
        self.counts.read.set(self.bytes_read() + bytes as u64);
    }
}

pub struct Input<'a> {
    /// The start of the text, from which its format can be told.
    pub head: String,
    pub(super) meter: Meter,
    text: BufReader<Box<dyn Read + 'a>>,
    /// How many bytes at the front of the buffer a reader has consumed. The JSON parser takes one byte at a time, so
    /// lines are counted and bytes are hashed later, a whole buffer at once.
    consumed: usize,
    newlines: u64,
    is_at_line_start: bool,
    hasher: blake3::Hasher,
}

impl<'a> Input<'a> {
    pub fn new(bytes: impl Read + 'a) -> Result<Self> {
        let (head, text) = peek(to_utf8(bytes)?, HEAD_BYTES)?;
        Ok(Self {
            head: decode(&head).into_owned(),
            meter: Meter::default(),
            text: BufReader::with_capacity(BUFFER_BYTES, Box::new(text)),
            consumed: 0,
            newlines: 0,
            is_at_line_start: true,
            hasher: blake3::Hasher::new(),
        })
    }

    /// Whether the file holds nothing but white space.
    pub fn is_blank(&self) -> bool {
        self.head.len() < MOST_BYTES_IN_BLANK_FILE && self.head.trim().is_empty()
    }

    /// The number of the line that holds the last byte that was read.
    pub fn line(&mut self) -> u64 {
        self.account_for_consumed();
        if self.is_at_line_start { self.newlines.max(1) } else { self.newlines + 1 }
    }

    /// A digest of the text that has been read. It is the same whatever the report was packed or encoded in.
    pub fn digest(&mut self) -> String {
        self.account_for_consumed();
        self.hasher.finalize().to_hex().to_string()
    }

    /// Calls `visit` with each line that is not blank, and with whether a newline ended that line.
    pub fn lines(&mut self, mut visit: impl FnMut(&str, bool) -> Result<()>) -> Result<()> {
        let mut line = String::new();
        loop {
            self.meter.begin_record();
            line.clear();
            if self.read_line(&mut line)? == 0 {
                return Ok(());
            }
            let content = line.trim_end();
            if !content.is_empty() {
                visit(content, line.ends_with('\n'))?;
            }
        }
    }

    fn account_for_consumed(&mut self) {
        let bytes = &self.text.buffer()[..self.consumed];
        self.newlines += memchr::memchr_iter(b'\n', bytes).count() as u64;
        if let Some(&last) = bytes.last() {
            self.is_at_line_start = last == b'\n';
        }
        self.hasher.update(bytes);
        self.text.consume(self.consumed);
        self.consumed = 0;
    }

    fn refill(&mut self) -> io::Result<()> {
        self.account_for_consumed();
        if self.meter.bytes_read() > LARGEST_FILE {
            return Err(io::Error::other(FILE_TOO_LARGE));
        }
        self.text.fill_buf().map(drop)
    }
}

impl BufRead for Input<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.meter.bytes_in_record() > LARGEST_RECORD {
            return Err(io::Error::other(RECORD_TOO_LARGE));
        }
        if self.consumed == self.text.buffer().len() {
            self.refill()?;
        }
        Ok(&self.text.buffer()[self.consumed..])
    }

    fn consume(&mut self, length: usize) {
        self.consumed += length;
        self.meter.add(length);
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}
