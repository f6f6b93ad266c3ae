//! Compares the test here and at the base, and then narrows the range in which its failures began.

use super::Lineage;
use super::odds::Odds;
use crate::model::blame::{Blame, BlameResult};
use crate::model::{Attempt, Failure, Outcome, Tally, signature, text};

const BASE: usize = 0;

/// Before any attempt, the work is as likely to be at fault as not.
const PRIOR_OF_NO_RISE: f64 = 0.5;
/// The search starts at this chance of a rise. Its attempts go on testing that, so it may yet be taken back.
const WORTH_A_SEARCH: f64 = 0.9;
/// The chance at which a rise, the lack of one, or a culprit is taken as shown.
const SURE: f64 = 0.99;
/// The passes that end a search are counted to this confidence, and one that is cut short needs it to clear the work.
const FAIRLY_SURE: f64 = 0.95;

/// While the test has not failed here, the base has little to add, and gets only so many attempts.
const MOST_AT_BASE_BEFORE_A_FAILURE: u32 = 20;
/// It takes so many failures here to know what kinds the test has, and so to compare them with the base's.
const FAILURES_TO_KNOW_THE_KINDS: u32 = 10;
/// A revision is skipped after so many attempts without a result, or with only failures of another kind.
const MOST_USELESS_ATTEMPTS: u32 = 3;
/// No budget is spent on more attempts than these. They tell apart rates of 1 and 2 in 100.
const MOST_ATTEMPTS: u32 = 20_000;
/// A visit to a revision is worth about as many attempts as show this many failures.
const FAILURES_PER_VISIT: f64 = 2.0;

/// Makes attempts at one revision.
pub trait Trials {
    /// Makes as many as can run at once. There are none once the time is up.
    fn attempt(&mut self) -> Vec<Attempt>;

    /// Whether the attempts are under a trigger, and the test passes without it.
    fn passes_without_trigger(&mut self) -> bool;
}

/// The revisions before the last.
pub trait Past {
    /// Builds a revision, and has `work` make attempts at it.
    fn visit(&mut self, revision: usize, work: &mut dyn FnMut(&mut dyn Trials)) -> Result<(), Obstacle>;

    /// How many attempts could be made in the time that it takes to go to another revision.
    fn cost_of_a_visit(&self) -> f64;
}

/// Why the test cannot be tried at a revision.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    LacksTheTest,
    /// It does not build, or the like.
    Unusable(String),
    OutOfTime,
}

pub struct Search<'a> {
    blame: &'a mut Blame,
    lineage: &'a Lineage,
    priors: Vec<f64>,
    /// So many passes here, and no failure, show that the failure is not reproduced.
    enough_passes: u32,
    show: &'a mut dyn FnMut(&Blame),
    odds: Odds,
    /// The kinds of failure that have been seen here.
    failures: Vec<Failure>,
    /// For each revision, the kinds of failure that have been seen at it.
    seen: Vec<Vec<Failure>>,
    /// The kinds of failure that the base has too, once the search is for another. They count as passes.
    old_failures: Vec<Failure>,
    is_test_new: bool,
    is_out_of_time: bool,
}

impl<'a> Search<'a> {
    /// `priors` share a chance of 1 among the revisions after the base.
    pub fn new(
        blame: &'a mut Blame,
        lineage: &'a Lineage,
        priors: &[f64],
        enough_passes: u32,
        show: &'a mut dyn FnMut(&Blame),
    ) -> Self {
        let mut priors: Vec<f64> = priors.iter().map(|prior| prior * (1.0 - PRIOR_OF_NO_RISE)).collect();
        priors[BASE] = PRIOR_OF_NO_RISE;
        Self {
            odds: Odds::after(lineage, &priors, &[]),
            seen: vec![Vec::new(); lineage.len()],
            failures: Vec::new(),
            old_failures: Vec::new(),
            is_test_new: false,
            is_out_of_time: false,
            blame,
            lineage,
            priors,
            enough_passes,
            show,
        }
    }

    /// Fills in the blame's result. `here` makes the attempts at the last revision.
    pub fn run(mut self, here: &mut dyn Trials, past: &mut dyn Past) {
        self.search(here, past);
        let has_new_failure = self.failures.iter().any(|failure| !is_among(failure, &self.seen[BASE]));
        if self.blame.result == BlameResult::AlreadyThere && has_new_failure {
            self.search_for_the_new_failure(here, past);
        }
    }

