//! Diagnoses and replays as text, Markdown and JSON.

use super::escape::{code_block as block, markdown as escape};
use super::{Fact, Look, Tone, Toned, phrases};
use crate::app::Investigations;
use crate::model::diagnosis::{Cause, Diagnosis, Experiment, ExperimentResult, Replay, ReplayResult};
use crate::model::{Lang, Tally, text};

const OUTPUT_LINES: usize = 25;

fn ratio(tally: Tally) -> String {
    format!("{}/{}", tally.fails, tally.observed())
}

pub fn sentence(it: &Diagnosis) -> String {
    let trigger = it.proof.as_ref().map(|proof| proof.trigger.to_string()).unwrap_or_default();
    let culprits = it.culprits.iter().take(5).map(ToString::to_string).collect::<Vec<_>>().join(" and ");
    text::one_line(&match it.cause {
        _ if it.natural.observed() == 0 => "No attempt gave a result.".into(),
        Cause::Polluted => format!("It fails when {culprits} has run before it in the same process."),
        Cause::NeedsSetup => format!("It fails alone, and passes once {culprits} has run."),
        Cause::NotRepeatable => format!("It leaves state behind, and fails when it runs {trigger}."),
        Cause::HashSeed => format!("It relies on the order of a set or on a hash, and always fails {trigger}."),
        Cause::RandomSeed => {
            format!("Some of the random values that it draws make it fail, as always happens {trigger}.")
        }
        Cause::Timezone => format!("It depends on the time zone, and fails {trigger}."),
        Cause::Clock => format!("It depends on the date or the hour, and fails {trigger}."),
        Cause::CpuLoad => format!("It depends on how fast the machine is, and fails {trigger}."),
        Cause::Concurrency => format!("It needs a port or a file to itself, and fails {trigger}."),
        Cause::DataRace => format!("Its goroutines race, which shows {trigger}."),
        Cause::Unexplained => "It fails now and then, and nothing that was varied changes how often.".into(),
        Cause::AlwaysFails => "It failed in every attempt, whatever was varied. It is broken, not flaky.".into(),
        Cause::NotReproduced => "It did not fail by itself, and no experiment made it fail beyond chance.".into(),
    })
}

pub fn usual_fix(cause: Cause) -> &'static str {
    match cause {
        Cause::Polluted => {
            "Have the other test put back what it changes, with a fixture or a cleanup. Or have this one set what it relies on."
        }
        Cause::NeedsSetup => "Move the set-up out of the other test, into a fixture or a helper that both use.",
        Cause::NotRepeatable => {
            "Start from fresh state, and undo what the test adds. Write files to its own temporary folder."
        }
        Cause::HashSeed => "Sort before comparing, or compare as sets.",
        Cause::RandomSeed => {
            "Look at the values of the failing seed, since the code may be wrong for them. Then use fixed values or a fixed seed."
        }
        Cause::Timezone => "Name the zone wherever a time becomes a date or a string.",
        Cause::Clock => "Check the code for this moment, since it may be a real bug. Then inject or freeze the clock.",
        Cause::CpuLoad => "Wait for the condition itself, with a generous deadline, rather than for a length of time.",
        Cause::Concurrency => "Ask the system for a free port (port 0) and a temporary path.",
        Cause::DataRace => "Guard the shared value with a lock or a channel. The report names both sides.",
        Cause::Unexplained => {
            "Read the failure for chance that cannot be pinned: map order, threads, unique IDs or the network."
        }
        Cause::AlwaysFails => "Mend the code or the test.",
        Cause::NotReproduced => {
            "Import the report of a run in which it failed, so that its order is tried, and compare that machine with this one."
        }
    }
}

pub fn evidence(it: &Diagnosis) -> String {
    text::one_line(&match it.proof.as_ref().and_then(|proof| Some((proof, proof.control.as_ref()?))) {
        Some((proof, control)) => format!(
            "failed {} {}, and {} {control}",
            ratio(proof.with_trigger),
            proof.trigger,
            ratio(proof.with_control)
        ),
        None => format!("failed {} alone", ratio(it.natural)),
    })
}

pub fn tone(it: &Diagnosis) -> Tone {
    match it.proof {
        Some(_) => Tone::Bad,
        None if it.natural.observed() == 0 || it.cut_short => Tone::Warning,
        None => Tone::Good,
    }
}

pub fn title(it: &Diagnosis) -> String {
    if it.natural.observed() == 0 { "inconclusive".into() } else { it.cause.to_string() }
}

