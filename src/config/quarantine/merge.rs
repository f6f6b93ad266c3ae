//! Resolves the conflicts that git has left in the quarantine file.

use super::{PATH, Quarantine};
use crate::model::TestId;
use crate::model::quarantine::{Entry, LogEntry, QuarantineChange};
use anyhow::{Result, bail, ensure};
use std::collections::BTreeSet;

/// The two whole files that one with conflict markers stands for.
#[derive(Debug, Default)]
pub struct Sides {
    pub ours: String,
    pub theirs: String,
}

/// Where a line lies, with regard to the markers.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Common,
    Ours,
    /// The `diff3` style also shows what both sides began with.
    Base,
    Theirs,
}

impl Sides {
    pub fn of(text: &str) -> Result<Self> {
        let mut sides = Self::default();
        let mut part = Part::Common;
        for (line, number) in text.split_inclusive('\n').zip(1..) {
            part = match (line.get(..7), part) {
                (Some("<<<<<<<"), Part::Common) => Part::Ours,
                (Some("|||||||"), Part::Ours) => Part::Base,
                (Some("======="), Part::Ours | Part::Base) => Part::Theirs,
                (Some(">>>>>>>"), Part::Theirs) => Part::Common,
                (Some("<<<<<<<" | ">>>>>>>"), Part::Common | Part::Ours | Part::Theirs) => {
                    bail!("{PATH}:{number} has a conflict marker out of place. {START_AGAIN}")
                }
                _ => {
                    sides.add(line, part);
                    part
                }
            };
        }
        ensure!(part == Part::Common, "{PATH} ends inside a conflict. {START_AGAIN}");
        Ok(sides)
    }

    fn add(&mut self, line: &str, part: Part) {
        if matches!(part, Part::Common | Part::Ours) {
            self.ours += line;
        }
        if matches!(part, Part::Common | Part::Theirs) {
            self.theirs += line;
        }
    }
}

pub const START_AGAIN: &str = "`git checkout --merge .flakelab/quarantine.yml` brings git's own conflict back";

/// What both sides have done. `base` is the file that they began with, if git still has it.
pub fn merged(ours: &Quarantine, theirs: &Quarantine, base: Option<&Quarantine>) -> Quarantine {
    let mut log = ours.log.clone();
    log.extend(theirs.log.iter().filter(|logged| !ours.log.contains(logged)).cloned());
    // A revert takes a line out of the log, and so undoes that change.
    let was_in_base = |logged: &LogEntry| base.is_some_and(|base| base.log.contains(logged));
    log.retain(|logged| !was_in_base(logged) || (ours.log.contains(logged) && theirs.log.contains(logged)));

    let ids: BTreeSet<&TestId> = ours.tests.iter().chain(&theirs.tests).map(|entry| &entry.id).collect();
    let mut tests = Vec::new();
    for id in ids {
        let in_base = base.and_then(|base| base.entry(id));
        // Git may also have merged without a conflict, and so have listed a test twice.
        let mut versions: Vec<(&Quarantine, &Entry)> = Vec::new();
        for side in [ours, theirs] {
            let is_standing = |entry: &&Entry| entry.id == *id && !was_released(entry, &log);
            versions.extend(side.tests.iter().filter(is_standing).map(|entry| (side, entry)));
        }
        versions.sort_by_key(|(side, entry)| (side.last_changed(id), entry.added.0));

        let was_deleted_by_hand = matches!(versions[..], [(_, only)] if Some(only) == in_base);
        let entries = versions.into_iter().map(|(_, entry)| entry.clone());
        tests.extend(
            entries.reduce(|earlier, later| combined(earlier, later, in_base)).filter(|_| !was_deleted_by_hand),
        );
    }
    Quarantine { version: ours.version, tests, log }
}

/// A release wins over a renewal on the other side, even a later one: a test that is out of the quarantine hides nothing.
fn was_released(entry: &Entry, log: &[LogEntry]) -> bool {
    let is_its_release = |logged: &LogEntry| logged.test == entry.id && logged.action == QuarantineChange::Release;
    log.iter().any(|logged| is_its_release(logged) && logged.at.0 >= entry.added.0)
}

