//! Compares the output of a failure with that of a pass.

use super::style::{Look, Tone};
use crate::model::text;
use similar::{ChangeTag, TextDiff};

/// Marks a line that only the pass printed with `-`, and one that only the failure printed with `+`. Two lines that
/// differ only in their numbers, such as times and ports, are shown together and marked with `~`.
pub fn against_pass(look: Look, passing: &str, failing: &str) -> String {
    let passing = text::clean(passing);
    let failing = text::clean(failing);
    let passing_lines: Vec<&str> = passing.lines().collect();
    let failing_lines: Vec<&str> = failing.lines().collect();
    let passing_masked = without_digits(&passing_lines);
    let failing_masked = without_digits(&failing_lines);

    let mut lines = Vec::new();
    for change in TextDiff::from_lines(&passing_masked, &failing_masked).iter_all_changes() {
        let in_pass = line_at(&passing_lines, change.old_index());
        let in_failure = line_at(&failing_lines, change.new_index());
        match change.tag() {
            ChangeTag::Delete => lines.push(look.paint(Tone::Good, &format!("- {in_pass}"))),
            ChangeTag::Insert => lines.push(look.paint(Tone::Bad, &format!("+ {in_failure}"))),
            ChangeTag::Equal if in_pass == in_failure => lines.push(format!("  {in_failure}")),
            ChangeTag::Equal => {
                lines.push(look.paint(Tone::Warning, &format!("~ {in_failure}")));
                lines.push(look.paint(Tone::Quiet, &format!("~ {in_pass}  (in the pass)")));
            }
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

fn without_digits(lines: &[&str]) -> String {
    lines.iter().map(|line| line.replace(|character: char| character.is_ascii_digit(), "") + "\n").collect()
}

fn line_at<'a>(lines: &[&'a str], index: Option<usize>) -> &'a str {
    index.and_then(|index| lines.get(index)).copied().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_what_only_one_side_printed() {
        let comparison = against_pass(Look::default(), "start\ntook 5 ms\nok", "start\ntook 90 ms\nretrying");
        assert_eq!(comparison, "  start\n~ took 90 ms\n~ took 5 ms  (in the pass)\n- ok\n+ retrying\n");
    }
}