/// All that follows the sentence. Commands are labelled `Reproduce` and `Or`.
pub fn facts(it: &Diagnosis) -> Vec<Fact> {
    let (is_known, is_explained) =
        (it.natural.observed() > 0, it.proof.as_ref().is_some_and(|proof| proof.control.is_some()));
    let own = |argv: &Vec<String>| {
        let into =
            (!it.folder.is_empty()).then(|| format!("{} && ", phrases::command(&["cd".into(), it.folder.clone()])));
        into.unwrap_or_default() + &phrases::command(argv)
    };
    let left = Some(it.left_behind.join(", "))
        .filter(|files| !files.is_empty() && matches!(it.cause, Cause::NotRepeatable | Cause::Concurrency));
    let facts = [
        ("Evidence", is_known.then(|| evidence(it))),
        ("Failure", it.proof.as_ref().map(|proof| proof.message.clone())),
        ("It leaves", left),
        ("Usual fix", is_known.then(|| usual_fix(it.cause).into())),
        ("Reproduce", it.reproducer.as_deref().map(phrases::command)),
        ("Or", it.runner_command.as_ref().map(own)),
        ("Note", it.cut_short.then(|| "It was stopped before its end. A larger --budget allows the rest.".into())),
    ];
    let notes = it.notes.iter().map(|note| ("Note", Some(note.clone())));
    let untried = it.not_tried.iter().filter(|_| !is_explained).map(|why| ("Not tried", Some(why.clone())));
    facts.into_iter().chain(notes).chain(untried).filter_map(|(label, words)| Some(Fact::new(label, &words?))).collect()
}

/// The heading of the table, or a row, in so many columns.
pub fn row(it: Option<&Experiment>, columns: usize) -> Toned {
    let (tone, mark) = match it.map(|it| it.result) {
        None => (Tone::Strong, " "),
        Some(ExperimentResult::Running) => (Tone::Accent, "…"),
        Some(ExperimentResult::Nothing) => (Tone::Quiet, "·"),
        Some(ExperimentResult::Lead) => (Tone::Warning, "?"),
        Some(ExperimentResult::Confirmed) => (Tone::Bad, "✗"),
    };
    let [cause, what, trigger, control] =
        it.map_or(["cause", "experiment (failures/attempts)", "trigger", "control"].map(String::from), |it| {
            let cause = if it.cause == Cause::Unexplained { String::new() } else { it.cause.to_string() };
            [cause, text::one_line(&it.what), ratio(it.trigger), it.control.map(ratio).unwrap_or_default()]
        });
    Toned::new(
        tone,
        format!("{mark} {cause:<15}{}{trigger:>8}{control:>8}", text::pad(&what, columns.saturating_sub(33)))
            .trim_end(),
    )
}

fn excerpt(output: &str, message: &str) -> Vec<String> {
    let output = text::clean(output);
    let lines: Vec<&str> = output.trim_matches('\n').lines().collect();
    let start = text::fit(message, 30);
    // Of a hang's stacks, the test's own: the last goroutine to begin before the first mention of a test file.
    let in_test = || {
        lines
            .iter()
            .position(|line| line.contains("_test.go:") && line.contains(" +0x"))
            .filter(|_| output.contains("SIGQUIT"))
    };
    let at = lines
        .iter()
        .position(|line| line.contains("DATA RACE"))
        .or_else(|| lines[..in_test()?].iter().rposition(|line| line.starts_with("goroutine ")));
    let at = at.or_else(|| {
        Some(lines.iter().position(|line| line.contains(start.trim_end_matches('…')))?.saturating_sub(OUTPUT_LINES / 2))
    });
    lines.iter().skip(at.unwrap_or(0)).take(OUTPUT_LINES).map(|line| text::fit(line, 300)).collect()
}

pub fn text(look: Look, it: &Diagnosis) -> String {
    let mut lines = vec![look.paint(Tone::Strong, &text::one_line(it.test.as_str())), String::new()];
    let rows = it.experiments.first().map(|_| None).into_iter().chain(it.experiments.iter().map(Some));
    lines.extend(rows.map(|it| row(it, 100)).map(|row| look.show(&row)));
    if let Some(proof) = it.proof.as_ref().filter(|proof| {
        proof.trigger.has::<crate::model::conditions::RaceDetector>() || proof.output.contains("SIGQUIT")
    }) {
        lines.extend(
            [String::new()]
                .into_iter()
                .chain(excerpt(&proof.output, &proof.message).iter().map(|line| format!("  {line}"))),
        );
    }
    lines.extend([String::new(), format!("{} {}", look.paint(tone(it), &format!("{}:", title(it))), sentence(it))]);
    lines.extend(
        facts(it).iter().map(|Fact { label, text: words }| {
            format!("  {}{words}", look.paint(Tone::Quiet, &format!("{label:<11}")))
        }),
    );
    lines.join("\n") + "\n"
}

