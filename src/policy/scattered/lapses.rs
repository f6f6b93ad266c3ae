//! Finds a test's lapses in its attempts.
//!
//! Results are followed along *lines*: one branch, in one job and place. The failures of a bad branch are therefore
//! one lapse, however many runs of other branches come between them, and no lapse at all if it never passes. A failure
//! in an outage is passed over.
//!
//! A lapse depends only on the attempts up to its end, which is what `is_unmoved_by` relies on.

use crate::model::{Attempt, Lapse, Lapses, SourceKind};
use crate::policy::jobs;
use std::collections::HashMap;

/// So many lapses prove the point, and more would only slow the opening of the history.
const MOST_LAPSES: usize = 24;

/// A branch with this many runs is not short-lived.
const RUNS_OF_A_LASTING_BRANCH: u32 = 20;

/// The number of the platform, target and job, and the test's variant.
type Place<'a> = (u32, Option<&'a str>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Line<'a> {
    branch: Option<&'a str>,
    place: Place<'a>,
}

impl<'a> Line<'a> {
    fn of(attempt: &'a Attempt) -> Self {
        let origin = &attempt.origin;
        Self { branch: origin.branch.as_deref(), place: (jobs::place_number(origin), attempt.variant.as_deref()) }
    }

    fn fingerprint(self) -> u32 {
        let (number, variant) = self.place;
        fingerprint([self.branch, variant].map(Option::unwrap_or_default)) ^ number
    }
}

#[derive(Default)]
struct LineState<'a> {
    runs: u32,
    last_pass: Option<&'a Attempt>,
    streak: Option<Streak<'a>>,
}

/// Failures in a row that no pass has ended yet.
struct Streak<'a> {
    before: Option<&'a Attempt>,
    first: &'a Attempt,
    last: &'a Attempt,
    run: u32,
    length: u32,
    is_draft: bool,
}

#[derive(Default)]
struct Walk<'a> {
    lines: HashMap<Line<'a>, LineState<'a>>,
    runs_by_branch: HashMap<Option<&'a str>, u32>,
    /// A new branch has no pass of its own to be compared with.
    last_pass_in: HashMap<Place<'a>, &'a Attempt>,
    /// The index of the lapse that began at each commit.
    begun_at: HashMap<&'a str, usize>,
    runs: u32,
    draft_runs: u32,
    found: Lapses,
}

/// `attempts` are all that the test has, oldest first.
pub fn find(attempts: &[Attempt]) -> Lapses {
    if !attempts.iter().any(|attempt| attempt.outcome.failed() && attempt.outage.is_none()) {
        return Lapses::default();
    }
    let mut walk = Walk::default();
    for trial in attempts.iter().filter(|attempt| attempt.is_trial()) {
        walk.step(trial);
    }
    walk.finish()
}

/// Whether the lapses are sure to stay as they are when this attempt is added.
pub fn is_unmoved_by(lapses: &Lapses, attempt: &Attempt) -> bool {
    if !attempt.is_trial() {
        return true;
    }
    let ends_a_streak =
        || !lapses.failing_in.is_empty() && lapses.failing_in.contains(&Line::of(attempt).fingerprint());
    let is_news = attempt.outage.is_none() && (attempt.outcome.failed() || ends_a_streak());
    attempt.at >= lapses.moved_at && !is_news
}

impl<'a> Walk<'a> {
    fn step(&mut self, trial: &'a Attempt) {
        let line = Line::of(trial);
        let run = self.runs;
        self.runs += 1;
        if trial.outage.is_some() {
            return;
        }
        let branch_runs = self.runs_by_branch.entry(line.branch).or_default();
        *branch_runs += 1;
        let state = self.lines.entry(line).or_default();
        state.runs += 1;
        let is_lasting = state.runs >= RUNS_OF_A_LASTING_BRANCH || 2 * *branch_runs >= self.runs;
        // Runs that name no branch may be of any.
        let is_draft = !is_lasting || line.branch.is_none() || is_local(trial);
        self.draft_runs += u32::from(is_draft);

        if trial.outcome.failed() {
            let before = state.last_pass.or_else(|| self.last_pass_in.get(&line.place).copied());
            let begun = Streak { before, first: trial, last: trial, run, length: 0, is_draft };
            let streak = state.streak.get_or_insert(begun);
            streak.last = trial;
            streak.length += 1;
            self.found.moved_at = trial.at;
            return;
        }
        state.last_pass = Some(trial);
        self.last_pass_in.insert(line.place, trial);
        if let Some(streak) = state.streak.take() {
            self.found.moved_at = trial.at;
            self.found.draft_percent = (100 * u64::from(self.draft_runs) / u64::from(self.runs)) as u32;
            self.end(&streak, trial);
        }
    }

