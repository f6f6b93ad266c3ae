//! Says what a proven delay holds, and which common pattern the code around it resembles.

use super::ranking::STEPS_AFTER_A_SIGNAL;
use super::roles::Role;
use super::trace::Trace;
use crate::model::Failure;
use crate::model::conditions::{Delay, Delays};
use crate::model::diagnosis::{Passage, Pattern, Pause, Race, Sleep};
use crate::model::list::add_once;
use crate::model::trace::{Hit, Hold, SourceLine};

/// Words of a failure, in lower case, that tell of work which came too late.
const WORDS_OF_TEARDOWN: [&str; 6] = ["closed", "after test", "has completed", "torn down", "shut down", "teardown"];
/// A thread that is about to listen may first take a lock, or call a function that does the waiting.
const STEPS_BEFORE_A_WAIT: usize = 4;

/// `paused` are the hits that the delays held in an attempt that had this failure.
pub fn race(trace: &Trace, delays: &Delays, paused: &[Hit], failure: Option<&Failure>, test_file: &str) -> Race {
    let pauses = delays.0.iter().map(|delay| pause(trace, delay, paused)).collect();
    let failed_at = failure.and_then(|failure| failing_line(trace, failure, test_file));
    let race = Race { pauses, failed_at, sleeps: trace.sleeps.clone(), pattern: Pattern::Unknown };
    let message = failure.map(|failure| failure.message.to_lowercase()).unwrap_or_default();
    Race { pattern: pattern(trace, &race, &message), ..race }
}

fn pause(trace: &Trace, delay: &Delay, paused: &[Hit]) -> Pause {
    let without_source = Passage { place: delay.place.clone(), lines: Vec::new() };
    let source = trace.passage(&delay.place).unwrap_or(without_source);
    let mut pause = Pause { delay: delay.clone(), source, ..Pause::default() };
    for hit in paused.iter().filter(|hit| hit.place == delay.place) {
        add_once(&mut pause.threads, hit.thread.clone());
        if hit.hold == Hold::Late {
            pause.hold = Hold::Late;
        }
    }
    pause
}

/// The line in the test's own file that the failure names, or else its first in the project.
fn failing_line(trace: &Trace, failure: &Failure, test_file: &str) -> Option<Passage> {
    let mut places = failure
        .frames
        .iter()
        .filter_map(|frame| Some(SourceLine { file: trace.file_named(&frame.file)?.clone(), line: frame.line }));
    let in_test_file = places.clone().find(|place| place.file == test_file);
    trace.passage(&in_test_file.or_else(|| places.next())?)
}

fn pattern(trace: &Trace, race: &Race, message: &str) -> Pattern {
    let Some(pause) = race.pauses.first() else { return Pattern::Unknown };
    let place = &pause.delay.place;
    let (before, from_there) = trace.steps_around(place);
    let is_in_background = trace.is_in_background(place);
    // A line that starts a thread may also hold that thread's code.
    let starts_a_thread = from_there.first().is_some_and(|step| step.role == Some(Role::Spawn));
    let is_shared = !starts_a_thread && trace.point_at(place).is_some_and(|point| point.first_hits.len() > 1);
    let follows_a_check = before.last().is_some_and(|step| step.role == Some(Role::Check));
    let follows_a_signal = before.iter().rev().take(STEPS_AFTER_A_SIGNAL).any(|step| step.role == Some(Role::Signal));
    // A thread that sleeps too is made late by a pause that is shorter than the test's sleep.
    let follows_a_sleep = before.iter().any(|step| step.role == Some(Role::Sleep));
    let outlasts_a_sleep = race.pauses.iter().any(|pause| race.sleeps.iter().any(|sleep| sleep.ms <= pause.delay.ms));
    let is_about_to_listen = from_there.iter().take(STEPS_BEFORE_A_WAIT).any(|step| step.role == Some(Role::Wait));

    if !trace.is_concurrent {
        Pattern::Deadline
    } else if pause.hold == Hold::Late {
        if outlasts_a_sleep { Pattern::SleepForWait } else { Pattern::AssumedOrder }
    } else if is_in_background && follows_a_signal && !is_shared {
        Pattern::EarlySignal
    } else if is_in_background && last_sleep(race).is_some_and(|sleep| sleep.ms <= pause.delay.ms || follows_a_sleep) {
        Pattern::SleepForWait
    } else if is_shared || (is_in_background && follows_a_check) {
        Pattern::CheckThenAct
    } else if is_in_background && WORDS_OF_TEARDOWN.iter().any(|words| message.contains(words)) {
        Pattern::OutlivesTest
    } else if is_about_to_listen {
        Pattern::MissedSignal
    } else if outlasts_a_sleep && is_in_background {
        Pattern::SleepForWait
    } else {
        Pattern::Unknown
    }
}

/// The sleep that stands just before the line that failed.
fn last_sleep(race: &Race) -> Option<&Sleep> {
    let Passage { place: failed_at, lines } = race.failed_at.as_ref()?;
    let lines_before = failed_at.line + 1 - lines.len() as u32..failed_at.line;
    race.sleeps.iter().find(|sleep| sleep.place.file == failed_at.file && lines_before.contains(&sleep.place.line))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Outcome;
    use crate::model::failure::Frame;

    const FILE: &str = "test_store.py";

    /// A worker runs `prelude` and then line 2, which is paused, and which another worker runs too. The test comes to
    /// `wait`, and fails on line 5.
    fn pattern_of(prelude: &str, wait: &str, pause_ms: u32) -> Pattern {
        let source = [prelude, "rows.append(row)", "workers.start()", wait, "assert len(rows) == 2"].join("\n");
        let place = |line| SourceLine { file: FILE.into(), line };
        let steps = [("main", 3, 0), ("main", 4, 0), ("a", 1, 0), ("a", 2, 0), ("b", 2, 0), ("main", 5, 20_000)];
        let hit = |(thread, line, micros): (&str, _, _)| Hit {
            place: place(line),
            thread: thread.into(),
            micros,
            ..Hit::default()
        };
        let trace = Trace::new(vec![steps.map(hit).into()], FILE, &[], &|_| Some(source.clone()));
        let delays = Delays(vec![Delay { place: place(2), ms: pause_ms, hit: None }]);
        let frames = vec![Frame { file: FILE.into(), line: 5 }];
        let failure = Failure::new(Outcome::Fail, FILE, "assert 1 == 2", "").unwrap();
        race(&trace, &delays, &[], Some(&Failure { frames, ..failure }), FILE).pattern
    }

    #[test]
    fn a_pause_that_beats_the_last_sleep_points_to_that_sleep_even_on_a_shared_line() {
        assert_eq!(pattern_of("row = 1", "time.sleep(0.02)", 80), Pattern::SleepForWait);
        assert_eq!(pattern_of("time.sleep(jitter)", "time.sleep(0.02)", 4), Pattern::SleepForWait);
        assert_eq!(pattern_of("row = 1", "time.sleep(0.02)", 4), Pattern::CheckThenAct);
        assert_eq!(pattern_of("time.sleep(jitter)", "workers.join()", 80), Pattern::CheckThenAct);
    }
}
