//! Chooses the next experiment, from the hints, from what is proved already, and from what the user asks for.

use super::diagnoser::{Diagnoser, is_a_seed};
use super::experiments::{self, EXPERIMENTS, Experiment, LedBy, When};
use super::steering::Steer;
use super::table::is_obstacle_to;
use crate::model::conditions::RaceDetector;
use crate::model::diagnosis::{Cause, ExperimentResult, Progress, ProvenCause};
use crate::model::list::add_once;
use std::collections::HashMap;

/// Once a cause is proved, brief experiments for others are begun for this share of the budget.
const SHARE_FOR_FURTHER_CAUSES: f64 = 0.1;

/// Why an experiment has not run to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    NotSelected,
    NeedsOtherTests,
    Skipped,
    HasACause,
    NoTime,
    NoClue,
}

impl Reason {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::NotSelected => "it was left out by --only or --skip",
            Self::NeedsOtherTests => "no other test was allowed to run",
            Self::Skipped => "it was skipped",
            Self::HasACause => "another cause was proved first",
            Self::NoTime => "there was no time left",
            Self::NoClue => "a hunt follows only its own clues",
        }
    }
}

pub struct LeftOut {
    pub cause: Cause,
    pub reason: Reason,
}

/// The experiment with the least goes next. An earlier field weighs more, and the table's order breaks a tie.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PlaceInLine {
    waits_for_all_others: bool,
    place_among_choices: usize,
    turns_taken: u32,
    starts_from_nothing: bool,
    lacks_a_hint: bool,
    /// It makes many attempts, and a cause is proved, so there is little time for all.
    would_crowd_out_others: bool,
}

pub struct Schedule {
    /// How often each experiment has been begun. One that ran out of its share waits until the others have had theirs.
    turns: HashMap<&'static str, u32>,
    skipped: Vec<&'static str>,
    /// The user has named the causes, or has asked again when one was known, so a first cause does not end the search.
    is_thorough: bool,
    /// The share of the budget after which no brief experiment begins.
    end_of_brief_ones: Option<f64>,
}

impl Schedule {
    pub fn new(diagnoser: &Diagnoser) -> Self {
        let is_thorough = !diagnoser.selection.only.is_empty() || !diagnoser.diagnosis.causes.is_empty();
        // A search that never fits a budget must not keep the others from running, however often the user asks.
        let turns_of =
            |experiment: &Experiment| Some((experiment.name, *diagnoser.progress.turns.get(experiment.name)?));
        Self {
            turns: EXPERIMENTS.iter().filter_map(turns_of).collect(),
            skipped: Vec::new(),
            is_thorough,
            end_of_brief_ones: None,
        }
    }

    /// Runs the experiments, and gives those that have not run to their end.
    pub fn run(mut self, diagnoser: &mut Diagnoser) -> Vec<LeftOut> {
        loop {
            experiments::first_look(diagnoser);
            if self.take_steer(diagnoser).is_none() {
                break;
            }
        }
        while diagnoser.diagnosis.natural.observed() > 0 {
            if diagnoser.is_out_of_time() {
                match self.take_steer(diagnoser) {
                    Some(_) => continue,
                    None => break,
                }
            }
            diagnoser.tell_timing_from_fragile();
            let next = self.next_experiment(diagnoser);
            if let Some(position) = diagnoser.next_cause_to_explain(next.is_none()) {
                diagnoser.explain(position);
                let is_done = !diagnoser.is_out_of_time() || self.take_steer(diagnoser) == Some(Steer::Skip);
                diagnoser.diagnosis.causes[position].is_explained = is_done;
            } else if let Some(proven) = experiments::explain_natural_failures(diagnoser) {
                diagnoser.add_cause(proven);
            } else if !diagnoser.is_out_of_time() {
                let Some(experiment) = next else { break };
                self.give_turn(diagnoser, experiment);
            }
        }
        let with_an_end = EXPERIMENTS.iter().filter(|experiment| experiment.has_an_end());
        let turns =
            with_an_end.filter_map(|experiment| Some((experiment.name.into(), *self.turns.get(experiment.name)?)));
        diagnoser.progress.turns = turns.collect();
        self.left_out(diagnoser)
    }

    fn give_turn(&mut self, diagnoser: &mut Diagnoser, experiment: &Experiment) {
        if has_answer_for(diagnoser, experiment) {
            self.end_of_brief_ones.get_or_insert(diagnoser.deadline_after(SHARE_FOR_FURTHER_CAUSES));
        }
        *self.turns.entry(experiment.name).or_default() += 1;
        diagnoser.is_experiment_unfinished = false;
        diagnoser.are_others_waiting = self.are_others_waiting(diagnoser, experiment);
        let proven = (experiment.run)(diagnoser);
        let was_stopped = diagnoser.is_out_of_time();
        diagnoser.end_row(ExperimentResult::Nothing);

        if let Some(proven) = proven {
            diagnoser.add_cause(proven);
            // It may have more to find, and the record lets it go on where it was.
            self.turns.remove(experiment.name);
        } else if was_stopped && diagnoser.open_leads().iter().any(|lead| experiment.causes.contains(&lead.cause)) {
            // It was on the trail of a failure, so it keeps its place in the next diagnosis.
            self.turns.entry(experiment.name).and_modify(|turns| *turns -= 1);
        } else if experiment.has_an_end() && !was_stopped && !diagnoser.is_experiment_unfinished {
            for part in parts_looked_for(diagnoser, experiment) {
                add_once(&mut diagnoser.progress.finished, part);
            }
        }
        if self.take_steer(diagnoser) == Some(Steer::Skip) && was_stopped {
            self.skipped.push(experiment.name);
        }
    }

