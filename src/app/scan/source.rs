//! Reads source files, leaving out those that are too large or are not text.

use crate::model::encoding;
use std::borrow::Cow;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

const MAX_MEBIBYTES: u64 = 2;
const MAX_BYTES: u64 = MAX_MEBIBYTES << 20;

/// Why a file was not scanned.
#[derive(Clone, Debug)]
pub enum SkipReason {
    TooLarge,
    Binary,
    /// Reading the file or comparing it with its old version failed, with this message.
    Failed(String),
}

impl fmt::Display for SkipReason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TooLarge => write!(formatter, "it is larger than {MAX_MEBIBYTES} MiB"),
            Self::Binary => formatter.write_str("it is binary"),
            Self::Failed(message) => formatter.write_str(message),
        }
    }
}

/// The bytes of a source file as text.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, SkipReason> {
    if bytes.len() as u64 > MAX_BYTES {
        return Err(SkipReason::TooLarge);
    }
    let text = encoding::decode(bytes);
    if text.contains('\0') { Err(SkipReason::Binary) } else { Ok(text) }
}

/// The bytes of a file, or `None` if it is gone or is a link, a folder or a device.
///
/// Of a file that is too large, only enough is read for [`decode`] to refuse it.
pub fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let size = match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_file() => metadata.len(),
        Ok(_) => return Ok(None),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        Err(error) => return Err(error),
    };
    let mut bytes = Vec::with_capacity(size.min(MAX_BYTES) as usize + 1);
    File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}
