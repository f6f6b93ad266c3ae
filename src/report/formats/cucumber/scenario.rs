//! One scenario or background, and the result that its steps and hooks add up to.

use crate::model::{Outcome, text, time};
use crate::report::case::Case;
use serde::Deserialize;
use serde_json::Value;

/// How many hexadecimal digits of a digest name a row.
const ROW_DIGITS: usize = 6;

const NANOS_PER_MILLI: f64 = 1e6;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Element {
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    name: Option<String>,
    pub line: Option<u64>,
    start_timestamp: Option<String>,
    before: Option<Vec<Step>>,
    steps: Option<Vec<Step>>,
    after: Option<Vec<Step>>,
    /// Only Behave gives a scenario's own status. Nothing else in its report shows that a hook has failed.
    status: Option<String>,
}

/// A step or a hook.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Step {
    keyword: Option<String>,
    name: Option<String>,
    line: Option<u64>,
    result: Option<StepResult>,
    before: Option<Vec<Step>>,
    after: Option<Vec<Step>>,
    /// A step's table or text. Cucumber for JavaScript has both under `arguments`.
    rows: Value,
    doc_string: Value,
    arguments: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StepResult {
    status: String,
    /// In nanoseconds, or from Behave in seconds.
    duration: Option<f64>,
    /// A text, or from Behave a list of lines.
    error_message: Value,
}

impl Element {
    pub fn is_background(&self) -> bool {
        self.kind == "background"
    }

    /// Whether it is an outline as it was written, which old versions list before its rows.
    pub fn is_template(&self) -> bool {
        self.kind == "scenario_outline" && !self.has_results()
    }

    /// The line of a row is the one in the table of examples, which is below the steps in every language.
    pub fn is_row(&self) -> bool {
        let last_step_line = self.steps.iter().flatten().filter_map(|step| step.line).max();
        let is_below_steps = self.line.zip(last_step_line).is_some_and(|(line, last_step)| line >= last_step);
        is_below_steps || self.id.as_ref().is_some_and(|id| id.contains(";;"))
    }

    pub fn has_results(&self) -> bool {
        self.executions().any(|step| step.result.is_some())
    }

    /// Whether any of its code ran. Cucumber finds a step undefined or ambiguous without running anything.
    pub fn has_started(&self) -> bool {
        self.executions().any(|step| !matches!(step.status(), "" | "skipped" | "undefined" | "ambiguous"))
    }

    pub fn digest(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for step in self.steps.iter().flatten() {
            let Some(name) = &step.name else { continue };
            hasher.update(name.as_bytes()).update(b"\n");
            for data in [&step.rows, &step.doc_string, &step.arguments] {
                hash_texts(data, &mut hasher);
            }
        }
        hasher.finalize().to_hex()[..ROW_DIGITS].to_owned()
    }

    /// Its hooks and steps, in the order in which they ran.
    fn executions(&self) -> impl Iterator<Item = &Step> {
        let steps = self.steps.iter().flatten();
        let with_hooks =
            steps.flat_map(|step| step.before.iter().flatten().chain([step]).chain(step.after.iter().flatten()));
        self.before.iter().flatten().chain(with_hooks).chain(self.after.iter().flatten())
    }

    pub fn to_case(&self, background: Option<&Self>) -> Case {
        // Behave lists a background once, without results, and repeats its steps in each scenario.
        let background = background.filter(|background| background.has_results());
        let steps: Vec<&Step> = background.into_iter().chain([self]).flat_map(Self::executions).collect();
        let duration: f64 = steps.iter().filter_map(|step| step.result.as_ref()?.duration).sum();
        let name = self.name.as_deref().unwrap_or_default().trim();
        let blank = Case {
            at: self.start_timestamp.as_deref().and_then(time::parse),
            duration_ms: if self.status.is_some() { duration * 1000.0 } else { duration / NANOS_PER_MILLI },
            ..Case::new("", vec![name.to_owned()], Outcome::Fail)
        };

        let mut failures = steps.iter().filter(|step| outcome_of(step.status()).failed());
        if let Some(first) = failures.next() {
            let mut case = first.explain(blank.clone());
            if let Some(further) = failures.next() {
                case.add_failure(&further.explain(blank.clone()));
            }
            return case;
        }
        match self.status.as_deref() {
            Some(status) if outcome_of(status).failed() => Case { message: status.replace('_', " "), ..blank },
            Some(status) => Case { outcome: outcome_of(status), ..blank },
            None => Case { outcome: outcome_without_failure(&steps), ..blank },
        }
    }
}

impl Step {
    fn status(&self) -> &str {
        self.result.as_ref().map_or("", |result| &result.status)
    }

    fn explain(&self, case: Case) -> Case {
        let step = match &self.name {
            Some(name) => format!("{} {name}", self.keyword.as_deref().unwrap_or_default().trim()),
            None => "a hook".to_owned(),
        };
        let error = match self.result.as_ref().map(|result| &result.error_message) {
            Some(Value::String(text)) => text.clone(),
            Some(Value::Array(lines)) => lines.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n"),
            _ => String::new(),
        };
        let summary = format!("{}: {}", self.status(), step.trim());
        let message = if error.trim().is_empty() { &summary } else { &error };
        Case { message: text::headline(message), ..case }.explained(format!("{error}\n{summary}").trim_start())
    }
}

/// A step that is undefined or pending fails a strict run, and runs are strict by default everywhere but in Ruby.
fn outcome_of(status: &str) -> Outcome {
    match status.to_ascii_lowercase().as_str() {
        "passed" | "pending_warn" => Outcome::Pass,
        "skipped" => Outcome::Skip,
        "failed" | "undefined" | "pending" | "ambiguous" | "error" | "hook_error" | "cleanup_error" => Outcome::Fail,
        _ => Outcome::Unknown,
    }
}

fn outcome_without_failure(steps: &[&Step]) -> Outcome {
    let has = |outcome| steps.iter().any(|step| outcome_of(step.status()) == outcome);
    if has(Outcome::Unknown) {
        Outcome::Unknown
    } else if has(Outcome::Skip) || steps.is_empty() {
        Outcome::Skip
    } else {
        Outcome::Pass
    }
}

/// Only the texts count. The numbers among them are lines.
fn hash_texts(value: &Value, hasher: &mut blake3::Hasher) {
    match value {
        Value::String(text) => drop(hasher.update(text.as_bytes()).update(b"\n")),
        Value::Array(items) => items.iter().for_each(|item| hash_texts(item, hasher)),
        Value::Object(fields) => fields.values().for_each(|field| hash_texts(field, hasher)),
        _ => {}
    }
}