/// A bug report.
pub fn markdown(it: &Diagnosis) -> String {
    let mut parts = vec![format!("# {}: {}", title(it), escape(it.test.as_str())), escape(&sentence(it))];
    let (commands, facts): (Vec<_>, Vec<_>) = facts(it)
        .into_iter()
        .map(|fact| (fact.label, fact.text))
        .partition(|(label, _)| ["Reproduce", "Or"].contains(label));
    let commit = it.commit.iter().map(|commit| ("Commit", commit.clone()));
    parts.push(
        facts
            .into_iter()
            .chain(commit)
            .map(|(label, words)| format!("- **{label}:** {}", escape(&words)))
            .collect::<Vec<_>>()
            .join("\n"),
    );
    parts.extend((!commands.is_empty()).then(|| "## To reproduce".into()));
    parts.extend(commands.iter().map(|(_, command)| block(command)));
    parts.extend(
        it.proof
            .iter()
            .map(|proof| format!("## Failure\n\n{}", block(&excerpt(&proof.output, &proof.message).join("\n")))),
    );
    let row = |it: &Experiment| {
        format!(
            "| {} | {} | {} | {} |",
            escape(&it.what),
            ratio(it.trigger),
            it.control.map(ratio).unwrap_or_default(),
            it.result
        )
    };
    let rows = it.experiments.iter().map(row).collect::<Vec<_>>().join("\n");
    parts.push(format!(
        "## Experiments\n\n| Attempts | Failed | Control failed | Showed |\n| --- | --- | --- | --- |\n{rows}"
    ));
    parts.join("\n\n") + "\n"
}

pub fn replay_line(it: &Replay) -> Toned {
    let (trigger, tally) = (&it.trigger, it.tally);
    let (tone, line) = match (it.result, it.earlier_rate) {
        (ReplayResult::StillFailing, rate) => {
            let word = if rate.is_some() { "still failing" } else { "failed" };
            (Tone::Bad, format!("✗ {word}: {} {trigger}: {}", ratio(tally), it.message))
        }
        (ReplayResult::Fixed, Some(rate)) => {
            let others = Some(tally.passes.saturating_sub(it.exact))
                .filter(|count| *count > 0)
                .map(|count| format!(" and {count} otherwise"));
            let (passes, rate) = (text::count(it.exact, "pass"), Lang::English.percent(rate, f64::floor));
            (
                Tone::Good,
                format!(
                    "✓ fixed: {passes} {trigger}{}, where it had failed at least {rate} of the time",
                    others.unwrap_or_default()
                ),
            )
        }
        (ReplayResult::Fixed, None) => {
            (Tone::Good, format!("✓ did not fail in {} {trigger}", text::count(tally.passes, "attempt")))
        }
        (ReplayResult::NotEnoughEvidence, _) => {
            let count = (it.needed > 0).then(|| format!("{} of {} passes {trigger}", tally.passes, it.needed));
            let reasons: Vec<String> =
                count.into_iter().chain(Some(it.message.clone()).filter(|it| !it.is_empty())).collect();
            (Tone::Warning, format!("? not enough evidence: {}", reasons.join("; ")))
        }
    };
    Toned::new(tone, text::one_line(&line))
}

pub fn replay(look: Look, it: &Replay) -> String {
    let Toned { tone, text: line } = replay_line(it);
    let output: String = excerpt(&it.output, &it.message).iter().map(|line| format!("  {line}\n")).collect();
    let notes: String = it.notes.iter().map(|note| format!("  {}\n", text::one_line(note))).collect();
    format!(
        "{}\n{output}{}\n{notes}",
        look.paint(Tone::Strong, &text::one_line(it.test.as_str())),
        look.paint(tone, &line)
    )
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
    if investigations.diagnosis.as_ref().is_some_and(|diagnosis| diagnosis.at == trigger.at) {
        return None;
    }
    Some(text::one_line(&format!("provoked: {} {}: {}", ratio(trigger.tally), trigger.conditions, trigger.message)))
}
