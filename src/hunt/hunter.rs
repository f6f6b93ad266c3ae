//! The steps of a hunt in one neighbourhood.

use super::ground::Ground;
use super::plan::{Planner, Variety};
use super::tracks::{Progress, Stage, Survey, Tracks};
use crate::model::conditions::{Beside, Clock, Condition, HashSeed, RandomSeed, TraceLines, Twice};
use crate::model::diagnosis::Cause;
use crate::model::hunt::Hunt;
use crate::model::{Shard, TestId, text};
use crate::runner::OrderFreedom;
use anyhow::Result;
use std::collections::HashSet;
use std::time::Duration;

/// A hunt of more tests than this has no closer look, which would cost dozens of runs of the suite.
const MOST_TESTS_FOR_A_CLOSER_LOOK: usize = 1000;
/// The time of a whole hunt for the closer look and for pauses, unless that is more than this share of its budget.
const SPARE_TIME: Duration = Duration::from_secs(40);
const MOST_SPARE_SHARE: f64 = 0.4;

/// Tests that can share a process.
#[derive(Clone, Debug, Default)]
pub struct Neighbourhood {
    /// What people know it by, such as its folder.
    pub name: String,
    /// The tests to hunt, in their usual order. There is at least one.
    pub tests: Vec<TestId>,
    /// In a hunt of changes, all its tests in their usual order, and otherwise none.
    pub with_unchanged: Vec<TestId>,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub shard: Option<Shard>,
    pub budget: Duration,
    /// How long one test may take.
    pub timeout: Duration,
    /// The offset of the tests' own time zone, in seconds east of UTC.
    pub zone_offset: i64,
    /// How many tests the whole hunt is after, as far as the source shows.
    pub tests: usize,
}

pub struct Hunter<'a> {
    pub ground: &'a mut dyn Ground,
    pub neighbourhood: &'a Neighbourhood,
    pub settings: &'a Settings,
    pub progress: &'a mut Progress,
    /// Is given the hunt so far whenever it changes.
    pub show: &'a mut dyn FnMut(&Hunt),
}

