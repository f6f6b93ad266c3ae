//! Runs as text and JSON, and the sentences that their other formats share.

use super::{Look, Tone, Toned, marks, phrases};
use crate::app::{RunReport, Runs};
use crate::model::{Class, Millis, Run, RunTest, text};

const MOST_LISTED: usize = 50;
const MOST_OUTPUTS: usize = 5;
const OUTPUT_LINES: usize = 12;

pub fn class_tone(test: &RunTest) -> Tone {
    match test.class {
        _ if test.blocks => Tone::Bad,
        Class::Fixed | Class::StablePass | Class::New => Tone::Good,
        Class::Dropped => Tone::Quiet,
        _ => Tone::Warning,
    }
}

pub fn headline(run: &Run) -> String {
    let totals = &run.totals;
    let counts = [
        (totals.passed, "passed"),
        (totals.failed, "failed"),
        (totals.skipped, "skipped"),
        (totals.no_result, "without a result"),
    ];
    let counts: Vec<String> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
    let counts = match () {
        () if !counts.is_empty() => counts.join(", "),
        () if run.extent.nothing_to_do => "nothing to run".into(),
        () => "no results".into(),
    };
    format!("{} {}: {counts}", marks::gate(run.gate).symbol, run.gate)
}

pub fn classes(run: &Run) -> String {
    run.totals.classes.iter().map(|(class, count)| format!("{count} {class}")).collect::<Vec<_>>().join(", ")
}

