//! Flags an assertion that a slow machine or a turning clock can break.
//!
//! Each reading of the clock is followed outwards, through arithmetic, conversions and variables, until it reaches an
//! assertion or is handed to other code. Time only moves forward, so of the comparisons only equality and an upper
//! bound can break.

mod clock;
mod flow;
mod relation;
mod through_call;
mod trace;

use super::overrides::{Overrides, Signs};
use super::polling::is_polling;
use super::rule::{Example, Hit, Options, Proof, Rule};
use crate::detect::source_file::SourceFile;
use crate::model::diagnosis::Cause;
use crate::model::{Edition, Severity};

pub const RULE: Rule = Rule {
    id: "time-dependency",
    severity: Severity::Low,
    default_since: Some(Edition::FIRST),
    proof: Some(Proof::Causes(&[Cause::Clock])),
    example: Example {
        file: "test_receipt.py",
        bad: "def test_is_dated():\n    assert Receipt().stamp == time.time()",
        better: "def test_is_dated():\n    assert Receipt(clock=lambda: 1_700_000_000).stamp == 1_700_000_000",
    },
    keywords: &[
        "now",
        "today",
        "time(",
        "time_ns",
        "since(",
        "elapsed",
        "monotonic",
        "perf_counter",
        "default_timer",
        "new date",
        "moment(",
        "dayjs(",
        "millis(",
        "hrtime",
        "time.current",
        "date.current",
        "clock_gettime",
        "date(",
        "datetime",
        "tickcount",
        "timestamp(",
        "realtime",
        "measure",
    ],
    check,
};

/// The names that replace the clock when they are patched.
const CLOCK_NAMES: &[&str] =
    &["now", "time", "datetime", "date", "Date", "today", "utcnow", "monotonic", "perf_counter", "Time"];

fn check<'a>(file: &SourceFile<'a>, _options: &Options) -> Vec<Hit<'a>> {
    // Most readings reach no assertion, so the file is searched for frozen clocks only once one does.
    let mut frozen_clocks = None;
    let mut hits = Vec::new();
    for reading in file.calls.iter().filter(|call| clock::gives_time(file, call)) {
        for assertion in trace::breakable_assertions(file, reading) {
            let frozen_clocks = frozen_clocks.get_or_insert_with(|| find_frozen_clocks(file));
            if !frozen_clocks.cover(reading.node) && !is_polling(file, assertion) {
                hits.push(Hit::at(assertion));
            }
        }
    }
    hits
}

fn find_frozen_clocks<'f, 'a>(file: &'f SourceFile<'a>) -> Overrides<'f, 'a> {
    let known = file.language.known_names();
    let signs = Signs {
        installs: &|call| call.matches(known.frozen_clocks) || call.matches(known.fake_timers),
        removed_by: known.real_timers,
        implied_by: known.timer_advances,
        markers: &[known.frozen_clock_markers, known.fake_timer_markers].concat(),
        patched_names: CLOCK_NAMES,
    };
    Overrides::find(file, &signs)
}
