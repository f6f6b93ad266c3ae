//! Suggests the tests whose names are most like one that fits none.

use crate::model::{TestId, text};
use similar::TextDiff;

const MOST_SUGGESTED: usize = 3;
/// The share of characters that two names must have in common, in order.
const LEAST_LIKENESS: f32 = 0.6;
/// Comparing takes time in proportion to the square of the length, and a name's end says the most.
const MOST_CHARACTERS: usize = 120;

/// A question that lists the nearest tests, or `None` if no test is near.
pub fn suggestion(typed: &str, tests: &[TestId]) -> Option<String> {
    let typed = typed.to_lowercase();
    let mut near: Vec<(f32, &TestId)> = Vec::new();
    for test in tests {
        let leaf = test.leaf().to_lowercase();
        let leaf_likeness = likeness(&typed, &leaf).max(likeness(last(&typed, leaf.chars().count()), &leaf));
        if leaf_likeness >= LEAST_LIKENESS {
            // The rest of the ID decides between tests of one name.
            near.push((2.0 * leaf_likeness + likeness(&typed, &test.as_str().to_lowercase()), test));
        }
    }
    near.sort_by(|one, other| other.0.total_cmp(&one.0).then(one.1.cmp(other.1)));
    near.dedup_by_key(|(_, test)| *test);
    let lines: Vec<String> = near.iter().take(MOST_SUGGESTED).map(|(_, test)| text::one_line(test.as_str())).collect();
    match &lines[..] {
        [] => None,
        [only] => Some(format!("Did you mean {only}?")),
        several => Some(format!("Did you mean one of these?\n  {}", several.join("\n  "))),
    }
}

fn likeness(one: &str, other: &str) -> f32 {
    TextDiff::from_chars(last(one, MOST_CHARACTERS), last(other, MOST_CHARACTERS)).ratio()
}

fn last(text: &str, characters: usize) -> &str {
    let start = text.char_indices().rev().take(characters).last().map_or(text.len(), |(start, _)| start);
    &text[start..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn suggested(typed: &str) -> Option<String> {
        let ids = ["shop/DoorTest.java::DoorTest::opens", "shop/TillTest.java::TillTest::opens", "a.py::test_settles"];
        suggestion(typed, &ids.map(TestId::parse))
    }

    #[test]
    fn a_slip_finds_the_nearest_first_and_nonsense_finds_none() {
        assert_eq!(suggested("test_setles").unwrap(), "Did you mean a.py::test_settles?");
        let listed = suggested("shop.TillTest.opnes").unwrap();
        assert_eq!(listed.lines().nth(1), Some("  shop/TillTest.java::TillTest::opens"), "{listed}");
        assert_eq!(suggested("zebra"), None);
    }
}