    fn are_others_waiting(&self, diagnoser: &Diagnoser, running: &Experiment) -> bool {
        let has_had_no_turn = |other: &Experiment| other.has_an_end() && !self.turns.contains_key(other.name);
        self.candidates(diagnoser).any(|other| other.causes != running.causes && has_had_no_turn(other))
    }

    /// Lets attempts run again after the user has interrupted them, and notes what was asked for.
    fn take_steer(&mut self, diagnoser: &mut Diagnoser) -> Option<Steer> {
        diagnoser.end_row(ExperimentResult::Nothing);
        let steer = diagnoser.executor.take_steer()?;
        match steer {
            Steer::Skip => {
                let rows = &mut diagnoser.diagnosis.experiments;
                if let Some(row) = rows.last_mut().filter(|row| row.result == ExperimentResult::CutShort) {
                    row.result = ExperimentResult::Skipped;
                }
            }
            Steer::Choose(cause) => {
                diagnoser.chosen.retain(|other| *other != cause);
                diagnoser.chosen.insert(0, cause);
                for experiment in EXPERIMENTS.iter().filter(|experiment| experiment.causes.contains(&cause)) {
                    self.skipped.retain(|name| *name != experiment.name);
                    self.turns.remove(experiment.name);
                }
                reopen(&mut diagnoser.progress, cause);
            }
        }
        Some(steer)
    }

    fn next_experiment(&self, diagnoser: &Diagnoser) -> Option<&'static Experiment> {
        self.candidates(diagnoser).min_by_key(|experiment| self.place_in_line(diagnoser, experiment))
    }

    fn candidates(&self, diagnoser: &Diagnoser) -> impl Iterator<Item = &'static Experiment> {
        let due = EXPERIMENTS.iter().filter(|experiment| self.is_due(diagnoser, experiment));
        due.filter(|experiment| self.objection(diagnoser, experiment).is_none())
    }

    fn place_in_line(&self, diagnoser: &Diagnoser, experiment: &Experiment) -> PlaceInLine {
        let has_a_hint = experiment.causes.iter().any(|cause| match experiment.led_by {
            LedBy::AnyHint => is_suspect(diagnoser, *cause),
            LedBy::Findings => diagnoser.hints.behind_findings.contains(cause),
            LedBy::Nothing => false,
        });
        let choice = diagnoser.chosen.iter().position(|cause| experiment.causes.contains(cause));
        let is_sampling = experiment.causes.iter().copied().any(is_a_seed);
        PlaceInLine {
            waits_for_all_others: experiment.when == When::WithTimeLeft,
            place_among_choices: choice.unwrap_or(usize::MAX),
            turns_taken: self.turns.get(experiment.name).copied().unwrap_or_default(),
            starts_from_nothing: experiment.when != When::First,
            lacks_a_hint: !has_a_hint,
            would_crowd_out_others: is_sampling && has_answer_for(diagnoser, experiment),
        }
    }

    /// Whether an experiment can still show something that the user wants to know.
    fn is_due(&self, diagnoser: &Diagnoser, experiment: &Experiment) -> bool {
        let causes = diagnoser.diagnosis.causes.iter();
        let found = causes.filter(|proven| experiment.causes.contains(&proven.cause)).count();
        let parts = parts_looked_for(diagnoser, experiment);
        let is_finished = parts.iter().all(|part| diagnoser.progress.finished.contains(part));
        let is_new = !parts.is_empty() && !self.turns.contains_key(experiment.name);
        let has_more_to_do = if experiment.has_an_end() { !is_finished } else { is_new };
        has_more_to_do && suits_the_test(diagnoser, experiment) && found < experiment.most_causes
    }

    /// Why an experiment that is due is not to run, whatever time is left.
    fn objection(&self, diagnoser: &Diagnoser, experiment: &Experiment) -> Option<Reason> {
        if experiment.runs_other_tests && diagnoser.selection.is_alone {
            return Some(Reason::NeedsOtherTests);
        }
        if self.skipped.contains(&experiment.name) {
            return Some(Reason::Skipped);
        }
        let is_chosen = experiment.causes.iter().any(|cause| diagnoser.chosen.contains(cause));
        if self.is_thorough || is_chosen || !has_answer_for(diagnoser, experiment) {
            return None;
        }
        let has_extra_time = self.end_of_brief_ones.is_none_or(|end| !diagnoser.is_past(end));
        let is_worth_the_wait = match experiment.when {
            When::Always => has_extra_time || !diagnoser.has_proven(experiment.causes),
            When::First | When::Briefly => has_extra_time,
            When::NeverPassed | When::UntilACause | When::WithTimeLeft => false,
        };
        (!is_worth_the_wait).then_some(Reason::HasACause)
    }

    /// What a diagnosis that has only followed a hunt's clues leaves for a later one.
    pub fn left_out_by_a_hunt(&self, diagnoser: &Diagnoser) -> Vec<LeftOut> {
        let reason = if diagnoser.is_out_of_time() { Reason::NoTime } else { Reason::NoClue };
        self.left_out(diagnoser).into_iter().map(|entry| LeftOut { reason, ..entry }).collect()
    }

    fn left_out(&self, diagnoser: &Diagnoser) -> Vec<LeftOut> {
        let mut left_out = Vec::new();
        // A test that gives no result at all is no matter of time.
        if diagnoser.diagnosis.natural.observed() == 0 && !diagnoser.is_out_of_time() {
            return left_out;
        }
        for experiment in EXPERIMENTS.iter().filter(|experiment| experiment.has_an_end()) {
            if !suits_the_test(diagnoser, experiment) || diagnoser.has_proven(experiment.causes) {
                continue;
            }
            // Once there is an answer, nobody should be sent on to an experiment that their runner cannot make.
            let lacks_a_detector =
                experiment.causes == [Cause::DataRace] && diagnoser.executor.supports(&RaceDetector.into()).is_err();
            if lacks_a_detector && has_answer_for(diagnoser, experiment) {
                continue;
            }
            let is_finished = |cause| diagnoser.progress.finished.contains(&part_name(experiment, cause));
            for cause in experiment.causes.iter().copied().filter(|&cause| !is_finished(cause)) {
                let objection = self.objection(diagnoser, experiment).unwrap_or(Reason::NoTime);
                left_out.push(LeftOut {
                    cause,
                    reason: if diagnoser.looks_for(cause) { objection } else { Reason::NotSelected },
                });
            }
        }
        left_out
    }
}

