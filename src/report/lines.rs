//! Splits a live stream into lines, in bounded memory.

/// Runners write their records at the end of a line, so an overlong line loses its start.
const LONGEST: usize = 64 * 1024;

#[derive(Default)]
pub struct LineSplitter(Vec<u8>);

impl LineSplitter {
    /// Calls `line` for each line that `bytes` completes, newline included.
    pub fn push(&mut self, bytes: &[u8], mut line: impl FnMut(&[u8])) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes) {
            if self.0.is_empty() {
                line(&bytes[start..=end]);
            } else {
                self.0.extend(&bytes[start..=end]);
                line(&self.0);
                self.0.clear();
            }
            start = end + 1;
        }
        self.0.extend(&bytes[start..]);
        if self.0.len() > 2 * LONGEST {
            self.0.drain(..self.0.len() - LONGEST);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_do_not_depend_on_how_the_stream_was_cut() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..200 {
            let mut stream: Vec<u8> = (0..rng.usize(..200)).map(|_| b"ab\n\xff"[rng.usize(..4)]).collect();
            stream.push(b'\n');
            let (mut splitter, mut lines) = (LineSplitter::default(), Vec::new());
            stream.chunks(rng.usize(1..20)).for_each(|chunk| splitter.push(chunk, |line| lines.push(line.to_vec())));
            assert_eq!(lines, stream.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
        }
    }
}
