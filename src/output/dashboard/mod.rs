//! The dashboard: one HTML page that loads nothing. Every untrusted text goes through `escape`.

mod charts;

use super::junit::escape;
use super::{Lang, Tone, diagnosis, marks, quarantine, runs};
use crate::app::Overview;
use crate::model::time::Moment;
use crate::model::{Class, Millis, Run};

const MOST_CHANGES: usize = 500;

fn cell(words: &str) -> String {
    format!("<td>{}</td> ", escape(words))
}

fn long(words: &str) -> String {
    format!(r#"<td class="long">{}</td> "#, escape(words))
}

fn toned((tone, words): (Tone, String)) -> String {
    format!(r#"<td class="{tone:?}">{}</td> "#, escape(&words))
}

/// `markup` is our own.
fn keyed(key: f64, markup: &str) -> String {
    format!(r#"<td data-key="{key}">{markup}</td> "#)
}

fn count(number: u32) -> String {
    keyed(number.into(), &number.to_string())
}

fn when(at: Millis) -> String {
    keyed(at as f64, &format!("{} {:.5}", Moment(at).date(), Moment(at).clock()))
}

fn table<const N: usize>(
    (id, title): (&str, &str),
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    if_empty: &str,
) -> String {
    let headings: String = headings.iter().map(|it| format!("<th><button>{it}</button></th>")).collect();
    let body = match rows.map(|cells| format!("<tr>{}</tr>\n", cells.concat())).collect::<String>() {
        rows if rows.is_empty() => format!(r#"<p class="Quiet">{if_empty}</p>"#),
        rows => format!("<table><thead><tr>{headings}</tr></thead><tbody>\n{rows}</tbody></table>"),
    };
    format!("<section id=\"{id}\"><h2>{title}</h2>{body}</section>\n")
}

fn cards(it: &Overview) -> String {
    let latest = it.reports.first().map_or(r#"<p class="Quiet">No run is stored yet.</p>"#.into(), |report| {
        let (run, tone) = (&report.run, marks::gate(report.run.gate).tone);
        let lines =
            [runs::identity(report), runs::classes(run)].into_iter().chain(run.extent.gaps.iter().take(5).cloned());
        let lines: String = lines.map(|line| format!(r#"<p class="Quiet">{}</p>"#, escape(&line))).collect();
        format!(r#"<p class="figure {tone:?}">{}</p>{lines}"#, runs::headline(run))
    });
    let series = it.runs.all.first().and_then(|run| run.series.as_ref());
    let whole = || it.runs.all.iter().rev().filter(|run| run.is_complete() && run.series.as_ref() == series);
    let failures: Vec<_> =
        whole().map(|run| (run.started_at, run.totals.failed.into(), run.gate == crate::model::Gate::Red)).collect();
    let coverage: Vec<_> =
        whole().filter_map(|run| run.coverage.map(|it| (run.started_at, it.percent, it.dropped))).collect();
    let said = whole().rev().find_map(runs::coverage).unwrap_or_else(|| "No complete run has coverage.".into());
    format!(
        r#"<div class="cards"><section><h2>Latest run</h2>{latest}</section><section><h2>Failed tests per complete run</h2>{}</section><section id="coverage"><h2>Coverage</h2>{}<p class="Quiet">{said}</p></section></div>"#,
        charts::trend(&failures, ""),
        charts::trend(&coverage, "%")
    )
}

fn changes(it: &Overview) -> String {
    let tests = it.reports.iter().flat_map(|report| report.tests.iter().map(|test| (&report.run, test)));
    let changed = tests.filter(|(_, test)| {
        matches!(test.class, Class::Regression | Class::Fixed) || (test.class == Class::New && test.blocks)
    });
    let rows = changed.take(MOST_CHANGES).map(|(run, test)| {
        [
            toned((runs::class_tone(test), test.class.to_string())),
            long(&test.name()),
            long(&runs::remarks(test).join("; ")),
            when(run.started_at),
            cell(&run.short_id()),
        ]
    });
    table(
        ("changes", "Regressions and fixes"),
        ["Class", "Test", "Failure", "When", "Run"],
        rows,
        "None in the latest runs.",
    )
}

fn flakes(it: &Overview) -> String {
    let rows = it.flakes.iter().map(|(test, rounds)| {
        let signal =
            test.signal.map(|it| (marks::signal(it).tone, Lang::English.text(&format!("signal.{it}")).to_owned()));
        let cause =
            test.investigations.diagnosis.as_ref().map(|it| format!("{}: {}", it.cause, diagnosis::sentence(it)));
        let rate = f64::from(test.total.fails) / f64::from(test.total.observed().max(1));
        [
            long(test.id.as_str()),
            toned(signal.unwrap_or((Tone::Quiet, "provoked".into()))),
            keyed(rate, &format!("{}/{}", test.total.fails, test.total.observed())),
            keyed(test.flip_rate, &format!("{:.0}%", test.flip_rate * 100.0)),
            keyed(rounds.len() as f64, &charts::strip(rounds)),
            long(&cause.or(test.failures.first().map(|it| it.message.clone())).unwrap_or_default()),
        ]
    });
    table(
        ("flakes", "Worst flakes"),
        ["Test", "Signal", "Failed", "Flips", "Timeline", "Cause, or commonest failure"],
        rows,
        "No test has both passed and failed.",
    )
}

fn ward(it: &Overview) -> String {
    let rows = it.quarantine.tests.iter().map(|standing| {
        let entry = &standing.entry;
        let badge = quarantine::badge(standing);
        [
            long(entry.id.as_str()),
            toned((badge.tone, badge.text)),
            long(&entry.owner),
            long(&entry.reason),
            cell(&entry.added.date()),
            cell(&entry.expires.date()),
        ]
    });
    table(
        ("quarantine", "Quarantine"),
        ["Test", "Release", "Owner", "Reason", "Since", "Expires"],
        rows,
        "It is empty.",
    )
}

fn run_list(it: &Overview) -> String {
    let row = |run: &Run| {
        let (marks::Mark { symbol: mark, tone }, of) =
            (marks::gate(run.gate), |class| count(run.totals.classes.get(&class).copied().unwrap_or(0)));
        let coverage = run.coverage.map_or(keyed(-1.0, "-"), |it| {
            keyed(it.percent, &format!("{:.1}%{}", it.percent, if it.dropped { " ↓" } else { "" }))
        });
        let id = run.short_id() + if it.runs.pinned.contains(&run.id) { " (pinned)" } else { "" };
        let (gate, totals) = (toned((tone, format!("{mark} {}", run.gate))), &run.totals);
        [
            when(run.started_at),
            gate,
            cell(&id),
            long(&runs::place(run)),
            count(totals.passed),
            count(totals.failed),
            of(Class::Regression),
            of(Class::Fixed),
            coverage,
        ]
    };
    let headings = ["When", "Gate", "Run", "Where", "Passed", "Failed", "Regressions", "Fixes", "Coverage"];
    table(
        ("runs", "Runs"),
        headings,
        it.runs.all.iter().map(row),
        "<code>flakelab run</code> and <code>flakelab gate</code> make one.",
    )
}

pub fn page(it: &Overview) -> String {
    let (name, at, nonce) = (escape(&it.name), Moment(it.at), format!("{:032x}", fastrand::u128(..)));
    let (style, script) = (include_str!("page.css"), include_str!("page.js"));
    format!(
        r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; img-src data:">
<link rel="icon" href="data:,"><title>{name}: flakelab</title><style nonce="{nonce}">{style}</style></head><body>
<header><h1>{name}</h1><span class="Quiet">flakelab, {} {:.5} UTC</span><input type="search" placeholder="Filter every table" aria-label="Filter every table"></header>
<main>{}</main><script nonce="{nonce}">{script}</script></body></html>
"#,
        at.date(),
        at.clock(),
        [cards(it), changes(it), flakes(it), ward(it), run_list(it)].concat()
    )
}