fn is_suspect(diagnoser: &Diagnoser, cause: Cause) -> bool {
    // Once no seed explains a failure that comes by itself, a race is its likeliest cause.
    diagnoser.hints.suspects.contains(&cause) || (cause == Cause::Timing && diagnoser.has_failed_by_itself())
}

fn suits_the_test(diagnoser: &Diagnoser, experiment: &Experiment) -> bool {
    match experiment.when {
        When::First => true,
        When::NeverPassed => !diagnoser.has_passed_by_itself() && diagnoser.diagnosis.causes.is_empty(),
        When::Always | When::Briefly | When::UntilACause | When::WithTimeLeft => diagnoser.has_passed_by_itself(),
    }
}

/// An experiment that has looked for only one of its causes is finished only for that one.
fn part_name(experiment: &Experiment, cause: Cause) -> String {
    format!("{} for {cause}", experiment.name)
}

/// Has a cause looked for again. What stood in its way is noted again if it still does.
pub fn reopen(progress: &mut Progress, cause: Cause) {
    for experiment in EXPERIMENTS {
        progress.finished.retain(|part| *part != part_name(experiment, cause));
    }
    progress.obstacles.retain(|obstacle| !is_obstacle_to(cause, obstacle));
    if matches!(cause, Cause::Polluted | Cause::NeedsSetup) {
        progress.has_unread_orders = false;
    }
}

fn parts_looked_for(diagnoser: &Diagnoser, experiment: &Experiment) -> Vec<String> {
    if experiment.causes.is_empty() {
        return vec![experiment.name.into()];
    }
    let looked_for = experiment.causes.iter().filter(|&&cause| diagnoser.looks_for(cause));
    looked_for.map(|&cause| part_name(experiment, cause)).collect()
}

/// Whether a cause is proved that makes this experiment a lesser matter.
fn has_answer_for(diagnoser: &Diagnoser, experiment: &Experiment) -> bool {
    let is_answer = |proven: &ProvenCause| {
        // A test that fails after itself most likely fails in CI after another one.
        let hints_at_more = proven.cause == Cause::NotRepeatable && experiment.runs_other_tests;
        let is_no_answer = proven.cause == Cause::Fragile || experiment.in_spite_of.contains(&proven.cause);
        let may_hide_a_race = proven.cause == Cause::RandomSeed && seeks_a_suspected_race(diagnoser, experiment);
        !proven.is_other_failure && !hints_at_more && !is_no_answer && !may_hide_a_race
    };
    diagnoser.diagnosis.causes.iter().any(is_answer)
}

/// Where a wait has a random length, a seed decides who wins the race. Fixing the seed would then mend nothing.
fn seeks_a_suspected_race(diagnoser: &Diagnoser, experiment: &Experiment) -> bool {
    experiment.has_an_end()
        && experiment.causes.contains(&Cause::Timing)
        && diagnoser.hints.suspects.contains(&Cause::Timing)
}
