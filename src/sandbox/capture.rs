//! Keeps the start and the end of a stream of any length.

use std::collections::VecDeque;

const HEAD: usize = 16 * 1024;
const TAIL: usize = 48 * 1024;

#[derive(Default)]
pub struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: u64,
}

impl Capture {
    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let (head, rest) = bytes.split_at(bytes.len().min(HEAD - self.head.len()));
        self.head.extend(head);
        self.tail.extend(&rest[rest.len().saturating_sub(TAIL)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL));
    }

    pub fn into_text(mut self) -> String {
        let dropped = self.total - (self.head.len() + self.tail.len()) as u64;
        if dropped > 0 {
            self.head.extend(format!("\n[… {dropped} bytes left out …]\n").bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_output_is_kept_whole() {
        let mut capture = Capture::default();
        capture.push(&[b'a'; HEAD - 1]);
        capture.push("é and \u{0}".as_bytes());
        assert_eq!(capture.into_text(), "a".repeat(HEAD - 1) + "é and \u{0}");
    }

    #[test]
    fn long_output_keeps_both_ends_and_says_what_is_missing() {
        let mut capture = Capture::default();
        capture.push(b"first");
        (0..100).for_each(|_| capture.push(&[b'.'; 10_000]));
        capture.push(b"last");
        let text = capture.into_text();
        assert!(text.starts_with("first") && text.ends_with("last") && text.len() < HEAD + TAIL + 50);
        assert!(text.contains(&format!("{} bytes left out", 1_000_009 - HEAD - TAIL)));
    }
}
