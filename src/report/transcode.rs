//! Turns a stream of bytes into a stream of UTF-8.
//!
//! This is [`crate::model::encoding::decode`] for input that is too large to hold: a byte order mark picks the
//! encoding, UTF-8 is the default, and invalid bytes become U+FFFD. In addition, XML and JSON each have a standard
//! way to state an encoding without a mark, and that is honoured.

use crate::model::encoding::decode;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use quick_xml::events::Event;
use std::io::{self, Cursor, Read};

/// Enough for any XML declaration.
const DECLARATION_BYTES: u64 = 200;

pub fn to_utf8<'a>(bytes: impl Read + 'a) -> io::Result<impl Read + 'a> {
    let (start, bytes) = peek(bytes, DECLARATION_BYTES)?;
    let encoding = stated_encoding(&start).unwrap_or(encoding_rs::UTF_8);
    Ok(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).bom_override(true).strip_bom(true).build(bytes))
}

/// Reads the start of a stream. Returns that start, and a stream that gives all of the bytes again.
pub fn peek<'a>(mut stream: impl Read + 'a, length: u64) -> io::Result<(Vec<u8>, impl Read + 'a)> {
    let mut start = Vec::new();
    stream.by_ref().take(length).read_to_end(&mut start)?;
    Ok((start.clone(), Cursor::new(start).chain(stream)))
}

/// A report begins with an ASCII character, so a zero beside that character means UTF-16 (appendix F of XML 1.0,
/// and section 3 of RFC 4627 for JSON). Otherwise only an XML declaration can name an encoding.
fn stated_encoding(start: &[u8]) -> Option<&'static Encoding> {
    match start {
        [1..=127, 0, ..] => Some(encoding_rs::UTF_16LE),
        [0, 1..=127, ..] => Some(encoding_rs::UTF_16BE),
        _ => declared_encoding(&decode(start)),
    }
}

fn declared_encoding(start: &str) -> Option<&'static Encoding> {
    let Ok(Event::Decl(declaration)) = quick_xml::Reader::from_str(start).read_event() else { return None };
    let label = declaration.encoding()?.ok()?;
    // A declaration that could be read byte by byte is not in UTF-16, whatever it says. .NET writes such files.
    Encoding::for_label(label.as_bytes()).filter(|encoding| encoding.is_ascii_compatible())
}
