//! Cucumber's writers, each on the same feature.

use crate::model::Outcome::{self, Fail, Pass, Skip};
use crate::report::tests::sample_text;
use crate::report::{Case, Input, Report};
use serde_json::{Value, json};

fn read(text: &str) -> Report {
    let mut report = Report::default();
    assert_eq!(crate::report::read(&mut Input::new(text.as_bytes()).unwrap(), &mut report).unwrap(), "cucumber");
    report
}

fn sample(name: &str) -> Report {
    read(&sample_text(&format!("cucumber/{name}.json")))
}

fn outcomes(report: &Report, start: &str) -> Vec<Outcome> {
    report.cases.iter().filter(|case| case.name().starts_with(start)).map(|case| case.outcome).collect()
}

#[test]
fn every_writer_fails_a_scenario_for_a_hook_or_a_missing_step() {
    for writer in ["js", "jvm", "ruby", "behave"] {
        let report = sample(&format!("{writer}_mixed"));
        for (name, expected) in [
            ("Ships a letter", &[Pass][..]),
            ("Charges by weight", &[Pass, Fail]),
            ("Is undefined", &[Fail]),
            ("Is pending", &[Fail]),
            ("Is skipped", &[Skip]),
            ("Has a bad hook", &[Fail]),
        ] {
            assert_eq!(outcomes(&report, name), expected, "{name} from {writer}");
        }
        assert!(report.cases[0].file.as_ref().unwrap().ends_with("/shipping.feature"), "{writer}");
        assert_eq!(report.cases[0].names, ["Shipping", "Ships a letter"], "{writer}");
        assert_eq!(report.incomplete, None, "{writer}");
    }
    assert_eq!(outcomes(&sample("js_mixed"), "Is ambiguous"), [Fail]);
}

#[test]
fn a_background_fails_its_scenario_and_a_hook_of_the_run_is_a_run_error() {
    let report = sample("ruby_background");
    assert!(report.cases.iter().all(|case| case.message == "no depot (RuntimeError)"), "{report:?}");
    assert_eq!(sample("jvm_mixed").errors, ["the run failed: java.lang.IllegalStateException: depot stuck"]);

    let lone = json!([{"elements": [{"type": "background", "steps": [{"result": {"status": "failed"}}]}]}]);
    assert_eq!(read(&lone.to_string()).errors.len(), 1);
}

#[test]
fn skips_from_a_failure_to_the_end_are_an_early_stop() {
    assert!(sample("js_fail_fast").incomplete.is_some());
}

fn row(line: u32, kilos: u32, status: &str) -> Value {
    let step = json!({"line": 3, "name": format!("a parcel of {kilos} kg"), "result": {"status": status}});
    json!({"name": "Charges", "line": line, "steps": [step]})
}

fn feature(rows: &[Value]) -> Report {
    read(&json!([{"elements": rows, "name": "Shipping"}]).to_string())
}

#[test]
fn a_row_keeps_its_name_when_it_moves_or_runs_alone() {
    let both = feature(&[row(7, 1, "failed"), row(8, 20, "passed")]);
    let names: Vec<&str> = both.cases.iter().map(Case::name).collect();
    assert_ne!(names[0], names[1]);
    assert_eq!(both.cases[1].attempt, 1);
    assert_eq!(feature(&[row(30, 20, "passed")]).cases[0].name(), names[1]);
}

#[test]
fn a_scenario_that_comes_again_after_its_failure_is_a_retry() {
    let report = feature(&[row(7, 1, "failed"), row(7, 1, "passed"), row(8, 1, "passed")]);
    assert_eq!(report.cases.iter().map(|case| case.attempt).collect::<Vec<_>>(), [1, 2, 1]);
}
