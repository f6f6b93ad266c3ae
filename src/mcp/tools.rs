//! The tools, which answer with the same JSON as the commands.

use crate::app::{App, Filter};
use crate::git::Scope;
use crate::model::{Lang, RunTest};
use crate::output::{diagnosis, json, quarantine, runs};
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

const LIMIT: usize = 50;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    scope: Option<String>,
    base: Option<String>,
    test: Option<String>,
    signal: Option<crate::model::Signal>,
    run: Option<String>,
    against: Option<String>,
    limit: Option<usize>,
}

const ARGUMENTS: [(&str, &str, &str); 7] = [
    ("scope", "string", "uncommitted (the default), staged or all"),
    ("base", "string", "A revision: everything since the merge base with it"),
    ("test", "string", "A test ID (PATH::NAME), PATH:LINE, or a part of a name that only one test has"),
    ("signal", "string", "strong_flake, environment, infrastructure, broken or inputs_changed"),
    ("run", "string", "The start of a run's ID, or latest"),
    ("against", "string", "Another run, to compare with instead of the baseline"),
    ("limit", "integer", "The most items in a list; 50 by default. `total` says how many there are"),
];

pub struct Tool {
    pub name: &'static str,
    pub about: &'static str,
    takes: &'static [&'static str],
    /// The answer, and which of its lists is cut to the limit.
    answer: fn(&App, &Arguments) -> Result<(Value, &'static str)>,
}

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "findings",
        about: "Risky test code on added lines, such as fixed waits and unseeded randomness",
        takes: &["scope", "base", "limit"],
        answer: findings,
    },
    Tool {
        name: "history",
        about: "Each test's passes, failures, flip rate and signal, the worst first; or one test's attempts",
        takes: &["test", "signal", "limit"],
        answer: history,
    },
    Tool {
        name: "diagnoses",
        about: "Stored causes, each with its evidence, usual fix and reproducer",
        takes: &["test", "limit"],
        answer: diagnoses,
    },
    Tool {
        name: "quarantine",
        about: "The quarantined tests, the evidence for their release, and the log",
        takes: &["limit"],
        answer: |app, _| Ok((quarantine::json(&app.ward()?), "tests")),
    },
    Tool {
        name: "runs",
        about: "The stored runs; or one run's gate and its tests other than plain passes and skips",
        takes: &["run", "against", "limit"],
        answer: stored_runs,
    },
];

impl Tool {
    pub fn schema(&self) -> Map<String, Value> {
        let taken = ARGUMENTS.iter().filter(|(name, ..)| self.takes.contains(name));
        let properties =
            Value::from_iter(taken.map(|&(name, kind, about)| (name, json!({"type": kind, "description": about}))));
        [("type", json!("object")), ("properties", properties), ("additionalProperties", json!(false))]
            .into_iter()
            .map(|(key, value)| (key.into(), value))
            .collect()
    }

    pub fn call(&self, app: &App, given: Map<String, Value>) -> Result<Value> {
        if let Some(unknown) = given.keys().find(|key| !self.takes.contains(&key.as_str())) {
            bail!("{} has no argument `{unknown}`. It takes {}", self.name, self.takes.join(", "));
        }
        let arguments: Arguments = serde_json::from_value(given.into()).context("an argument has the wrong type")?;
        let (mut answer, list) = (self.answer)(app, &arguments)?;
        answer["total"] = answer[list].as_array().map_or(0, Vec::len).into();
        answer[list].as_array_mut().into_iter().for_each(|items| items.truncate(arguments.limit.unwrap_or(LIMIT)));
        Ok(answer)
    }
}

fn findings(app: &App, arguments: &Arguments) -> Result<(Value, &'static str)> {
    ensure!(arguments.base.is_none() || arguments.scope.is_none(), "give scope or base, not both");
    let scope = match arguments.scope.as_deref() {
        None | Some("uncommitted") => arguments.base.clone().map(Scope::Base).unwrap_or_default(),
        Some("staged") => Scope::Staged,
        Some("all") => Scope::All,
        Some(other) => bail!("`{other}` is no scope. Give uncommitted, staged or all"),
    };
    Ok((json::scan(Lang::English, &app.scan(&scope)?, false), "findings"))
}

fn history(app: &App, arguments: &Arguments) -> Result<(Value, &'static str)> {
    let found = app.look_up(
        arguments.test.as_deref(),
        &Filter { signal: arguments.signal, ..Filter::default() },
        Default::default(),
    )?;
    Ok((json::history(Lang::English, &found.history, &found.timelines), "tests"))
}

fn diagnoses(app: &App, arguments: &Arguments) -> Result<(Value, &'static str)> {
    let found = app.look_up(arguments.test.as_deref(), &Filter::default(), Default::default())?;
    let each = found.history.tests.iter().filter_map(|test| {
        let verification = test.inquiries.verification.as_ref().map(diagnosis::replay_json);
        Some(json::merged(diagnosis::json(test.inquiries.diagnosis.as_ref()?), json!({"verification": verification})))
    });
    Ok((json!({"diagnoses": Value::from_iter(each)}), "diagnoses"))
}

fn stored_runs(app: &App, arguments: &Arguments) -> Result<(Value, &'static str)> {
    if arguments.run.is_none() && arguments.against.is_none() {
        return Ok((runs::list_json(&app.runs()?), "runs"));
    }
    let mut report = app.run_report(arguments.run.as_deref().unwrap_or("latest"), arguments.against.as_deref())?;
    report.tests.retain(RunTest::is_notable);
    Ok((runs::report_json(&report), "tests"))
}
