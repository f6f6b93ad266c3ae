//! Turns the bytes of a file or of a program's output into text.

use std::borrow::Cow;

/// Reads bytes as UTF-8, or as UTF-16 if a byte order mark says so. The mark is dropped.
///
/// Bytes that are not valid become U+FFFD. A file in an older encoding such as Latin-1 therefore keeps its lines and
/// its ASCII, which is all of its code. Valid UTF-8 is borrowed, not copied.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(bytes);
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf8_is_borrowed_with_or_without_a_byte_order_mark() {
        assert!(matches!(decode("café".as_bytes()), Cow::Borrowed("café")));
        assert!(matches!(decode("\u{feff}café".as_bytes()), Cow::Borrowed("café")));
    }

    #[test]
    fn a_byte_order_mark_selects_utf16() {
        let units = || "\u{feff}café 漢".encode_utf16();
        let little_endian: Vec<u8> = units().flat_map(u16::to_le_bytes).collect();
        let big_endian: Vec<u8> = units().flat_map(u16::to_be_bytes).collect();
        assert_eq!(decode(&little_endian), "café 漢");
        assert_eq!(decode(&big_endian), "café 漢");
    }

    #[test]
    fn latin1_keeps_its_lines_and_its_ascii() {
        assert_eq!(decode(b"# caf\xe9\nsleep(1)\n"), "# caf\u{fffd}\nsleep(1)\n");
    }
}
