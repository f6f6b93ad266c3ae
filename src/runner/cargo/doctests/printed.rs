//! From the name that rustdoc prints, which has a line, to a doctest's ID, which has a number.

use super::{DOC_COMMENT_MARKS, FENCES, MARK};
use crate::model::TestId;

/// A block whose label has only these words is Rust.
const RUST_LABELS: [&str; 7] =
    ["ignore", "should_panic", "no_run", "compile_fail", "edition", "test_harness", "standalone"];

/// A name such as `src/lib.rs - total (line 12)`.
pub struct PrintedDoctest<'a> {
    pub path: &'a str,
    /// What it documents, with a space at its end. A crate's own documentation has none.
    pub item: &'a str,
    line: usize,
}

impl<'a> PrintedDoctest<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let (path, rest) = name.split_once(" - ")?;
        let (item, rest) = rest.split_once("(line ")?;
        Some(Self { path, item, line: rest.split_once(')')?.0.parse().ok()? })
    }

    /// Counts the examples above it in the same comment. It is `None` if no example begins on its line.
    pub fn test_id(&self, path: &str, source: &str) -> Option<TestId> {
        let lines: Vec<&str> = source.lines().take(self.line).collect();
        let is_markdown = path.ends_with(".md");
        let text_of = |line: &&'_ str| -> Option<String> {
            let line = line.trim_start();
            let text = DOC_COMMENT_MARKS.iter().find_map(|mark| line.strip_prefix(mark));
            text.or(is_markdown.then_some(line)).map(|text| text.trim().to_owned())
        };
        let mut comment: Vec<String> = lines.iter().rev().map_while(text_of).collect();
        label_of(comment.first().filter(|_| lines.len() == self.line)?)?;
        comment.reverse();

        // Every second fence closes a block.
        let openings = comment.iter().filter_map(|text| label_of(text)).step_by(2);
        let number = openings.filter(|label| is_rust(label)).count();
        let suffix = if number > 1 { format!(" #{number}") } else { String::new() };
        Some(TestId::new(path, &format!("{}{MARK}{suffix}", self.item)))
    }
}

/// What follows the fence, if the line is one.
fn label_of(text: &str) -> Option<&str> {
    FENCES.iter().any(|fence| text.starts_with(fence)).then(|| text.trim_start_matches(['`', '~']))
}

fn is_rust(label: &str) -> bool {
    let words: Vec<&str> = label.split([',', ' ']).filter(|word| !word.is_empty()).collect();
    let is_known = |word: &&str| word.starts_with("E0") || RUST_LABELS.iter().any(|known| word.starts_with(known));
    words.contains(&"rust") || words.iter().all(is_known)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str =
        "/// ```\n/// ```\nfn tax() {}\n/// ```\n/// ```\n/// ```text\n/// ```\n/// ```no_run\n/// ```\n";

    fn id_at(line: usize) -> Option<String> {
        let name = format!("lib.rs - total (line {line}) - compile");
        PrintedDoctest::parse(&name)?.test_id("lib.rs", SOURCE).map(|test| test.to_string())
    }

    #[test]
    fn only_the_items_own_rust_blocks_are_counted() {
        assert_eq!(id_at(4).unwrap(), "lib.rs::total (doc)");
        assert_eq!(id_at(8).unwrap(), "lib.rs::total (doc) #2");
        assert_eq!([id_at(0), id_at(3), id_at(99)], [None, None, None]);
    }
}
