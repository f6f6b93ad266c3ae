//! The report of `rspec --format json`.

use crate::model::{Outcome, text};
use crate::report::case::Case;
use crate::report::declared::Counts;
use crate::report::format::{DocumentReader, Format, Syntax};
use crate::report::proportion::check_waiting_results;
use crate::report::sink::Sink;
use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashMap;

const EXAMPLES: &str = "examples";

pub const FORMAT: Format = Format {
    name: "rspec",
    syntax: Syntax::JsonDocument { large_keys: &[EXAMPLES], new_reader: || Box::<Reader>::default() },
};

/// How RSpec's messages about a file that did not load, or about a hook of a suite or a group, begin.
const ERROR_OPENINGS: [&str; 2] = ["An error occurred", "While loading"];

/// The report has whole backtraces, in which frames with these in their paths would crowd out the project's own.
/// `flakelab_journal.rb` leaves out the same.
const FOREIGN_FRAMES: [&str; 3] = ["/lib/rspec/", "/lib/ruby/", "/gems/rspec-"];

#[derive(Default)]
struct Reader {
    errors: Vec<String>,
    summary: Option<Summary>,
    /// The examples wait for the end of the report, because namesakes are numbered by their places in the file.
    examples: Vec<(Position, Case)>,
}

/// The indexes of an example's groups and of itself, as in `cart_spec.rb[1:2:1]`. No order of running changes them.
type Position = Vec<u32>;

#[derive(Deserialize)]
struct Summary {
    example_count: u64,
    #[serde(default)]
    failure_count: u64,
    #[serde(default)]
    errors_outside_of_examples_count: u64,
}

impl DocumentReader for Reader {
    fn recognises(&self, _key: &str) -> bool {
        self.summary.is_some()
    }

    fn recognises_element(&self, key: &str, element: &Value) -> bool {
        key == EXAMPLES && element["full_description"].is_string()
    }

    fn value(&mut self, key: &str, value: &Value, _: &mut dyn Sink) {
        match key {
            "summary" => self.summary = Summary::deserialize(value).ok(),
            "messages" => {
                let messages = value.as_array().into_iter().flatten().filter_map(Value::as_str);
                let is_error = |line: &String| ERROR_OPENINGS.iter().any(|opening| line.starts_with(opening));
                self.errors = messages.map(text::headline).filter(is_error).collect();
            }
            _ => {}
        }
    }

    fn element(&mut self, key: &str, element: Value, _: &mut dyn Sink) -> Result<()> {
        if key == EXAMPLES {
            check_waiting_results(self.examples.len())?;
            let example: Example = serde_json::from_value(element)?;
            self.examples.push((example.position(), example.into_case()));
        }
        Ok(())
    }

    fn finish(&mut self, sink: &mut dyn Sink) -> Result<()> {
        self.number_namesakes();
        let mut listed = Counts::default();
        for (_, case) in self.examples.drain(..) {
            listed.add(case.outcome.failed());
            sink.try_case(case)?;
        }
        match &self.summary {
            None => sink.incomplete("it has no summary".into()),
            Some(summary) => {
                listed.check_against(Counts { tests: summary.example_count, failures: summary.failure_count }, sink);
                let errors = summary.errors_outside_of_examples_count;
                if errors > 0 && self.errors.is_empty() {
                    sink.error(format!("{} occurred outside of examples", text::count(errors, "error")));
                }
            }
        }
        for error in self.errors.drain(..) {
            sink.error(error);
        }
        Ok(())
    }
}

impl Reader {
    fn number_namesakes(&mut self) {
        let mut in_file_order: Vec<&mut (Position, Case)> = self.examples.iter_mut().collect();
        in_file_order.sort_by(|one, other| one.0.cmp(&other.0));
        let mut listings: HashMap<(Option<String>, String), u32> = HashMap::new();
        for (_, case) in in_file_order {
            let count = listings.entry((case.file.clone(), case.name().to_owned())).or_default();
            *count += 1;
            case.number_namesake(*count);
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Example {
    id: String,
    full_description: String,
    status: String,
    file_path: Option<String>,
    /// In seconds.
    run_time: Option<f64>,
    pending_message: Option<String>,
    exception: Option<Exception>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Exception {
    /// An anonymous class has no name.
    class: Option<String>,
    message: Option<String>,
    backtrace: Option<Vec<String>>,
}

impl Example {
    fn position(&self) -> Position {
        let indexes = self.id.rsplit('[').next().unwrap_or_default().trim_end_matches(']');
        indexes.split(':').filter_map(|index| index.parse().ok()).collect()
    }

    /// The spec that ran the example. For a shared example, `file_path` may be the file that defines it.
    fn file(&self) -> Option<String> {
        let path = self.id.rsplit_once('[').map(|(path, _)| path).or(self.file_path.as_deref())?;
        Some(path.trim_start_matches("./").to_owned())
    }

    fn into_case(self) -> Case {
        let outcome = match self.status.as_str() {
            "passed" => Outcome::Pass,
            "failed" => Outcome::Fail,
            "pending" => Outcome::Skip,
            _ => Outcome::Unknown,
        };
        // RSpec joins the titles, and they cannot be told apart again.
        let case = Case {
            file: self.file(),
            duration_ms: self.run_time.unwrap_or(0.0) * 1000.0,
            ..Case::new("", vec![self.full_description.trim().to_owned()], outcome)
        };
        match self.exception {
            Some(exception) if outcome.failed() => exception.apply_to(case),
            _ => Case { message: text::headline(&self.pending_message.unwrap_or_default()), ..case },
        }
    }
}

impl Exception {
    fn apply_to(self, case: Case) -> Case {
        let message = self.message.unwrap_or_default();
        let mut frames = self.backtrace.unwrap_or_default();
        frames.retain(|frame| !FOREIGN_FRAMES.iter().any(|part| frame.contains(part)));
        let backtrace = frames.join("\n");
        let text = format!("{}:\n{}\n{backtrace}", self.class.unwrap_or_default(), message.trim_matches('\n'));
        Case { message: text::headline(&message), ..case }.explained(&text)
    }
}
