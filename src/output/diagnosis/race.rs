//! A race in words: where the pause is, what it holds, and what is usually done about it.

use crate::model::diagnosis::{Passage, Pattern, Pause, Race};
use crate::model::text;
use crate::model::trace::Hold;
use crate::output::style::{Fact, Tone, Toned};

const LONGEST_LINE: usize = 160;

/// The source at each pause, and at the line that failed.
pub fn source(race: &Race) -> Vec<Toned> {
    let mut shown = Vec::new();
    for pause in &race.pauses {
        shown.extend(passage(&pause.source, "▸", Tone::Accent));
    }
    shown.extend(race.failed_at.iter().flat_map(|failed_at| passage(failed_at, "✗", Tone::Bad)));
    shown
}

fn passage(Passage { place, lines }: &Passage, mark: &str, tone: Tone) -> Vec<Toned> {
    let width = place.line.to_string().len();
    let first_number = place.line.saturating_sub(lines.len() as u32) + 1;
    let mut shown = vec![Toned::new(Tone::Strong, text::one_line(&place.file))];
    for (number, code) in (first_number..).zip(lines) {
        let (mark, tone) = if number == place.line { (mark, tone) } else { (" ", Tone::Quiet) };
        let code = text::fit(&text::clean(code), LONGEST_LINE);
        shown.push(Toned::new(tone, format!("{number:>width$} {mark} {code}").trim_end()));
    }
    shown
}

/// Which thread or task each pause holds.
pub fn held(race: &Race) -> Vec<Fact> {
    let describe = |Pause { delay, hold, threads, .. }: &Pause| {
        let threads = threads.join(" and ");
        let line = delay.place.line;
        let when = delay.hit.map(|hit| format!(", on hit {hit} of that line only")).unwrap_or_default();
        match hold {
            Hold::Stall => format!("{threads}, just before line {line}{when}"),
            Hold::Late => format!("the I/O that {threads} starts at line {line}{when}"),
        }
    };
    let with_threads = race.pauses.iter().filter(|pause| !pause.threads.is_empty());
    with_threads.map(|pause| Fact::new("Held", &describe(pause))).collect()
}

pub fn usual_fix(pattern: Pattern) -> &'static str {
    match pattern {
        Pattern::SleepForWait => {
            "A sleep seems to stand in for a wait. Wait for the work itself, or poll for its result with a generous \
             deadline. A longer sleep only makes the failure rarer."
        }
        Pattern::EarlySignal => {
            "A signal seems to be sent before the data is ready. Finish the writes first, and signal last."
        }
        Pattern::MissedSignal => {
            "A signal seems to come before anyone listens. Listen before starting the work, \
             or wait for a state that lasts and check it first."
        }
        Pattern::CheckThenAct => {
            "Something seems to change between a check and the act that relies on it. \
             Do both under one lock, or in one atomic step."
        }
        Pattern::AssumedOrder => {
            "Two operations seem to be expected to end in a certain order. \
             Wait for both before using either, or start the second when the first has ended."
        }
        Pattern::OutlivesTest => {
            "Work seems to go on after the test has cleaned up. Stop it and wait for it first, and clean up last."
        }
        Pattern::Deadline => "It races the clock. Inject or freeze the clock, or assert on an order and not on a time.",
        Pattern::Unknown => {
            "Find what relies on this line having run, and make that wait for it with a join, a lock or an event."
        }
    }
}
