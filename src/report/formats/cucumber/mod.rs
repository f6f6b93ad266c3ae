//! Cucumber's JSON, as Cucumber for JavaScript, the JVM and Ruby write it, and Behave.
//!
//! The report is a list of features, each with a list of `elements`: its scenarios, and the backgrounds before them.
//! The format is older than its schemas, and each writer has habits of its own.

mod scenario;
#[cfg(test)]
mod tests;

use crate::model::Outcome;
use crate::report::case::Case;
use crate::report::format::{DocumentReader, Format, Syntax};
use crate::report::proportion::check_waiting_results;
use crate::report::sink::Sink;
use anyhow::Result;
use scenario::Element;
use serde_json::Value;
use std::collections::HashMap;

const ELEMENTS: &str = "[].elements";

/// Cucumber for the JVM makes up a feature in this file for a failure outside any scenario, such as of `@AfterAll`.
const STAND_IN_FILE: &str = "io/cucumber/core/failure.feature";

pub const FORMAT: Format = Format {
    name: "cucumber",
    syntax: Syntax::JsonDocument { large_keys: &[ELEMENTS], new_reader: || Box::<Reader>::default() },
};

#[derive(Default)]
struct Reader {
    feature: Feature,
    /// The background that has run for the next scenario.
    background: Option<Element>,
    progress: Progress,
}

/// A feature's name and file may come after its scenarios.
#[derive(Default)]
struct Feature {
    name: String,
    file: Option<String>,
    scenarios: Vec<Scenario>,
}

struct Scenario {
    line: Option<u64>,
    /// A digest of its steps, which tells a row of an outline from the others wherever its line moves.
    row: String,
    is_row: bool,
    case: Case,
}

/// With `--fail-fast`, Cucumber lists the scenarios after a failure with all their steps skipped.
#[derive(Clone, Copy, Default, PartialEq)]
enum Progress {
    #[default]
    Running,
    JustFailed,
    SkippingSinceFailure,
}

impl DocumentReader for Reader {
    fn recognises(&self, _key: &str) -> bool {
        false
    }

    fn recognises_element(&self, key: &str, element: &Value) -> bool {
        key == ELEMENTS && (element["steps"].is_array() || element["keyword"].is_string())
    }

    fn value(&mut self, key: &str, value: &Value, _: &mut dyn Sink) {
        let Some(text) = value.as_str() else { return };
        match key {
            "[].name" => text.clone_into(&mut self.feature.name),
            "[].uri" => self.feature.file = Some(path_in(text)),
            // Behave gives the file with a line.
            "[].location" => self.feature.file = Some(path_in(text.rsplit_once(':').map_or(text, |(file, _)| file))),
            _ => {}
        }
    }

    fn element(&mut self, key: &str, element: Value, sink: &mut dyn Sink) -> Result<()> {
        if key != ELEMENTS {
            return Ok(());
        }
        check_waiting_results(self.feature.scenarios.len())?;
        let element: Element = serde_json::from_value(element)?;
        if element.is_background() {
            self.end_lone_background(sink);
            self.background = Some(element);
        } else if !element.is_template() {
            self.add_scenario(&element);
        }
        Ok(())
    }

    fn end_listed_object(&mut self, sink: &mut dyn Sink) -> Result<()> {
        self.end_lone_background(sink);
        std::mem::take(&mut self.feature).hand_on(sink)
    }

    fn finish(&mut self, sink: &mut dyn Sink) -> Result<()> {
        if self.progress == Progress::SkippingSinceFailure {
            sink.incomplete("every scenario after the last failure was skipped, as with --fail-fast".into());
        }
        self.end_listed_object(sink)
    }
}

impl Reader {
    fn add_scenario(&mut self, element: &Element) {
        let background = self.background.take();
        let case = element.to_case(background.as_ref());
        let has_started = background.as_ref().is_some_and(Element::has_started) || element.has_started();
        if has_started {
            self.progress = if case.outcome.failed() { Progress::JustFailed } else { Progress::Running };
        } else if self.progress == Progress::JustFailed && element.has_results() {
            self.progress = Progress::SkippingSinceFailure;
        }
        let scenario = Scenario { line: element.line, row: element.digest(), is_row: element.is_row(), case };
        self.feature.scenarios.push(scenario);
    }

    /// A background that no scenario follows has no test to fail.
    fn end_lone_background(&mut self, sink: &mut dyn Sink) {
        let Some(case) = self.background.take().map(|background| background.to_case(None)) else { return };
        if case.outcome.failed() {
            sink.error(format!("a background failed: {}", case.message));
        }
    }
}

impl Feature {
    fn hand_on(mut self, sink: &mut dyn Sink) -> Result<()> {
        if self.file.as_deref() == Some(STAND_IN_FILE) {
            sink.error(format!("the run failed: {}", self.scenarios.first().map_or("", |first| &first.case.message)));
            return Ok(());
        }
        self.name_rows();
        // Cucumber for Ruby lists a scenario again when it retries it.
        let mut latest: HashMap<(String, u64), (u32, Outcome)> = HashMap::new();
        for Scenario { line, mut case, .. } in self.scenarios {
            if let Some(line) = line {
                let key = (case.name().to_owned(), line);
                if let Some((attempt, _)) = latest.get(&key).filter(|(_, outcome)| outcome.failed()) {
                    case.attempt = attempt + 1;
                }
                latest.insert(key, (case.attempt, case.outcome));
            }
            if !self.name.is_empty() {
                case.names.insert(0, self.name.clone());
            }
            sink.try_case(Case { file: self.file.clone(), listed_once: true, ..case })?;
        }
        Ok(())
    }

    /// Adds the digest to the name of each row, and of each scenario that shares its name with a different one.
    fn name_rows(&mut self) {
        let mut first_rows: HashMap<String, (String, bool)> = HashMap::new();
        for scenario in &self.scenarios {
            let name = scenario.case.name().to_owned();
            let (first_row, is_shared) = first_rows.entry(name).or_insert_with(|| (scenario.row.clone(), false));
            *is_shared |= *first_row != scenario.row;
        }
        for scenario in &mut self.scenarios {
            let name = scenario.case.name();
            if scenario.is_row || first_rows[name].1 {
                scenario.case.names = vec![format!("{name} [row {}]", scenario.row)];
            }
        }
    }
}

/// Cucumber for the JVM gives a URI where the others give a path.
fn path_in(uri: &str) -> String {
    let path = ["file://", "file:", "classpath:"].iter().find_map(|scheme| uri.strip_prefix(scheme)).unwrap_or(uri);
    path.replace('\\', "/").trim_start_matches("./").to_owned()
}
