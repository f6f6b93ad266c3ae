//! What `provoke` and `verify` print. Only a verification has an earlier failure rate to compare with.

use super::excerpt::excerpt;
use super::leaks::leak;
use crate::app::Investigations;
use crate::model::diagnosis::{Replay, ReplayResult};
use crate::model::{Lang, text};
use crate::output::marks::Mark;
use crate::output::phrases::ratio;
use crate::output::style::{Look, Tone, Toned};

/// The test, the output of its failure if it had one, the result and any notes.
pub fn replay(look: Look, replay: &Replay) -> String {
    let mut lines = vec![look.heading(replay.test.as_str())];
    lines.extend(excerpt(&replay.output, &replay.message).iter().map(|line| format!("  {line}")));
    lines.push(look.show(&replay_line(replay)));
    lines
        .extend(replay.leaks.iter().map(|left| format!("  {}: what ran first leaves {}", left.state.kind, leak(left))));
    lines.extend(replay.traced.iter().map(|place| format!("  {}", text::one_line(&place.to_string()))));
    lines.extend(replay.notes.iter().map(|note| format!("  {}", text::one_line(note))));
    lines.join("\n") + "\n"
}

/// The result, on one line.
pub fn replay_line(replay: &Replay) -> Toned {
    match replay.result {
        ReplayResult::StillFailing => Mark::FAILED.with(text::one_line(&failed(replay))),
        ReplayResult::Fixed => Mark::PASSED.with(text::one_line(&passed(replay))),
        ReplayResult::NotEnoughEvidence => Mark::UNKNOWN.with(text::one_line(&undecided(replay))),
    }
}

/// A test's stored verification, which says so if the inputs have changed since.
pub fn verification_line(investigations: &Investigations) -> Option<Toned> {
    let line = replay_line(investigations.verification.as_ref()?);
    if investigations.verification_is_stale {
        return Some(Toned::new(Tone::Quiet, format!("◌ stale, since the inputs have changed: {}", line.text)));
    }
    Some(line)
}

/// How `provoke` made a test fail, if that is its best known trigger.
pub fn provoked_line(investigations: &Investigations) -> Option<String> {
    let trigger = investigations.trigger.as_ref()?;
    let comes_from_diagnosis = investigations.diagnosis.as_ref().is_some_and(|diagnosis| diagnosis.at == trigger.at);
    if comes_from_diagnosis {
        return None;
    }
    Some(text::one_line(&format!("provoked: {} {}: {}", ratio(trigger.tally), trigger.conditions, trigger.message)))
}

/// The passes so far. Only the first of a verification's attempts have its trigger as it was found.
pub fn passes_so_far(replay: &Replay) -> String {
    let Replay { tally, needed, exact, trigger, .. } = replay;
    if replay.is_verification() && (1..*needed).contains(exact) {
        format!("{} of {needed} passes, the first {exact} {trigger}", tally.passes)
    } else {
        format!("{} of {needed} passes {trigger}", tally.passes)
    }
}

fn failed(replay: &Replay) -> String {
    let result = if replay.is_verification() { "still failing" } else { "failed" };
    format!("{result}: {} {}: {}", ratio(replay.tally), replay.trigger, replay.message)
}

fn passed(replay: &Replay) -> String {
    let Some(earlier_rate) = replay.earlier_rate else {
        return format!("did not fail in {} {}", text::count(replay.tally.passes, "attempt"), replay.trigger);
    };
    let with_trigger = format!("{} {}", text::count(replay.exact, "pass"), replay.trigger);
    let passes = match replay.tally.passes.saturating_sub(replay.exact) {
        0 => with_trigger,
        // The test no longer comes to the line of the old pause.
        others if replay.exact == 0 => format!("{} in a new search for a pause", text::count(others, "pass")),
        others => format!("{with_trigger} and {others} under other conditions"),
    };
    let earlier_rate = Lang::English.percent(earlier_rate, f64::floor);
    format!("fixed: {passes}, where it had failed at least {earlier_rate} of the time")
}

fn undecided(replay: &Replay) -> String {
    let is_provocation = !replay.is_verification() && replay.needed > 0;
    // More attempts would not help after a refused condition or a failed build.
    if is_provocation && replay.tally.runs() == 0 && !replay.message.is_empty() {
        return format!("not run: {}", replay.message);
    }
    let mut reasons = Vec::new();
    if replay.needed > 0 {
        reasons.push(passes_so_far(replay));
    }
    if !replay.message.is_empty() {
        reasons.push(replay.message.clone());
    }
    format!("not enough evidence: {}", reasons.join("; "))
}