    fn end(&mut self, streak: &Streak<'a>, after: &Attempt) {
        let Streak { first, last, run, length, is_draft, .. } = *streak;
        // A test that had never passed was not finished yet.
        let Some(before) = streak.before else { return };
        // Within one commit, the difference is a retry, another job of a matrix, or a person's edit.
        if is_same_commit(before, first) || is_same_commit(last, after) {
            return;
        }
        // A break fails every job of a matrix, and is still one event.
        if let Some(commit) = first.origin.commit.as_deref() {
            if let Some(&known) = self.begun_at.get(commit) {
                self.found.latest[known].length += length;
                return;
            }
            self.begun_at.insert(commit, self.found.latest.len());
        }
        let attempts = [before, first, last, after];
        self.found.latest.push(Lapse {
            run,
            length,
            at: first.at,
            signature: first.signature().unwrap_or_default().into(),
            message: fingerprint([first.message()]),
            reports: attempts.map(|attempt| attempt.source.id.0),
            position: first.source.position,
            is_draft,
            is_local: attempts.into_iter().any(is_local),
        });
    }

    fn finish(self) -> Lapses {
        let mut found = self.found;
        let failing = self.lines.iter().filter(|(_, state)| state.streak.is_some());
        found.failing_in = failing.map(|(line, _)| line.fingerprint()).collect();
        found.latest.sort_by_key(|lapse| lapse.run);
        let surplus = found.latest.len().saturating_sub(MOST_LAPSES);
        found.whole_from = found.latest.drain(..surplus).next_back().map_or(0, |dropped| dropped.run + 1);
        found
    }
}

/// Whether `flakelab run` made it outside CI.
fn is_local(attempt: &Attempt) -> bool {
    attempt.source.kind == SourceKind::Run && attempt.origin.run.is_none()
}

fn is_same_commit(one: &Attempt, other: &Attempt) -> bool {
    one.origin.commit.is_some() && one.origin.commit == other.origin.commit
}

/// It is stored, so it cannot come from Rust's own hasher, which may change between versions.
fn fingerprint<'a>(texts: impl IntoIterator<Item = &'a str>) -> u32 {
    let mut hasher = blake3::Hasher::new();
    for text in texts {
        hasher.update(text.as_bytes()).update(b"\0");
    }
    let mut bytes = [0; 4];
    hasher.finalize_xof().fill(&mut bytes);
    u32::from_le_bytes(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Origin;
    use crate::policy::samples::reported;
    use std::sync::Arc;

    /// As `reported`, but what follows the commit is a branch.
    fn on_branches(history: &str) -> Vec<Attempt> {
        let mut attempts = reported(history);
        for attempt in &mut attempts {
            let Origin { commit, platform, .. } = Origin::clone(&attempt.origin);
            attempt.origin = Arc::new(Origin { commit, branch: platform, ..Origin::default() });
        }
        attempts
    }

    fn lengths(attempts: &[Attempt]) -> Vec<u32> {
        find(attempts).latest.iter().map(|lapse| lapse.length).collect()
    }

    #[test]
    fn a_lapse_lies_between_two_passes() {
        assert_eq!(lengths(&reported("F1 P2 F3 S4 F5 P6 F7 P8 F9")), [2, 1]);
        assert_eq!(find(&reported("P1 F2 F3 P4")).latest[0].reports, [1, 2, 3, 4]);
    }

    #[test]
    fn a_bad_branch_is_one_lapse_or_none() {
        assert!(lengths(&on_branches("P1 F2bad P3 F4bad P5 F6bad P7")).is_empty());
        assert_eq!(lengths(&on_branches("P1 F2bad P3 F4bad P5 F6bad P7 P8bad")), [3]);
    }

    #[test]
    fn a_break_in_every_job_is_one_lapse() {
        assert_eq!(lengths(&reported("P1win P1mac F2win F2mac P3win P3mac")), [2]);
    }

    #[test]
    fn a_difference_within_one_commit_is_no_lapse() {
        assert!(lengths(&reported("P1 F1 P2 F3 P3")).is_empty());
    }

    #[test]
    fn a_pass_that_is_said_to_move_nothing_moves_nothing() {
        let mut random = fastrand::Rng::with_seed(12);
        let mut unmoved = 0;
        for _ in 0..2000 {
            let length = random.usize(3..14);
            let mut word = |_| {
                let outcome = ["P", "P", "F"][random.usize(..3)];
                format!("{outcome}{}{}", random.u8(..9), ["", "a", "b"][random.usize(..3)])
            };
            let words: Vec<String> = (0..length).map(&mut word).collect();
            let mut attempts = on_branches(&words.join(" "));
            attempts[length - 1].at -= random.i64(0..4);
            let known = find(&attempts[..length - 1]);
            if is_unmoved_by(&known, &attempts[length - 1]) {
                attempts.sort_by_key(|attempt| attempt.at);
                assert_eq!(find(&attempts), known, "{words:?}");
                unmoved += u32::from(!known.latest.is_empty());
            }
        }
        assert!(unmoved > 100, "{unmoved}");
    }
}
