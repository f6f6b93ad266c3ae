//! Visual Studio's TRX. A result names its class only through a definition that usually comes later.

use super::xml::{self, Element, Item};
use super::{Case, Input, Sink, append};
use crate::model::{Outcome, text, time};
use anyhow::Result;
use std::collections::HashMap;

fn result(element: &Element) -> Case {
    let outcome = match &*element.text("outcome") {
        "Passed" | "PassedButRunAborted" | "Warning" => Outcome::Pass,
        "Failed" | "Error" => Outcome::Fail,
        "Timeout" => Outcome::Timeout,
        "NotExecuted" | "NotRunnable" | "Inconclusive" => Outcome::Skip,
        _ => Outcome::Unknown,
    };
    let seconds = element
        .text("duration")
        .split(':')
        .fold(0.0, |sum, part| sum * 60.0 + part.replace(',', ".").parse().unwrap_or(0.0));
    // Until the definitions are read, `suite` holds the test's ID.
    let case = Case::new(&element.text("testId"), vec![element.text("testName")], outcome);
    Case { duration_ms: seconds * 1000.0, at: time::parse(&element.text("startTime")), listed_once: true, ..case }
}

pub fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    // Each open result, and whether it only sums up the data rows inside it.
    let mut open: Vec<(Case, bool)> = Vec::new();
    let (mut results, mut classes, mut defining, mut in_error, mut ending) =
        (Vec::new(), HashMap::new(), String::new(), false, String::new());
    let whole = xml::read(input, &mut |item| {
        match item {
            Item::Open(element) => match element.name() {
                "UnitTestResult" => {
                    open.iter_mut().for_each(|(_, has_rows)| *has_rows = true);
                    open.push((result(element), false));
                }
                "ErrorInfo" => in_error = true,
                "UnitTest" => defining = element.text("id"),
                "TestMethod" => {
                    _ = classes.insert(
                        defining.clone(),
                        element.text("className").split(',').next().unwrap_or_default().to_owned(),
                    )
                }
                "ResultSummary" => ending = element.text("outcome"),
                _ => {}
            },
            Item::Text(text) => {
                open.last_mut().filter(|_| in_error).into_iter().for_each(|(case, _)| append(&mut case.detail, text))
            }
            Item::Close("ErrorInfo") => in_error = false,
            Item::Close("UnitTestResult") => {
                results.extend(open.pop().filter(|(_, has_rows)| !has_rows).map(|(case, _)| case))
            }
            Item::Close(_) => {}
        }
        Ok(())
    })?;
    if !whole {
        sink.incomplete(xml::CUT_OFF.into());
    } else if matches!(&*ending, "Error" | "Aborted" | "Timeout" | "Failed")
        && results.iter().all(|case| !case.outcome.failed())
    {
        sink.error(format!("the run's outcome is {ending}"));
    }
    for mut case in results {
        case.suite = classes.get(&case.suite).cloned().unwrap_or_default();
        case.names = vec![case.name().strip_prefix(&format!("{}.", case.suite)).unwrap_or(case.name()).into()];
        sink.case(Case { message: text::headline(&case.detail), ..case });
    }
    Ok(())
}