/// Each field is as the side has it that changed it. Where both did, the later change wins.
fn combined(earlier: Entry, later: Entry, base: Option<&Entry>) -> Entry {
    fn changed<T: PartialEq>(earlier: T, later: T, base: Option<&T>) -> T {
        if base == Some(&later) { earlier } else { later }
    }
    let base_breadth = base.map(|base| (base.matching.clone(), base.any_failure));
    let (matching, any_failure) =
        changed((earlier.matching, earlier.any_failure), (later.matching, later.any_failure), base_breadth.as_ref());

    // A failure that one side has dropped, as by narrowing it, stays dropped.
    let was_in_base = |failure: &_| base.is_some_and(|base| base.signatures.contains(failure));
    let mut signatures = later.signatures;
    signatures.retain(|failure| earlier.signatures.contains(failure) || !was_in_base(failure));
    for failure in earlier.signatures {
        if !was_in_base(&failure) && !signatures.iter().any(|known| known.is_same_as(&failure)) {
            signatures.push(failure);
        }
    }
    Entry {
        id: later.id,
        reason: changed(earlier.reason, later.reason, base.map(|base| &base.reason)),
        owner: changed(earlier.owner, later.owner, base.map(|base| &base.owner)),
        issue: changed(earlier.issue, later.issue, Some(base.map_or(&None, |base| &base.issue))),
        added: changed(earlier.added, later.added, base.map(|base| &base.added)),
        added_by: changed(earlier.added_by, later.added_by, base.map(|base| &base.added_by)),
        forced: earlier.forced || later.forced,
        expires: changed(earlier.expires, later.expires, base.map(|base| &base.expires)),
        evidence: changed(earlier.evidence, later.evidence, base.map(|base| &base.evidence)),
        matching,
        any_failure,
        signatures,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::time::Moment;

    fn entry(id: &str) -> Entry {
        Entry { id: TestId::parse(id), added: Moment(1), ..Entry::default() }
    }

    /// `base` with one change to `a`, which is logged at a time.
    fn side(base: &Quarantine, action: QuarantineChange, at: i64, change: fn(&mut Vec<Entry>)) -> Quarantine {
        let mut side = base.clone();
        change(&mut side.tests);
        let (by, reason) = (String::new(), String::new());
        side.log.push(LogEntry { at: Moment(at), action, test: TestId::parse("a"), by, reason, chose: Vec::new() });
        side
    }

    fn both_ways(one: &Quarantine, other: &Quarantine, base: Option<&Quarantine>) -> Vec<Entry> {
        let result = merged(one, other, base);
        assert!(result.is_same_as(&merged(other, one, base)));
        result.tests
    }

    #[test]
    fn changes_to_different_fields_both_hold_and_of_one_field_the_later() {
        let base = Quarantine { tests: vec![entry("a")], ..Quarantine::default() };
        let renewed = side(&base, QuarantineChange::Renew, 5, |tests| {
            (tests[0].expires, tests[0].owner) = (Moment(90), "ann".into());
        });
        let handed_over = side(&base, QuarantineChange::HandOver, 6, |tests| tests[0].owner = "bob".into());
        let expected = Entry { expires: Moment(90), owner: "bob".into(), ..entry("a") };
        assert_eq!(both_ways(&renewed, &handed_over, Some(&base)), [expected]);
    }

    #[test]
    fn a_release_wins_over_a_renewal_and_loses_to_a_new_entry() {
        let base = Quarantine { tests: vec![entry("a")], ..Quarantine::default() };
        let released = side(&base, QuarantineChange::Release, 5, Vec::clear);
        let renewed = side(&base, QuarantineChange::Renew, 6, |tests| tests[0].expires = Moment(90));
        let added_again = side(&released, QuarantineChange::Add, 7, |tests| {
            tests.push(Entry { added: Moment(7), ..entry("a") });
        });
        for base in [Some(&base), None] {
            assert_eq!(both_ways(&released, &renewed, base), []);
            assert_eq!(both_ways(&added_again, &renewed, base)[0].added, Moment(7));
        }
    }

    #[test]
    fn an_entry_that_was_deleted_by_hand_stays_deleted() {
        let of = |ids: &str| Quarantine { tests: ids.split(' ').map(entry).collect(), ..Quarantine::default() };
        assert_eq!(both_ways(&of("b"), &of("a b c"), Some(&of("a b"))), of("b c").tests);
    }

    #[test]
    fn markers_give_two_files() {
        let sides = Sides::of("a\n<<<<<<< HEAD\nb\n||||||| base\nx\n=======\nc\n>>>>>>> two\nd\n").unwrap();
        assert_eq!((&*sides.ours, &*sides.theirs), ("a\nb\nd\n", "a\nc\nd\n"));
        assert!(Sides::of("a\n>>>>>>> two\n").unwrap_err().to_string().contains("quarantine.yml:2"));
        assert!(Sides::of("<<<<<<< HEAD\n=======\n").is_err());
    }
}
