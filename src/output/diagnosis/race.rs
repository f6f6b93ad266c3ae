//! A race in words: where the pause is, what it holds, and what is usually done about it.

use crate::model::diagnosis::{Passage, Pattern, Pause, Race};
use crate::model::text;
use crate::model::trace::Hold;
use crate::output::style::{Fact, Tone, Toned};
use std::collections::BTreeMap;

const LONGEST_LINE: usize = 160;

/// A line that is shown, with its mark in the margin.
struct Excerpt<'a> {
    code: &'a str,
    mark: Option<(char, Tone)>,
}

/// The source at each pause, and at the line that failed. Each file and each line stands once.
pub fn source(race: &Race) -> Vec<Toned> {
    let failed = race.failed_at.iter().map(|passage| (passage, ('✗', Tone::Bad)));
    let paused = race.pauses.iter().map(|pause| (&pause.source, ('▸', Tone::Accent)));
    let passages: Vec<_> = paused.chain(failed).collect();

    let mut files: Vec<&str> = Vec::new();
    let mut shown = Vec::new();
    for (Passage { place, .. }, _) in &passages {
        if files.contains(&place.file.as_str()) {
            continue;
        }
        files.push(&place.file);
        let mut excerpts = BTreeMap::new();
        for (passage, mark) in passages.iter().filter(|(other, _)| other.place.file == place.file) {
            add_passage(&mut excerpts, passage, *mark);
        }
        shown.push(Toned::new(Tone::Strong, text::one_line(&place.file)));
        shown.extend(numbered(&excerpts));
    }
    shown
}

fn add_passage<'a>(excerpts: &mut BTreeMap<u32, Excerpt<'a>>, passage: &'a Passage, mark: (char, Tone)) {
    for (number, code) in (1..=passage.place.line).rev().zip(passage.lines.iter().rev()) {
        let excerpt = excerpts.entry(number).or_insert(Excerpt { code, mark: None });
        if number == passage.place.line {
            excerpt.mark.get_or_insert(mark);
        }
    }
}

fn numbered(excerpts: &BTreeMap<u32, Excerpt>) -> Vec<Toned> {
    let width = excerpts.keys().last().map_or(0, |last| last.to_string().len());
    let mut shown = Vec::new();
    for (number, Excerpt { code, mark }) in excerpts {
        if !shown.is_empty() && !excerpts.contains_key(&(number - 1)) {
            shown.push(Toned::new(Tone::Quiet, format!("{:>width$}", "⋮")));
        }
        let (mark, tone) = mark.unwrap_or((' ', Tone::Quiet));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::trace::SourceLine;

    fn shown(paused: u32, failed: u32) -> Vec<String> {
        let passage = |line: u32| Passage {
            place: SourceLine { file: "pay.py".into(), line },
            lines: vec![format!("step({})", line - 1), format!("step({line})")],
        };
        let pauses = vec![Pause { source: passage(paused), ..Pause::default() }];
        let race = Race { pauses, failed_at: Some(passage(failed)), ..Race::default() };
        source(&race).into_iter().map(|line| line.text).collect()
    }

    #[test]
    fn passages_of_one_file_share_its_name_and_their_lines() {
        assert_eq!(shown(3, 4), ["pay.py", "2   step(2)", "3 ▸ step(3)", "4 ✗ step(4)"]);
        assert_eq!(shown(12, 3), ["pay.py", " 2   step(2)", " 3 ✗ step(3)", " ⋮", "11   step(11)", "12 ▸ step(12)"]);
    }
}
