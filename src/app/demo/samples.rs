//! The demo's made-up past: four weeks of nightly runs, and a quarantine. Each run names a commit such as `sample07`.

use super::MENDED_TEST;
use crate::app::{App, GateOptions, GateRequest};
use crate::model::quarantine::{Choices, Decision, QuarantineChange};
use crate::model::time::{DAY, now};
use crate::model::{Origin, TestId};
use anyhow::Result;
use std::fs;
use std::path::Path;

const NIGHTS: i64 = 28;
const NIGHTS_PER_COMMIT: i64 = 4;

struct SampleTest {
    name: &'static str,
    seconds: u32,
    /// The nights on which it failed, counted from the first.
    failed_on: &'static [i64],
    message: &'static str,
}

const fn sample(name: &'static str, seconds: u32, failed_on: &'static [i64], message: &'static str) -> SampleTest {
    SampleTest { name, seconds, failed_on, message }
}

const TESTS: [SampleTest; 5] = [
    sample("tests::adds_prices", 9, &[1, 3, 6, 9, 10], "sample: the price list was locked"),
    sample("tests::lists_new_items_first", 2, &[2, 5, 7, 12, 14, 17, 21, 22, 25], "sample: a set has no order"),
    sample("tests::prices_are_in_euros", 40, &[13, 19, 22], "sample: 2.50 USD is not 2.50 EUR"),
    sample("tests::rounds_tax_to_the_nearest_cent", 1, &[24, 25, 26, 27], "sample: 59.5 should round up"),
    sample("tests::switches_to_dollars", 1, &[], ""),
];

/// `report` is a file that may be overwritten.
pub(super) fn record(app: &App, report: &Path) -> Result<()> {
    for night in 0..NIGHTS {
        let cases: String = TESTS.iter().map(|test| test.case_on(night)).collect();
        fs::write(report, format!("<testsuite name='sample night {night}'>{cases}</testsuite>"))?;
        let origin = Origin {
            commit: Some(format!("sample{:02}", night / NIGHTS_PER_COMMIT + 1)),
            branch: Some(app.repo.default_branch()),
            ..Origin::default()
        };
        let judging = GateOptions { no_auto_quarantine: true, ..GateOptions::default() };
        let request = GateRequest { files: vec![report.into()], origin, judging, ..GateRequest::default() };
        app.gate_at(&request, now() - (NIGHTS - night) * DAY)?;
    }
    app.decide(&Decision {
        change: QuarantineChange::Add,
        tests: vec![TestId::parse(MENDED_TEST)],
        reason: "a sample: it raced for the price list, and has been mended".into(),
        choices: Choices::default(),
    })?;
    Ok(())
}

impl SampleTest {
    fn case_on(&self, night: i64) -> String {
        let Self { name, seconds, message, .. } = self;
        let failure =
            if self.failed_on.contains(&night) { format!("<failure message='{message}'/>") } else { String::new() };
        format!("<testcase classname='shop' name='{name}' time='{seconds}'>{failure}</testcase>")
    }
}
