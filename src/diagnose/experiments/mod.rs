//! The experiments. A new one is a function and a line in [`EXPERIMENTS`].

mod clock;
mod clues;
pub(super) mod delays;
mod distance;
mod history;
mod neighbours;
mod order;
mod order_search;
mod probe;
mod pursuit;
mod repeats;
mod seeds;
mod stress;
mod zone;

pub use clock::{DateFaking, dates_for_many_tests};
pub use clues::follow_clue;
pub use delays::Tracing;
pub use seeds::{explain_natural_failures, first_look};
pub use stress::BUSY_LOOPS;
pub use zone::far_zones;

use super::diagnoser::{Diagnoser, ProvenCause};
use crate::model::diagnosis::Cause::{self, *};

type ExperimentFn = fn(&mut Diagnoser) -> Option<ProvenCause>;

/// When an experiment is worth its time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum When {
    /// At the start of every diagnosis, since it follows up what is known already.
    First,
    /// It tries to make a test pass that has only failed. All the later kinds are for a test that can pass.
    NeverPassed,
    /// Its cause is so useful that it runs whatever else has been proved.
    Always,
    /// It is cheap, so it also runs for a short while after another cause has been proved.
    Briefly,
    UntilACause,
    /// It could go on for ever, so it waits until the others have ended.
    WithTimeLeft,
}

/// Which hints at one of its causes move an experiment to the front.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LedBy {
    AnyHint,
    Findings,
    Nothing,
}

pub struct Experiment {
    /// A stored diagnosis lists those that have finished by this name.
    pub name: &'static str,
    /// What it looks for. `--only` and `--skip` go by these.
    pub causes: &'static [Cause],
    pub when: When,
    pub run: ExperimentFn,
    pub led_by: LedBy,
    pub runs_other_tests: bool,
    /// It is no longer run once so many causes of its kinds are proved.
    pub most_causes: usize,
    /// The causes that leave it as worthwhile as it was, because they show another side of the same failure.
    pub in_spite_of: &'static [Cause],
}

impl Experiment {
    const fn new(name: &'static str, causes: &'static [Cause], when: When, run: ExperimentFn) -> Self {
        Self {
            name,
            causes,
            when,
            run,
            led_by: LedBy::AnyHint,
            runs_other_tests: false,
            most_causes: 1,
            in_spite_of: &[],
        }
    }

    /// The others run once in every diagnosis, and their absence leaves no answer open.
    pub fn has_an_end(&self) -> bool {
        !matches!(self.when, When::First | When::WithTimeLeft)
    }

    const fn last_resort(self) -> Self {
        Self { led_by: LedBy::Nothing, ..self }
    }

    const fn led_only_by_findings(self) -> Self {
        Self { led_by: LedBy::Findings, ..self }
    }

    const fn with_other_tests(self) -> Self {
        Self { runs_other_tests: true, ..self }
    }

    const fn in_spite_of(self, in_spite_of: &'static [Cause]) -> Self {
        Self { in_spite_of, ..self }
    }

    const fn finding_up_to(self, most_causes: usize) -> Self {
        Self { most_causes, ..self }
    }
}

const SEEDS: &[Cause] = &[HashSeed, RandomSeed];
/// These show that timing matters, and not at which line.
const SIGNS_OF_A_RACE: &[Cause] = &[CpuLoad, DataRace];

/// The cheapest come first.
pub const EXPERIMENTS: &[Experiment] = &[
    Experiment::new("unfinished-proofs", &[], When::First, pursuit::unfinished_proofs),
    Experiment::new("reported-zones", &[Timezone], When::First, history::zones_of_failures),
    Experiment::new("reported-times", &[Clock], When::First, history::times_of_failures),
    Experiment::new("missing-setup", &[NeedsSetup], When::NeverPassed, order::missing_setup).with_other_tests(),
    Experiment::new("own-zone", &[Timezone], When::NeverPassed, zone::zone_it_was_written_for),
    Experiment::new("passing-seeds", SEEDS, When::NeverPassed, seeds::some_seeds),
    Experiment::new("second-look", &[], When::NeverPassed, seeds::second_look),
    Experiment::new("twice-in-a-process", &[NotRepeatable], When::Briefly, repeats::twice_in_a_process),
    Experiment::new("polluter", &[Polluted], When::Always, order::polluter).with_other_tests().finding_up_to(3),
    Experiment::new("some-seeds", SEEDS, When::Briefly, seeds::some_seeds),
    Experiment::new("neighbours", &[Concurrency], When::Briefly, neighbours::neighbour).with_other_tests(),
    Experiment::new("twice-in-a-sandbox", &[NotRepeatable], When::Briefly, repeats::twice_in_a_sandbox),
    // A far zone also has another date, so the dates come first.
    Experiment::new("dates", &[Clock], When::Briefly, clock::other_dates),
    Experiment::new("zones", &[Timezone], When::Briefly, zone::other_zones),
    Experiment::new("hours", &[Clock], When::Briefly, zone::other_hours),
    Experiment::new("short-delays", &[Timing], When::UntilACause, delays::short_ones).in_spite_of(SIGNS_OF_A_RACE),
    Experiment::new("long-delays", &[Timing], When::UntilACause, delays::long_ones).in_spite_of(SIGNS_OF_A_RACE),
    Experiment::new("load", &[CpuLoad], When::UntilACause, stress::load).in_spite_of(&[Timing]),
    // Copies also load the machine, so load is ruled out first, unless the source shows what they would fight over.
    Experiment::new("copies", &[Concurrency], When::UntilACause, stress::copies).led_only_by_findings(),
    Experiment::new("races", &[DataRace], When::UntilACause, stress::data_race),
    Experiment::new("more-seeds", SEEDS, When::UntilACause, seeds::more_seeds).last_resort(),
    Experiment::new("hidden-polluter", &[Polluted], When::UntilACause, order::hidden_polluter)
        .with_other_tests()
        .last_resort(),
    Experiment::new("shared-generator", &[Polluted], When::WithTimeLeft, order::shared_generator)
        .with_other_tests()
        .last_resort(),
    Experiment::new("open-leads", &[], When::WithTimeLeft, pursuit::open_leads),
    Experiment::new("more-delays", &[Timing], When::WithTimeLeft, delays::more).last_resort(),
    Experiment::new("rare-seeds", SEEDS, When::WithTimeLeft, seeds::rare_seeds).last_resort(),
];
