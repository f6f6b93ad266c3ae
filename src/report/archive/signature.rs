//! Tells what a file is packed in from its first bytes.

/// Enough to reach the mark in a tar's first header.
pub const SIGNATURE_BYTES: u64 = 262;

const TAR_MARK: &[u8] = b"ustar";
const TAR_MARK_OFFSET: usize = 257;

/// A zip begins with an entry, or with its index if it has none.
const ZIP_STARTS: [&[u8]; 2] = [b"PK\x03\x04", b"PK\x05\x06"];
const GZIP_START: &[u8] = b"\x1f\x8b";

const UNOPENED: [(&[u8], &str); 6] = [
    (b"\xfd7zXZ\0", "xz"),
    (b"BZh", "bzip2"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"\x04\x22\x4d\x18", "lz4"),
    (b"7z\xbc\xaf\x27\x1c", "7z"),
    (b"Rar!\x1a\x07", "RAR"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    Plain,
    Gzip,
    Tar,
    Zip,
    /// A kind of archive that flakelab only knows by name.
    Unopened(&'static str),
}

impl Packing {
    pub fn of(start: &[u8]) -> Self {
        if start.starts_with(GZIP_START) {
            return Self::Gzip;
        }
        if ZIP_STARTS.iter().any(|mark| start.starts_with(mark)) {
            return Self::Zip;
        }
        // A tar begins with a name, which is padded with zeros. Text that happens to have the mark has none.
        if start.get(TAR_MARK_OFFSET..) == Some(TAR_MARK) && start.contains(&0) {
            return Self::Tar;
        }
        let unopened = UNOPENED.iter().find(|(mark, _)| start.starts_with(mark));
        unopened.map_or(Self::Plain, |(_, kind)| Self::Unopened(kind))
    }
}