    /// A flake that was always there can hide a new failure, which adds too little to its rate.
    fn search_for_the_new_failure(&mut self, here: &mut dyn Trials, past: &mut dyn Past) {
        let first_answer = self.blame.clone();
        self.old_failures = self.seen[BASE].clone();
        self.failures.clear();
        self.seen.iter_mut().for_each(Vec::clear);
        self.blame.revisions.iter_mut().for_each(|revision| revision.tally = Tally::default());
        self.weigh();
        self.search(here, past);
        if matches!(self.blame.result, BlameResult::AlreadyThere | BlameResult::NotReproduced) {
            *self.blame = first_answer;
        } else if let Some(old) = self.old_failures.first() {
            self.blame
                .notes
                .push(format!("The base has another failure, which counts as a pass here: {}", old.message));
        }
    }

    fn search(&mut self, here: &mut dyn Trials, past: &mut dyn Past) {
        self.blame.activity = "comparing it here and at the base".into();
        let compared = if self.last() == BASE {
            self.wait_for_a_failure(here);
            Ok(())
        } else {
            past.visit(BASE, &mut |base| self.compare(here, base))
        };
        if let Err(obstacle) = compared {
            self.give_up(BASE, obstacle);
        }
        if self.is_test_new {
            self.wait_for_a_failure(here);
        }
        if self.has_failed_here() && self.odds.chance_of_a_rise() >= WORTH_A_SEARCH {
            self.narrow(here, past);
        }
        self.conclude();
    }

    fn last(&self) -> usize {
        self.lineage.len() - 1
    }

    fn tally(&self, revision: usize) -> Tally {
        self.blame.revisions[revision].tally
    }

    fn is_usable(&self, revision: usize) -> bool {
        self.blame.revisions[revision].skipped.is_none()
    }

    fn has_failed_here(&self) -> bool {
        self.tally(self.last()).fails > 0
    }

    fn is_not_reproduced(&self) -> bool {
        !self.has_failed_here() && self.tally(self.last()).passes >= self.enough_passes
    }

    fn may_go_on(&self) -> bool {
        !self.is_out_of_time && self.is_usable(self.last()) && self.blame.attempts() < MOST_ATTEMPTS
    }

    fn wait_for_a_failure(&mut self, here: &mut dyn Trials) {
        while self.may_go_on() && !self.has_failed_here() && !self.is_not_reproduced() {
            self.try_at(self.last(), here);
        }
    }

    /// The two take turns, so that a spell of load on the machine falls on both.
    fn compare(&mut self, here: &mut dyn Trials, base: &mut dyn Trials) {
        while self.may_go_on() && self.is_usable(BASE) && !self.is_not_reproduced() {
            self.try_at(self.last(), here);
            if self.has_failed_here() || self.tally(BASE).runs() < MOST_AT_BASE_BEFORE_A_FAILURE {
                self.try_at(BASE, base);
            }
            if self.has_failed_here() && (self.odds.chance_of_a_rise() >= WORTH_A_SEARCH || self.is_sure_of_no_rise()) {
                break;
            }
        }
    }

    fn is_sure_of_no_rise(&self) -> bool {
        self.tally(BASE).fails > 0 && self.odds.chances[BASE] >= SURE && self.knows_the_kinds_of_failure()
    }

    fn knows_the_kinds_of_failure(&self) -> bool {
        self.tally(self.last()).fails >= FAILURES_TO_KNOW_THE_KINDS
    }

    fn narrow(&mut self, here: &mut dyn Trials, past: &mut dyn Past) {
        while let Some(revision) = self.next_revision(None) {
            self.blame.activity = format!("trying {}", self.blame.revisions[revision].short_name());
            (self.show)(self.blame);
            let cost = past.cost_of_a_visit();
            if revision == self.last() {
                self.try_at(revision, here);
            } else if let Err(obstacle) = past.visit(revision, &mut |trials| self.stay_at(revision, cost, trials)) {
                self.give_up(revision, obstacle);
            }
        }
    }

