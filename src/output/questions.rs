//! The four questions that the dashboard and a job's summary answer first.

use super::marks::{self, Mark};
use super::style::{Tone, Toned};
use super::{phrases, quarantine, runs};
use crate::app::{Flake, NextStep, Overview, QuarantineRow};
use crate::model::stats::Rate;
use crate::model::{Gate, Run, Tally, TestId};

/// An answer lists at most so many things, so that all four fit on one screen.
const MOST_LISTED: usize = 5;

/// None of its texts is escaped.
pub struct Answer<'a> {
    pub question: String,
    /// The answer in a few words.
    pub gist: Option<Toned>,
    pub tests: Vec<Mention<'a>>,
    pub remarks: Vec<String>,
}

/// A test, and what there is to say about it.
pub struct Mention<'a> {
    pub test: &'a TestId,
    pub state: Toned,
    /// Who should act, if anyone should.
    pub owner: Option<&'a str>,
}

impl<'a> Answer<'a> {
    fn new(question: impl Into<String>, gist: Option<Toned>, remarks: Vec<String>) -> Self {
        Self { question: question.into(), gist, tests: Vec::new(), remarks }
    }

    fn listing(question: &str, mut tests: Vec<Mention<'a>>, if_empty: &str) -> Self {
        let remarks = match tests.len() {
            0 => vec![if_empty.to_owned()],
            1..=MOST_LISTED => Vec::new(),
            count => vec![format!("and {} more", count - MOST_LISTED)],
        };
        tests.truncate(MOST_LISTED);
        Self { tests, ..Self::new(question, None, remarks) }
    }
}

impl Mention<'_> {
    /// What follows the state, such as `, for @payments`.
    pub fn addressee(&self) -> String {
        self.owner.map(|owner| format!(", for {}", phrases::owner(owner))).unwrap_or_default()
    }
}

/// A green run of only some tests does not answer the question. Nor does a teammate's, which may be of any work.
pub fn default_branch(overview: &Overview) -> Answer<'_> {
    let question = format!("Is {} green?", overview.default_branch);
    let is_on_default_branch = |run: &&Run| run.branch.as_ref() == Some(&overview.default_branch);
    let is_telling = |run: &&Run| run.is_complete() || run.gate != Gate::Green;
    let Some(run) =
        overview.runs.all.iter().filter(|run| run.may_be_relied_on()).filter(is_on_default_branch).find(is_telling)
    else {
        return Answer::new(question, None, vec!["No whole run of that branch is stored.".into()]);
    };
    let gist = Toned::new(marks::gate(run.gate).tone, runs::headline(run));
    let mut remarks = vec![format!("{}, {} UTC", runs::place(run), phrases::date_and_time(run.started_at))];
    remarks.extend(run.extent.gaps.iter().take(MOST_LISTED).cloned());
    Answer::new(question, Some(gist), remarks)
}

/// Broken tests come first, and then the entries of the quarantine that wait for a decision.
pub fn chores(overview: &Overview) -> Answer<'_> {
    let is_due = |row: &&QuarantineRow| {
        row.is_expiring || row.readiness.always_fails || NextStep::of(None, Some(row)) == NextStep::Release
    };
    let due: Vec<&QuarantineRow> = overview.quarantine.tests.iter().filter(is_due).collect();
    let mut mentions = Vec::new();
    for Flake { test, .. } in overview.flakes.iter().filter(|flake| flake.is_broken()) {
        if !due.iter().any(|row| row.entry.id == test.id) {
            mentions.push(Mention { test: &test.id, state: Mark::FAILED.with("broken"), owner: test.owner.as_deref() });
        }
    }
    for row in due {
        mentions.push(Mention { test: &row.entry.id, state: quarantine::badge(row), owner: Some(&row.entry.owner) });
    }
    Answer::listing("What needs a person today?", mentions, "No test is broken, and no entry of the quarantine is due.")
}

pub fn costliest(overview: &Overview) -> Answer<'_> {
    let mut tests = Vec::from_iter(flaky(overview).map(|flake| &flake.test));
    tests.sort_by(|one, other| other.time_lost_ms().total_cmp(&one.time_lost_ms()));
    let mentions = tests.into_iter().map(|test| {
        let cost = format!("lost {}, failed {}", phrases::duration(test.time_lost_ms()), phrases::ratio(test.total));
        Mention { test: &test.id, state: Toned::new(Tone::Quiet, cost), owner: None }
    });
    Answer::listing("Which flakes cost most?", mentions.collect(), "No test is known to be flaky.")
}

pub fn progress(overview: &Overview) -> Answer<'_> {
    let question = "Is that getting better?";
    let this_week: Tally = flaky(overview).map(|flake| flake.this_week).sum();
    let week_before: Tally = flaky(overview).map(|flake| flake.week_before).sum();
    let Some((now, before)) = this_week.failure_rate().zip(week_before.failure_rate()) else {
        return Answer::new(question, None, vec!["It takes two weeks of results of flaky tests to tell.".into()]);
    };
    let (failed, failed_before) = (phrases::ratio(this_week), phrases::ratio(week_before));
    let counts =
        format!("The flaky tests failed {failed} times in the last 7 days, and {failed_before} in the 7 before.");
    Answer::new(question, Some(change(now, before)), vec![counts])
}

fn flaky(overview: &Overview) -> impl Iterator<Item = &Flake> {
    overview.flakes.iter().filter(|flake| !flake.is_broken())
}

/// A change counts only if each rate lies outside the other's interval.
fn change(now: Rate, before: Rate) -> Toned {
    if now.high < before.estimate && now.estimate < before.low {
        Toned::new(Tone::Good, "Yes")
    } else if now.low > before.estimate && now.estimate > before.high {
        Toned::new(Tone::Bad, "No, it is worse")
    } else {
        Toned::new(Tone::Quiet, "No clear change")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chance_is_not_called_a_change() {
        let answer = |fails, before| change(Rate::of(fails, 200).unwrap(), Rate::of(before, 200).unwrap()).text;
        assert_eq!([answer(8, 12), answer(4, 30), answer(30, 4)], ["No clear change", "Yes", "No, it is worse"]);
    }
}
