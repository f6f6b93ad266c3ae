//! A failure's output against a pass's.

use super::{Look, Tone};
use crate::model::text;
use similar::{ChangeTag, TextDiff};

/// Lines that differ only in their numbers, such as times and ports, stand together, marked `~`.
pub fn against_pass(look: Look, passing: &str, failing: &str) -> String {
    let (passing, failing) = (text::clean(passing), text::clean(failing));
    let (old, new): (Vec<&str>, Vec<&str>) = (passing.lines().collect(), failing.lines().collect());
    let masked =
        |text: &str| text.lines().map(|line| line.replace(|c: char| c.is_ascii_digit(), "") + "\n").collect::<String>();
    let (masked_old, masked_new) = (masked(&passing), masked(&failing));
    let line = |change: similar::Change<&str>| {
        let (was, is) = (
            change.old_index().and_then(|at| old.get(at)).unwrap_or(&""),
            change.new_index().and_then(|at| new.get(at)).unwrap_or(&""),
        );
        match change.tag() {
            ChangeTag::Delete => look.paint(Tone::Good, &format!("- {was}")),
            ChangeTag::Insert => look.paint(Tone::Bad, &format!("+ {is}")),
            ChangeTag::Equal if was == is => format!("  {is}"),
            ChangeTag::Equal => {
                look.paint(Tone::Warning, &format!("~ {is}"))
                    + &look.paint(Tone::Quiet, &format!("\n~ {was}  (in the pass)"))
            }
        }
    };
    TextDiff::from_lines(&masked_old, &masked_new).iter_all_changes().map(|change| line(change) + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn marks_what_only_one_side_printed() {
        let got = against_pass(Look::default(), "start\ntook 5 ms\nok", "start\ntook 90 ms\nretrying");
        assert_eq!(got, "  start\n~ took 90 ms\n~ took 5 ms  (in the pass)\n- ok\n+ retrying\n");
    }
}