    fn stay_at(&mut self, revision: usize, cost_of_leaving: f64, trials: &mut dyn Trials) {
        loop {
            self.try_at(revision, trials);
            let is_in_doubt = revision != BASE
                && self.is_usable(revision)
                && self.may_go_on()
                && self.has_only_other_failures(revision);
            if !is_in_doubt && self.next_revision(Some((revision, cost_of_leaving))) != Some(revision) {
                break;
            }
        }
    }

    /// The revision that teaches most for the time, or `None` once there is nothing more to learn. The one that is
    /// `built` saves the cost of going to another.
    fn next_revision(&self, built: Option<(usize, f64)>) -> Option<usize> {
        if !self.may_go_on() || self.is_sure_of_no_rise() || self.is_narrowed_down() {
            return None;
        }
        let mut lessons = self.odds.lessons(self.lineage);
        if let Some((revision, cost)) = built {
            lessons[revision] *= 1.0 + cost * self.odds.expected_rise() / FAILURES_PER_VISIT;
        }
        let usable = (0..lessons.len()).filter(|&revision| self.is_usable(revision));
        usable.max_by(|&one, &other| lessons[one].total_cmp(&lessons[other]))
    }

    fn is_narrowed_down(&self) -> bool {
        self.favourite_and_twins().into_iter().map(|twin| self.odds.chances[twin]).sum::<f64>() >= SURE
    }

    /// The favourite, and the suspects that only an attempt at a skipped revision could tell from it.
    fn favourite_and_twins(&self) -> Vec<usize> {
        let Some(favourite) = self.odds.favourite() else { return Vec::new() };
        let usable: Vec<usize> = (0..self.lineage.len()).filter(|&revision| self.is_usable(revision)).collect();
        let is_twin = |&other: &usize| {
            let tells_them_apart = |&revision: &usize| {
                self.lineage.contains(revision, favourite) != self.lineage.contains(revision, other)
            };
            self.priors[other] > 0.0 && !usable.iter().any(tells_them_apart)
        };
        (1..self.lineage.len()).filter(is_twin).collect()
    }

    fn try_at(&mut self, revision: usize, trials: &mut dyn Trials) {
        let attempts = trials.attempt();
        self.is_out_of_time |= attempts.is_empty();
        for attempt in &attempts {
            if attempt.failure.as_ref().is_some_and(|failure| is_among(failure, &self.old_failures)) {
                self.blame.revisions[revision].tally.count(Outcome::Pass, 1);
            } else {
                self.blame.revisions[revision].tally.count(attempt.outcome, 1);
                attempt.failure.iter().for_each(|failure| self.note_failure(revision, failure));
            }
        }
        let tally = self.tally(revision);
        let is_absent = !attempts.is_empty() && attempts.iter().all(|attempt| attempt.outcome == Outcome::Skip);
        if is_absent && tally.observed() == 0 && revision != self.last() {
            self.give_up(revision, Obstacle::LacksTheTest);
        } else if tally.observed() == 0 && tally.errors >= MOST_USELESS_ATTEMPTS {
            let why = attempts.last().map(Attempt::message).unwrap_or_default();
            self.give_up(revision, Obstacle::Unusable(format!("it gave no result: {}", text::headline(why))));
        } else if tally.fails >= MOST_USELESS_ATTEMPTS
            && self.has_only_other_failures(revision)
            && (revision != BASE || self.knows_the_kinds_of_failure())
        {
            self.judge_other_failures(revision, trials);
        } else {
            self.weigh();
        }
    }

    /// A failure that only the trigger brings on is the one that is sought, though its assertion has been rewritten.
    fn judge_other_failures(&mut self, revision: usize, trials: &mut dyn Trials) {
        if trials.passes_without_trigger() {
            self.failures.extend(self.seen[revision].clone());
            self.weigh();
        } else {
            let why = format!("it fails in another way: {}", self.seen[revision][0].message);
            self.give_up(revision, Obstacle::Unusable(why));
        }
    }

    fn note_failure(&mut self, revision: usize, failure: &Failure) {
        if revision == self.last() && !is_among(failure, &self.failures) {
            if self.failures.is_empty() {
                self.blame.message.clone_from(&failure.message);
            }
            self.failures.push(failure.clone());
        }
        if !is_among(failure, &self.seen[revision]) {
            self.seen[revision].push(failure.clone());
        }
    }

    /// Whether it has failed at a revision, and never as it does here.
    fn has_only_other_failures(&self, revision: usize) -> bool {
        let seen = &self.seen[revision];
        !seen.is_empty() && self.has_failed_here() && !seen.iter().any(|failure| is_among(failure, &self.failures))
    }