impl Hunter<'_> {
    /// Goes on where the neighbourhood was left, and says whether it is finished. Otherwise the hunt has been stopped.
    pub fn run(mut self) -> Result<bool> {
        if self.progress.tracks.survey.is_none() {
            self.progress.tracks = Tracks::default();
            self.progress.tracks.survey = self.survey()?;
            self.progress.spare_seconds += self.share_of_spare_time();
        }
        let Some(survey) = self.progress.tracks.survey.clone() else { return Ok(false) };
        if !survey.tests.is_empty() {
            self.note_what_the_runner_lacks();
            self.hunt(&survey)?;
        }
        if self.is_out_of_time() {
            self.list_unfollowed_suspects();
            return Ok(false);
        }
        self.count_as_hunted(&survey);
        self.progress.tracks = Tracks::default();
        Ok(true)
    }

    fn hunt(&mut self, survey: &Survey) -> Result<()> {
        let tests = &survey.tests;
        let mut planner = Planner::new(self.ground, self.progress.seed);
        let variety = Variety {
            dates_from: survey.can_fake_dates.then_some(self.progress.began),
            zone_offset: self.settings.zone_offset,
            usual_time: survey.duration,
        };
        self.make_all(Stage::Main, planner.main_sweeps(tests, &variety))?;
        self.follow_suspects()?;
        let can_overlap = tests.len() > 1 && self.ground.supports(&Beside(tests.clone()).into()).is_ok();
        self.make_all(Stage::Straining, planner.straining_sweeps(tests, can_overlap, &survey.under_load))?;

        let all = self.with_unchanged(tests);
        let own_files: HashSet<&str> = tests.iter().map(TestId::path).collect();
        let of_own_files = Vec::from_iter(all.iter().filter(|test| own_files.contains(test.path())).cloned());
        if of_own_files.len() > tests.len() {
            self.make_all(Stage::AmongOwnFiles, planner.sweeps_around(tests, &of_own_files))?;
        }
        if all.len() > of_own_files.len() {
            // The whole neighbourhood may take longer than there is.
            self.follow_suspects()?;
            self.make_all(Stage::AmongAll, planner.sweeps_around(tests, &all))?;
        }
        self.follow_suspects()?;
        self.sort_out_broken_tests()?;

        self.look_closer(&mut planner, tests, &of_own_files)?;
        self.follow_suspects()?;
        self.try_pauses(tests)
    }

    /// The hunted tests among the unchanged ones. Those that the runner has named otherwise come last.
    fn with_unchanged(&self, tests: &[TestId]) -> Vec<TestId> {
        let Neighbourhood { tests: asked_for, with_unchanged, .. } = self.neighbourhood;
        let mut unplaced: HashSet<&TestId> = tests.iter().collect();
        let asked_for: HashSet<&TestId> = asked_for.iter().collect();
        let mut all =
            Vec::from_iter(with_unchanged.iter().filter(|test| unplaced.remove(test) || !asked_for.contains(test)));
        all.extend(tests.iter().filter(|test| unplaced.contains(test)));
        all.into_iter().cloned().collect()
    }

    /// The sweeps that a small suite can afford, each kind for its part of the spare time.
    fn look_closer(&mut self, planner: &mut Planner, tests: &[TestId], of_own_files: &[TestId]) -> Result<()> {
        if !self.is_small() || of_own_files.len() > MOST_TESTS_FOR_A_CLOSER_LOOK {
            let what = "each test alone, right after each other one, and with more seeds: that is for smaller suites";
            self.progress.hunt.note_not_tried(what.into());
            return Ok(());
        }
        let stages = [
            (Stage::Lone, planner.lone_sweeps(tests), "each test alone"),
            (
                Stage::Adjacent,
                planner.adjacent_sweeps(of_own_files),
                "each test right after each other one of its file",
            ),
            (Stage::FurtherSeeds, planner.sweeps_with_further_seeds(tests), "all the further seeds"),
        ];
        // Each takes half of what is left, so that pauses get some too.
        for (stage, sweeps, what) in stages {
            let allowed = Duration::from_secs_f64(self.progress.spare_seconds.max(0.0) / 2.0);
            if !self.spending_spare_time(|hunter| hunter.make(stage, sweeps, allowed))? && !self.is_out_of_time() {
                self.progress.hunt.note_not_tried(format!("{what}: that would have taken too long"));
            }
        }
        Ok(())
    }

    fn share_of_spare_time(&self) -> f64 {
        let of_whole_hunt = SPARE_TIME.min(self.settings.budget.mul_f64(MOST_SPARE_SHARE));
        let share = self.neighbourhood.tests.len() as f64 / self.settings.tests.max(1) as f64;
        of_whole_hunt.as_secs_f64() * share.min(1.0)
    }

    pub(super) fn spending_spare_time<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let time_left = self.ground.time_left();
        let result = work(self);
        if !self.is_out_of_time() {
            self.progress.spare_seconds -= time_left.saturating_sub(self.ground.time_left()).as_secs_f64();
        }
        result
    }

    fn note_what_the_runner_lacks(&mut self) {
        let conditions: [(Cause, Condition); 5] = [
            (Cause::NotRepeatable, Twice::Process.into()),
            (Cause::HashSeed, HashSeed(1).into()),
            (Cause::RandomSeed, RandomSeed(1).into()),
            (Cause::Clock, Clock::control(self.progress.began).into()),
            (Cause::Timing, TraceLines.into()),
        ];
        for (cause, condition) in conditions {
            if let Err(unsupported) = self.ground.supports(&condition) {
                self.progress.hunt.note_not_tried(format!("{cause}: {}", unsupported.reason));
            }
        }
        let lack_of_orders = match self.ground.order_freedom() {
            Some(OrderFreedom::Exact) => return,
            Some(OrderFreedom::Seeded) => "can only shuffle its tests, so some pairs may not have met",
            Some(OrderFreedom::Fixed) => "cannot run a later test first",
            None => "runs one test at a time",
        };
        self.progress.hunt.note_not_tried(format!("{}: a runner {lack_of_orders}", Cause::Polluted));
    }

    fn count_as_hunted(&mut self, survey: &Survey) {
        let Progress { hunt, tracks, .. } = self.progress;
        let tallies = tracks.tallies();
        let sound = survey.tests.iter().filter_map(|test| tallies.get(test)).filter(|tally| tally.fails == 0);
        hunt.fewest_runs = sound.map(|tally| tally.passes).chain(hunt.fewest_runs).min();
        hunt.tests_hunted += survey.tests.len();

        let spared = [
            (&tracks.stoppers, "further sweeps", "hung or crashed"),
            (&tracks.spared_dates, "other dates", "could not bear a faked clock"),
        ];
        for (tests, what, why) in spared {
            if let Some(first) = tests.first() {
                hunt.note_not_tried(format!(
                    "{what} for {} that {why}, such as {first}",
                    text::count(tests.len(), "test")
                ));
            }
        }
    }

    pub(super) fn is_small(&self) -> bool {
        self.settings.tests <= MOST_TESTS_FOR_A_CLOSER_LOOK
    }

    pub(super) fn is_out_of_time(&self) -> bool {
        self.ground.time_left().is_zero()
    }

    pub(super) fn tell(&mut self, activity: String) {
        self.progress.hunt.activity = activity;
        (self.show)(&self.progress.hunt);
    }
}
