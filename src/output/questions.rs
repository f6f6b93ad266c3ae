//! The four questions that the dashboard and a job's summary answer first.

use super::marks::{self, Mark};
use super::style::{Tone, Toned};
use super::{phrases, quarantine, runs};
use crate::app::{Flake, NextStep, Overview, QuarantineRow, RunReport, TestHistory};
use crate::model::stats::Rate;
use crate::model::{Tally, TestId};
use std::collections::HashSet;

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

pub fn default_branch(overview: &Overview) -> Answer<'_> {
    let question = format!("Is {} green?", overview.default_branch);
    let Some(RunReport { run, .. }) = &overview.default_run else {
        return Answer::new(question, None, vec!["No whole run of that branch is stored.".into()]);
    };
    let gist = Toned::new(marks::gate(run.gate).tone, runs::headline(run));
    let when = format!("{} UTC", phrases::date_and_time(run.started_at));
    let place = runs::place(run);
    let mut remarks = vec![if place.is_empty() { when } else { format!("{place}, {when}") }];
    if run.branch.is_none() {
        remarks.push("That run names no branch, so it may be of another.".into());
    } else if run.has_edits {
        remarks.push("That run is of uncommitted work, and none of the commit itself is stored.".into());
    } else if !run.may_be_relied_on() {
        remarks.push("That run is not from CI, so it may be of uncommitted work.".into());
    }
    remarks.extend(run.extent.gaps.iter().take(MOST_LISTED).cloned());
    Answer::new(question, Some(gist), remarks)
}

/// Broken tests come first, then the others that block the default branch, and then the entries of the quarantine that
/// wait for a decision.
pub fn chores(overview: &Overview) -> Answer<'_> {
    let is_due = |row: &&QuarantineRow| {
        row.is_expiring || row.readiness.always_fails || NextStep::of(None, Some(row)) == NextStep::Release
    };
    let due = overview.quarantine.tests.iter().filter(is_due);
    let due: Vec<Mention> = due
        .map(|row| Mention { test: &row.entry.id, state: quarantine::badge(row), owner: Some(&row.entry.owner) })
        .collect();
    let owner_of = |id: &TestId| overview.flakes.iter().find(|flake| flake.test.id == *id)?.test.owner.as_deref();
    let broken = overview
        .flakes
        .iter()
        .filter(|flake| flake.is_broken())
        .map(|flake| (&flake.test.id, state_of_broken(&flake.test)));
    let blocking = overview
        .default_run
        .iter()
        .flat_map(|report| &report.tests)
        .map(|test| (&test.id, "blocks the gate".to_owned()));

    let mut listed: HashSet<&TestId> = due.iter().map(|mention| mention.test).collect();
    let mut mentions = Vec::new();
    for (test, state) in broken.chain(blocking) {
        if listed.insert(test) {
            mentions.push(Mention { test, state: Mark::FAILED.with(state), owner: owner_of(test) });
        }
    }
    mentions.extend(due);
    Answer::listing("What needs a person today?", mentions, "No test is broken, and no entry of the quarantine is due.")
}

/// A polluter's victim fails in every run too, and goes by its cause everywhere else.
fn state_of_broken(test: &TestHistory) -> String {
    match &test.investigations.diagnosis {
        Some(found) if !found.culprits.is_empty() => format!("fails in every run: {}", found.cause.label()),
        _ => "broken".into(),
    }
}

pub fn costliest(overview: &Overview) -> Answer<'_> {
    let still_costs = |test: &&TestHistory| test.total.fails > 0 && !test.seems_fixed();
    let mut tests = Vec::from_iter(flaky(overview).map(|flake| &flake.test).filter(still_costs));
    tests.sort_by(|one, other| other.time_lost_ms().total_cmp(&one.time_lost_ms()));
    let mentions = tests.into_iter().take(MOST_LISTED).map(|test| {
        let mut cost = format!("failed {}", phrases::ratio(test.telling_attempts()));
        // Only runs and reports lose time, and a test may have flaked in reruns alone.
        if test.time_lost_ms() > 0.0 {
            cost = format!("lost {}, {cost}", phrases::duration(test.time_lost_ms()));
        }
        Mention { test: &test.id, state: Toned::new(Tone::Quiet, cost), owner: None }
    });
    Answer::listing(
        "Which flakes cost most?",
        mentions.collect(),
        "No flake has cost anything, or those that did have been mended.",
    )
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
    overview.flakes.iter().filter(|flake| flake.has_flaked())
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
