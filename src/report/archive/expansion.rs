//! Limits how much an archive may unpack to, because a small one can hold gigabytes.

use std::cell::Cell;
use std::io::{self, Read};

/// An archive may unpack to this many times its size. Only data that repeats itself packs so well.
const MOST_EXPANSION: u64 = 200;

/// An archive may unpack to this many MiB, however small it is.
const ALWAYS_ALLOWED_MIB: u64 = 64;

/// How much may be unpacked from one file on the disk, over all of its entries and layers.
pub struct ExpansionLimit {
    most_bytes: u64,
    unpacked_bytes: Cell<u64>,
}

impl ExpansionLimit {
    pub fn for_size(packed_bytes: u64) -> Self {
        let most_bytes = packed_bytes.saturating_mul(MOST_EXPANSION).max(ALWAYS_ALLOWED_MIB << 20);
        Self { most_bytes, unpacked_bytes: Cell::new(0) }
    }

    fn add(&self, bytes: usize) {
        self.unpacked_bytes.set(self.unpacked_bytes.get() + bytes as u64);
    }

    pub fn check(&self) -> io::Result<()> {
        if self.unpacked_bytes.get() <= self.most_bytes {
            return Ok(());
        }
        Err(io::Error::other(format!(
            "the archive unpacks to more than {ALWAYS_ALLOWED_MIB} MiB and more than {MOST_EXPANSION} times its size, \
             which is the limit. If you trust it, unpack it and import the files"
        )))
    }
}

/// Unpacked bytes, which count towards a limit as they are read.
pub struct Limited<'a, R> {
    pub unpacked: R,
    pub limit: &'a ExpansionLimit,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.unpacked.read(buffer)?;
        self.limit.add(length);
        self.limit.check()?;
        Ok(length)
    }
}