/// Where the run stands: its branch, commit and extent.
pub fn place(run: &Run) -> String {
    let parts = [
        run.series.clone(),
        run.branch.clone(),
        run.commit.as_ref().map(|commit| format!("{commit:.8}")),
        run.extent.selection.as_ref().map(|selection| format!("only {selection}")),
        run.extent.shard.map(|shard| format!("shard {shard}")),
    ];
    text::one_line(&parts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
}

pub fn identity(report: &RunReport) -> String {
    let against = report.against.as_ref().map_or("with no baseline".into(), |it| format!("against {}", it.short_id()));
    let place = Some(place(&report.run)).filter(|it| !it.is_empty()).map(|it| format!(" ({it})")).unwrap_or_default();
    format!("Run {}{place} {against}", report.run.short_id())
}

pub fn coverage(run: &Run) -> Option<String> {
    let it = run.coverage?;
    let trend = match it.trailing {
        Some(trailing) if it.dropped => format!(": dropped {:.1} points from {trailing:.1}%", trailing - it.percent),
        Some(trailing) => format!(", against {trailing:.1}%"),
        None if run.is_complete() => String::new(),
        None => ", not compared, since the run is not complete".into(),
    };
    let ((covered, all), unit) =
        it.statements.map_or(((it.lines_covered, it.lines_total), "lines"), |counts| (counts, "statements"));
    Some(format!("Coverage {:.1}% ({covered} of {all} {unit}){trend}", it.percent))
}

/// What there is to say of a test besides its class.
pub fn remarks(test: &RunTest) -> Vec<String> {
    let message = test
        .failures()
        .next()
        .or(test.each_attempt().next_back())
        .map(|it| it.message().to_owned())
        .filter(|it| !it.is_empty());
    let before =
        test.flaked_before.map(|it| format!("it has flaked before, failing {} of {}", it.fails, it.observed()));
    let message = message.or((test.class == Class::Quarantined).then(|| "passed".into()));
    let remarks = [message, test.reason.clone().filter(|it| it != "failed"), before];
    remarks.into_iter().flatten().map(|it| text::one_line(&it)).collect()
}

/// All that is said after the tests, each with its tone.
pub fn footnotes(report: &RunReport) -> Vec<Toned> {
    let run = &report.run;
    let gaps = run.extent.gaps.iter().take(MOST_LISTED).map(|gap| (Tone::Warning, format!("Unaccounted for: {gap}")));
    let coverage = coverage(run)
        .map(|line| (if run.coverage.is_some_and(|it| it.dropped) { Tone::Bad } else { Tone::Quiet }, line));
    let added = report.quarantined.iter().map(|it| {
        (Tone::Accent, format!("Quarantined {}: {}. Commit {}.", it.id, it.reason, crate::config::quarantine::PATH))
    });
    let notes = run.notes.iter().map(|note| (Tone::Quiet, note.clone()));
    gaps.chain(coverage).chain(added).chain(notes).map(|(tone, line)| Toned::new(tone, text::one_line(&line))).collect()
}

pub fn report(look: Look, report: &RunReport) -> String {
    let notable: Vec<&RunTest> = report.tests.iter().filter(|test| test.is_notable()).collect();
    let (mut lines, mut outputs) = (Vec::new(), 0);
    for test in notable.iter().take(MOST_LISTED) {
        lines.push(format!(
            "{}{}",
            look.paint(class_tone(test), &format!("{:<15}", test.class)),
            text::one_line(&test.name())
        ));
        lines.extend(remarks(test).iter().map(|remark| format!("{:15}{remark}", "")));
        if let Some(failure) = test.failures().next().filter(|_| test.blocks && outputs < MOST_OUTPUTS) {
            let output = text::clean(&failure.output);
            let output: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
            let at = output
                .iter()
                .position(|line| line.contains(text::fit(failure.message(), 30).trim_end_matches('…')))
                .unwrap_or(0);
            let shown =
                output.iter().skip(at.saturating_sub(OUTPUT_LINES / 2)).take(OUTPUT_LINES).filter(|_| output.len() > 1);
            lines.extend(shown.map(|line| look.paint(Tone::Quiet, &format!("{:15}│ {}", "", text::fit(line, 200)))));
            outputs += 1;
        }
    }
    lines.extend(
        (notable.len() > MOST_LISTED).then(|| format!("… and {} more, in --format json", notable.len() - MOST_LISTED)),
    );
    lines.extend((!lines.is_empty()).then(String::new));
    lines.extend(footnotes(report).iter().map(|footnote| look.show(footnote)));
    let classes =
        Some(classes(&report.run)).filter(|it| !it.is_empty()).map(|it| format!(": {it}")).unwrap_or_default();
    lines.push(identity(report) + &classes);
    let took = (report.run.elapsed_ms > 0).then(|| format!(" in {}", phrases::duration(report.run.elapsed_ms as f64)));
    lines.push(look.paint(marks::gate(report.run.gate).tone, &headline(&report.run)) + &took.unwrap_or_default());
    lines.join("\n") + "\n"
}

pub fn list(look: Look, runs: &Runs, now: Millis) -> String {
    if runs.all.is_empty() {
        return "No run is stored yet. `flakelab run` and `flakelab gate FILE` make one.\n".into();
    }
    let row = |run: &Run| {
        let (marks::Mark { symbol: mark, tone }, totals) = (marks::gate(run.gate), &run.totals);
        let coverage =
            run.coverage.map_or("-".into(), |it| format!("{}{:.1}%", if it.dropped { "↓" } else { "" }, it.percent));
        let pin = if runs.pinned.contains(&run.id) { "  (pinned)" } else { "" };
        let (gate, age) = (look.paint(tone, &format!("{mark} {:<8}", run.gate)), phrases::age(run.started_at, now));
        format!(
            "{}  {gate}{:>7}{:>7}{coverage:>10}  {age:<13}{}{pin}\n",
            run.short_id(),
            totals.passed,
            totals.failed,
            place(run)
        )
    };
    let heading =
        format!("{:<10}{:<10}{:>7}{:>7}{:>10}  {:<13}where", "run", "gate", "passed", "failed", "coverage", "when");
    look.paint(Tone::Strong, &heading) + "\n" + &runs.all.iter().map(row).collect::<String>()
}
