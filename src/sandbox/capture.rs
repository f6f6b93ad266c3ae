//! Keeps the start and the end of a job's output, however long it is.

use crate::model::encoding::decode;
use std::collections::VecDeque;

const HEAD_BYTES: usize = 16 * 1024;
const TAIL_BYTES: usize = 48 * 1024;

#[derive(Default)]
pub struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total_bytes: u64,
}

impl Capture {
    pub fn push(&mut self, bytes: &[u8]) {
        self.total_bytes += bytes.len() as u64;

        let room_in_head = HEAD_BYTES - self.head.len();
        let (for_head, rest) = bytes.split_at(bytes.len().min(room_in_head));
        self.head.extend(for_head);

        let for_tail = &rest[rest.len().saturating_sub(TAIL_BYTES)..];
        self.tail.extend(for_tail);
        let excess = self.tail.len().saturating_sub(TAIL_BYTES);
        self.tail.drain(..excess);
    }

    pub fn into_text(self) -> String {
        let left_out = self.total_bytes - (self.head.len() + self.tail.len()) as u64;
        let mut bytes = self.head;
        if left_out > 0 {
            bytes.extend(format!("\n[… {left_out} bytes left out …]\n").bytes());
        }
        bytes.extend(self.tail);
        decode(&bytes).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_output_is_kept_whole() {
        let mut capture = Capture::default();
        capture.push(&[b'a'; HEAD_BYTES - 1]);
        capture.push("é and \u{0}".as_bytes());
        assert_eq!(capture.into_text(), "a".repeat(HEAD_BYTES - 1) + "é and \u{0}");
    }

    #[test]
    fn long_output_keeps_both_ends_and_says_what_is_missing() {
        let mut capture = Capture::default();
        capture.push(b"first");
        for _ in 0..100 {
            capture.push(&[b'.'; 10_000]);
        }
        capture.push(b"last");

        let text = capture.into_text();
        assert!(text.starts_with("first"));
        assert!(text.ends_with("last"));
        assert!(text.len() < HEAD_BYTES + TAIL_BYTES + 50);
        assert!(text.contains(&format!("{} bytes left out", 1_000_009 - HEAD_BYTES - TAIL_BYTES)));
    }

    #[test]
    fn a_cut_inside_a_character_spoils_no_other() {
        let mut capture = Capture::default();
        capture.push("✓".repeat(HEAD_BYTES + TAIL_BYTES).as_bytes());
        let text = capture.into_text();
        assert!(text.starts_with("✓✓"));
        assert!(text.ends_with("✓✓"));
    }
}
