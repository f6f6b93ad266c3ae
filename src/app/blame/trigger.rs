//! Carries a known trigger over to another commit.

use crate::app::App;
use crate::model::conditions::{After, Beside, Delay, Delays, Loading};
use crate::model::encoding::decode;
use crate::model::trace::SourceLine;
use crate::model::{Conditions, TestId};
use similar::{DiffTag, TextDiff};
use std::fs;
use std::path::Path;

/// The trigger for the code `there`, given the one for the code in the folder `here`. Other tests that are missing
/// there are left out, since adding one may be the very change that is at fault. Pauses follow their lines.
pub fn as_it_applies(trigger: &Conditions, here: &Path, there: &App) -> Conditions {
    let text_here = |path: &str| fs::read(here.join(path)).map(|bytes| decode(&bytes).into_owned()).unwrap_or_default();
    let exists = |test: &&TestId| {
        let is_shown_by =
            |text: &str| crate::detect::tests_in(test.path(), text).iter().any(|site| site.id.overlaps(test));
        there.text_of(test.path()).is_some_and(|text| is_shown_by(&text) || !is_shown_by(&text_here(test.path())))
    };
    let existing =
        |tests: &[TestId]| Some(Vec::from_iter(tests.iter().filter(exists).cloned())).filter(|left| !left.is_empty());
    let mut files = trigger.get::<Loading>().map(|loading| loading.0.clone()).unwrap_or_default();
    files.retain(|file| there.repo.root.join(file).is_file());
    let moved = |delay: &Delay| {
        let SourceLine { file, line } = delay.place.clone();
        let line = there.text_of(&file).map_or(line, |text| line_in(&text, &text_here(&file), line));
        Delay { place: SourceLine { file, line }, ..delay.clone() }
    };
    let others = trigger.clone().without::<After>().without::<Beside>().without::<Loading>();
    others
        .with_optional(existing(trigger.tests_before()).map(After))
        .with_optional(existing(trigger.tests_beside()).map(Beside))
        .with_optional((!files.is_empty()).then_some(Loading(files)))
        .with_optional(trigger.get::<Delays>().map(|delays| Delays(delays.0.iter().map(moved).collect())))
}

/// Where a line of the `new` text is in the `old` one. A line that the old one lacks gives the line in its place.
fn line_in(old: &str, new: &str, line: u32) -> u32 {
    let diff = TextDiff::from_lines(old, new);
    let index = line.saturating_sub(1) as usize;
    let Some(hunk) = diff.ops().iter().find(|hunk| hunk.new_range().contains(&index)) else { return line };
    let old_lines = hunk.old_range();
    let same_offset = old_lines.start + (index - hunk.new_range().start);
    let old_index = if hunk.tag() == DiffTag::Insert { old_lines.start } else { same_offset.min(old_lines.end - 1) };
    old_index as u32 + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_follows_its_line() {
        let (old, new) = ("a\nb\nc\nd\n", "new\nnewer\na\nB\nB2\nc\nd\n");
        assert_eq!([1, 3, 4, 5, 6, 7].map(|line| line_in(old, new, line)), [1, 1, 2, 2, 3, 4]);
    }
}