    fn give_up(&mut self, revision: usize, obstacle: Obstacle) {
        let why = match obstacle {
            Obstacle::OutOfTime => return self.is_out_of_time = true,
            Obstacle::Unusable(why) => why,
            Obstacle::LacksTheTest => {
                // It cannot fail where it does not exist.
                self.priors[revision] = 0.0;
                self.is_test_new |= revision == BASE;
                "it lacks the test".into()
            }
        };
        self.blame.revisions[revision].skipped = Some(why);
        self.weigh();
    }

    fn weigh(&mut self) {
        let counts = |revision: usize| self.is_usable(revision) && !self.has_only_other_failures(revision);
        let tally_of = |revision| if counts(revision) { self.tally(revision) } else { Tally::default() };
        self.odds = Odds::after(self.lineage, &self.priors, &Vec::from_iter((0..self.lineage.len()).map(tally_of)));
        for (revision, chance) in self.blame.revisions.iter_mut().zip(&self.odds.chances).skip(1) {
            revision.chance = *chance;
        }
        (self.show)(self.blame);
    }

    fn conclude(&mut self) {
        let result = self.result();
        let chance_of = |revision: usize| self.odds.chances[revision];
        let twins = self.favourite_and_twins();
        let culprit = match twins[..] {
            [only] if result == Ok(BlameResult::Introduced) && self.is_narrowed_down() => Some(only),
            _ => None,
        };
        self.blame.confidence = match result {
            Ok(BlameResult::Introduced) => culprit.map_or(self.odds.chance_of_a_rise(), chance_of),
            Ok(BlameResult::AlreadyThere) => chance_of(BASE),
            Ok(BlameResult::NotReproduced) => FAIRLY_SURE,
            Ok(BlameResult::NotEnoughEvidence) | Err(_) => 0.0,
        };
        self.blame.obstacle = match &result {
            Ok(BlameResult::Introduced) if culprit.is_none() && self.is_narrowed_down() => {
                Some("skipped commits keep these from being told apart".into())
            }
            Ok(BlameResult::Introduced) if culprit.is_none() => Some(self.why_unfinished()),
            Ok(_) => None,
            Err(obstacle) => Some(obstacle.clone()),
        };
        self.blame.result = result.unwrap_or(BlameResult::NotEnoughEvidence);
        self.blame.culprit = culprit;
        self.blame.activity.clear();
    }

    /// The error says why there is not enough evidence.
    fn result(&self) -> Result<BlameResult, String> {
        let skipped = |revision: usize| self.blame.revisions[revision].skipped.as_ref();
        if let Some(why) = skipped(self.last()) {
            Err(format!("here, {why}"))
        } else if self.is_not_reproduced() {
            Ok(BlameResult::NotReproduced)
        } else if let Some(why) = skipped(BASE).filter(|_| !self.is_test_new) {
            Err(format!("at the base, {why}. --base names another"))
        } else if !self.has_failed_here() || self.has_only_other_failures(BASE) {
            Err(self.why_unfinished())
        } else if self.odds.chance_of_a_rise() >= SURE {
            Ok(BlameResult::Introduced)
        } else if self.tally(BASE).fails > 0 && self.odds.chances[BASE] >= FAIRLY_SURE {
            Ok(BlameResult::AlreadyThere)
        } else {
            Err(self.why_unfinished())
        }
    }

    fn why_unfinished(&self) -> String {
        if self.is_out_of_time {
            "it was stopped, or the time ran out. --budget gives it more".into()
        } else {
            format!("{MOST_ATTEMPTS} attempts did not settle it")
        }
    }
}

/// Commits move and rewrite assertions, so the same place or the same words are enough.
fn is_among(failure: &Failure, known: &[Failure]) -> bool {
    let wording = |failure: &Failure| signature::of(Outcome::Fail, "", &failure.message);
    let has_its_words = |other: &Failure| {
        let ours = || failure.faults.iter().flat_map(|fault| &fault.wordings);
        other.faults.iter().flat_map(|fault| &fault.wordings).any(|theirs| ours().any(|ours| ours == theirs))
    };
    known.iter().any(|other| failure.is_like(other) || has_its_words(other) || wording(failure) == wording(other))
}
