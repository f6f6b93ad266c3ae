//! Splits the output of a running process into lines, in bounded memory.

/// A longer line may lose its start. The end is what matters, because a runner's record follows whatever a test
/// printed without a newline.
const LONGEST_LINE: usize = 64 * 1024;

#[derive(Default)]
pub struct LineSplitter {
    unfinished_line: Vec<u8>,
}

impl LineSplitter {
    /// Calls `visit` with each line that `bytes` completes, newline included.
    pub fn push(&mut self, bytes: &[u8], mut visit: impl FnMut(&[u8])) {
        let mut start = 0;
        for newline in memchr::memchr_iter(b'\n', bytes) {
            let line = &bytes[start..=newline];
            if self.unfinished_line.is_empty() {
                visit(line);
            } else {
                self.unfinished_line.extend(line);
                visit(&self.unfinished_line);
                self.unfinished_line.clear();
            }
            start = newline + 1;
        }
        self.unfinished_line.extend(&bytes[start..]);
        // Waiting for twice the limit keeps the moving of bytes rare.
        if self.unfinished_line.len() > 2 * LONGEST_LINE {
            self.unfinished_line.drain(..self.unfinished_line.len() - LONGEST_LINE);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_do_not_depend_on_how_the_stream_was_cut() {
        let alphabet = b"ab\n\xff";
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..200 {
            let length = random.usize(..200);
            let mut stream: Vec<u8> = (0..length).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            stream.push(b'\n');

            let mut splitter = LineSplitter::default();
            let mut lines = Vec::new();
            for chunk in stream.chunks(random.usize(1..20)) {
                splitter.push(chunk, |line| lines.push(line.to_vec()));
            }

            let expected: Vec<&[u8]> = stream.split_inclusive(|&byte| byte == b'\n').collect();
            assert_eq!(lines, expected);
        }
    }
}
