//! The JSON that programs rely on. Fields may be added, and are never changed; docs/commands.md lists them.

use super::Lang;
use crate::app::{CampaignResult, History, Scan, TestHistory};
use crate::model::{Campaign, Finding, Hidden, Sighting, Stop, Verdict};
use serde_json::{Value, json};

pub fn document(body: Value) -> String {
    format!("{:#}\n", merged(json!({"schema_version": 1}), body))
}

pub fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}

pub fn error(message: &str) -> Value {
    json!({"error": message})
}

fn finding(lang: Lang, scan: &Scan, finding: &Finding) -> Value {
    let more = match (&finding.hidden, lang.confirmation(scan, finding)) {
        (Some(Hidden::Baseline), _) => json!({"hidden_by": "baseline"}),
        (Some(Hidden::Suppressed(reason)), _) => json!({"hidden_by": "comment", "reason": reason}),
        (None, Some(note)) => {
            let verdict = scan.answer(finding).map(|it| it.campaign.verdict());
            json!({"verdict": verdict, "confirmed": verdict == Some(Verdict::Flaky), "note": note, "rerun": scan.answer(finding).map(|it| answer(lang, it))})
        }
        (None, None) => json!({}),
    };
    let always = json!({
        "rule": finding.rule,
        "severity": finding.severity,
        "file": finding.file,
        "line": finding.line,
        "column": finding.columns().start,
        "test": finding.test_name,
        "test_id": finding.test,
        "title": lang.title(finding),
        "suggestion": lang.suggestion(finding),
        "fingerprint": finding.fingerprint,
    });
    merged(always, more)
}

pub fn scan(lang: Lang, scan: &Scan, show_hidden: bool) -> Value {
    let (baseline, suppressed) = scan.hidden_counts();
    let hidden = scan.all().filter(|it| it.hidden.is_some()).map(|it| finding(lang, scan, it));
    let always = json!({
        "scope": scan.scope.to_string(),
        "enabled": !scan.is_off,
        "files_scanned": scan.file_count(),
        "findings": Value::from_iter(scan.findings().map(|it| finding(lang, scan, it))),
        "hidden": {"baseline": baseline, "suppressed": suppressed},
        "notices": Value::from_iter(scan.notices()),
    });
    merged(always, if show_hidden { json!({"hidden_findings": Value::from_iter(hidden)}) } else { json!({}) })
}

fn campaign(lang: Lang, campaign: &Campaign) -> Value {
    json!({
        "test": campaign.test,
        "verdict": campaign.verdict(),
        "summary": lang.headline(campaign),
        "passes": campaign.tally.passes,
        "fails": campaign.tally.fails,
        "errors": campaign.tally.errors,
        "runs": campaign.tally.runs(),
        "planned": campaign.planned,
        "early_exit": campaign.stop == Some(Stop::EarlyExit),
        "stop": campaign.stop,
        "reason": campaign.reason,
        "failure_rate": campaign.tally.failure_rate(),
        "runner": campaign.runner,
        "command": campaign.command,
        "folder": campaign.folder,
        "judged_by": if campaign.judged_by_exit_code { "exit_code" } else { "report" },
        "company": campaign.company,
        "isolation": campaign.isolation,
        "jobs": campaign.jobs,
        "fresh_processes": campaign.fresh_processes,
        "forked": campaign.forked,
        "peak_memory_bytes": campaign.peak_memory_bytes,
        "left_behind": campaign.left_behind,
        "inputs": campaign.inputs,
        "commit": campaign.commit,
        "branch": campaign.branch,
        "started_at": campaign.started_at,
        "elapsed_ms": campaign.elapsed_ms,
    })
}

pub fn answer(lang: Lang, answer: &CampaignResult) -> Value {
    let failure = answer.telling.as_ref().map(|attempt| merged(json!(attempt), json!({"output": attempt.output})));
    let notes = lang.notes(&answer.campaign, answer.passed_in);
    merged(
        campaign(lang, &answer.campaign),
        json!({"notes": notes, "passed_in_company": answer.passed_in, "failure": failure}),
    )
}

/// `timelines` has each test's reported attempts, where they were asked for.
pub fn history(lang: Lang, history: &History, timelines: &[Vec<Sighting>]) -> Value {
    let test = |(at, test): (usize, &TestHistory)| {
        let campaigns =
            test.campaigns.iter().map(|past| merged(campaign(lang, &past.campaign), json!({"stale": past.stale})));
        let (standing, reported) = (test.standing.as_ref(), test.reported.clone().unwrap_or_default());
        let always = json!({
            "id": test.id,
            "passes": test.total.passes,
            "fails": test.total.fails,
            "errors": test.total.errors,
            "skips": reported.skips,
            "cached": reported.replays,
            "flip_rate": test.flip_rate,
            "failure_rate": test.total.failure_rate(),
            "time_lost_ms": reported.time_lost_ms,
            "signal": test.signal,
            "broken_since": test.broken_since(),
            "proof": test.proof(),
            "signatures": test.failures,
            "final_status": reported.status,
            "branches": reported.branches,
            "last_run_at": test.last_at,
            "verdict": standing.map(|it| it.campaign.verdict()),
            "summary": standing.map(|it| lang.headline(&it.campaign)),
            "stale": standing.map(|it| it.stale),
            "passed_in_company": test.passed_in,
            "diagnosis": test.inquiries.diagnosis.as_ref().map(super::diagnosis::json),
            "verification": test.inquiries.verification.as_ref().map(super::diagnosis::replay_json),
            "campaigns": Value::from_iter(campaigns),
        });
        merged(always, timelines.get(at).map_or(json!({}), |attempts| json!({"attempts": attempts})))
    };
    let signatures =
        history.failure_kinds().into_iter().map(|(kind, tests)| merged(json!(kind), json!({"tests": tests})));
    json!({"tests": Value::from_iter(history.tests.iter().enumerate().map(test)), "signatures": Value::from_iter(signatures)})
}
