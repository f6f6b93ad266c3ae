//! A blame in words, for a terminal and for the workbench.

use super::phrases;
use super::style::{Fact, Look, Tone, Toned};
use crate::model::blame::{Blame, BlameResult, Revision};
use crate::model::text;
use std::collections::BTreeMap;

/// The text names only so many commits. JSON has them all.
const MOST_SUSPECTS: usize = 8;
const MOST_SKIPPED_IN_A_LINE: usize = 3;
const BAR_WIDTH: usize = 10;
/// From a revision that is cleared to the likeliest.
const HEIGHTS: [char; 6] = ['·', '▁', '▂', '▄', '▆', '█'];

/// No evidence makes a thing certain, so this never rounds up to 100%.
fn percent(chance: f64) -> String {
    format!("{:.0}%", (chance * 100.0).floor().min(99.0))
}

fn name_of(revision: &Revision) -> String {
    match &revision.commit {
        Some(commit) => text::one_line(format!("{commit:.8} {}", revision.subject).trim_end()),
        None => "the uncommitted work".into(),
    }
}

pub fn headline(blame: &Blame) -> Toned {
    let here = blame.here().map(|here| here.tally).unwrap_or_default();
    match (blame.result, blame.culprit()) {
        (BlameResult::Introduced, Some(culprit)) => {
            Toned::new(Tone::Bad, format!("Introduced by {} ({} sure).", name_of(culprit), percent(blame.confidence)))
        }
        (BlameResult::Introduced, None) => {
            let place = match blame.suspects()[..] {
                [only] => name_of(only),
                ref several => format!("one of {} commits", several.len()),
            };
            Toned::new(Tone::Bad, format!("Introduced by this work, most likely in {place}."))
        }
        (BlameResult::AlreadyThere, _) => {
            Toned::new(Tone::Good, "Already there: it fails in the same way at the base.")
        }
        (BlameResult::NotReproduced, _) => {
            Toned::new(Tone::Good, format!("Not reproduced: it passed {} here.", text::count(here.passes, "time")))
        }
        (BlameResult::NotEnoughEvidence, _) => Toned::new(Tone::Warning, "Not enough evidence."),
    }
}

/// How far a running blame has got.
pub fn progress(blame: &Blame) -> String {
    let commits = blame.revisions.len().saturating_sub(1);
    match blame.attempts() {
        0 => blame.activity.clone(),
        _ => format!("{} of {} left, {}", blame.suspects().len(), text::count(commits, "commit"), blame.activity),
    }
}

pub fn facts(blame: &Blame) -> Vec<Fact> {
    let mut facts = Vec::from_iter(blame.obstacle.iter().map(|obstacle| Fact::new("Obstacle", obstacle)));
    let author = blame.culprit().map(|culprit| &culprit.author).filter(|author| !author.is_empty());
    facts.extend(author.map(|author| Fact::new("Author", author)));
    for (label, end) in [("Here", blame.here()), ("Base", blame.base())] {
        let Some(end) = end else { continue };
        let result = end.skipped.clone().unwrap_or_else(|| format!("failed {}", phrases::ratio(end.tally)));
        facts.push(Fact::new(label, &format!("{result}, at {}", name_of(end))));
    }
    if !blame.trigger.is_empty() {
        facts.push(Fact::new("Trigger", &blame.trigger.to_string()));
    }
    if !blame.message.is_empty() {
        facts.push(Fact::new("Failure", &blame.message));
    }
    facts.extend(skipped_lines(blame).iter().map(|line| Fact::new("Skipped", line)));
    facts.extend(blame.notes.iter().map(|note| Fact::new("Note", note)));
    facts
}

/// One line for each reason, with the commits between the two ends that were skipped for it.
fn skipped_lines(blame: &Blame) -> Vec<String> {
    let between = blame.revisions.iter().skip(1).take(blame.revisions.len().saturating_sub(2));
    let mut by_reason: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for revision in between {
        if let Some(why) = &revision.skipped {
            by_reason.entry(why).or_default().push(revision.short_name());
        }
    }
    let line = |(why, names): (&str, Vec<String>)| match names.split_at_checked(MOST_SKIPPED_IN_A_LINE) {
        Some((first, more @ [_, ..])) => format!("{} and {} more: {why}", first.join(", "), more.len()),
        _ => format!("{}: {why}", names.join(", ")),
    };
    by_reason.into_iter().map(line).collect()
}

/// The commits from the oldest to the newest in at most `columns`, each as high as its chance.
pub fn strip(blame: &Blame, columns: usize) -> String {
    let commits = blame.revisions.get(1..).unwrap_or_default();
    let per_column = commits.len().div_ceil(columns.max(1)).max(1);
    let chances =
        Vec::from_iter(commits.chunks(per_column).map(|some| some.iter().map(|each| each.chance).sum::<f64>()));
    let highest = chances.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let height_of = |chance: &f64| HEIGHTS[((chance / highest).sqrt() * (HEIGHTS.len() - 1) as f64).round() as usize];
    chances.iter().map(height_of).collect()
}

/// One line for each of the likeliest suspects.
pub fn suspect_lines(blame: &Blame) -> Vec<String> {
    let line = |revision: &&Revision| {
        let bar = text::pad(&"━".repeat((revision.chance * BAR_WIDTH as f64).round() as usize), BAR_WIDTH);
        let results = match revision.tally.observed() {
            _ if revision.skipped.is_some() => "skipped".into(),
            0 => "not tried".into(),
            _ => format!("failed {}", phrases::ratio(revision.tally)),
        };
        format!("{:>3} {bar} {results:<14} {}", percent(revision.chance), name_of(revision))
    };
    blame.suspects().iter().take(MOST_SUSPECTS).map(line).collect()
}

pub fn diff_lines(blame: &Blame) -> Vec<(Option<Tone>, &str)> {
    let tone_of = |line: &str| match line.chars().next() {
        _ if line.starts_with("diff ") => Some(Tone::Strong),
        _ if ["+++ ", "--- ", "index "].iter().any(|start| line.starts_with(start)) => Some(Tone::Quiet),
        Some('+') => Some(Tone::Good),
        Some('-') => Some(Tone::Bad),
        Some('@') => Some(Tone::Accent),
        _ => None,
    };
    blame.diff.lines().map(|line| (tone_of(line), line)).collect()
}

pub fn effort(blame: &Blame) -> String {
    let tried = blame.revisions.iter().filter(|revision| revision.tally.runs() > 0).count();
    let (attempts, time) = (text::count(blame.attempts(), "attempt"), phrases::duration(blame.elapsed_ms as f64));
    format!("{attempts} at {tried} of {} in {time}.", text::count(blame.revisions.len(), "revision"))
}

pub fn text(look: Look, blame: &Blame) -> String {
    let mut lines = vec![look.heading(blame.test.as_str()), format!("  {}", look.show(&headline(blame)))];
    lines.extend(facts(blame).iter().map(|fact| format!("  {:<10}{}", fact.label, fact.text)));
    if blame.result == BlameResult::Introduced && blame.culprit.is_none() {
        lines.extend(suspect_lines(blame).iter().map(|line| format!("  {line}")));
    }
    if let Some(base) = blame.base().filter(|_| blame.result == BlameResult::AlreadyThere) {
        lines.push(format!("  {:<10}--base {}~30 looks further back.", "Next", base.short_name()));
    }
    lines.push(format!("  {}", look.paint(Tone::Quiet, &effort(blame))));
    lines.join("\n") + "\n"
}
